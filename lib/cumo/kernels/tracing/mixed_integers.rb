# frozen_string_literal: true

module Cumo
  module Kernels
    # The ops that go by their operands' values when the common dtype cannot hold them, as with UInt8 and 300. Operands
    # and results are instructions, and `type` is the common one.
    module MixedIntegers
      COMPARISONS = { EQ: :==, NEARLY_EQ: :==, NE: :!=, LT: :<, LE: :<=, GT: :>, GE: :>= }.freeze
      BY_VALUE = [*COMPARISONS.keys, :DIV, :MOD, :POW, :LSHIFT, :RSHIFT, :MAXIMUM, :MINIMUM, :CLIP].freeze

      private

      def mixed?(op, type, operands) = BY_VALUE.include?(op) && type.integer? && !holds?(type, operands)
      def holds?(type, operands) = operands.all? { |operand| type.range.cover?(operand.range) }

      def by_value(op, type, operands)
        return compare_by_value(op, type, operands) if COMPARISONS.key?(op)

        case op
        when :MAXIMUM, :MINIMUM then formula(op, type, operands.map { |operand| limited(operand, type, [op]) })
        when :CLIP then clip_by_value(type, operands)
        when :DIV, :MOD then divide_by_value(op, type, operands)
        else cast(formula(op, holder(type, operands) || type, operands), type.dtype, weak: type.weak?)
        end
      end

      # Nil if one may be negative and the other past 2**63. Then the sign is dealt with apart.
      def holder(type, operands) = [Int32, Int64, UInt64].map { type.with(dtype: _1) }.find { holds?(_1, operands) }
      def signed_position(operands) = operands.index { |operand| operand.range.begin.negative? }
      def negative(value) = apply(:LT, "<", [value, constant(0, Type.of_number(0))])

      def compare_by_value(op, type, operands)
        wide = holder(type, operands)
        return formula(op, wide, operands) if wide

        signed = signed_position(operands)
        answer = constant([-1, 0].rotate(signed).reduce(COMPARISONS[op]), Type.new(Bit))
        choose(negative(operands[signed]), answer, formula(op, type.with(dtype: UInt64), operands))
      end

      # A result is no larger than its dividend, so it fits if that does, unless it takes a sign that the dtype lacks.
      def divide_by_value(op, type, operands)
        wide = holder(type, operands)
        fits = holds?(type, operands.first(1)) && (op == :MOD || type.kind == :signed || !signed_position(operands))
        result = wide ? formula(op, wide, operands) : divide_magnitudes(op, type, operands, fits)
        cast(fits ? result : limited(result, type, []), type.dtype, weak: type.weak?)
      end

      def divide_magnitudes(op, type, operands, fits)
        signed = signed_position(operands)
        is_negative = negative(operands[signed])
        magnitudes = operands.dup
        magnitudes[signed] = negated_where(is_negative, cast(operands[signed], UInt64))
        result = formula(op, type.with(dtype: UInt64), magnitudes)
        return result if op == :MOD && signed == 1

        with_sign(is_negative, fits ? result : limited(result, type, []), type)
      end

      def with_sign(is_negative, magnitude, type)
        return negated_where(is_negative, cast(magnitude, Int64)) if type.kind == :signed

        sign = apply(:NEG, "-@", [cast(apply(:NE, "!=", [magnitude, constant(0, Type.of_number(0))]), Int64)])
        choose(is_negative, cast(limited(sign, type, []), type.dtype), magnitude)
      end

      def negated_where(condition, value) = choose(condition, apply(:NEG, "-@", [value]), value)

      def clip_by_value(type, operands)
        value, low, high = operands
        sides = { MAXIMUM: low, MINIMUM: high }.select { |_, bound| holds?(type, [bound]) }.keys
        formula(:CLIP, type,
                [limited(value, type, sides), limited(low, type, [:MAXIMUM]), limited(high, type, [:MINIMUM])])
      end

      # A value below the dtype's range loses a maximum just as the dtype's lowest does, so that can stand in for it.
      # `ops` are those for which it may. Any other value that does not fit is an error.
      def limited(value, type, ops)
        return limited_constant(value.detail, type, ops) if value.op == :constant

        value = ops.reduce(value) { |so_far, op| saturated(so_far, op, type) }
        holds?(type, [value]) ? value : emit(:cast, value.type.with(dtype: type.dtype), [value], :exact)
      end

      def saturated(value, op, type)
        limit = op == :MAXIMUM ? type.range.begin : type.range.end
        passes = op == :MAXIMUM ? value.range.begin < limit : value.range.end > limit
        passes ? apply(op, op.name, [value, constant(limit, Type.new(value.dtype))]) : value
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
