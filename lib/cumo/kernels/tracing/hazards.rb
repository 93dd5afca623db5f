# frozen_string_literal: true

module Cumo
  module Kernels
    # An error that an op raises on arrays. A kernel cannot raise while it runs, so it reports the fault's number.
    Fault = ::Struct.new(:type, :message)
    private_constant :Fault

    # Knows on which operands an instruction fails, and when it surely does not.
    module Hazards
      class << self
        # Each way to fail, as [fault, comparison, left, right]. The right side is an instruction or an Integer.
        def of(step)
          first, low, high = step.operands
          case step.op
          when :DIV, :MOD, :RECIPROCAL then zero_divisor(step)
          when :ABS then minimum(step, first)
          when :CLIP then crossed_bounds(step, low, high)
          when :cast then overflow(step, first)
          when :loop then zero(step, step.detail.step, ArgumentError, "a loop's step is 0")
          else []
          end
        end

        # The integers that cannot be zero where the condition has the given outcome.
        def nonzero_where(condition, outcome)
          left, right = condition.operands
          case condition.op
          when :NOT then nonzero_where(left, !outcome)
          when outcome ? :AND : :OR then nonzero_where(left, outcome) + nonzero_where(right, outcome)
          else rules_out_zero?(condition, outcome) ? [left.uncast] : []
          end
        end

        private

        def fault(step, type, message) = Fault.new(type, "#{step.line}: #{message}")
        def name_of(step) = step.type.with(shape: [], weak: false)

        def zero_divisor(step)
          step.type.integer? ? zero(step, step.operands.last, ZeroDivisionError, "an integer is divided by 0") : []
        end

        def zero(step, value, type, message)
          nonzero?(value.uncast) ? [] : [[fault(step, type, message), :EQ, value, 0]]
        end

        def minimum(step, value)
          return [] unless value.type.kind == :signed && value.range.begin == step.dtype::MIN

          message = "the absolute value of #{name_of(step)}::MIN does not fit in #{name_of(step)}"
          [[fault(step, NArray::ValueError, message), :EQ, value, step.dtype::MIN]]
        end

        def crossed_bounds(step, low, high)
          lows = known_bounds(low)
          highs = known_bounds(high)
          return [] if lows && highs && lows.last <= highs.first

          [[fault(step, NArray::OperationError, "min is greater than max"), :GT, low, high]]
        end

        # A half is clipped as an SFloat, after a cast.
        def known_bounds(bound)
          bound = bound.operands.first if bound.op == :cast && bound.dtype == SFloat && bound.operands.first.type.half?
          bound.op == :constant ? [bound.detail] : bound.range&.minmax
        end

        def overflow(step, value)
          return [] unless step.detail == :exact

          error = fault(step, RangeError, "the result does not fit in #{name_of(step)}")
          [([error, :LT, value, step.dtype::MIN] if value.range.begin < step.dtype::MIN),
           ([error, :GT, value, step.dtype::MAX] if value.range.end > step.dtype::MAX)].compact
        end

        def rules_out_zero?(condition, outcome)
          left, right = condition.operands
          operator = MixedIntegers::COMPARISONS[condition.op]
          return false unless operator && right.op == :constant && left.type.integer?

          0.public_send(operator, right.detail) != outcome
        end

        def nonzero?(value)
          return true unless value.range.cover?(0)

          case value.op
          when :OR then value.operands.any? { |operand| !operand.range.cover?(0) }
          when :SELECT then nonzero_choice?(*value.operands)
          else false
          end
        end

        def nonzero_choice?(condition, *sides)
          sides.each_with_index.all? do |side, position|
            !side.range.cover?(0) || nonzero_where(condition, position.zero?).include?(side.uncast)
          end
        end
      end
    end
    private_constant :Hazards
  end
end
