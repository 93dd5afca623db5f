# frozen_string_literal: true

module Cumo
  # Facts about an array's layout, and the views that compose from others.
  class NArray
    # Whether there are no elements.
    def empty? = size.zero?

    # Whether the elements lie column by column, without gaps.
    def fortran_contiguous?
      view? && self[*shape.map { |extent| extent == 1 ? 0 : true }, false].transpose.contiguous?
    end

    # Always true: the last axis varies fastest.
    def row_major? = true

    # Always false.
    def column_major? = false

    # A view of the diagonal of two axes, by default the last two, +offset+ columns to the right.
    #
    # @overload diagonal(offset = 0, axes = [-2, -1])
    def diagonal(*arguments)
      axes = arguments.grep(Array) #: Array[Array[Integer]]
      offsets = arguments.compact.grep_v(Array) #: Array[Integer]
      raise ArgumentError, "diagonal takes one offset and one pair of axes" if axes.size > 1 || offsets.size > 1

      diagonal_along(offsets.first || 0, *(axes.first || [-2, -1]))
    end
  end
end
