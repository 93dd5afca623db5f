# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/neural_checks"

class PoolingTest < Test::Unit::TestCase
  include NeuralChecks

  CUDNN = Cumo::CUDA::CUDNN
  ShapeError = Cumo::NArray::ShapeError

  # The shape of x, the kernel, the strides and the padding.
  CASES = {
    "1-d" => [[2, 2, 9], [3], [2], [1]],
    "2-d, apart" => [[1, 2, 5, 4], [2, 2], [2, 2], [0, 0]],
    "2-d, overlapping" => [[2, 1, 4, 5], [3, 2], [1, 2], [2, 1]],
    "3-d" => [[1, 1, 3, 4, 3], [2, 3, 2], [1, 2, 1], [1, 1, 0]],
    "1 x 1" => [[1, 1, 1, 1], [1, 1], [1, 1], [0, 0]],
    "gaps" => [[1, 1, 5, 5], [1, 2], [3, 3], [0, 0]]
  }.freeze
  MODES = %i[MAX MAX_DETERMINISTIC AVERAGE_COUNT_INCLUDE_PADDING AVERAGE_COUNT_EXCLUDE_PADDING].freeze

  def reference(mode, x, *window)
    return NeuralReference.max_pool(x, *window) if mode.start_with?("MAX")

    NeuralReference.avg_pool(x, *window, mode.end_with?("INCLUDE_PADDING"))
  end

  def distinct(shape) = (Numo::DFloat.new(*shape).seq * 37 % 101) - 50

  data(CASES)
  test "pooling follows its definition, and its gradient finite differences" do |(shape, kernel, stride, pad)|
    x = distinct(shape)
    MODES.each do |mode|
      y = reference(mode, x, kernel, stride, pad)
      gy = numbers(*y.shape)
      gx = NeuralReference.gradient(x, 0.25) { inner(reference(mode, _1, kernel, stride, pad), gy) }
      number = CUDNN.const_get(:"CUDNN_POOLING_#{mode}")
      DTYPES.each do |dtype|
        assert_near(y, pooled = cumo(x, dtype).pooling_forward(number, kernel, stride:, pad:), dtype)
        assert_near(gx, cumo(x, dtype).pooling_backward(number, pooled, cumo(gy, dtype), kernel, stride:, pad:), dtype)
      end
    end
  end

  test "many planes are pooled alike" do
    x = numbers(9, 30, 17, 16)
    assert_near(NeuralReference.max_pool(x, [3, 3], [2, 2], [1, 1]), cumo(x).max_pool(3, stride: 2, pad: 1))
    y = cumo(x).avg_pool(2, pad: 1)
    assert_in_epsilon(inner(y, y), inner(x, cumo(x).avg_pool_backward(y, y, 2, pad: 1)), 1e-12)
  end

  data("channels" => [1, 70_000, 2], "images" => [70_000, 1, 2])
  test "planes may outnumber a grid's rows" do |shape|
    x = Cumo::SFloat.ones(*shape)
    MODES.map { CUDNN.const_get(:"CUDNN_POOLING_#{_1}") }.each do |mode|
      y = x.pooling_forward(mode, 2)
      assert_equal([70_000] * 2, [y.sum, x.pooling_backward(mode, y, y, 2).sum])
    end
  end

  test "the stride defaults to the kernel size, and pad_value says whether the padding counts" do
    x = Cumo::SFloat[[[2, 4, 6, 8]]]
    assert_equal([[[4, 8]]], CUDNN.max_pool(x, 2).to_a)
    assert_equal([[[2, 5, 8]]], x.avg_pool(2, pad: 1).to_a)
    assert_equal([[[1, 5, 4]]], (y = x.avg_pool(2, pad: 1, pad_value: 0)).to_a)
    assert_equal([[[0.5, 2.5, 2.5, 2]]], CUDNN.avg_pool_backward(x, y, y, 2, pad: 1, pad_value: 0).to_a)
  end

  data(:dtype, DTYPES)
  test "of equal maxima, the first takes the gradient" do |data|
    x = Cumo.const_get(data[:dtype])[[[[0, 1, 1], [1, 1, 1]]]]
    y = x.max_pool(2, stride: 1)
    assert_equal([[[[0, 5, 0], [0, 0, 0]]]], x.max_pool_backward(y, [[[[2, 3]]]], 2, stride: 1).to_a)
    assert_equal([[[[0, 2, 0], [0, 0, 0]]]], x.max_pool_backward(x.max_pool(2), [[[[2]]]], 2).to_a)
    fixed = x.pooling_backward(CUDNN::CUDNN_POOLING_MAX_DETERMINISTIC, y, [[[[2, 3]]]], 2, stride: 1)
    assert_equal([[[[0, 5, 0], [0, 0, 0]]]], fixed.to_a)
  end

  data(:dtype, DTYPES)
  test "NaN and infinities pass through, and take the gradient" do |data|
    infinity = Float::INFINITY
    x = Cumo.const_get(data[:dtype])[[[1, Float::NAN, Float::NAN, 2, -infinity, -infinity, 3, infinity]]]
    assert_equal("[[[NaN, NaN, -Infinity, Infinity]]]", x.max_pool(2).to_a.to_s)
    assert_equal("[[[NaN, NaN, -Infinity, Infinity]]]", x.avg_pool(2).to_a.to_s)
    assert_equal([0, 1, 2, 0, 3, 0, 0, 4], x.max_pool_backward(x.max_pool(2), [[[1, 2, 3, 4]]], 2).to_a.flatten)
  end

  test "views serve as operands and as results" do
    x = cumo(distinct([3, 1, 3, 7]), :SFloat)
    y = x.max_pool(2)
    gx = x.max_pool_backward(y, y, 2)
    views_of(x).zip(views_of(y.new_zeros), views_of(x.new_ones)) do |view, y_target, gx_target|
      assert_same(y_target, view.max_pool(2, y: y_target))
      assert_same(gx_target, view.max_pool_backward(y_target, y_target, 2, gx: gx_target))
      assert_equal([y, gx], [y_target, gx_target])
    end
  end

  test "an empty batch gives an empty result" do
    x = Cumo::SFloat.zeros(0, 3, 4, 4)
    y = x.max_pool(2)
    assert_equal([[0, 3, 2, 2], x.shape], [y.shape, x.max_pool_backward(y, y, 2).shape])
  end

  test "each direction is one launch" do
    x = Cumo::SFloat.new(8, 8, 32, 32).rand.evaluate
    assert_stats({ launches: 2, syncs: 0 }) { x.max_pool(2).then { x.max_pool_backward(_1, _1, 2) }.evaluate }
  end

  data(
    "a large kernel" => [ShapeError, /does not fit/, ->(x) { x.max_pool(5) }],
    "no kernel" => [ArgumentError, /kernel size/, ->(x) { x.max_pool(0) }],
    "a window of padding" => [ArgumentError, /less than the kernel/, ->(x) { x.avg_pool(2, pad: 2) }],
    "empty images" => [ShapeError, /empty images/, ->(x) { x.class.zeros(1, 1, 0).max_pool(2, pad: 1) }],
    "another pad_value" => [ArgumentError, /pad_value/, ->(x) { x.avg_pool(2, pad_value: 1) }],
    "another mode" => [ArgumentError, /pooling mode/, ->(x) { x.pooling_forward(4, 2) }],
    "four spatial axes" => [ShapeError, /1 to 3 spatial/, ->(x) { x[:new, :new, false].max_pool(1) }],
    "another gy" => [ShapeError, /gy must have shape/, ->(x) { x.max_pool_backward(x.max_pool(2), x, 2) }]
  )
  test "bad input raises" do |(error, message, call)|
    assert_match(message, assert_raise(error) { call[Cumo::SFloat.ones(1, 2, 4, 4)] }.message)
  end
end
