# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/scheduling"

# a[mask] = number
class MaskedFillTest < Test::Unit::TestCase
  include Scheduling

  test "it is one kernel with its mask and what came before" do
    needs_fusion
    assert_plan_of([matrix(0)], { launches: 1, syncs: 0 }) { |a| (a * 2).tap { |twice| twice[twice.lt(0)] = 0 } }
  end

  data(:dtype, %i[Bit UInt8 Int64 SFloat DComplex])
  data(:view, [[true, true], [1..-2, 3..], [(0..).step(2), -1.step(0, -1)], [[2, 0, 2, 5], true]])
  test "it writes the chosen elements of any view, and earlier results keep the old ones" do |data|
    assert_same_as_numo do |xm|
      whole = sample(xm, data[:dtype], [200, 190])
      before = whole.dup
      view = whole[*data[:view]]
      view[(xm::Int32.new(view.shape).seq % 3).eq(1)] = 1
      [whole, before]
    end
  end

  test "the mask is read first, also where it is the target" do
    bits = (Cumo::Int32.new(300, 300).seq % 7).eq(0)
    expected = (bits & ~bits.transpose).to_a
    bits[bits.transpose] = 0
    assert_equal(expected, bits.to_a)
  end

  test "halves keep the elements that are not chosen" do
    [Cumo::HFloat, Cumo::BFloat].each do |dtype|
      values = dtype[-0.0, 1e-7, Float::INFINITY, -3].tile(20_000)
      expected = values.to_a.map { |value| value == -3 ? 2.0 : value }
      values[values.eq(-3)] = 2
      assert_equal(expected.inspect, values.to_a.inspect)
    end
  end

  data(sparse: 1000, dense: 2)
  test "a large array takes a sparse mask or a dense one" do |period|
    size = period * (((2**25) / period) + 1)
    a = Cumo::UInt8.zeros(size)
    a[(0..).step(period)] = 1
    a.evaluate
    a[a.eq(1)] = 3
    assert_equal([3 * size / period, 3], [a.sum, a.max])
  end

  test "a mask of another shape, or a frozen array, is refused" do
    a = matrix(0)
    assert_raise(Cumo::NArray::ShapeError) { a[a.transpose.lt(0)] = 0 }
    assert_raise_message(/frozen/) { a.freeze[a.lt(0)] = 0 }
    assert_same_value(*in_numo(matrix(0)), a)
  end
end
