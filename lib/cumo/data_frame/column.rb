# frozen_string_literal: true

require_relative "aggregation"
require_relative "comparison"
require_relative "exporter"
require_relative "importer"
require_relative "slips"
require_relative "table"

module Cumo
  class DataFrame
    # Values of one type, any of which may be null. A column never changes. Its operators are deferred and fused like an
    # array's, and give null where an operand is null. An operand is a column, an array, a list or one Ruby value.
    class Column
      # Reads an array from Arrow's C Data Interface, and releases both structs, even if it raises.
      # @param array [Integer, #to_i] the address of an +ArrowArray+
      # @param schema [Integer, #to_i] the address of its +ArrowSchema+
      def self.import_arrow(array, schema) = new(Importer.structs(array, schema, &:vector))

      # Reads all chunks of an +ArrowArrayStream+, and releases it.
      def self.import_arrow_stream(stream) = new(Vector.concat(Importer.stream(stream, &:vector)))

      # @param values [Array, NArray, Column] with nil for null. They are copied
      # @param type [String, Symbol, nil] see {#type}. By default it follows the values
      # @param valid [Bit, Array, nil] true where there is a value
      def initialize(values, type: nil, valid: nil)
        @vector = Placement.beside(values, valid) { masked(Literal.vector(values, type && Type[type]), valid) }
      end

      # Such as "bool", "int32", "float64", "string", "date32" or "timestamp[ms, tz=UTC]".
      def type = vector.type.name

      # The number of rows.
      def size = vector.size

      # The number of the device that holds the values, or nil when they are on the host.
      def device = vector.device

      # The same column on that device. See {NArray#to_device}.
      def to_device(id) = Column.new(vector.to_device(id))

      # The number of nulls.
      def null_count = vector.null_count

      # The sum. A date moves by days, and a timestamp by seconds.
      # @raise [RangeError] if a date or a timestamp leaves the range of its type
      def +(other) = arithmetic(:+, other)

      # The difference. That of dates is in days, and that of timestamps in seconds.
      def -(other) = arithmetic(:-, other)

      # The product.
      def *(other) = arithmetic(:*, other)

      # The quotient, which for integers is truncated.
      def /(other) = arithmetic(:/, other)

      # The remainder, with the sign of the dividend.
      def %(other) = arithmetic(:%, other)

      # The power.
      def **(other) = arithmetic(:**, other)

      # And. False with null is false.
      def &(other) = logic(:&, other)

      # Or. True with null is true.
      def |(other) = logic(:|, other)

      # Exclusive or.
      def ^(other) = logic(:^, other)

      # Whether each value is equal to the other. {#==} compares whole columns.
      def eq(other) = compare(:eq, other)

      # Whether each value differs from the other.
      def ne(other) = compare(:ne, other)

      # Whether each value is greater. Strings compare by their bytes.
      def >(other) = compare(:gt, other)

      # Whether each value is greater or equal.
      def >=(other) = compare(:ge, other)

      # Whether each value is less.
      def <(other) = compare(:lt, other)

      # Whether each value is less or equal.
      def <=(other) = compare(:le, other)

      # Not.
      def ~ = Column.new(vector.with(~Operators.bits(vector, :~)))

      # Not, row by row, as {#~} is.
      def ! = Column.new(vector.with(~Operators.bits(vector, :!)))

      # The negatives.
      def -@ = Column.new(Operators.unary(:-@, vector))

      # The magnitudes.
      def abs = Column.new(Operators.unary(:abs, vector))

      # Lets a number stand on the left of an operator.
      def coerce(number) = [Column.new(operand(number)), self]

      # Whether each row is null. NaN is not.
      def isnull = Column.new(Vector.bool(~vector.valid))

      # Whether each row is among the values, which may include nil.
      def isin(values) = Column.new(Comparison.among(vector, values))

      # With +other+ in place of each null.
      def fill_null(other) = Column.new(Operators.fill_null(vector, other))

      # In another {#type}. A timestamp is rounded towards the past.
      # @raise [RangeError] if a value does not fit a type of integers
      def cast(type) = Column.new(vector, type:)

      # Computes with arrays. The block gets those of this column and the others, in which a null is 1, and gives an
      # array of the same size. The result is null where any of them is. So the block should work row by row.
      # @example
      #   frame[:x].apply(frame[:y]) { |x, y| Cumo::NMath.hypot(x, y) }
      def apply(*others)
        vectors = [vector, *others.map { |other| operand(other) }]
        validity = vectors.filter_map(&:validity).reduce(:&)
        arrays = vectors.map { |one| Casting.numbers(Vector.new(one.type, one.filled(1)), nil).values.dup }
        result = yield(*arrays)
        Operators.refuse_boolean(result, "apply")
        Column.new(Literal.spread(result, size).only(validity))
      end

      # The number of values that are not null.
      def count = aggregate(:count)

      # The sum of the values, or nil if there are none. That of integers is exact.
      def sum = aggregate(:sum)

      # The mean of the values, or nil.
      def mean = aggregate(:mean)

      # The least value, or nil. NaN is skipped unless all are.
      def min = aggregate(:min)

      # The greatest value, or nil. NaN is skipped unless all are.
      def max = aggregate(:max)

      # The Ruby values, with nil for null. A timestamp is a Time in UTC.
      def to_a = vector.to_a

      # The values as an array. Dates and timestamps give their counts.
      # @param null [Numeric, nil] what stands for a null. Without it, a null raises
      def to_narray(null: nil) = Casting.numbers(vector, null).values.dup

      # Fills the structs of Arrow's C Data Interface with a copy, which the consumer releases.
      # @param array [Integer, #to_i] the address of room for an +ArrowArray+
      # @param schema [Integer, #to_i] the address of room for an +ArrowSchema+
      def export_arrow(array, schema) = Exporter.column(vector, array, schema)

      # Whether the types and the values are the same. NaN equals NaN, and null equals null.
      def ==(other)
        Slips.note(vector, other)
        other.is_a?(Column) && Comparison.same?(vector, Literal.vector(other))
      end

      # The first and last values.
      def to_s = Table.new({ "" => vector }, "#{self.class}#size=#{size}", Table::ROWS, 1).text

      # The same as {#to_s}.
      def inspect = to_s

      Placement.follow(self, public_instance_methods(false) - %i[type size device to_device null_count to_a inspect])

      private

      attr_reader :vector

      def masked(vector, valid)
        return vector if valid.nil?

        Operators.refuse_boolean(valid, "valid:")
        mask = Literal.spread(valid, vector.size)
        vector.empty? ? vector : vector.only(Operators.bits(mask, "valid:")).only(mask.validity)
      end

      def operand(other) = Operators.operand(other, vector)

      def arithmetic(operator, other) = Column.new(Operators.arithmetic(operator, vector, operand(other)))

      def logic(operator, other)
        Operators.bits(vector, operator)
        Operators.refuse_boolean(other, operator)
        Column.new(Operators.logic(operator, vector, operand(other)))
      end

      def compare(operator, other) = Column.new(Comparison.compare(operator, vector, other))

      def aggregate(function) = Aggregation.new(vector).call(function).to_a.first
    end
  end
end
