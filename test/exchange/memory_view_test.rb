# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/probe"
require_relative "../support/tensors"

class MemoryViewTest < Test::Unit::TestCase
  include Tensors

  WRITABLE = 1
  STRIDES = 12
  ROWS = 28
  COLUMNS = 44

  def grid = Cumo::Int32.new(2, 3).seq

  def viewing(array)
    view = Fiddle::MemoryView.new(array)
    yield view
  ensure
    view&.release
  end

  test "Fiddle reads every dtype that has a format, and Cumo reads it back" do
    NUMERIC.each do |dtype|
      array = sample(Cumo, dtype, [2, 3])
      size = array.class::ELEMENT_BYTE_SIZE
      viewing(array) do |view|
        assert_equal([[2, 3], [3 * size, size], array.to_binary], [view.shape, view.strides, view.to_s])
        assert_equal(array[1, 2], view[1, 2].then { _1.is_a?(Array) ? Complex(*_1) : _1 })
      end
      assert_equal([array.class, array.to_a], Cumo.from_memory_view(array).then { [_1.class, _1.to_a] })
    end
  end

  test "a view sees later writes, and outlives free" do
    array = grid
    viewing(array) do |view|
      array.store(grid * 10)
      array[0, 1] = -1
      array.free
      Array.new(4) { grid.evaluate }
      assert_equal([false, [0, -1, 20, 30, 40, 50]], [view.readonly?, view.to_s.unpack("l*")])
    end
  end

  test "a consumer that asks for no strides gets contiguous bytes, read-only if they are a copy" do
    viewing(grid.reverse) { |view| assert_equal([true, [5, 4, 3, 2, 1, 0]], [view.readonly?, view.to_s.unpack("l*")]) }
    viewing(grid.freeze) { |view| assert_predicate(view, :readonly?) }
    viewing(Cumo::Int32.new(0, 3)) { |view| assert_equal([[0, 3], 0], [view.shape, view.byte_size]) }
  end

  test "the flags are honoured or refused" do
    shared = ->(strides) { { readonly: false, strides: } }
    assert_equal(shared[[4, 12]], Probe.look(grid.transpose, STRIDES | WRITABLE))
    assert_equal(shared[[4, 12]], Probe.look(grid.transpose, COLUMNS))
    assert_equal(shared[[4, 12]], Probe.look(grid.transpose, ROWS | COLUMNS))
    assert_equal(shared[[12, 4]], Probe.look(grid, ROWS | COLUMNS))
    assert_equal(shared[[4]], Probe.look(Cumo::Int32.new(3), WRITABLE))
    assert_equal({ readonly: true, strides: [8, 4] }, Probe.look(grid.transpose, ROWS))
    assert_nil(Probe.look(grid, COLUMNS))
    assert_nil(Probe.look(grid.transpose, ROWS | WRITABLE))
    assert_nil(Probe.look(grid[[1, 0], true], STRIDES | WRITABLE))
    assert_nil(Probe.look(grid.freeze, WRITABLE))
  end

  test "what has no format or no values gives no view" do
    [Cumo::Bit[1], Cumo::HFloat[1], Cumo::RObject[1], Cumo::Int32.new(2)].each do |array|
      assert_raise(ArgumentError) { Fiddle::MemoryView.new(array) }
    end
    assert_nil(Probe.look(Cumo::Int32.allocate, 0))
    assert_raise_message(/this Object gives no MemoryView/) { Cumo.from_memory_view(Object.new) }
  end

  test "Fiddle's pointer becomes frozen bytes that follow the memory" do
    pointer = Fiddle::Pointer.malloc(3, Fiddle::RUBY_FREE)
    array = Cumo.from_memory_view(pointer)
    pointer[0, 3] = "abc"
    assert_equal([Cumo::UInt8, [97, 98, 99], true], [array.class, array.to_a, array.frozen?])
  end

  test "an imported view is written in place, and released once" do
    memory = Probe::Memory.new([*1..6].pack("s*"), "s", 2, shape: [3, 2], strides: [2, 6])
    array = Cumo.from_memory_view(memory, copy: false)
    array[true, 0] *= -1
    assert_equal([[-1, -2, -3, 4, 5, 6], 0], [memory.bytes.unpack("s*"), memory.releases])
    array.free
    assert_equal(1, memory.releases)
    abandon { Cumo.from_memory_view(memory).sum }
    assert_equal(2, memory.releases)
  end

  test "an array keeps the object of its view alive" do
    array = nil
    abandon { array = Cumo.from_memory_view(Probe::Memory.new([7, 8].pack("q*"), "q", 8)) }
    GC.compact
    Array.new(50) { Probe::Memory.new("\0" * 16, "q", 8) }
    assert_equal([7, 8], array.to_a)
  end

  test "the numbers of an item make a last axis, and odd strides a copy" do
    assert_equal([[1, 2, 3], [4, 5, 6]], Cumo.from_memory_view(Probe::Memory.new("\1\2\3\4\5\6", "C3", 3)).to_a)
    padded = Probe::Memory.new([1.5, 2.5].pack("exex"), "ex", 5)
    assert_equal([[1.5, 2.5], 1], [Cumo.from_memory_view(padded).to_a, padded.releases])
    assert_equal([1, 2], Cumo.from_memory_view(Probe::Memory.new([1, 2].pack("v*"), "v", 2)).to_a)
  end

  data("mixed" => [["ld", 12], {}, /no dtype.*"ld"/], "big-endian" => [["N", 4], {}, /big-endian/],
       "short items" => [["q", 4], {}, /no dtype/], "unknown" => [["z", 1], {}, /z/],
       "no size" => [["C", 0], {}, /item size/], "too few bytes" => [["l", 4], { shape: [4, 4] }, /its 24 bytes/])
  test "a view that Cumo cannot read is refused and released" do |(item, layout, message)|
    memory = Probe::Memory.new("\0" * 24, *item, **layout)
    assert_raise_message(message) { Cumo.from_memory_view(memory) }
    assert_equal(1, memory.releases)
  end
end
