# frozen_string_literal: true

module Cumo
  # What the methods that work along one axis have in common.
  class NArray
    private

    # The axis counted from the front.
    def checked_axis(axis)
      raise ArgumentError, "axis must be an Integer, not #{axis.inspect}" unless axis.is_a?(Integer)
      raise ArgumentError, "axis #{axis} is out of range for shape #{shape}" unless axis >= -ndim && axis < ndim

      axis % ndim
    end

    # The subscript that applies +index+ to one axis, and takes the others whole.
    def along(axis, index) = Array.new(ndim) { |other| other == axis ? index : true }

    # The shape with another extent on one axis.
    def shape_with(axis, extent) = shape.each_with_index.map { |own, other| other == axis ? extent : own }

    # +extents+ after as many ones as make +rank+ of them.
    def padded(extents, rank) = Array.new([rank - extents.size, 0].max, 1) + extents

    # A copy of the slices at +positions+.
    def take(positions, axis)
      positions.empty? ? self.class.zeros(shape_with(axis, 0)) : self[*along(axis, positions)].dup
    end
  end
end
