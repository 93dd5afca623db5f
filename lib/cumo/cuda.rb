# frozen_string_literal: true

# Loads the kernels that are written in CUDA C now, where `require "cumo"` waits for the first use.
require_relative "../cumo"
require_relative "cuda/elementwise_kernel"
require_relative "cuda/function"
require_relative "cuda/raw_kernel"
require_relative "cuda/reduction_kernel"
require_relative "cuda/scalar"
