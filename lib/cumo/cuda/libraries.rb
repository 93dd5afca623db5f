# frozen_string_literal: true

module Cumo
  module CUDA
    # Empty: +dot+ and +gemm+ call cuBLAS themselves.
    module Cublas
    end

    # Cumo does not use cuDNN. Gems ask {available?}, and fall back to plain array code.
    module CUDNN
      # Whether arrays have cuDNN's convolution, pooling and batch normalisation.
      def self.available? = false
    end

    Cudnn = CUDNN

    # For code that rescues cuDNN's failures.
    class CUDNNError < StandardError
    end
  end
end
