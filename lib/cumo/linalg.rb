# frozen_string_literal: true

require "cumo"

module Cumo
  # BLAS routines by their own names.
  module Blas
    # The same as <tt>a.gemm(b, c, alpha:, beta:)</tt>.
    def self.gemm(a, b, c = nil, alpha: 1, beta: 0) = a.gemm(b, c, alpha:, beta:)
  end
end
