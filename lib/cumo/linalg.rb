# frozen_string_literal: true

require_relative "../cumo"
require_relative "linalg/cholesky"
require_relative "linalg/eigenvalues"
require_relative "linalg/exponential"
require_relative "linalg/ldl"
require_relative "linalg/lu"
require_relative "linalg/matrices"
require_relative "linalg/norms"
require_relative "linalg/operands"
require_relative "linalg/products"
require_relative "linalg/qr"
require_relative "linalg/routines"
require_relative "linalg/solvers"
require_relative "linalg/spectrum"
require_relative "linalg/svd"

module Cumo
  # Linear algebra with Numo::Linalg's interface, on cuSOLVER and LAPACK.
  # Matrices are the last two axes of an array, and any others are a batch.
  module Linalg
    # The version of numo-linalg whose interface this is. Gems test it before they use Linalg.
    VERSION = "0.1.7"

    # The letter that starts the names of BLAS's routines for each dtype.
    BLAS_CHAR = { SFloat => "s", DFloat => "d", SComplex => "c", DComplex => "z" }.freeze

    # A matrix is singular, not positive definite or not finite, or an iteration did not converge.
    class LapackError < StandardError
    end
    LinalgEngine.error_class = LapackError

    module_function

    # The letter in BLAS_CHAR of the dtype in which the arrays would be combined.
    def blas_char(*arrays) = BLAS_CHAR.fetch(Operands.dtype(arrays.map { |array| Operands.array(array) }))

    Placement.follow(singleton_class)
  end

  # BLAS routines by their own names.
  module Blas
    # The same as <tt>a.gemm(b, c, alpha:, beta:)</tt>.
    def self.gemm(a, b, c = nil, alpha: 1, beta: 0)
      Argument.having(:gemm, "a", "an array", a).gemm(b, c, alpha:, beta:)
    end
  end
end
