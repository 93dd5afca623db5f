# frozen_string_literal: true

module Cumo
  # Copies that hold elements several times.
  class NArray
    # The whole array, repeated the given number of times along each of the last axes.
    def tile(*counts)
      counts.each { |count| check_count(count, 1) }
      rank = [ndim, counts.size].max
      pairs = padded(counts, rank).zip(padded(shape, rank)) #: Array[[Integer, Integer]]
      spread(pairs.flat_map { |_, extent| [1, extent] }, pairs.flatten, pairs.map { |count, extent| count * extent })
    end

    # Each slice along +axis+ several times over: +counts+ is one number for all, or one for each.
    # Without an axis, the array is flattened.
    def repeat(counts, axis: nil)
      return flatten.repeat(counts, axis: 0) unless axis

      axis = checked_axis(axis)
      length = shape.fetch(axis)
      return take(repeated_positions(checked_counts(counts, length)), axis) unless counts.is_a?(Numeric)

      count = check_count(counts, 1)
      spread(shape.insert(axis + 1, 1), shape.insert(axis + 1, count), shape_with(axis, length * count))
    end

    private

    def check_count(count, least)
      return count if count.is_a?(Integer) && count >= least

      raise ArgumentError, "a count must be an Integer of at least #{least}, not #{count.inspect}"
    end

    def checked_counts(counts, length)
      are_integers = counts.is_a?(NArray) && counts.respond_to?(:bincount)
      list = are_integers ? counts : Argument.list("counts", counts).each { |count| check_count(count, 0) }
      numbers = Int64.cast(list)
      raise ArgumentError, "counts of shape #{numbers.shape} do not fit #{length} slices" if numbers.shape != [length]

      check_count(numbers.min.to_i, 0) unless numbers.empty?
      numbers
    end

    # Marks where each run starts, so that a running sum numbers the runs.
    def repeated_positions(counts)
      present = counts.gt(0).where
      return present if present.empty?

      starts = Int64.zeros(counts.sum.to_i)
      starts[(counts.cumsum - counts)[present]] = 1
      present[starts.cumsum - 1]
    end

    # Sees the elements in shape +narrow+, broadcasts them to +wide+, and gives that the shape +result+.
    def spread(narrow, wide, result)
      return self.class.zeros(result) if empty?

      # Axes of one element would only count against the limit on rank.
      axes = wide.each_index.reject { |axis| wide[axis] == 1 }
      return result.empty? ? dup : reshape(*result) if axes.empty?

      self.class.new(wide - [1]).store(reshape(*narrow.values_at(*axes))).reshape!(*result)
    end
  end
end
