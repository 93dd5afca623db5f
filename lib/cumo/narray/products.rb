# frozen_string_literal: true

module Cumo
  # Dot products. Float and complex matrices go to cuBLAS or BLAS; all else is one fused reduction.
  class NArray
    # The sum of products over this array's last axis and +other+'s last but one, or its only one.
    # Leading axes broadcast as a batch.
    def dot(other)
      other = as_factor(other)
      return summed_products(self, other, -1) if ndim.zero? || other.ndim.zero? || ndim + other.ndim == 2
      return matrix_product(self, other.expand_dims(-1))[false, 0].dup if other.ndim == 1
      return matrix_product(expand_dims(0), other)[false, 0, true].dup if ndim == 1

      matrix_product(self, other)
    end

    # <tt>alpha * dot(other) + beta * addend</tt>, for float and complex matrices.
    # The result is written into +addend+ when that is marked +inplace+.
    def gemm(other, addend = nil, alpha: 1, beta: 0)
      result = blas_product(self.class.cast(other))
      result *= alpha unless alpha == 1
      return result if addend.nil?

      addend = self.class.cast(addend)
      raise ShapeError, "gemm gives shape #{result.shape}, not #{addend.shape}" unless addend.shape == result.shape

      earlier = addend.view #: inexact_array
      result += earlier * beta unless beta.zero?
      addend.inplace? ? addend.store(result) : result
    end

    private

    def as_factor(other) = other.is_a?(NArray) ? other : (self.class.upcast(other.class) || self.class).cast(other)

    def matrix_product(left, right)
      on_blas = (left.respond_to?(:isnan) || right.respond_to?(:isnan)) && left.shape[-1] == right.shape[-2]
      return left.send(:blas_product, right) if on_blas

      summed_products(left.expand_dims(-1), right.expand_dims(-3), -2) #: NArray
    end

    def summed_products(left, right, axis)
      numbers = left #: numeric_array
      numbers.mulsum(right, axis: axis)
    end
  end
end
