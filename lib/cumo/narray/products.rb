# frozen_string_literal: true

module Cumo
  # Dot products. Float and complex matrices go to cuBLAS or BLAS; all else is one fused reduction.
  class NArray
    # The sum of products over this array's last axis and +other+'s last but one, or its only one.
    # Leading axes broadcast as a batch.
    def dot(other) = plain_product(other) || general_product(other)

    # <tt>alpha * dot(other) + beta * addend</tt>, for float and complex matrices.
    # The result is written into +addend+ when that is marked +inplace+.
    def gemm(other, addend = nil, alpha: 1, beta: 0)
      scaled_sum(blas_product(self.class.cast(other)), addend, alpha, beta)
    end

    # The sum of products over one axis of both arrays.
    def inner(other, axis: -1)
      return in_doubles { |wide| wide.inner(other, axis:) } if needs_doubles?(other)

      other = as_factor(other)
      axis == -1 && ndim.zero? && other.ndim.zero? ? as_numbers.mulsum(other) : summed_products(self, other, axis)
    end

    # Each element along +axis+ times each of +other+'s, which makes two axes of the one. The rest broadcast.
    def outer(other, axis: nil)
      other = NArray.cast(other)
      from_end = axis ? checked_axis(axis) - ndim : -1
      raise ArgumentError, "axis #{axis} is out of range for shape #{other.shape}" if axis && other.ndim < -from_end

      as_numbers.expand_dims(from_end) * (other.ndim.zero? ? other : other.expand_dims(from_end - 1))
    end

    # The Kronecker product: a block for each element, which is +other+ times that element.
    def kron(other)
      other = NArray.cast(other).view
      factors = as_numbers.view
      return factors * other if ndim.zero? || other.ndim.zero?

      rank = [ndim, other.ndim].max
      block_products(factors, other, padded(shape, rank), padded(other.shape, rank))
    end

    private

    def scaled_sum(product, addend, alpha, beta)
      raise TypeError, "beta must be a number, not #{beta.class}" unless [beta].all?(Numeric)

      result = alpha == 1 ? product : product * alpha
      return result if addend.nil?

      addend = self.class.cast(addend)
      raise ShapeError, "gemm gives shape #{result.shape}, not #{addend.shape}" unless addend.shape == result.shape

      earlier = product.class.cast(addend.view) #: inexact_array
      result += earlier * beta unless beta.zero?
      addend.inplace? ? addend.store(result) : result
    end

    def general_product(other)
      needs_doubles?(other) ? in_doubles { |wide| wide.dot(other) } : array_product(as_factor(other))
    end

    def array_product(other)
      return inner(other) if ndim.zero? || other.ndim.zero?

      check_factors(other)
      return inner(other) if ndim + other.ndim == 2
      return without_axis(matrix_product(self, other.expand_dims(-1)), -1) if other.ndim == 1
      return without_axis(matrix_product(expand_dims(0), other), -2) if ndim == 1

      matrix_product(self, other)
    end

    def without_axis(product, axis) = product.reshape!(*product.shape.tap { |extents| extents.delete_at(axis) })

    # Only a batch broadcasts: an axis that is summed over must have the same extent in both, even if one has 1.
    def check_factors(other)
      batches = [shape, other.shape].map { |extents| extents.reverse.drop(2) }
      broadcasts = batches.first.zip(batches.last).all? { |pair| (pair.compact.uniq - [1]).size < 2 }
      return if broadcasts && shape[-1] == other.shape.last(2).first

      raise ShapeError, "cannot multiply shapes #{shape} and #{other.shape}"
    end

    def block_products(factors, block, grid, extents)
      spaced = factors.reshape(*grid.flat_map { |count| [count, 1] }) #: numeric_array
      products = spaced * block.reshape(*extents.flat_map { |extent| [1, extent] })
      products.reshape(*grid.each_with_index.map { |count, axis| count * extents.fetch(axis) })
    end

    def ruby_numbers?(value) = value.is_a?(Numeric) || value.is_a?(Array)

    def needs_doubles?(other) = ruby_numbers?(other) && (is_a?(SFloat) || is_a?(SComplex)) && too_narrow_for?(other)

    # For Ruby numbers past float32's range, which keep their value until the result is rounded.
    def in_doubles
      result = yield((is_a?(SComplex) ? DComplex : DFloat).cast(self))
      return result unless result.is_a?(NArray)

      (result.is_a?(DComplex) ? SComplex : SFloat).cast(result)
    end

    # Multiplying Ruby numbers by one gives them the dtype that they would have in arithmetic.
    def as_factor(other)
      other = NumoBridge.import(other)
      return other if other.is_a?(NArray)

      return self.class.cast(other) if is_a?(RObject) || !ruby_numbers?(other)

      one = self.class.cast(1) #: untyped
      one * other
    end

    def matrix_product(left, right)
      factors = [left, right]
      return left.send(:blas_product, right) if factors.any? { _1.respond_to?(:isnan) } && factors.none?(RObject)

      summed_products(left.expand_dims(-1), right.expand_dims(-3), -2) #: NArray
    end

    def summed_products(left, right, axis)
      numbers = left #: numeric_array
      numbers.mulsum(right, axis: axis)
    end
  end
end
