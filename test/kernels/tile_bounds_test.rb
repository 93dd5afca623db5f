# frozen_string_literal: true

require_relative "../test_helper"

class TileBoundsTest < Test::Unit::TestCase
  LINE = __LINE__ + 4
  ACCESS = Cumo.tile_kernel do |x, y, start, count, op:|
    offsets = start + arange(1024)
    mask = arange(1024) < count
    op == :load ? store(y, arange(1024), load(x, offsets, mask:)) : send(op, x, offsets, 7, mask:)
  end

  # The offset in the error, which the CPU raises at the call and a GPU at the read.
  def stray_offset(op, x, start, count)
    y = x.class.zeros(1024)
    error = assert_raise(IndexError) do
      ACCESS.call(x, y, start, count, grid: 1, op:)
      Cumo.synchronize if x.empty?
      (op == :load ? y : x).to_a
    end
    form = /\A#{__FILE__}:#{LINE}: #{op} reaches offset (-?\d+) of x, which has #{x.size} elements, in program/
    assert_match(form, error.message)
    error.message[form, 1].to_i
  end

  data(:op, %i[load store atomic_add])
  data(:dtype, %i[UInt8 Int32 DFloat])
  test "an offset out of bounds raises, and touches nothing around the array" do |data|
    op = data[:op]
    dtype = op == :atomic_add && data[:dtype] == :UInt8 ? Cumo::UInt64 : Cumo.const_get(data[:dtype])
    [[1024, 1, 1024], [1024, -1, 1024], [1024, 16, 1024], [1024, -16, 1024], [1022, 0, 1024], [2, 0, 16], [1, 1, 1],
     [1024, 2**29, 1024], [1024, 2**32, 1024], [1024, -(2**40), 16]].each do |size, start, count|
      whole = dtype.ones(4096)
      offset = stray_offset(op, whole[1024...(1024 + size)], start, count)
      assert_equal([true, false], [(start...(start + count)).cover?(offset), (0...size).cover?(offset)])
      assert_equal([1], (whole[...1024].to_a + whole[(1024 + size)..].to_a).uniq)
    end
  end

  data(:op, %i[load store atomic_add])
  test "an empty array has no offset 0" do |data|
    assert_equal(0, stray_offset(data[:op], Cumo::Int32[], 0, 1))
  end

  data(:op, %i[load store atomic_add])
  test "an offset that the mask discards is no error, nor is the last element" do |data|
    x = Cumo::Int32.zeros(1000)
    y = Cumo::Int32.zeros(1024)
    [[0, 1000], [999, 1], [-5000, 0]].each { |start, count| ACCESS.call(x, y, start, count, grid: 1, op: data[:op]) }
    Cumo.synchronize
    assert_equal({ load: 0, store: 7000, atomic_add: 7007 }.fetch(data[:op]), x.sum)
  end

  test "the error names the line, the argument and the program of the access that failed" do
    line = __LINE__ + 3
    kernel = Cumo.tile_kernel do |places, target|
      place = load(places, (program_id(1) * 2) + program_id)
      store(target, place, 1)
    end
    y = Cumo::Int32.zeros(6)
    error = assert_raise(IndexError) { kernel.call(Cumo::Int64[0, 1, 2, 3, 4, 9], y, grid: [2, 3]) || y.to_a }
    assert_equal("#{__FILE__}:#{line}: store reaches offset 9 of target, which has 6 elements, in program [1, 2, 0]",
                 error.message)
    assert_equal(gpu? ? [1, 1, 1, 1, 1, 0] : [0] * 6, y.to_a)
  end

  test "check_bounds: false leaves the checks out of the GPU's code, and gives the same results" do
    kernels = [true, false].map { |checks| Cumo.tile_kernel(check_bounds: checks) { |y| store(y, arange(4), 3) } }
    results = kernels.map { |kernel| Cumo::Int32.zeros(4).tap { |y| kernel.call(y, grid: 1) }.to_a }
    assert_equal([[3] * 4] * 2, results)
    assert_equal([true, false], kernels.map { |kernel| kernel.source(Cumo::Int32[0]).include?("cumo_checks") })
    assert_raise(TypeError) { Cumo.tile_kernel(check_bounds: nil) { |y| store(y, 0, 1) } }
  end
end
