# frozen_string_literal: true

module Cumo
  # Reading and writing. A column holds one field of all the records, one to a row, and is shared by views.
  class Struct
    include Addressing
    include Captioned

    # An array of the given shape, in which every field is 0.
    def initialize(*shape)
      own(shape)
      @columns = definitions.map do |_, prototype|
        prototype.class.public_send(prototype.is_a?(Struct) ? :new : :zeros, size, *prototype.shape)
      end
      @fields = dense_fields
    end

    # A view of a field, whose axes follow the array's. A plain field of one record is a Ruby number.
    def field(key)
      found = fields[number_of(key)].view
      (guardian.frozen? ? found.freeze : found).extract
    end

    # Stores +value+ in a field.
    def field_set(key, value)
      check_writable
      fields[number_of(key)].store(value)
      value
    end

    # Each field has a reader and a writer of its name, unless arrays have a method of that name.
    def method_missing(name, *arguments)
      return super unless respond_to_missing?(name, false)

      name.end_with?("=") ? field_set(name.to_s.chop, *arguments) : field(name, *arguments) # steep:ignore
    end

    # Stores the last argument in the records that the others select.
    def []=(*indices)
      raise ArgumentError, "wrong number of arguments (given 0, expected 1+)" if indices.empty?

      value = indices.pop
      found = indices.empty? ? positions.view : found_by(indices)
      if found.is_a?(Integer) || found.send(:view?)
        (indices.empty? ? self : self[*indices]).store(value)
      else
        view_at(found.flatten, :flatten, []).store(self.class.new(found.shape).store(value).flatten)
      end
    end

    # Copies records, which are broadcast, from an array with the same fields or from nested lists.
    # A number sets every field.
    def store(source)
      check_writable
      records = self.class.cast(source)
      Int8.new(shape).store(Int8.zeros(records.shape)) # Raises unless the shapes broadcast.
      store_leaves(records.dup)
      self
    end
    alias fill store

    # Makes a freed array readable again. Its fields start as 0.
    def allocate = tap { own_columns.each(&:allocate) }

    # Releases the fields' memory. False for a view or a freed array.
    def free # rubocop:disable Naming/PredicateMethod -- Numo's name
      return false if view?

      check_writable
      own_columns.map(&:free).any?
    end

    # Queues the computation of every field, and returns the array.
    def evaluate = tap { own_columns.each(&:evaluate) }

    # The device of the first field that is on one, or nil.
    def device = own_columns.filter_map(&:device).first

    # Forbids writes, also through views.
    def freeze
      own_columns.each(&:freeze) unless view?
      super
    end

    # The array itself: a record has no other form.
    def extract = self
    alias extract_cpu extract

    protected

    def fields = positions && @fields

    # The fields that hold numbers or objects, however deep records are nested.
    def leaves = fields.flat_map { |field| field.is_a?(Struct) ? field.leaves : [field] }

    private

    def initialize_copy(original)
      @owner = nil
      Placement.beside(original) { initialize(original.shape) }
      original.send(:allocated?) ? store_leaves(original) : free
      self
    end

    # The fields of numbers are read and written in one operation, so no other thread finds a record half stored.
    def store_leaves(source)
      objects, numbers = leaves.zip(source.leaves).partition { |target, _| target.is_a?(RObject) }
      NArray.send(:store_together, numbers.flatten(1))
      objects.each { |target, values| target.store(values) }
    end

    def respond_to_missing?(name, _) = !definition(name.to_s.delete_suffix("=")).nil?

    # Asking for the positions raises if the array was never initialised.
    def own_columns = positions && @columns

    def allocated? = own_columns.all? { |column| column.send(:allocated?) }

    def number_of(key)
      name, = definition(key) || raise(TypeError, "#{self.class} has no field #{key.inspect}")
      field_numbers.fetch(name.name)
    end
  end
end
