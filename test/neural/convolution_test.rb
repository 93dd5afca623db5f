# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/missing_library"
require_relative "../support/neural_checks"

class ConvolutionTest < Test::Unit::TestCase
  include MissingLibrary
  include NeuralChecks

  ShapeError = Cumo::NArray::ShapeError

  # The shapes of x and w, the strides and the padding.
  CASES = {
    "1-d" => [[2, 3, 11], [4, 3, 3], [2], [1]],
    "2-d" => [[3, 2, 7, 6], [5, 2, 3, 2], [1, 1], [1, 0]],
    "2-d, with a remainder" => [[2, 3, 9, 8], [2, 3, 2, 3], [3, 2], [0, 2]],
    "3-d" => [[2, 2, 5, 4, 6], [3, 2, 2, 3, 2], [2, 1, 3], [1, 1, 0]],
    "3-d, one deep" => [[1, 2, 1, 3, 3], [2, 2, 3, 2, 2], [1, 1, 1], [1, 0, 0]],
    "1 x 1" => [[1, 1, 1, 1], [1, 1, 1, 1], [1, 1], [0, 0]],
    "padding wider than the kernel" => [[1, 2, 2, 3], [3, 2, 1, 2], [1, 2], [2, 3]],
    "stride wider than the image" => [[2, 1, 3, 3], [1, 1, 2, 2], [5, 4], [0, 0]],
    "several bands" => [[3, 8, 23, 21], [3, 8, 5, 5], [1, 1], [2, 2]]
  }.freeze

  def all_three(x, w, gy, **window)
    [x.conv(w, **window), gy.conv_transpose(w, out_size: x.shape.drop(2), **window),
     x.conv_grad_w(gy, w.shape, **window)]
  end

  data(CASES)
  test "conv follows its definition, and the gradients are its adjoints" do |(x_shape, w_shape, stride, pad)|
    x = numbers(*x_shape)
    w = numbers(*w_shape)
    y = NeuralReference.conv(x, w, stride, pad)
    gy = numbers(*y.shape)
    exact = all_three(cumo(x), cumo(w), cumo(gy), stride:, pad:)
    assert_near(y, exact[0])
    assert_equal([inner(y, gy)] * 2, [inner(x, exact[1]), inner(w, exact[2])])
    (DTYPES - [:DFloat]).each do |dtype|
      results = all_three(*[x, w, gy].map { cumo(_1, dtype) }, stride:, pad:)
      exact.zip(results) { |expected, actual| assert_near(expected, actual, dtype) }
    end
  end

  test "the gradients agree with finite differences" do
    x, w, gy = [[1, 2, 4, 5], [2, 2, 3, 2], [1, 2, 2, 3]].map { numbers(*_1) }
    _, gx, gw = all_three(cumo(x), cumo(w), cumo(gy), stride: 2, pad: 1)
    loss = ->(images, filters) { inner(NeuralReference.conv(images, filters, [2, 2], [1, 1]), gy) }
    assert_near(NeuralReference.gradient(x, 1) { loss[_1, w] }, gx)
    assert_near(NeuralReference.gradient(w, 1) { loss[x, _1] }, gw)
  end

  test "a bias is added to each channel, and other arguments are cast" do
    x = Cumo::SFloat[[[1, 2, 3]]]
    assert_equal([[[9, 9], [25, 28]]], x.conv([[[1, -1]], [[1, 2]]], b: Cumo::Int32[10, 20]).to_a)
  end

  test "conv_transpose gives the smallest size unless told otherwise" do
    y = Cumo::SFloat[[[1, 2]]]
    assert_equal([[[11, 12, 15, 14, 16]]], y.conv_transpose([[[1, 2, 3]]], stride: 2, b: [10]).to_a)
    assert_equal([[[1, 2, 5, 4, 6, 0]]], y.conv_backward_data([[[1, 2, 3]]], stride: 2, out_size: 6).to_a)
  end

  test "views give what dense arrays give" do
    arrays = [[3, 1, 5, 3], [3, 1, 3, 1], [3, 3, 3, 3]].map { cumo(numbers(*_1), :SFloat) }
    expected = all_three(*arrays)
    arrays.map { views_of(_1) }.transpose.each { |views| assert_equal(expected, all_three(*views)) }
  end

  test "results go into the arrays that are supplied" do
    x, w = [[3, 1, 5, 3], [3, 1, 3, 1]].map { cumo(numbers(*_1), :SFloat) }
    y = x.conv(w)
    [y.new_narray, y.new_ones, Cumo::DFloat.new(*y.shape), *views_of(y.new_ones)].each do |target|
      assert_same(target, x.conv(w, y: target))
      assert_equal(y.to_a, target.to_a)
      assert_same(target, x.conv(w, b: [1, 1, 1], y: target))
      assert_equal((y + 1).to_a, target.to_a)
    end
    assert_equal(y.conv_transpose(w), y.conv_transpose(w, y: x.new_narray))
    assert_equal(x.conv_grad_w(y, w.shape), x.conv_backward_filter(y, w.shape, gw: w.new_ones))
  end

  test "a result may replace its operand, whose pending readers keep the old values" do
    x = Cumo::SFloat.new(1, 1, 2000).seq.evaluate
    doubled = x * 2
    x.conv([[[1, 0, 0]]], pad: 1, y: x)
    assert_equal([[0, *0..1998], (0..3998).step(2).to_a], [x.to_a.flatten, doubled.to_a.flatten])
  end

  test "inplace operands are left alone" do
    x, w, b = [[[[2]]], [[[3]]], [4]].map { Cumo::SFloat.cast(_1).inplace! }
    assert_equal([10, 2, 3, 4], [x.conv(w, b:), x, w, b].flat_map { _1.to_a.flatten })
  end

  test "NaN reaches only the windows that hold it" do
    y = Cumo::SFloat[[[1, Float::NAN, 1, 1, 1]]].conv([[[1, 1]]])
    assert_equal([1, 1, 0, 0], y.isnan.to_a.flatten)
  end

  test "an empty batch gives an empty result and a gradient of zero" do
    y, gx, gw = all_three(Cumo::SFloat.zeros(0, 2, 4), Cumo::SFloat.ones(3, 2, 2), Cumo::SFloat.zeros(0, 3, 3))
    assert_equal([[0, 3, 3], [0, 2, 4], Cumo::SFloat.zeros(3, 2, 2)], [y.shape, gx.shape, gw])
    assert_equal([[[7, 7]]], Cumo::SFloat.zeros(1, 0, 3).conv(Cumo::SFloat.zeros(1, 0, 2), b: [7]).to_a)
  end

  data(
    "no spatial axis" => [ShapeError, /1 to 3 spatial/, ->(x, w) { x[true, true, 0, 0].conv(w[true, true, 0, 0]) }],
    "other channels" => [ShapeError, /channels along axis 1/, ->(x, w) { x.conv(w.swapaxes(0, 1)) }],
    "a large kernel" => [ShapeError, /does not fit/, ->(x, w) { x[true, true, 0..1, true].conv(w) }],
    "a zero stride" => [ArgumentError, /stride/, ->(x, w) { x.conv(w, stride: 0) }],
    "a fractional stride" => [ArgumentError, /stride/, ->(x, w) { x.conv(w, stride: 1.5) }],
    "negative padding" => [ArgumentError, /pad/, ->(x, w) { x.conv(w, pad: [1, -1]) }],
    "three paddings" => [ArgumentError, /Array of 2/, ->(x, w) { x.conv(w, pad: [1, 1, 1]) }],
    "vast padding" => [ArgumentError, /pad/, ->(x, w) { x.conv(w, pad: 2**63) }],
    "a short bias" => [ShapeError, /b must have shape \[3\]/, ->(x, w) { x.conv(w, b: [1]) }],
    "another out_size" => [ShapeError, /out_size/, ->(x, w) { x.conv(w).conv_transpose(w, out_size: 5) }],
    "nothing left" => [ShapeError, /leaves nothing/, ->(x, w) { x.conv(w).conv_transpose(w, pad: 2) }],
    "another gy" => [ShapeError, /gy must have/, ->(x, w) { x.conv_grad_w(x, w.shape) }],
    "no shape" => [ArgumentError, /w_shape/, ->(x, w) { x.conv_grad_w(x.conv(w), w) }],
    "another y" => [ShapeError, /y must have/, ->(x, w) { x.conv(w, y: x) }],
    "an integer y" => [TypeError, /real floats/, ->(x, w) { x.conv(w, y: Cumo::Int32.zeros(1, 3, 2, 2)) }],
    "a frozen y" => [RuntimeError, /frozen/, ->(x, w) { x.conv(w, y: x.conv(w).freeze) }],
    "an unfilled x" => [RuntimeError, /alloc/, ->(x, w) { x.new_narray.conv(w) }],
    "a freed w" => [RuntimeError, /alloc/, ->(x, w) { x.conv(w.tap(&:free)) }]
  )
  test "bad input raises" do |(error, message, call)|
    raised = assert_raise(error) { call[Cumo::SFloat.ones(1, 2, 4, 4), Cumo::SFloat.ones(3, 2, 3, 3)] }
    assert_match(message, raised.message)
  end

  test "the module has forms that take the array first" do
    x = Cumo::SFloat[[[1, 2, 3]]]
    assert_equal([[[1, 5]]], Cumo::CUDA::CUDNN.conv(x, [[[1, 1]]], stride: 2, pad: 1).to_a)
    assert_true(Cumo::CUDA::CUDNN.available?)
  end

  test "any Ractor may be the first to ask whether cuDNN is available" do
    assert_true(in_child(<<~RUBY))
      ractor = Ractor.new { Cumo::CUDA::CUDNN.available? }
      ractor.respond_to?(:value) ? ractor.value : ractor.take
    RUBY
  end

  test "the CPU needs no BLAS" do
    code = "x = Cumo::DFloat.new(2, 2, 3, 3).seq; [x.conv(x), x.conv_transpose(x), x.conv_grad_w(x, [2, 2, 1, 1])]"
    assert_equal(in_child(code, **PLAIN_CPU), in_child(code, **PLAIN_CPU, CUMO_BLAS: "OFF"))
  end

  sub_test_case "on the GPU" do
    setup do
      needs_gpu
      Cumo::NArray.srand(1)
    end

    def layer(dtype)
      [[16, 64, 28, 28], [64, 64, 3, 3], [16, 64, 28, 28]].map { Cumo.const_get(dtype).new(*_1).rand_norm.evaluate }
    end

    data(:dtype, DTYPES - [:DFloat])
    test "the fastest algorithm keeps the dtype's precision" do |data|
      arrays = layer(data[:dtype])
      exact = all_three(*arrays.map { Cumo::DFloat.cast(_1) }, pad: 1)
      # TF32 would be off by 3e-4.
      tolerance = data[:dtype] == :SFloat ? 5e-5 : TOLERANCES[data[:dtype]]
      exact.zip(all_three(*arrays, pad: 1)) { |wide, actual| assert_near(wide, actual, data[:dtype], tolerance:) }
    end

    # Sizes at which a Winograd algorithm, or an FFT, is likely to be the fastest.
    data("3 x 3" => [[32, 128, 28, 28], 3], "5 x 5" => [[32, 64, 28, 28], 5], "13 x 13" => [[32, 32, 52, 52], 13])
    test "whatever the algorithm, a NaN or an infinity reaches only the sums that hold it" do |(shape, side)|
      filters = [shape[1], shape[1], side, side]
      reach = side / 2
      %i[SFloat HFloat].product([Float::NAN, Float::INFINITY]) do |dtype, value|
        x, w, gy = [shape, filters, shape].map { Cumo.const_get(dtype).new(*_1).rand(0.01, 0.1) }
        x[1, 2, 0, 0] = gy[3, 4, 14, 15] = 0
        clean = all_three(x, w, gy, pad: reach).map { Cumo::DFloat.cast(_1) }
        x[1, 2, 0, 0] = gy[3, 4, 14, 15] = value
        clean[0][1, true, 0..reach, 0..reach] = value
        clean[1][3, true, (14 - reach)..(14 + reach), (15 - reach)..(15 + reach)] = value
        clean[2][true, 2, 0..reach, 0..reach] = clean[2][4, true, true, true] = value
        clean.zip(all_three(x, w, gy, pad: reach)) do |expected, actual|
          assert_same_value(expected, Cumo::DFloat.cast(actual), "#{dtype} #{value}", dtype == :SFloat ? 1e-3 : 2e-2)
        end
      end
    end

    test "TF32 is used only while it is allowed" do
      omit_if(Cumo::CUDA::Device.new.compute_capability.to_i < 80, "needs TF32")
      x, w, = layer(:SFloat)
      exact = Cumo::DFloat.cast(x).conv(w)
      errors = [true, false].map { |allowed| (Cumo.with_tf32(allowed) { x.conv(w) } - exact).abs.max / exact.abs.max }
      assert_include(5e-5..2e-3, errors[0])
      assert_operator(errors[1], :<, 5e-5)
    end

    test "once its algorithm is chosen, a convolution is one launch and no wait" do
      arrays = layer(:SFloat)
      all_three(*arrays, pad: 1)
      assert_stats({ launches: 3, syncs: 0, bytes_to_host: 0, bytes_to_device: 0 }) { all_three(*arrays, pad: 1) }
    end

    test "threads may choose algorithms at once" do
      x, w, = layer(:SFloat)
      sums = (2..5).map { |pad| Thread.new { x.abs.conv(w.abs, pad:).sum } }.map(&:value)
      sums.each { |sum| assert_in_epsilon(sums.first, sum, 1e-5) }
    end

    test "deterministic convolutions give the same bits in another process" do
      code = <<~RUBY
        Cumo::CUDA::CUDNN.deterministic = true
        x = Cumo::SFloat.new(16, 32, 28, 28).rand_norm
        gw = x.conv_grad_w(x, [32, 32, 3, 3], pad: 1)
        x.conv(gw, pad: 1).conv_transpose(gw, pad: 1).to_binary
      RUBY
      assert_equal(1, Array.new(2) { in_child(code) }.uniq.size)
    end

    test "without cuDNN, gems are told so, and a call names the package" do
      available, message, sum = without_library("libcudnn.so.9", code: <<~RUBY)
        x = Cumo::SFloat.ones(64, 64, 64)
        [Cumo::CUDA::CUDNN.available?, begin; x.conv(x); rescue Cumo::CUDA::CUDNNError; $!.message; end, x.sum]
      RUBY
      assert_equal([false, 64**3], [available, sum])
      assert_include(message, "the package libcudnn9")
    end
  end
end
