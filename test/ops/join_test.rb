# frozen_string_literal: true

require_relative "../test_helper"

class JoinTest < Test::Unit::TestCase
  data(:dtype, %i[Bit Int8 UInt16 SFloat Int64 DComplex])
  data(:axis, [0, 1, -1])
  test "concatenate joins dense arrays and views along any axis" do |data|
    assert_same_as_numo do |xm|
      a, b = [1, 2].map { |seed| sample(xm, data[:dtype], [17, 17, 17], seed:) }
      a.concatenate(b.transpose, b.reverse(1), a[true, true, true], axis: data[:axis])
    end
  end

  test "concatenate promotes, and takes lists and numbers" do
    assert_same_as_numo do |xm|
      [xm::NArray.concatenate([xm::Int8[1], [1.5], 2]), xm::Int32[1, 2].concatenate(xm::DFloat[1.5], xm::Int32[]),
       xm::NArray.concatenate([xm::Int32[[1, 2]], [3, 4]])]
    end
  end

  test "concatenate names the shapes that do not fit" do
    error = assert_raise(Cumo::NArray::ShapeError) { Cumo::Int32.ones(2, 3).concatenate(Cumo::Int32.ones(2, 4)) }
    assert_match(/\[2,3\] and \[2,4\]/, error.message)
  end

  data(:dtype, %i[Bit UInt8 DFloat])
  test "a list of many small arrays becomes one array in one launch" do |data|
    rows = Array.new(900) { |i| sample(Cumo, data[:dtype], [11], seed: i % 7).evaluate }
    before = Cumo.stats[:launches]
    joined = Cumo.const_get(data[:dtype])[*rows].evaluate
    assert_operator Cumo.stats[:launches] - before, :<=, 2
    assert_equal rows.map(&:to_a), joined.to_a
  end

  test "bincount counts, or sums weights, along the last axis" do
    assert_same_as_numo do |xm|
      values = (xm::Int32.new(3, 5001).seq**2) % 37
      weights = xm::DFloat.new(3, 5001).seq % 8
      [values.bincount, values[1, true].bincount(minlength: 50), values.bincount(weights),
       values.bincount(xm::SFloat.cast(weights))]
    end
  end

  test "bincount refuses a value that has no bin" do
    assert_raise(ArgumentError) { Cumo::Int8[1, -1].bincount }
    assert_raise(ArgumentError) { Cumo::UInt64[(2**64) - 1].bincount }
  end
end
