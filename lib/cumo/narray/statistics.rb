# frozen_string_literal: true

module Cumo
  # Covariance, and the order of the elements.
  class NArray
    # The covariance matrix of the rows, with those of +y+ below them. Of one vector, its variance.
    # +fweights+ says how often each column was observed, and +aweights+ how much it counts.
    def cov(y = nil, ddof: 1, fweights: nil, aweights: nil)
      raise TypeError, "ddof must be a number, not #{ddof.class}" unless [ddof].all?(Numeric)

      y, *weights = [y, fweights, aweights].map { |operand| NArray.cast(operand).view if operand }
      dtype = covariance_dtype(y, weights.compact)
      rows = observations(y, [HFloat, BFloat].include?(dtype) ? SFloat : dtype)
      result = weights.any? ? weighted_covariance(rows, ddof, weights) : plain_covariance(rows, ddof)
      result.is_a?(NArray) ? dtype.cast(result) : result
    end

    # The positions along +axis+ that would sort it, or without an axis those that would sort the flattened array.
    # #sort_index gives flat positions instead.
    def argsort(axis_argument = -1, axis: axis_argument)
      return as_numbers.flatten.view.sort_index if axis.nil?

      axis = checked_axis(axis)
      (as_numbers.view.sort_index(axis: axis) / shape.drop(axis + 1).reduce(1, :*)) % shape.fetch(axis)
    end

    private

    def covariance_dtype(y, weights)
      observed = [self, y].compact.select { |array| array.respond_to?(:isnan) }.map(&:class)
      observed = [DFloat] if observed.empty?
      (observed + weights.map(&:class)).reduce { |dtype, other| dtype.upcast(other) || dtype }
    end

    # Each is cast by itself, because the dtype in which two kinds of integer combine may hold neither.
    def observations(y, dtype)
      raise ShapeError, "an array of shape [] has no observations" if ndim.zero? && !y

      y ? dtype.vstack([dtype.cast(view), dtype.cast(y)]) : dtype.cast(view)
    end

    # A device guards against overflow at no cost, since it waits on memory. The host looks at its result first.
    def plain_covariance(rows, ddof)
      divisor = [rows.shape.fetch(-1) - ddof, 0].max
      means = rows.mean(axis: -1, keepdims: true)
      return guarded_covariance(rows, means, divisor) if rows.device || Replay.current

      centred = rows - means
      result = scaled_products(centred, centred, divisor) #: untyped
      is_finite = result.is_a?(Numeric) ? result.finite? : result.isfinite.all?
      is_finite ? result : guarded_covariance(rows, means, divisor)
    end

    # Most of the division comes first, by a power of two that rounds nothing, so that no sum is larger than its result.
    def guarded_covariance(rows, means, divisor)
      scale = 0.5**((::Math.frexp(divisor).last + 1) / 2)
      centred = deviations(rows, means) * scale
      scaled_products(centred, centred, divisor * scale * scale)
    end

    def deviations(rows, means)
      return rows - means unless rows.is_a?(DFloat) || rows.is_a?(DComplex)

      first = rows[false, 0..0] #: untyped
      return rows - centres(first, means) if rows.is_a?(DFloat)

      rows - (centres(first.real, means.real) + (centres(first.imag, means.imag) * Complex::I))
    end

    # Past 2**600 only a constant row has a finite variance, and the square of its mean's rounding error would overflow.
    # So the first observation stands in for the mean, which changes no covariance with another row.
    def centres(first, means) = LinalgEngine.choose(means.abs > 2.0**600, first, means)

    # The weights are taken in double precision and as shares of their total, so that no size is too large for them.
    # Totals are arrays of one element, so that nothing waits for them.
    def weighted_covariance(rows, ddof, given)
      counts, importances = given.map { |weights| weights && checked_weights(weights, rows) }
      weights = [counts, importances].compact.reduce(:*)
      total = weights.sum(keepdims: true)
      shares = weights / total
      centred = rows.class.cast(deviations(rows, rows.mulsum(shares, axis: -1, keepdims: true)))
      scaled_products(centred * rows.class.cast(shares), centred, free_share(shares, total, importances, ddof))
    end

    def checked_weights(weights, rows)
      return DFloat.cast(weights) if weights.shape == rows.shape.last(1)

      raise ShapeError, "weights of shape #{weights.shape} do not fit observations of shape #{rows.shape}"
    end

    # The degrees of freedom, as a share of the total weight.
    def free_share(shares, total, importances, ddof)
      lost = importances ? shares.mulsum(importances, keepdims: true) * ddof : ddof
      DFloat.maximum((total - lost) / total, 0)
    end

    def scaled_products(left, right, divisor)
      return (left.mulsum(right.conj, keepdims: true) / divisor)[0] if left.ndim == 1

      left.dot(right.swapaxes(-1, -2).conj) / divisor
    end
  end
end
