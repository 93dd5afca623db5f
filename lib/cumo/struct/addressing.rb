# frozen_string_literal: true

module Cumo
  # The layout of an array of records. An Int64 array of the same shape says where each record is stored, so the engine
  # does the indexing and checks the axes. The includer supplies +view_at+.
  module Addressing
    # The extent of each axis.
    def shape = positions.shape

    # The number of elements.
    def size = positions.size

    # The number of axes.
    def ndim = positions.ndim

    # Whether the elements lie row by row, without gaps.
    def contiguous? = positions.contiguous?

    # A view of all the elements.
    def view = rearranged(:view, [])

    # A view with one axis.
    def flatten = rearranged(:flatten, [])

    # A view with the axes in the given order, or else reversed.
    def transpose(*axes) = rearranged(:transpose, axes)

    # A view with two axes exchanged.
    def swapaxes(first, second) = rearranged(:swapaxes, [first, second])

    # A view with a new axis of size 1.
    def expand_dims(axis) = rearranged(:expand_dims, [axis])

    # A view that runs backwards along the axes.
    def reverse(*axes) = rearranged(:reverse, reduced_axes(*axes))

    # Like #[], but keeps the axes that an Integer selects from.
    def slice(*indices) = rearranged(:slice, subscripts(indices))

    # A view of the elements whose coordinates are listed, axis by axis.
    def at(*indices) = rearranged(:at, subscripts(indices))

    # A copy with another shape.
    def reshape(*extents) = dup.reshape!(*extents) #: self

    # Changes the shape of a contiguous array.
    def reshape!(*extents)
      check_writable
      positions.reshape!(*extents)
      self
    end

    # A view that takes the results of operations on it.
    def inplace = view.inplace! #: self

    # Whether operations write their results into this array.
    def inplace? = positions.inplace?

    # Makes operations write their results into this array. The positions carry the flag, so a frozen array can too.
    def inplace!
      positions.inplace!
      self
    end

    # Makes operations give new arrays.
    def out_of_place!
      positions.out_of_place!
      self
    end

    # Forbids writes, also through views.
    def freeze = Kernel.instance_method(:freeze).bind_call(self)

    alias length size
    alias total size
    alias rank ndim
    alias not_inplace! out_of_place!

    protected

    def positions = @positions || raise("the array was allocated but never initialised")

    private

    def own(extents)
      check_writable
      @positions = Int64.new(*extents).seq
      @owner = nil
    end

    def view? = !@owner.nil?

    # What a view of this array asks whether it is frozen.
    def guardian = frozen? ? self : @owner || self

    def check_writable
      raise "cannot write to a frozen #{self.class}" if frozen? || @owner&.frozen?
    end

    def rearranged(name, arguments) = view_at(positions.send(name, *arguments), name, arguments)

    def subscripts(indices) = indices.map { |index| index.is_a?(RObject) ? Int64.cast(index) : index }

    # The position of one element, or else an array of positions.
    def found_by(indices) = positions.aref_cpu(*subscripts(indices)) #: untyped

    def visit_elements(adds_coordinates)
      Int64.new(shape).seq.each_with_index do |number, *coordinates|
        element = aref_cpu(_ = number)
        yield adds_coordinates ? [element, *coordinates] : element
      end
      self
    end

    # A result is converted as an item of a list is.
    def map_elements(adds_coordinates)
      results = [] #: Array[untyped]
      number = -1
      visit_elements(adds_coordinates) do |item|
        result = yield item
        inplace? ? flatten[number += 1, :new].store([result]) : results << result
      end
      return self if inplace?

      mapped = Placement.beside(self) { new_narray }
      mapped.flatten.store(results)
      mapped
    end

    def diagonal_along(*arguments) = rearranged(:diagonal_along, arguments)

    def reduced_axes(*arguments) = positions.send(:reduced_axes, *arguments)
  end
  private_constant :Addressing
end
