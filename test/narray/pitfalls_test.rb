# frozen_string_literal: true

require_relative "../test_helper"

# The ways in which array libraries are known to go wrong.
class PitfallsTest < Test::Unit::TestCase
  include Cumo

  test "a size that overflows raises at once" do
    assert_raise(ArgumentError, RangeError) { DFloat.new(2**32, 2**32) }
    assert_raise(ArgumentError, RangeError) { DFloat.new(2**61).seq }
  end

  test "an impossible shape raises and changes nothing" do
    a = Int32.new(6).seq
    [[0, nil], [-2, -3], [4, 2]].each { |shape| assert_raise(ArgumentError) { a.reshape(*shape) } }
    assert_raise_kind_of(StandardError) { a.reshape!(6, *[1] * 98) }
    assert_equal([6], a.shape)
  end

  data(:count, [1, 9000])
  test "an index array is checked, and may count from the end" do |data|
    indices = Int32.new(data[:count]).fill(-1)
    assert_equal([3], Int32[1, 2, 3][indices].to_a.uniq)
    indices[-1] = 3
    assert_raise(IndexError) { Int32[1, 2, 3][indices] }
  end

  test "a step that truncates to zero raises" do
    assert_raise_kind_of(StandardError) { Int32[1, 2, 3][(0..2).step(0.5)] }
  end

  test "a reversed view can be indexed and written" do
    assert_equal([[0, 2], [3, 5]], Int32.new(2, 3).seq.reverse(1)[true, [2, 0]].to_a)
    assert_equal([68, 69], Bit.zeros(70).tap { |bits| bits.reverse[0..1] = 1 }.where.to_a)
  end

  test "ranges may be open, empty or descending" do
    a = Int32.new(6).seq
    assert_equal([[0, 1, 2], [], [], [5, 4, 3]], [..2, 0...0, (3..2) % 2, (5...2) % -1].map { |range| a[range].to_a })
  end

  test "empty and 0-dimensional arrays keep their shapes" do
    assert_equal([0, [3, 0], [], [2.0]],
                 [Bit[].count_true, (DFloat.zeros(3, 0) + 1).shape, DFloat.zeros(0, 3).to_a, DFloat.cast(2).to_a])
  end

  test "ragged rows are padded and cut" do
    assert_equal([[1, 0], [2, 3]], Int32.zeros(2, 2).store([Int32[1], Int32[2, 3, 4]]).to_a)
  end

  test "unallocated and freed data cannot be read" do
    a = Int32[1, 2]
    view = a[0..1]
    a.free
    assert_raise(RuntimeError) { view.to_a }
    assert_raise(RuntimeError) { DFloat.new(3) + 1 }
  end

  test "bytes are checked before they are trusted" do
    assert_raise(ArgumentError) { Int16.from_binary("abc", [2]) }
    assert_raise(TypeError) { Int16.new(2).store_binary(7) }
  end

  test "an index that frees the array while it is converted raises" do
    a = Int32[1, 2]
    index = Object.new
    index.define_singleton_method(:to_int) { a.free.then { 0 } }
    assert_raise(RuntimeError) { a[[index]].to_a }
  end

  test "a frozen array cannot be changed, through a view either" do
    a = Int32[1, 2].freeze
    assert_raise_kind_of(RuntimeError) { a[0..0].fill(7) }
    assert_raise_kind_of(RuntimeError) { a.reshape!(2, 1) }
    assert_equal([1, 2], a.to_a)
  end

  data(:side, [2, 301])
  test "an inplace operation reads an overlapping operand first" do |data|
    a = Int32.new(data[:side], data[:side]).seq.evaluate
    result = a.inplace + a.transpose
    assert_same_value(Numo::Int32.new(a.shape).seq.then { |b| [b + b.transpose] * 2 }, [a, result])
  end

  test "a negative power of an integer returns" do
    assert_equal([[0], [1, -1]], [(UInt8[2]**-1).to_a, (Int32[1, -1]**-1).to_a])
  end

  test "sums do not stall or wrap in a narrow accumulator" do
    assert_equal([300, 2**25], [UInt8[200, 100].sum, SFloat.ones(2**25).sum])
  end

  test "variance survives a large mean" do
    assert_equal(1.0, DFloat[1e9 + 1, 1e9 + 2, 1e9 + 3].var)
  end

  test "median skips NaN" do
    assert_equal(3.5, DFloat[2, Float::NAN, 5].median)
  end

  test "a Ruby number neither loses bits nor widens the dtype" do
    assert_equal([[(2**64) - 1], SFloat], [(UInt64[1] + ((2**64) - 2)).to_a, (SFloat[1] * 0.1).class])
  end

  test "an unsigned sequence wraps" do
    assert_equal([255, 0, 1], UInt8.new(3).seq(-1).to_a)
  end
end
