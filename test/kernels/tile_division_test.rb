# frozen_string_literal: true

require_relative "../test_helper"

# Ops that raise on arrays raise in tile kernels too: on the CPU at the call, and on a GPU at the first read.
class TileDivisionTest < Test::Unit::TestCase
  # The block gets tiles of 12s and of the divisors, and gives the tile to store.
  def results(divisors, dtype: Cumo::Int32, &formula)
    kernel = Cumo.tile_kernel do |x, y, z|
      offsets = arange(divisors.size)
      store(z, offsets, instance_exec(load(x, offsets), load(y, offsets), &formula))
    end
    run_on(kernel, dtype.new(divisors.size).fill(12), dtype.cast(divisors), dtype.zeros(divisors.size))
  end

  def run_on(kernel, *arguments) = kernel.call(*arguments, grid: 1) || arguments.last.to_a

  data(:dtype, %i[Int8 UInt16 Int32 UInt64])
  data(:op, %i[/ %])
  test "one zero among the divisors raises, with its line and its program" do |data|
    dtype = Cumo.const_get(data[:dtype])
    op = data[:op]
    dividing = proc { |x, y| x.send(op, y) }
    error = assert_raise(ZeroDivisionError) { results(([5] * 1023).insert(777, 0), dtype:, &dividing) }
    assert_equal("#{__FILE__}:#{__LINE__ - 2}: an integer is divided by 0, in program [0, 0, 0]", error.message)
    assert_equal([12.send(op, 5)] * 4, results([5] * 4, dtype:, &dividing))
  end

  test "where discards the elements that it does not choose" do
    assert_equal([4, -1, 3, -1], results([3, 0, 4, 0]) { |x, y| where(y.zero?, -1, x / y) })
    assert_equal([4, -1, 3, -1], results([3, 0, 4, 0]) { |x, y| where(arange(4).odd?, -1, x / y) })
    assert_raise(ZeroDivisionError) { results([3, 0, 0, 0]) { |x, y| where(arange(4).odd?, -1, x / y) } }
  end

  test "a mask discards them too, so a load's zeros past the end do no harm" do
    kernel = Cumo.tile_kernel do |x, count, y, op:|
      send(op, y, arange(8), 12 / load(x, arange(8), mask: arange(8) < 3), mask: arange(8) < count)
    end
    %i[store atomic_add].each do |op|
      y = Cumo::Int32.zeros(8)
      kernel.call(Cumo::Int32[1, 2, 3], 3, y, grid: 1, op:)
      assert_equal([12, 6, 4, 0, 0, 0, 0, 0], y.to_a)
      assert_raise(ZeroDivisionError) { kernel.call(Cumo::Int32[1, 2, 3], 4, y, grid: 1, op:) || y.to_a }
    end
  end

  test "a quotient matters through a reduction, a product, a loop and an offset" do
    formulas = [proc { |x, y| x + (x / y).max },
                proc { |x, y| ((x / y)[true, :new] + x).dot(x[true, :new] + x).max(axis: 0) },
                proc { |x, y| repeat(2) { x /= y } || x }]
    formulas.each { |formula| assert_raise(ZeroDivisionError) { results([1, 2, 0, 1], &formula) } }
    assert_equal([[24] * 4, [2304] * 4, [12, 3, 1, 12]], formulas.map { |formula| results([1, 2, 3, 1], &formula) })
    gather = Cumo.tile_kernel { |divisor, y| store(y, 0, load(y, 1 / divisor)) }
    assert_raise(ZeroDivisionError) { run_on(gather, 0, Cumo::Int32[1, 2]) }
    assert_equal([2, 2], run_on(gather, 1, Cumo::Int32[1, 2]))
  end

  test "a float divided by 0 is infinite, and a constant divisor needs no check" do
    assert_equal([Float::INFINITY, 6], results([0, 2], dtype: Cumo::SFloat) { |x, y| x / y })
    halving = Cumo.tile_kernel(check_bounds: false) { |y| store(y, 0, load(y, 0) / 2) }
    assert_not_include(halving.source(Cumo::Int32[1]), "cumo_checks")
  end

  test "the other errors of arrays keep their classes" do
    assert_raise(Cumo::NArray::ValueError) { results([1, -128], dtype: Cumo::Int8) { |_, y| y.abs } }
    assert_raise(Cumo::NArray::OperationError) { results([1, 13]) { |x, y| x.clip(y, x) } }
    stepping = Cumo.tile_kernel { |step, y| repeat(2, step:) { |i| store(y, i, 1) } }
    assert_raise(ArgumentError) { run_on(stepping, 0, Cumo::Int32[0, 0]) }
  end
end
