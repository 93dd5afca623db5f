# frozen_string_literal: true

module Cumo
  # Views of records. Each rearranges the leading axes of every field, and leaves the field's own axes last.
  class Struct
    # A view of the records that the indices select. One record is a 0-d array.
    def [](*indices)
      found = found_by(indices)
      return borrowed(Int64.cast(found), @columns.map { |column| column[found, false] }) if found.is_a?(Integer)
      return view_at(found, :[], subscripts(indices)) if found.send(:view?)

      view_at(found.flatten, :flatten, []).reshape(*found.shape)
    end
    alias aref_cpu []

    # Changes the shape of a contiguous array.
    def reshape!(*extents)
      super
      @fields = dense_fields
      self
    end

    protected

    def borrow(positions, owner, columns, fields)
      @positions = positions
      @owner = owner
      @columns = columns
      @fields = fields
      self
    end

    private

    def borrowed(found, views) = self.class.allocate.borrow(found, guardian, @columns, views)

    # Whatever merges axes leaves a single line of records, which can be picked from the columns.
    def view_at(found, name, arguments)
      return borrowed(found, fields.map(&:view)) if name == :view
      return borrowed(found, picked(found)) if found.shape.count { |extent| extent != 1 } <= 1

      borrowed(found, fields.map { |field| rearranged_field(field, name, arguments) })
    end

    def picked(found)
      indices = found.shape.map { |extent| extent == 1 ? :new : found.flatten } #: Array[untyped]
      indices.unshift(found.aref_cpu(0)) if found.size == 1
      @columns.map { |column| column[*indices, false] }
    end

    def rearranged_field(field, name, arguments)
      case name
      when :transpose then field.transpose(*full_order(arguments))
      when :expand_dims then field.expand_dims(arguments[0] % (ndim + 1))
      when :swapaxes, :reverse then field.send(name, *from_front(arguments))
      when :diagonal_along then field_diagonal(field, arguments[0], from_front(arguments.drop(1)))
      else field.send(name, *arguments, *Array.new(field.ndim - ndim, true))
      end
    end

    def from_front(axes) = axes.map { |axis| axis % ndim }

    def full_order(axes)
      all = (0...ndim).to_a
      return all.reverse if axes.empty?

      axes[0].negative? ? all.first(ndim - axes.size) + from_front(axes) : axes
    end

    def field_diagonal(field, offset, axes)
      last = field.ndim - 2
      field.diagonal(offset, axes).transpose(*(0...last).to_a.insert(ndim - 2, last))
    end

    def dense_fields
      first = view? && !empty? ? positions.aref_cpu(0) : 0 #: Integer
      @columns.map do |column|
        next column[first, false] if ndim.zero?

        rows = size < column.shape[0] ? column[first...(first + size), false] : column.view
        rows.reshape!(*shape, *column.shape.drop(1))
      end
    end
  end
end
