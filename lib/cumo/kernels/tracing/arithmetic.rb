# frozen_string_literal: true

module Cumo
  module Kernels
    # Types a Trace's elementwise ops as arrays would. Operands and results are instructions.
    module Arithmetic
      # A real number, or an integer, is its own result.
      IDENTITIES = %i[FLOOR CEIL ROUND TRUNC RINT RE CONJ].freeze
      ARITHMETIC = %i[ADD SUB MUL DIV MOD QUOTIENT POW ATAN2 HYPOT LDEXP].freeze
      ON_FLOATS = [:ISNAN, :ISINF, :ISPOSINF, :ISNEGINF, :ISFINITE, :SIGNBIT, :COPYSIGN,
                   *Native.public_ops.filter_map { |op, _, is_math| op if is_math }].freeze

      # `name` is what the user called the op.
      def apply(op, name, operands)
        type = common_type(operands)
        dtype = dtype_for(op, type)
        return operands.first if dtype.nil? && IDENTITIES.include?(op)

        refuse "#{type.with(shape: [], weak: false)} has no #{name}" unless dtype
        return by_value(op, type, operands) if mixed?(op, type, operands)

        compute(op, type.with(dtype:), operands)
      end

      # The quotient is truncated, so that it agrees with the remainder.
      def divmod(dividend, divisor)
        operands = [dividend, divisor]
        [common_type(operands).whole? ? :DIV : :QUOTIENT, :MOD].map { |op| apply(op, "divmod", operands) }
      end

      def power(base, exponent)
        return apply(:SQUARE, "**", [base]) if exponent.op == :constant && exponent.detail.eql?(2)

        whole = exponent.type.integer? && (exponent.type.weak? || exponent.dtype == Int32)
        apply(whole ? :POW_INT : :POW, "**", [base, exponent])
      end

      def choose(condition, chosen, otherwise)
        type = common_type([chosen, otherwise]).with(shape: common_type([condition, chosen, otherwise]).shape)
        formula(:SELECT, type, [truth(condition), chosen, otherwise])
      end

      def truth(condition)
        condition.type.bit? ? condition : refuse("a condition is a comparison or a Bit, not #{condition.type}")
      end

      def cast(value, dtype, weak: false)
        type = value.type.with(dtype: checked(dtype), weak:)
        return value if type == value.type

        refuse "#{value.type} cannot become #{type}: take real, imag or abs" if value.type.complex? && !type.complex?
        return emit(:cast, type, [value]) unless value.type.weak?

        cast_number(value, type)
      end

      def common_type(operands)
        type = Type.common(operands.map(&:type))
        type || refuse("the shapes #{operands.map { _1.shape.inspect }.uniq.join(" and ")} do not broadcast")
      end

      # The op for the given T, which has it.
      def formula(op, type, operands)
        result, *wanted = Native.op_types(op, type.dtype)
        operands = operands.zip(wanted).map { |operand, dtype| converted(operand, dtype) }
        return converted(formula(op, type.with(dtype: SFloat), operands), result) if type.half? # It only stores.

        emit(op, Type.new(result, type.shape, weak: type.weak? && result != Bit), operands, type.dtype)
      end

      private

      def compute(op, type, operands)
        working = working_dtype(op, type, operands)
        result = formula(op, type.with(dtype: working), operands)
        working == type.dtype || result.type.bit? ? result : converted(result, type.dtype)
      end

      # A half would turn 100_000 into Infinity, and an SFloat 1e40, so only the result is rounded to them. In a
      # comparison a Ruby number does take their precision, so that a half's 0.1 equals 0.1.
      def working_dtype(op, type, operands)
        return type.dtype if type.whole? || !keeps_operands?(op, operands)
        return type.complex? ? DComplex : DFloat if operands.any? { |operand| beyond_single?(operand) }

        type.half? ? SFloat : type.dtype
      end

      def keeps_operands?(op, operands)
        ARITHMETIC.include?(op) || (%i[EQ NE LT LE GT GE].include?(op) && operands.none? { _1.type.weak? })
      end

      def checked(dtype)
        Type.new(dtype).dtype::UPCAST.fetch(Array)
      rescue TypeError => e
        refuse e.message
      end

      def dtype_for(op, type)
        return type.dtype if Native.op_types(op, type.dtype)
        return DFloat if ON_FLOATS.include?(op) && !type.complex?

        Int32 if type.bit? && Native.op_types(op, Int32)
      end

      def converted(operand, dtype) = operand.dtype == dtype ? operand : cast(operand, dtype)

      # Converts Ruby's numbers before the kernel runs, where it can.
      def cast_number(value, type)
        case value.op
        when :constant then constant(value.detail, type)
        when :SELECT then formula(:SELECT, type, value.operands)
        else emit(:cast, type, [value])
        end
      end
    end
    private_constant :Arithmetic
  end
end
