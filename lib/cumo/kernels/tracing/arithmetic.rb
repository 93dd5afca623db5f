# frozen_string_literal: true

module Cumo
  module Kernels
    # Types a Trace's elementwise ops as arrays would. Operands and results are instructions.
    module Arithmetic
      # A real number, or an integer, is its own result.
      IDENTITIES = %i[FLOOR CEIL ROUND TRUNC RINT RE CONJ].freeze
      IN_SFLOAT = %i[ADD SUB MUL DIV MOD POW ATAN2 HYPOT LDEXP].freeze
      ON_FLOATS = [:ISNAN, :ISINF, :ISPOSINF, :ISNEGINF, :ISFINITE, :SIGNBIT, :COPYSIGN,
                   *Native.public_ops.filter_map { |op, _, is_math| op if is_math }].freeze

      # `name` is what the user called the op.
      def apply(op, name, operands)
        type = common_type(operands)
        dtype = dtype_for(op, type)
        return operands.first if dtype.nil? && IDENTITIES.include?(op)

        refuse "#{type.with(shape: [], weak: false)} has no #{name}" unless dtype
        check_divisor(operands.last) if %i[DIV MOD].include?(op) && type.integer?
        return by_value(op, type, operands) if mixed?(op, type, operands)

        compute(op, type.with(dtype:), operands)
      end

      # The quotient is truncated, so that it agrees with the remainder.
      def divmod(dividend, divisor)
        operands = [dividend, divisor]
        type = common_type(operands)
        remainder = apply(:MOD, "divmod", operands)
        return [apply(:DIV, "divmod", operands), remainder] if type.whole?

        working = type.half? ? type.with(dtype: SFloat) : type
        multiple = formula(:SUB, working, [dividend, formula(:MOD, working, operands)])
        [converted(formula(:RINT, working, [formula(:DIV, working, [multiple, divisor])]), type.dtype), remainder]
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

      # A half would turn 100_000 into Infinity, so only the result is rounded to it.
      def compute(op, type, operands)
        return formula(op, type, operands) unless type.half? && IN_SFLOAT.include?(op)

        converted(formula(op, type.with(dtype: SFloat), operands), type.dtype)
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

      def check_divisor(divisor)
        refuse "an integer is divided by 0" if divisor.op == :constant && divisor.detail.zero?
      end
    end
    private_constant :Arithmetic
  end
end
