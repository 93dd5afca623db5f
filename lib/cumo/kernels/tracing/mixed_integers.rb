# frozen_string_literal: true

module Cumo
  module Kernels
    # The ops that go by their operands' values when the common dtype cannot hold them, as with UInt8 and 300. Operands
    # and results are instructions, and `type` is the common one.
    module MixedIntegers
      COMPARISONS = { EQ: :==, NEARLY_EQ: :==, NE: :!=, LT: :<, LE: :<=, GT: :>, GE: :>= }.freeze
      BY_VALUE = [*COMPARISONS.keys, :DIV, :MOD, :MAXIMUM, :MINIMUM, :CLIP].freeze

      private

      def mixed?(op, type, operands) = BY_VALUE.include?(op) && type.integer? && !holds?(type, operands)
      def holds?(type, operands) = operands.all? { |operand| type.range.cover?(operand.range) }

      def by_value(op, type, operands)
        case op
        when :MAXIMUM, :MINIMUM then formula(op, type, operands.map { |operand| limited(operand, type, [op]) })
        when :CLIP then clip_by_value(type, *operands)
        when :DIV, :MOD then cast(widened(op, type, operands), type.dtype, weak: type.weak?)
        else widened(op, type, operands)
        end
      end

      def widened(op, type, operands)
        wide = [Int32, Int64, UInt64].map { |dtype| type.with(dtype:) }.find { |wider| holds?(wider, operands) }
        return formula(op, wide, operands) if wide

        # One may be negative and the other past 2**63, so the sign is dealt with apart.
        signed = operands.index { |operand| operand.range.begin.negative? }
        negative = apply(:LT, "<", [operands[signed], constant(0, Type.of_number(0))])
        unsigned = type.with(dtype: UInt64)
        return divide_magnitudes(op, unsigned, operands, signed, negative) unless COMPARISONS.key?(op)

        answer = [-1, 0].rotate(signed).reduce(COMPARISONS[op])
        choose(negative, constant(answer, Type.new(Bit)), formula(op, unsigned, operands))
      end

      def divide_magnitudes(op, type, operands, signed, negative)
        magnitudes = operands.dup
        magnitudes[signed] = negated_where(negative, cast(operands[signed], UInt64))
        result = formula(op, type, magnitudes)
        op == :MOD && signed == 1 ? result : negated_where(negative, result)
      end

      def negated_where(condition, value) = choose(condition, apply(:NEG, "-@", [value]), value)

      def clip_by_value(type, value, low, high)
        sides = { MAXIMUM: low, MINIMUM: high }.select { |_, bound| holds?(type, [bound]) }.keys
        formula(:CLIP, type,
                [limited(value, type, sides), limited(low, type, [:MAXIMUM]), limited(high, type, [:MINIMUM])])
      end

      # A value below the dtype's range loses a maximum just as the dtype's lowest does, so that can stand in for it.
      # `ops` are those for which it may. Any other value that does not fit is an error.
      def limited(value, type, ops)
        return limited_constant(value.detail, type, ops) if value.op == :constant

        { MAXIMUM: type.range.begin, MINIMUM: type.range.end }.slice(*ops).each do |op, limit|
          value = apply(op, op.name, [value, constant(limit, Type.new(value.dtype))]) if value.range.cover?(limit)
        end
        holds?(type, [value]) ? value : emit(:cast, value.type.with(dtype: type.dtype), [value], :exact)
      end

      def limited_constant(number, type, ops)
        kept = number.clamp((type.range.begin if ops.include?(:MAXIMUM))..(type.range.end if ops.include?(:MINIMUM)))
        return constant(kept, Type.new(type.dtype)) if type.range.cover?(kept)

        raise RangeError, "#{UserCode.line}: #{number} does not fit in #{Type.new(type.dtype)}"
      end
    end
    private_constant :MixedIntegers
  end
end
