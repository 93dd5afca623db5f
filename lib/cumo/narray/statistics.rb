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

    def plain_covariance(rows, ddof)
      centred = rows - rows.mean(axis: -1, keepdims: true)
      scaled_products(centred, centred, [rows.shape.fetch(-1) - ddof, 0].max)
    end

    # The weights are taken in double precision and as shares of their total, so that no size is too large for them.
    # Totals are arrays of one element, so that nothing waits for them.
    def weighted_covariance(rows, ddof, given)
      counts, importances = given.map { |weights| weights && checked_weights(weights, rows) }
      weights = [counts, importances].compact.reduce(:*)
      total = weights.sum(keepdims: true)
      centred = rows.class.cast(rows - (rows.mulsum(weights, axis: -1, keepdims: true) / total))
      shares = weights / total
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
