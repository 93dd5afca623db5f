# frozen_string_literal: true

module Cumo
  # Records to and from lists, text and bytes. In a list, a record is an Array of its fields' values.
  class Struct
    class << self
      # An array of the given records.
      def [](*records) = cast(records)

      # An array of the records in nested lists, or in an array with the same fields. A number sets every field.
      def cast(source)
        require_fields
        case source
        when self then source
        when Array then from_list(source)
        when Numeric then filled([]) { source }
        when Struct then from_records(source)
        else raise NArray::CastError, "cannot cast #{source.class} to #{self}"
        end
      end

      # An array of the given shape, in which every field is 0.
      def zeros(*shape)
        require_fields
        super
      end

      # An array of the given shape, in which every field is 1.
      def ones(*shape)
        require_fields
        super
      end

      # The arrays of records, joined along an axis.
      def concatenate(arrays, axis: 0)
        parts = Argument.list("arrays", arrays).map { |array| cast(array) }
        axis = Argument.integer("axis", axis)
        joined = Int8.concatenate(parts.map { |part| Int8.zeros(part.shape) }, axis: axis)
        filled(joined.shape) do |name, prototype|
          fields = parts.map { |part| part[*Array.new(joined.ndim - part.ndim, :new), false].field(name) }
          prototype.class.concatenate(fields, axis: axis % joined.ndim)
        end
      end

      # An array of the packed records in +bytes+.
      def from_binary(bytes, shape = nil)
        require_fields
        bytes = Argument.string("bytes", bytes)
        new(shape || (bytes.bytesize / [byte_size.to_i, 1].max)).tap { |records| records.store_binary(bytes) }
      end
      alias from_string from_binary

      private

      def require_fields
        raise TypeError, "#{self} has no fields: make a record class with #{self}.new" if equal?(Struct)
      end

      def prototypes = const_get(:DEFINITIONS).to_h { |name, prototype| [name, prototype] }

      def filled(shape)
        records = new(shape)
        prototypes.each_with_index { |(name, prototype), i| records.field_set(name, yield(name, prototype, i)) }
        records
      end

      def from_records(source)
        own, other = [self, source.class].map { |record| record.send(:prototypes).transform_values(&:shape) }
        raise NArray::CastError, "cannot cast fields #{other} to #{own}" unless own == other

        filled(source.shape) { |name| source.field(name) }
      end

      def from_list(list)
        shape = shape_of(list)
        records = records_in(list, shape)
        flat = filled([records.size]) do |_, prototype, i|
          column_of(prototype, records.map { |record| record[i] })
        end
        shape.empty? ? flat[0].dup : flat.reshape!(*shape)
      end

      def shape_of(list)
        part = [list] #: untyped
        Array.new(list.empty? ? 1 : [depth_of(list) - record_depth, 0].max) { (part = listed(part[0])).size }
      end

      def listed(item)
        return item unless item.is_a?(NArray)

        item.ndim.zero? ? item.to_a[0] : item.to_a
      end

      def records_in(item, shape)
        length = shape.first || prototypes.size
        list = listed(item)
        unless list.is_a?(Array) && list.size == length
          raise NArray::ShapeError, "expected #{length} #{shape.empty? ? "fields" : "records"}, not #{list.inspect}"
        end

        shape.empty? ? [list] : list.flat_map { |part| records_in(part, shape.drop(1)) }
      end

      def column_of(prototype, values)
        column = prototype.class.zeros(values.size, *prototype.shape)
        values.empty? ? column : column.store(values)
      end

      # The first value lies this deep in a record. Any further nesting of a list is axes.
      def record_depth
        first = prototypes.values.first or return 1
        1 + first.ndim + (first.is_a?(Struct) ? first.class.send(:record_depth) : 0)
      end

      def depth_of(item)
        depth = 0
        while item.is_a?(Array)
          raise ArgumentError, "lists are nested more than 64 deep" if (depth += 1) > 64

          item = item[0]
        end
        return depth unless item.is_a?(NArray)

        depth + item.ndim + (item.is_a?(Struct) ? item.class.send(:record_depth) : 0)
      end
    end

    # These records and the others, joined along an axis.
    def concatenate(*arrays, axis: 0) = self.class.concatenate([self, *arrays], axis: axis)

    # The records in nested Arrays.
    def to_a
      columns = dup.flatten.fields.map(&:to_a)
      RObject.send(:holding, shape, Array.new(size) { |i| columns.map { |column| column[i] } }).to_a
    end

    # Whether +other+ has the same class, shape and values.
    def ==(other) = other.is_a?(self.class) && shape == other.shape && fields == other.fields

    # The records' bytes, packed without padding. A Bit takes a byte.
    def to_binary
      bytes = UInt8.zeros(size, self.class.byte_size.to_i)
      dup.each_span do |field, dtype, span, length|
        bytes[true, span] = UInt8.from_binary(dtype.cast(field).to_binary, [size, length])
      end
      bytes.to_binary
    end
    alias to_string to_binary

    # Reads packed records from +string+, and returns the number of bytes read.
    def store_binary(string, offset = 0)
      bytes = UInt8.new(size, self.class.byte_size.to_i)
      count = bytes.store_binary(string, offset)
      records = self.class.new(shape)
      records.each_span do |field, dtype, span|
        field.store(dtype.from_binary(bytes[true, span].to_binary, field.shape))
      end
      store(records)
      count
    end

    protected

    def each_span
      definitions.each_with_index do |(_, _, offset, length), i|
        field = fields[i]
        raise TypeError, "#{self.class} holds objects, which have no binary form" if field.is_a?(RObject)

        yield field, field.is_a?(Bit) ? UInt8 : field.class, offset...(offset + length), length unless field.empty?
      end
    end

    private

    def caption_of(record) = record.to_a.first.inspect
  end
end
