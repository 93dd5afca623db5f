# frozen_string_literal: true

module Cumo
  # Documents what every numeric dtype has. These work along the given axes, or along all, which gives a Ruby number.
  # +keepdims+ keeps the reduced axes, with extent 1. With +nan+, NaN is skipped.
  #
  # @!method sum(*axes, axis: nil, keepdims: false, nan: false)
  #   The sum. Integers add up in 64 bits.
  # @!method prod(*axes, axis: nil, keepdims: false, nan: false)
  #   The product. Integers multiply in 64 bits.
  # @!method mulsum(other, *axes, axis: nil, keepdims: false, nan: false)
  #   The sum of the products of each pair of elements.
  # @!method cumsum(*axes, axis: nil, nan: false)
  #   The running sums.
  # @!method cumprod(*axes, axis: nil, nan: false)
  #   The running products.
  module Totals; end

  # Documents what every numeric dtype and Bit have. The arguments are those of {Totals}. Integers and bits give
  # DFloat.
  #
  # @!method mean(*axes, axis: nil, keepdims: false, nan: false)
  #   The arithmetic mean.
  # @!method var(*axes, axis: nil, keepdims: false, nan: false)
  #   The sample variance, whose divisor is one less than the count.
  # @!method stddev(*axes, axis: nil, keepdims: false, nan: false)
  #   The square root of {#var}.
  # @!method rms(*axes, axis: nil, keepdims: false, nan: false)
  #   The root of the mean square.
  module Moments; end

  # Documents what the integers and floats have. The axes are given as for {Totals}. The extremes skip NaN, unless
  # +nan+ is true. Of equal extremes, the first is found.
  #
  # @!method min(*axes, axis: nil, keepdims: false, nan: false)
  #   The least element.
  # @!method max(*axes, axis: nil, keepdims: false, nan: false)
  #   The greatest element.
  # @!method minmax(*axes, axis: nil, keepdims: false, nan: false)
  #   The least and the greatest element.
  # @!method ptp(*axes, axis: nil, keepdims: false, nan: false)
  #   The greatest element minus the least.
  # @!method argmin(*axes, axis: nil, keepdims: false, nan: false)
  #   The position of the least element along the axes.
  # @!method argmax(*axes, axis: nil, keepdims: false, nan: false)
  #   The position of the greatest element along the axes.
  # @!method min_index(*axes, axis: nil, keepdims: false, nan: false)
  #   The row-major position of the least element in the whole array.
  # @!method max_index(*axes, axis: nil, keepdims: false, nan: false)
  #   The row-major position of the greatest element in the whole array.
  # @!method sort(*axes, axis: nil, nan: false)
  #   The elements in ascending order, NaN last.
  # @!method sort_index(*axes, axis: nil, nan: false)
  #   The row-major positions in the whole array that would sort it.
  module Order; end

  # Documents what the integers have.
  #
  # @!method bincount(weights = nil, minlength: 0)
  #   How often each value from 0 up occurs along the last axis, or the sum of its weights.
  module Histogram; end

  # Documents what DFloat and DComplex have.
  #
  # @!method kahan_sum(*axes, axis: nil, keepdims: false, nan: false)
  #   The sum, with its rounding errors compensated.
  module CompensatedSum; end
end
