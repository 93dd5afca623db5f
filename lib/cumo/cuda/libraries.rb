# frozen_string_literal: true

module Cumo
  module CUDA
    # Empty: +dot+ and +gemm+ call cuBLAS themselves.
    module Cublas
    end

    # The settings of the methods in {Neural}, and forms of them that take the array first.
    module CUDNN
      CUDNN_POOLING_MAX = 0
      CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING = 1
      CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING = 2
      CUDNN_POOLING_MAX_DETERMINISTIC = 3

      @available = nil
      @deterministic = false

      class << self
        # Whether arrays can convolve, pool and normalise: always on the CPU back end, and on a GPU that has cuDNN 9.
        # When it is false, gems fall back to plain array code.
        def available?
          known = @available
          known.nil? ? remember(NeuralEngine.start) : known
        rescue CUDNNError
          remember(false)
        end

        # Whether convolution and pooling give the same bits in every run. They then forgo the fastest algorithms.
        def deterministic? = @deterministic

        # Sets {deterministic?}, for all threads.
        def deterministic=(wanted)
          @deterministic = wanted ? true : false
        end

        # {Neural#conv} of +x+.
        def conv(x, ...) = input(x).conv(...)

        # {Neural#conv_transpose} of +x+.
        def conv_transpose(x, ...) = input(x).conv_transpose(...)
        alias conv_backward_data conv_transpose

        # {Neural#conv_grad_w} of +x+.
        def conv_grad_w(x, ...) = input(x).conv_grad_w(...)
        alias conv_backward_filter conv_grad_w

        # {Neural#max_pool} of +x+.
        def max_pool(x, ...) = input(x).max_pool(...)

        # {Neural#max_pool_backward} of +x+.
        def max_pool_backward(x, ...) = input(x).max_pool_backward(...)

        # {Neural#avg_pool} of +x+.
        def avg_pool(x, ...) = input(x).avg_pool(...)

        # {Neural#avg_pool_backward} of +x+.
        def avg_pool_backward(x, ...) = input(x).avg_pool_backward(...)

        # {Neural#batch_norm} of +x+.
        def batch_norm(x, ...) = input(x).batch_norm(...)

        # {Neural#batch_norm_backward} of +x+.
        def batch_norm_backward(x, ...) = input(x).batch_norm_backward(...)

        # {Neural#fixed_batch_norm} of +x+.
        def fixed_batch_norm(x, ...) = input(x).fixed_batch_norm(...)

        private

        def input(x) = Argument.having(:conv, "x", "an array of real floats", x)

        # Only the main Ractor may set a module's variables.
        def remember(answer)
          @available = answer if Ractor.current == Ractor.main
          answer
        end
      end
    end

    Cudnn = CUDNN

    # cuDNN is missing, or has failed.
    class CUDNNError < StandardError
    end
  end
end
