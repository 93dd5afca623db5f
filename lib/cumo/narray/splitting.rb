# frozen_string_literal: true

module Cumo
  # Ways to cut an array into views.
  class NArray
    # Views of the parts of +axis+: a number of nearly equal parts, the longer first, or those between listed positions.
    def split(indices_or_sections, axis: 0)
      axis = checked_axis(axis)
      length = shape.fetch(axis)
      bounds = part_bounds(indices_or_sections, length)
      subscripts = along(axis, 0...0)
      Array.new([bounds.size - 1, 0].max) do |part|
        subscripts[axis] = bounds[part] < bounds[part + 1] ? bounds[part]...bounds[part + 1] : 0...0
        self[*subscripts]
      end
    end

    # #split along the first axis.
    def vsplit(indices_or_sections) = split(indices_or_sections, axis: 0)

    # #split along the second axis.
    def hsplit(indices_or_sections) = split(indices_or_sections, axis: 1)

    # #split along the third axis.
    def dsplit(indices_or_sections) = split(indices_or_sections, axis: 2)

    # Yields a view of each slice along +axis+, or each element of a vector.
    def each_over_axis(axis = 0)
      return enum_for(:each_over_axis, axis) unless block_given?

      if ndim.zero? && axis.eql?(0)
        yield self[0]
      else
        axis = checked_axis(axis)
        shape.fetch(axis).times { |position| yield self[*along(axis, position)] }
      end
      self
    end

    private

    # Where the parts start, and where the last one ends.
    def part_bounds(cuts, length)
      return even_bounds(cuts, length) if cuts.is_a?(Integer)

      cuts = NumoBridge.import(cuts)
      unless cuts.is_a?(Array) || cuts.is_a?(NArray)
        raise TypeError, "split takes an Integer or a list of positions, not #{cuts.class}"
      end

      [0, *cuts.to_a.map { |cut| Integer(cut).then { (_1.negative? ? _1 + length : _1).clamp(0, length) } }, length]
    end

    def even_bounds(count, length)
      short, longer = length.divmod(count)
      NArray.send(:bounded, 0..count).map { |part| (part * short) + [part, longer].min }
    end
  end
end
