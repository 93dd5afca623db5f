# frozen_string_literal: true

require_relative "calendar"
require_relative "exact"
require_relative "literal"
require_relative "slips"

module Cumo
  class DataFrame
    # Arithmetic and logic on vectors. Each is a few deferred array ops, so they fuse.
    module Operators
      DIVISIONS = %i[/ %].freeze

      class << self
        # Another column, or a Ruby value, as a vector to go beside +vector+.
        def operand(source, vector)
          return Vector::HalfNumber.new(source, vector.size) if beside_half?(source, vector)

          Literal.spread(source, vector.size, (type_beside(source, vector.type) unless vector.untyped?))
        end

        def arithmetic(operator, left, right)
          return Calendar.arithmetic(operator, left, right) if left.type.temporal? || right.type.temporal?
          return in_float32(operator, left, right) if [left, right].any?(Vector::HalfNumber)

          left, right = Casting.unify([numeric(left, operator), numeric(right, operator)])
          # Whatever is in a null's slot must not raise.
          guarded = left.type.integer? && DIVISIONS.include?(operator)
          second = guarded ? right.only(left.validity).filled(1) : right.values
          left.with(left.values.public_send(operator, second)).only(right.validity)
        end

        def unary(operator, vector) = vector.with(numeric(vector, operator).filled(0).public_send(operator))

        # In three-valued logic, one operand can settle the result although the other is null.
        def logic(operator, left, right)
          result = left.with(bits(left, operator).public_send(operator, bits(right, operator)))
          return result.only(right.validity) if operator == :^ || !(left.validity || right.validity)

          settled = settles(operator, left) | settles(operator, right)
          Vector.bool(result.values, (left.valid & right.valid) | settled)
        end

        def bits(vector, purpose)
          vector.type.bool? ? vector.values : raise(TypeError, "#{purpose} needs bool values, not #{vector.type}")
        end

        # A lone true or false here has nearly always come from == or !=, which compare whole columns or arrays.
        def refuse_boolean(value, purpose)
          return unless [true, false].include?(value)

          Slips.forget
          raise TypeError, "#{purpose} needs a value for each row, not #{value}: compare with eq or ne"
        end

        def fill_null(vector, source)
          vector, other = Exact.unify([vector, filler(source, vector)])
          validity = vector.valid | other.valid if other.validity
          Vector.new(vector.type, vector.filled(other.values), validity, vector.dictionary)
        end

        private

        def beside_half?(source, vector) = vector.type.name == "float16" && source.is_a?(Numeric) && source.real?

        # As in arrays, only the result is rounded to float16, since the number may be far beyond its range.
        def in_float32(operator, left, right)
          Casting.cast(arithmetic(operator, float32(left), float32(right)), Type["float16"])
        end

        def float32(vector) = vector.is_a?(Vector::HalfNumber) ? vector.float32 : Casting.cast(vector, Type["float32"])

        def settles(operator, vector) = vector.valid & (operator == :& ? ~vector.values : vector.values)

        def type_beside(source, type)
          case source
          when nil then type
          when Numeric then type if adopts?(source, type)
          when Time, DateTime then type.exact_for([source]) if type.timestamp?
          end
        end

        # Any other Integer is an int64, which holds neither of these columns.
        def adopts?(number, type) = type.float? || (type.name == "uint64" && number.is_a?(Integer) && number >= 0)

        # An integer that fits leaves the column's type as it is.
        def filler(source, vector)
          type = vector.type
          fits = type.integer? && source.is_a?(Integer) && type.range.cover?(source)
          fits ? Vector.constant(type, source, vector.size) : operand(source, vector)
        end

        def numeric(vector, operator)
          vector.type.number? ? vector : raise(TypeError, "#{operator} needs numbers, not #{vector.type}")
        end
      end
    end
    private_constant :Operators
  end
end
