# frozen_string_literal: true

# Adds #median to the dtypes whose elements have an order.
module Cumo
  # Percentiles, and the steps that they share with the median.
  class NArray
    # The value below which +q+ percent of the elements lie, along the axes or of all. It interpolates linearly.
    # A list of percents adds a first axis to the result. NaN is skipped unless +nan+ is set.
    def percentile(q, axis: nil, nan: false)
      percents = checked_percents(q)
      reduced = percentile_axes(axis)
      sorted = sorted_rows(reduced)
      extents = kept_shape(reduced)
      number = finite_percentile(sorted, percents) if extents.empty? && Cumo.compatible_mode_enabled?
      return number if number

      values = Placement.beside(sorted) { percentiles_of_rows(sorted, percents, nan) }
      as_percentiles(values, percents.is_a?(Array) ? [percents.size, *extents] : extents)
    end

    private

    def checked_percents(q)
      q = NumoBridge.import(q)
      percents = q.is_a?(NArray) ? q.to_a : q #: untyped
      listed = percents.is_a?(Array) ? percents : [percents]
      listed.each do |percent|
        raise TypeError, "a percent must be a real number, not #{percent.class}" unless real_number?(percent)
        raise ArgumentError, "a percentile must be from 0 to 100, not #{percent}" unless (0..100).cover?(percent)
      end
      q.is_a?(NArray) && q.ndim.zero? ? listed.first : percents
    end

    def percentile_axes(axis)
      return Array(0...ndim) unless axis

      [axis].all?(Enumerable) ? reduced_axes(axis: axis) : [checked_axis(axis)]
    end

    # Ruby's arithmetic is quicker for a single number. It gives nil for whatever needs more care.
    def finite_percentile(sorted, percent)
      last = sorted.size - 1
      return if percent.is_a?(Array) || percent == 100 || last.zero? || Replay.current

      position = percent.to_f * last / 100
      low, high, largest = sorted[[position.floor, position.ceil, last]].to_a.map(&:to_f)
      value = low + ((high - low) * (position - position.floor))
      value if value.finite? && !largest.nan?
    end

    def real_number?(value) = value.is_a?(Numeric) && value.real?

    def kept_shape(reduced) = shape.reject.with_index { |_, axis| reduced.include?(axis) }

    # A sorted row for each element of a reduction over these axes.
    def sorted_rows(reduced)
      arrangement = (Array(0...ndim) - reduced) + reduced
      rows = transpose(*arrangement).reshape(kept_shape(reduced).reduce(1, :*), nil) #: untyped
      rows.sort(axis: 1)
    end

    # The column of each row's largest number. NaN sorts last, so the numbers come first.
    def last_numbers(sorted)
      last = sorted.shape[1] - 1
      sorted.respond_to?(:isnan) ? Int64.maximum(last - sorted.isnan.count_true(axis: 1), 0) : Int64[last]
    end

    # The element of each row in its own column. The rows lie along the last axis of +columns+.
    def at_columns(sorted, columns)
      starts = Placement.beside(sorted) { Int64.new(sorted.shape[0]).seq(0, sorted.shape[1]) }
      sorted[starts + Int64.cast(columns)]
    end

    def with_nan_of_rows(values, sorted) = values.class.minimum(values, sorted[true, -1], nan: true)

    def percentiles_of_rows(sorted, percents, nan)
      is_float = sorted.respond_to?(:isnan)
      # As in Numo, one percentile that is the last of some integers stays an integer.
      return sorted[true, -1] if !is_float && percents.is_a?(Numeric) && (percents == 100 || sorted.shape[1] == 1)
      return DFloat.zeros(0) if Array(percents).empty?

      # Dividing last keeps a whole position whole, which matters next to an infinity.
      values = interpolated(sorted, DFloat[*percents].expand_dims(1) * last_numbers(sorted) / 100)
      nan && is_float ? with_nan_of_rows(values, sorted) : values
    end

    def interpolated(sorted, positions)
      low = at_columns(sorted, positions.floor).cast_to(DFloat)
      high = at_columns(sorted, positions.ceil).cast_to(DFloat)
      share = positions - positions.floor
      gap = high - low
      weighted = LinalgEngine.choose(low.eq(high), low, (low * (1 - share)) + (high * share))
      LinalgEngine.choose(gap.isfinite, low + (gap * share), weighted)
    end

    # A Ruby number is not rounded to the dtype.
    def as_percentiles(values, extents)
      result = extents.empty? ? values[0] : values.reshape(*extents)
      result.is_a?(NArray) && respond_to?(:isnan) ? self.class.cast(result) : result
    end
  end

  # The median, for the integer and float dtypes.
  module Median
    # The middle value along the axes, or the mean of the middle two. NaN is skipped unless +nan+ is set.
    def median(*axes, axis: nil, keepdims: false, nan: false)
      reduced = reduced_axes(*axes, axis: axis)
      sorted = sorted_rows(reduced)
      middles = respond_to?(:isnan) ? float_medians(sorted, nan) : integer_medians(sorted)
      as_percentiles(middles, keepdims ? collapsed_shape(reduced) : kept_shape(reduced))
    end

    private

    def collapsed_shape(reduced) = shape.each_with_index.map { |extent, axis| reduced.include?(axis) ? 1 : extent }

    def integer_medians(sorted)
      half, odd = sorted.shape[1].divmod(2)
      odd == 1 ? sorted[true, half] : integer_between(sorted[true, half - 1], sorted[true, half])
    end

    # The shared bits and half of the others make the mean without a sum that could wrap. It is cut towards zero.
    def integer_between(low, high)
      floor = (low & high) + ((low ^ high) >> 1)
      floor + ((low ^ high) & floor.lt(0))
    end

    def float_medians(sorted, nan)
      last = last_numbers(sorted)
      working = is_a?(DFloat) ? DFloat : SFloat
      low, high = [last, last + 1].map { |doubled| working.cast(at_columns(sorted, doubled / 2)) }
      middles = float_between(low, high)
      nan ? with_nan_of_rows(middles, sorted) : middles
    end

    # Halving first would round the smallest numbers, so it is only for a sum that overflows.
    def float_between(low, high)
      sum = low + high
      LinalgEngine.choose(sum.isfinite, sum / 2, (low / 2) + (high / 2))
    end
  end
  private_constant :Median

  [Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, HFloat, BFloat, SFloat, DFloat]
    .each { |dtype| dtype.include(Median) }
end
