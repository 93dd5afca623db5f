# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/probe"
require_relative "../support/tensors"

# An extension that was built against the installed header.
class CApiTest < Test::Unit::TestCase
  include Tensors

  WRITE = 1
  CONTIGUOUS = 2
  HOST = 4
  DEVICE = 8
  NUMBERS = [:Bit, *INTEGERS, :HFloat, :BFloat, *INEXACT].freeze

  def grid = Cumo::Int32.new(2, 3).seq

  def borrowing(array, flags)
    view = Probe.borrow(array, flags)
    yield view
  ensure
    Probe.release(view[:view]) if view
  end

  test "a view tells the shape, the strides and the place" do
    expected = { dtype: 3, item_size: 4, size: 6, shape: [3, 2], strides: [1, 3], device: device_count.zero? ? -1 : 0,
                 stream: Cumo::DLPack.stream.to_i }
    borrowing(grid.transpose, 0) { |view| assert_equal(expected, view.slice(*expected.keys)) }
    assert_equal([true, false, false], [grid, Cumo::RObject[1], nil].map { Probe.array?(_1) })
  end

  test "the dtypes keep their numbers" do
    assert_equal([*0..14], NUMBERS.map { |name| borrowing(Cumo.const_get(name)[1], 0) { _1[:dtype] } })
  end

  test "an extension reads a contiguous copy of what has no such form" do
    borrowing(grid.transpose, HOST | CONTIGUOUS) { assert_equal([0, 3, 1, 4, 2, 5], peek(_1[:data], "l*", 24)) }
    borrowing(grid.gt(3), HOST) { assert_equal([0, 0, 0, 0, 1, 1], peek(_1[:data], "C*", 6)) }
  end

  test "an extension's writes reach the array, and no earlier result" do
    array = Cumo::Int32.new(40_000).seq.evaluate
    earlier = array + 1
    borrowing(array[1..], HOST | WRITE) { poke(_1[:data], "l", [-5]) }
    fresh = Cumo::Int32.new(3)
    borrowing(fresh, HOST | WRITE) { poke(_1[:data], "l", [9]) }
    assert_equal([-5, 2, [9, 0, 0]], [array[1], earlier[1], fresh.to_a])
  end

  test "borrowing to read leaves pending results pending, and right" do
    needs_fusion
    array = Cumo::Int32.new(40_000).seq.evaluate
    earlier = nil
    assert_stats({ launches: 0 }) { earlier = (array + 1).tap { borrowing(array, 0, &:itself) } }
    borrowing(array, HOST) { array.fill(0) }
    assert_equal(6, earlier[5])
  end

  test "work on the view's stream is in order with Cumo's" do
    needs_gpu
    memset = Fiddle::Function.new(Fiddle.dlopen("libcuda.so.1")["cuMemsetD32Async"],
                                  [Fiddle::TYPE_VOIDP, Fiddle::TYPE_INT, Fiddle::TYPE_SIZE_T, Fiddle::TYPE_VOIDP],
                                  Fiddle::TYPE_INT)
    array = Cumo::Int32.zeros(2**26)
    50.times { array.inplace + 1 }
    borrowing(array, DEVICE | WRITE) { assert_equal(0, memset.call(_1[:data], 2, _1[:size] / 2, _1[:stream])) }
    assert_equal(52 * (2**25), array.sum)
  end

  test "a view outlives its array, until a foreign thread releases it" do
    settle
    before = Cumo::CUDA::MemoryPool.used_bytes
    view = nil
    abandon { view = Probe.borrow(Cumo::Int32.ones(2**16), 0) }
    assert_equal(before + (2**18), Cumo::CUDA::MemoryPool.used_bytes)
    Probe.release(view[:view])
    assert_equal(before, Cumo::CUDA::MemoryPool.used_bytes)
  end

  test "what cannot be borrowed raises with the cause" do
    assert_raise_message(/not contiguous/) { Probe.borrow(grid.transpose, WRITE | CONTIGUOUS) }
    assert_raise_message(/frozen/) { Probe.borrow(grid.freeze, WRITE) }
    assert_raise_message(/never filled/) { Probe.borrow(Cumo::Int32.new(2), 0) }
    assert_raise_message(/not String/) { Probe.borrow("a", 0) }
    assert_raise_message(/unknown flags 0x40/) { Probe.borrow(grid, 64) }
    assert_raise_message(/both/) { Probe.borrow(grid, HOST | DEVICE) }
  end

  test "an extension that was built for a later version is told so" do
    assert_match(/version 99/, assert_raise(LoadError) { Cumo.send(:c_api, 99) }.message)
  end
end
