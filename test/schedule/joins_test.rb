# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/scheduling"

# Concatenations that share kernels with their parts or their readers.
class JoinsTest < Test::Unit::TestCase
  include Scheduling

  LARGE = [1030, 1028].freeze

  def roll(array, shift, axis)
    parts = [shift.., 0...shift].map { |range| array[*[true] * axis, range, false] }
    parts.first.concatenate(parts.last, axis:)
  end

  def needs_fusing_device
    needs_fusion
    needs_devices
  end

  data(:axis, [0, 1])
  test "pending parts of one shape are written in their places by one kernel" do |data|
    needs_fusing_device
    assert_plan_of([matrix(0), matrix(1)], { launches: 1, allocations: 1 }) do |a, b|
      (a + b).concatenate(a - b, a * b, axis: data[:axis])
    end
  end

  test "rolls fold into the kernel that reads them" do
    needs_fusing_device
    assert_plan_of([matrix(0, :SFloat, LARGE)], { launches: 1 }) { |a| roll(a, 1, 0) + roll(roll(a, 3, 0), 1027, 1) }
  end

  data("a mirrored border" => ->(a) { a[true, 2.step(1, -1)].concatenate(a, a[true, -2.step(-3, -1)], axis: 1) },
       "a wrapped border" => ->(a) { a[-1.., true].concatenate(a, a[0..0, true]) },
       "even and odd" => ->(a) { a[true, (0..).step(2)].concatenate(a[true, (1..).step(2)], axis: 1) },
       "other steps" => ->(a) { a[(0..).step(2), true].concatenate(a[(0..).step(3), true]) },
       "shifted rows" => ->(a) { a[0..500, 1..].concatenate(a[501.., 0..-2]) },
       "a transpose" => ->(a) { a.transpose[5.., true].concatenate(a.transpose[0..4, true]) },
       "a reversal" => ->(a) { a.reverse[true, 5..].concatenate(a.reverse[true, 0..4], axis: 1) },
       "a row" => ->(a) { a.class.vstack([a[3, true], a[1.., true]]) },
       "listed rows" => ->(a) { a[[4, 4, 0], true].concatenate(a[3.., true]) })
  test "parts of one array join to Numo's values" do |join|
    a = matrix(0, :SFloat, LARGE)
    expected = join.call(*in_numo(a))
    assert_same_value(expected, join.call(a))
    assert_same_value(expected * 2, Cumo.compile { |x| join.call(x) * 2 }.call(a))
  end

  data(:shape, [[3, 50], SHAPE, [2100, 1030]])
  data(:axis, [0, 1])
  test "pending parts join computed ones and constants of other dtypes" do |data|
    a = matrix(0, :SFloat, data[:shape])
    join = ->(x, xm) { (x * 2).concatenate(xm::Int8.ones(x.shape), x, xm::DFloat.cast(x) / 4, axis: data[:axis]) }
    expected = join.call(*in_numo(a), Numo)
    assert_same_value(expected, join.call(a, Cumo))
    assert_same_value(expected, Cumo.compile { |x| join.call(x, Cumo) }.call(a))
  end

  test "a join shares nothing with its parts" do
    assert_same_as_numo do |xm|
      a = sample(xm, :SFloat, LARGE)
      twice = a * 2
      joined = [roll(a, 7, 1), twice.concatenate(a + 1), roll(a, 1, 0)]
      joined.last[0, true] = 5
      [a, twice].each { |part| part[1, true] = 9 }
      [a, twice, *joined].map { |array| array[0..2, true] }
    end
  end
end
