# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/neural_checks"

class BatchNormTest < Test::Unit::TestCase
  include NeuralChecks

  ShapeError = Cumo::NArray::ShapeError
  EPS = 1e-3

  # The shape of x, the reduced axes and the shape of gamma.
  CASES = {
    "rows" => [[5, 3], [0], [3]],
    "each activation" => [[4, 2, 3], [0], [2, 3]],
    "1-d" => [[2, 3, 4], [0, 2], [3]],
    "2-d" => [[2, 2, 3, 3], [0, 2, 3], [1, 2, 1, 1]],
    "3-d" => [[1, 2, 2, 3, 2], [0, 2, 3, 4], [2]],
    "channels last" => [[2, 3, 4], [0, -2], [4]],
    "one channel" => [[2, 3], [0, 1], [1]],
    "1 x 1" => [[1, 1, 1, 1], [0, 2, 3], [1]],
    "one value a channel" => [[1, 3], [0], [3]],
    "many channels" => [[3, 70, 3, 3], [0, 2, 3], [70]],
    "many rows" => [[9000, 2], [0], [2]],
    "large planes" => [[3, 2, 19, 17], [0, 2, 3], [2]]
  }.freeze

  def fresh(dtype, shape, *names) = names.to_h { |name| [name, Cumo.const_get(dtype).new(*shape)] }

  data(CASES)
  test "the result and the statistics follow their definitions" do |(shape, axis, channels)|
    x, gamma, beta, old = [shape, channels, channels, channels].map { numbers(*_1) }
    y, mean, var = NeuralReference.batch_norm(x, gamma, beta, axis, EPS)
    count = x.size / gamma.size
    expected = { mean:, inv_std: (var + EPS)**-0.5, running_mean: (old * 0.75) + (mean * 0.25),
                 running_var: (old * 0.75) + (var * 0.25 * count / [count - 1, 1].max) }
    DTYPES.each do |dtype|
      statistics = fresh(dtype, channels, :mean, :inv_std)
      %i[running_mean running_var].each { |name| statistics[name] = cumo(old, dtype) }
      operands = [x, gamma, beta].map { cumo(_1, dtype).freeze }
      assert_near(y, Cumo::CUDA::CUDNN.batch_norm(*operands, **statistics, eps: EPS, decay: 0.75, axis:), dtype)
      expected.each { |name, values| assert_near(values, statistics[name], dtype) }
      assert_near(y, Cumo::CUDA::CUDNN.fixed_batch_norm(*operands, cumo(mean), cumo(var), eps: EPS, axis:), dtype)
    end
  end

  data(CASES.select { |_, (shape)| shape.reduce(:*) < 40 })
  test "the gradients agree with finite differences, with or without the saved statistics" do |(shape, axis, channels)|
    *operands, gy = [shape, channels, channels, shape].map { numbers(*_1) }
    expected = operands.each_with_index.map do |operand, i|
      NeuralReference.gradient(operand) do |moved|
        inner(NeuralReference.batch_norm(*operands.dup.fill(moved, i, 1), axis, EPS).first, gy)
      end
    end
    DTYPES.each do |dtype|
      x, gamma, beta = operands.map { cumo(_1, dtype) }
      saved = fresh(dtype == :DFloat ? dtype : :SFloat, channels, :mean, :inv_std)
      x.batch_norm(gamma, beta, **saved, eps: EPS, axis:)
      [saved, {}].each do |given|
        expected.zip(x.batch_norm_backward(gamma, cumo(gy, dtype), **given, eps: EPS, axis:)) do |exact, actual|
          assert_near(exact, actual, dtype, tolerance: [TOLERANCES[dtype], 1e-7].max)
        end
      end
    end
  end

  data(CASES.select { |_, (shape)| shape.reduce(:*) >= 40 })
  test "larger gradients agree with finite differences along one direction" do |(shape, axis, channels)|
    x, gy, direction, gamma = [shape, shape, shape, channels].map { numbers(*_1) }
    slope = NeuralReference.gradient(Numo::DFloat[0], 1e-4) do |step|
      inner(NeuralReference.batch_norm(x + (direction * step), gamma, gamma, axis, EPS).first, gy)
    end
    gx, = cumo(x).batch_norm_backward(cumo(gamma), cumo(gy), eps: EPS, axis:)
    assert_in_epsilon(slope[0], inner(gx, direction), 1e-6)
  end

  data("rows" => [[64, 4], [0]], "many rows" => [[9000, 4], [0]], "planes" => [[4, 4, 16], [0, 2]])
  test "a large mean does not swamp the variance" do |(shape, axis)|
    x = numbers(*shape) + 4096
    y, = NeuralReference.batch_norm(x, Numo::DFloat.ones(4), Numo::DFloat.zeros(4), axis, EPS)
    assert_near(y, cumo(x, :SFloat).batch_norm([1] * 4, [0] * 4, eps: EPS, axis:), :SFloat, tolerance: 1e-3)
  end

  # Short and long channels, in planes and without, take different paths.
  LENGTHS = { "few rows" => [6, 2], "many rows" => [9000, 2], "planes" => [6, 2, 64], "odd planes" => [6, 2, 999],
              "long planes" => [2, 2, 70_000] }.freeze

  def other_axes(shape) = [0, 2].first(shape.size - 1)

  test "a range names axes" do
    x = Cumo::DFloat.new(2, 3, 4).seq
    expected = x.batch_norm([1] * 3, [0] * 3, axis: [0, 2])
    [(0..2) % 2, [0, 2..]].each { |axis| assert_equal(expected, x.batch_norm([1] * 3, [0] * 3, axis:)) }
  end

  # Along the first axis, the elements are +even+ and +odd+ in turn.
  def alternating(dtype, shape, even, odd)
    dtype.zeros(shape).store(dtype.cast([even, odd] * (shape[0] / 2)).reshape(shape[0], *[1] * (shape.size - 1)))
  end

  data(LENGTHS)
  test "a channel of equal elements is at its mean, however large" do |shape|
    [[Cumo::SFloat, 123_456.7], [Cumo::SFloat, 3e38], [Cumo::BFloat, 3e38], [Cumo::DFloat, 1.234567e15 + 0.25],
     [Cumo::DFloat, 1.7e308]].each do |dtype, value|
      x = dtype.new(shape).fill(value)
      running = fresh(:DFloat, [2], :running_mean, :running_var)
      assert_equal([0, 0], x.batch_norm([1, 1], [0, 0], **running, decay: 0, axis: other_axes(shape)).minmax(nan: true))
      assert_equal([[x[0]] * 2, [0, 0]], running.values.map(&:to_a))
    end
  end

  data(LENGTHS)
  test "neither a mean that its dtype cannot hold nor a variance that overflows changes the result" do |shape|
    [[:SFloat, 1e20, 3e20], [:SFloat, -3e38, 3e38], [:SFloat, 2**24, (2**24) + 2], [:BFloat, 1e20, 3e20],
     [:HFloat, -6e4, 6e4], [:DFloat, 1e200, 3e200], [:DFloat, -1.7e308, 1.7e308]].each do |name, low, high|
      x = alternating(Cumo.const_get(name), shape, low, high)
      saved = fresh(:DFloat, [2], :mean, :inv_std)
      y = x.batch_norm([1, 1], [0, 0], **saved, eps: 1e-9, axis: other_axes(shape))
      assert_near(alternating(Cumo::DFloat, shape, -1, 1), y, name, tolerance: 1e-6)
      middle, deviation = x.minmax.then { |least, most| [(most / 2) + (least / 2), (most / 2) - (least / 2)] }
      assert_in_delta(middle, saved[:mean][1], 1e-6 * high)
      assert_in_epsilon(1 / deviation, saved[:inv_std][1], 1e-5)
    end
  end

  data(LENGTHS)
  test "the gradients of huge elements are those of small ones, scaled" do |shape|
    x, gy = Array.new(2) { numbers(*shape) }
    options = { eps: 0, axis: other_axes(shape) }
    gx, ggamma, gbeta = cumo(x).batch_norm_backward([1, 2], cumo(gy), **options)
    { SFloat: 2.0**110, DFloat: 2.0**1000 }.each do |dtype, scale|
      huge = cumo(x * scale, dtype)
      saved = fresh(dtype, [2], :mean, :inv_std).tap { huge.batch_norm([1, 2], [0, 0], **_1, **options) }
      [saved, {}].each do |given|
        found = huge.batch_norm_backward([1, 2], cumo(gy, dtype), **given, **options)
        [gx, ggamma, gbeta].zip([found[0] * scale, *found.drop(1)]) { |pair| assert_near(*pair, dtype) }
      end
    end
  end

  data("two rows" => [[[1, 2], [3, 6]], [1, 4]], "one row" => [[[2, 4]], [0, 0]])
  test "running statistics start as zeros, and each may come alone" do |(rows, running_var)|
    x = Cumo::SFloat.cast(rows)
    { running_mean: [1, 2], running_var: }.each do |name, expected|
      [Cumo::SFloat.new(2), Cumo::DFloat.new(2), Cumo::SFloat.zeros(2, 2)[true, 1]].each do |running|
        x.batch_norm([1, 1], [0, 0], name => running, decay: 0.5)
        assert_equal(expected, running.to_a)
      end
    end
  end

  test "pending readers of the running statistics keep the old values" do
    running_mean = Cumo::SFloat.new(2000).seq.evaluate
    before = running_mean + 1
    Cumo::SFloat.zeros(2, 2000).batch_norm(running_mean, running_mean, running_mean:, decay: 0.5)
    assert_equal([2000, 999.5], [before[-1], running_mean[-1]])
  end

  test "views serve as operands and as results" do
    x, gamma = [[3, 3, 5], [3]].map { cumo(numbers(*_1)) }
    axis = [0, 2]
    expected = [x.batch_norm(gamma, gamma, axis:), *x.batch_norm_backward(gamma, x * x, axis:)]
    [x, gamma, x * x, *expected.map(&:new_ones)].map { views_of(_1) }.transpose.each do |view, scale, gy, *targets|
      y, gx, ggamma, gbeta = targets
      results = [view.batch_norm(scale, scale, axis:, y:),
                 *view.batch_norm_backward(scale, gy, axis:, gx:, ggamma:, gbeta:)]
      targets.zip(results, expected) do |target, result, values|
        assert_same(target, result)
        assert_near(values, target)
      end
    end
  end

  test "inplace operands are left alone" do
    x, *rest = Array.new(5) { |i| (i.zero? ? Cumo::SFloat[[4]] : Cumo::SFloat[i]).inplace! }
    assert_equal([[2.5]], x.fixed_batch_norm(*rest, eps: 0).to_a)
    assert_equal([4, 1, 2, 3, 4], [x, *rest].flat_map { _1.to_a.flatten })
  end

  test "NaN stays in its channel" do
    y = Cumo::SFloat[[1, Float::NAN], [2, 3]].batch_norm([1, 1], [0, 0])
    assert_equal([[0, 1], [0, 1]], y.isnan.to_a)
  end

  test "a training step is one launch in each direction" do
    x = Cumo::SFloat.new(8, 8, 32, 32).rand.evaluate
    gamma, running_mean, running_var = Array.new(3) { Cumo::SFloat.ones(8).evaluate }
    saved = fresh(:SFloat, [8], :mean, :inv_std)
    assert_stats({ launches: 2, syncs: 0 }) do
      y = x.batch_norm(gamma, gamma, running_mean:, running_var:, **saved, axis: [0, 2, 3])
      x.batch_norm_backward(gamma, y, **saved, axis: [0, 2, 3])
    end
  end

  data(
    "the default axis" => [ShapeError, /gamma must have shape \[3, 4\]/, { axis: [0] }],
    "an axis too many" => [ArgumentError, /axis must name/, { axis: [0, 3] }],
    "channels apart" => [ArgumentError, /neighbours/, { axis: 1 }],
    "negative eps" => [ArgumentError, /eps/, { eps: -1 }],
    "NaN decay" => [ArgumentError, /decay/, { decay: Float::NAN }],
    "a short mean" => [ShapeError, /mean must have/, { mean: Cumo::SFloat.new(2) }],
    "a list for a result" => [TypeError, /running_var must be/, { running_var: [0, 0, 0] }],
    "a frozen result" => [RuntimeError, /frozen/, { running_var: Cumo::DFloat.zeros(3).freeze }]
  )
  test "bad input raises, and changes nothing" do |(error, message, options)|
    running_mean = Cumo::SFloat[5, 5, 5]
    raised = assert_raise(error) do
      Cumo::SFloat.ones(2, 3, 4).batch_norm([1, 1, 1], [0, 0, 0], running_mean:, axis: [0, 2], **options)
    end
    assert_match(message, raised.message)
    assert_equal([5, 5, 5], running_mean.to_a)
  end

  test "an empty batch has no statistics, but can be normalised with given ones" do
    x = Cumo::SFloat.zeros(0, 2)
    assert_raise(ShapeError) { x.batch_norm([1, 1], [0, 0]) }
    assert_equal([0, 2], x.fixed_batch_norm(*[[1, 1]] * 4).shape)
  end
end
