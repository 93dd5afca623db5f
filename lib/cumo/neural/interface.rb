# frozen_string_literal: true

# N-dimensional arrays with Numo::NArray's interface.
module Cumo
  # Convolution, pooling and batch normalisation, for the real float dtypes. Arrays are laid out as
  # (batch, channel, spatial...), with one to three spatial axes. +stride+, +pad+ and +ksize+ are one Integer, or one
  # for each spatial axis. +y+, +gx+, +gw+, +ggamma+ and +gbeta+ supply an array for that result.
  module Neural
    autoload :Convolution, "#{__dir__}/convolution"
    autoload :Normalization, "#{__dir__}/normalization"
    autoload :Pooling, "#{__dir__}/pooling"
    private_constant :Convolution, :Normalization, :Pooling

    # The cross-correlation with the filters +w+, of shape (out, in, kernel...), plus a bias +b+ for each.
    def conv(w, b: nil, stride: 1, pad: 0, y: nil)
      SignalHandler.load { Convolution }.new(self, stride, pad).forward(w, b, y)
    end

    # The adjoint of {#conv}, and so its gradient for the images. +w+ is (in, out, kernel...).
    # +out_size+ picks among the spatial sizes that a stride maps to this array's; the default is the smallest.
    def conv_transpose(w, b: nil, stride: 1, pad: 0, out_size: nil, y: nil)
      SignalHandler.load { Convolution }.new(self, stride, pad).transpose(w, b, out_size, y)
    end
    alias conv_backward_data conv_transpose

    # The gradient of {#conv} for filters of shape +w_shape+, given the gradient +gy+ of its result.
    def conv_grad_w(gy, w_shape, stride: 1, pad: 0, gw: nil)
      SignalHandler.load { Convolution }.new(self, stride, pad).weight_gradient(gy, w_shape, gw)
    end
    alias conv_backward_filter conv_grad_w

    # The maximum of each window, or NaN if it holds one.
    def max_pool(ksize, stride: nil, pad: 0, y: nil)
      pooling_forward(CUDA::CUDNN::CUDNN_POOLING_MAX, ksize, stride:, pad:, y:)
    end

    # The gradient of {#max_pool}, given its result +y+ and that result's gradient +gy+.
    # Of equal elements in a window, the first takes it.
    def max_pool_backward(y, gy, ksize, stride: nil, pad: 0, gx: nil)
      pooling_backward(CUDA::CUDNN::CUDNN_POOLING_MAX, y, gy, ksize, stride:, pad:, gx:)
    end

    # The mean of each window. With <tt>pad_value: 0</tt> the padding counts as zeros; with nil it does not count.
    def avg_pool(ksize, stride: nil, pad: 0, pad_value: nil, y: nil)
      pooling_forward(SignalHandler.load { Pooling }.average_mode(pad_value), ksize, stride:, pad:, y:)
    end

    # The gradient of {#avg_pool}, given its result +y+ and that result's gradient +gy+.
    def avg_pool_backward(y, gy, ksize, stride: nil, pad: 0, pad_value: nil, gx: nil)
      pooling_backward(SignalHandler.load { Pooling }.average_mode(pad_value), y, gy, ksize, stride:, pad:, gx:)
    end

    # {#max_pool} or {#avg_pool}, by one of the modes in {CUDA::CUDNN}. The stride defaults to +ksize+.
    def pooling_forward(mode, ksize, stride: nil, pad: 0, y: nil)
      SignalHandler.load { Pooling }.new(self, mode, ksize, stride, pad).forward(y)
    end

    # The gradient of {#pooling_forward}.
    def pooling_backward(mode, y, gy, ksize, stride: nil, pad: 0, gx: nil)
      SignalHandler.load { Pooling }.new(self, mode, ksize, stride, pad).backward(y, gy, gx)
    end

    # A training step: <tt>gamma * (x - mean) * inv_std + beta</tt>, with the statistics taken over +axis+.
    # It fills +mean+ and +inv_std+, and moves +running_mean+ and +running_var+ towards the mean and the unbiased
    # variance, keeping +decay+ of their old values. All four are optional, and may be fresh from +new+.
    def batch_norm(gamma, beta, running_mean: nil, running_var: nil, mean: nil, inv_std: nil, eps: 2e-5, decay: 0.9,
                   axis: [0], y: nil)
      normalization = SignalHandler.load { Normalization }.new(self, axis, eps)
      normalization.train(gamma, beta, decay, y:, mean:, inv_std:, running_mean:, running_var:)
    end

    # The gradients of {#batch_norm}: <tt>[gx, ggamma, gbeta]</tt>.
    # Passing the +mean+ and +inv_std+ that it filled saves computing them again.
    def batch_norm_backward(gamma, gy, mean: nil, inv_std: nil, eps: 2e-5, axis: [0], gx: nil, ggamma: nil, gbeta: nil)
      SignalHandler.load { Normalization }.new(self, axis, eps).backward(gamma, gy, mean, inv_std, gx:, ggamma:, gbeta:)
    end

    # Batch normalisation with the given statistics, for inference. It is deferred, like any elementwise expression.
    def fixed_batch_norm(gamma, beta, mean, var, eps: 2e-5, axis: [0], y: nil)
      SignalHandler.load { Normalization }.new(self, axis, eps).apply(gamma, beta, mean, var, y)
    end
  end

  Placement.follow(Neural, %i[batch_norm batch_norm_backward])
  [HFloat, BFloat, SFloat, DFloat].each { |dtype| dtype.include(Neural) }
end
