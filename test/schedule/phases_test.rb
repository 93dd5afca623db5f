# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/scheduling"

# Kernels that need only their own row of each other run as one.
class PhasesTest < Test::Unit::TestCase
  include Scheduling

  setup { @a = matrix(0) }

  # The block sees each step's result.
  def softmax(x, xm = Cumo, &step)
    step ||= :itself.to_proc
    exponentials = step.call(xm::NMath.exp(step.call(x - step.call(x.max(axis: -1, keepdims: true)))))
    exponentials / step.call(exponentials.sum(axis: -1, keepdims: true))
  end

  def lowered(x, times, axis: 1) = times.times.reduce(x) { |y, _| y - y.max(axis: axis, keepdims: true) }

  test "a softmax is one launch" do
    needs_fusion
    assert_plan_of([@a], { launches: 1 }, tolerance: 1e-5) { |a, xm| softmax(a, xm) }
  end

  test "a layer norm is one launch" do
    needs_fusion
    assert_plan_of([@a], { launches: 1 }, tolerance: 1e-5) do |a, xm|
      (a - a.mean(axis: 1, keepdims: true)) / xm::NMath.sqrt(a.var(axis: 1, keepdims: true) + 1e-5)
    end
  end

  test "a row may have several axes, and so may the rows" do
    needs_fusion
    assert_plan_of([matrix(0, :SFloat, [16, 32, 4, 64])], { launches: 1 }) { |a| lowered(a, 1, axis: [2, 3]) }
  end

  test "a launch has at most six phases" do
    needs_fusion
    assert_plan_of([@a], { launches: 1 }) { |a| lowered(a, 5) }
    assert_plan_of([@a], { launches: 2 }) { |a| lowered(a, 6) }
  end

  test "a write is the last phase" do
    needs_fusion
    target = matrix(1, :SFloat, [2, *SHAPE])[1, false]
    assert_stats({ launches: 1 }) { target.store(lowered(@a, 1)).evaluate }
    assert_same_value(lowered(*in_numo(@a), 1), target)
  end

  test "a write to the rows that were reduced sees their old values" do
    assert_same_as_numo do |xm|
      a = sample(xm, :SFloat, SHAPE)
      a[1.., true] = lowered(a, 1)[0..-2, true]
      a.inplace - (a * 2).max(axis: 1, keepdims: true)
    end
  end

  data("a column" => ->(a) { a - a.max(axis: 0, keepdims: true) },
       "another row's result" => ->(a) { a - a.max(axis: 1, keepdims: true).reverse(0) },
       "the next row's result" => ->(a) { a[0..-2, true] - a.max(axis: 1, keepdims: true)[1.., true] },
       "every row's result" => ->(a) { a[0..255, true].transpose - a.max(axis: 1)[0..255] },
       "bits" => ->(a) { a.eq(a.max(axis: 1, keepdims: true)) })
  test "what needs more than its row, or stores bits, is launched apart" do |program|
    needs_fusion
    assert_plan_of([@a], { launches: 2 }) { |a| program.call(a) }
  end

  test "a row has at most 16,384 elements" do
    needs_fusion
    assert_plan_of([matrix(0, :SFloat, [5, 16_385])], { launches: 2 }) { |a| lowered(a, 1) }
    assert_plan_of([matrix(0, :SFloat, [5, 16_384])], { launches: 1 }) { |a| lowered(a, 1) }
  end

  data(:length, [1, 2, 3, 5, 7, 31, 33, 127, 129, 255, 1023, 1025, 4097, 16_383, 16_384, 16_385])
  test "rows of any length give the bits of separate kernels" do |data|
    a = matrix(0, :SFloat, [(70_000 / data[:length]) + 3, data[:length]])
    assert_equal(softmax(a, &:evaluate).to_binary, softmax(a).to_binary)
    assert_same_value(softmax(Numo::DFloat.cast(*in_numo(a)), Numo), Cumo::DFloat.cast(softmax(a)), "", 1e-6)
  end
end
