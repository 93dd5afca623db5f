# frozen_string_literal: true

module Cumo
  # Reading and writing. The objects are in one Ruby Array, which views share and which is empty until allocated.
  class RObject
    include Addressing

    # An unallocated array of the given shape.
    def initialize(*shape) = start_unallocated(shape)

    # The object at Integer coordinates, or else a view of what the indices select.
    def [](*indices)
      found = locate(indices)
      return cells[found] if found.is_a?(Integer)

      selection = view_at(found)
      found.send(:view?) ? selection : selection.dup
    end
    alias aref_cpu []

    # Stores the last argument in what the others select.
    def []=(*indices)
      raise ArgumentError, "wrong number of arguments (given 0, expected 1+)" if indices.empty?

      value = indices.pop
      found = indices.empty? ? positions.view : locate(indices)
      if found.is_a?(Integer)
        object = single(value)
        writable_cells[found] = object
      else
        view_at(found).store(value)
      end
    end

    # Copies an array or a list of lower rank, which is broadcast. Any other list is cut or padded with zeros, and any
    # other object fills.
    def store(source)
      return write(operand(source).broadcast(shape)) unless source.is_a?(Array)

      extents = shape_to_store(source)
      objects = Literal.new(source, extents).objects
      write(ndim.zero? || extents == shape ? objects : result_of(extents, objects).broadcast(shape))
    end

    # Sets every element to the same object.
    def fill(object) = write(Array.new(size, object))

    # Makes an unallocated array readable. Its elements start as nil.
    def allocate = tap { writable_cells unless allocated? }

    # Lets go of the objects. False for a view or an unallocated array.
    def free
      return false if view?

      check_writable
      held = !own_cells.empty?
      @cells.clear
      held
    end

    # The array itself, since nothing is deferred.
    def evaluate = self

    # The object of a 0-d array, or else the array.
    def extract = ndim.zero? ? self[0] : self
    alias extract_cpu extract

    protected

    # The elements in row-major order, in a new Array.
    def objects
      return [] if empty?

      stored = cells
      view? ? positions.flatten.to_a.map { |position| stored[position] } : stored.dup
    end

    # The same, repeated to fill a shape.
    def broadcast(extents)
      return objects if extents == shape
      return Array.new(extents.reduce(1, :*), extract) if ndim.zero?

      order = Int64.new(extents).store(Int64.new(shape).seq).flatten.to_a
      source = objects
      order.map { |position| source[position] }
    end

    def write(values)
      check_writable
      return self if empty?
      return tap { @cells.replace(values) } unless view?

      stored = writable_cells
      positions.flatten.to_a.each_with_index { |position, i| stored[position] = values[i] }
      self
    end

    def borrow(positions, owner, cells, capacity)
      @positions = positions
      @owner = owner
      @cells = cells
      @capacity = capacity
      self
    end

    private

    def initialize_copy(original)
      values = original.objects if allocated?
      @owner = nil
      start_unallocated([original.shape])
      values ? write(values) : self
    end

    # Apart from initialize, to which a subclass may give other parameters.
    def start_unallocated(extents)
      own(extents)
      @capacity = size
      @cells = []
    end

    # Asking for the positions raises if the array was never initialised.
    def own_cells = positions && @cells

    def allocated? = own_cells.size == @capacity

    def cells = allocated? ? @cells : raise("cannot read an unallocated #{self.class} of shape #{shape}")

    def writable_cells
      check_writable
      allocated? ? @cells : @cells.fill(nil, 0, @capacity)
    end

    def view_at(found, _name = nil, _arguments = nil)
      self.class.allocate.borrow(found, guardian, @cells, @capacity)
    end

    def locate(indices) = plain_position(indices) || found_by(indices)

    # Spares loops over an array's own elements from computing its positions, perhaps on a device.
    def plain_position(indices)
      extents = indices.size == 1 ? [size] : shape
      return if view? || indices.size != extents.size

      pairs = indices.zip(extents) #: Array[[untyped, Integer]]
      return unless pairs.all? { |index, extent| index.is_a?(Integer) && index.between?(-extent, extent - 1) }

      pairs.reduce(0) { |position, (index, extent)| (position * extent) + (index % extent) }
    end

    def single(value)
      source = value.is_a?(Array) ? RObject.cast(value) : NArray.send(:import, value) #: untyped
      return source unless source.is_a?(NArray)
      raise ShapeError, "cannot store shape #{source.shape} in one element" unless source.size == 1

      source.aref_cpu(0)
    end

    def operand(value)
      source = NArray.send(:import, value)
      source.is_a?(NArray) || source.is_a?(Array) ? RObject.cast(source) : RObject.new.fill(source)
    end

    def result_of(extents, values) = RObject.new(extents).write(values)
  end
end
