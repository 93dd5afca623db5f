# frozen_string_literal: true

module Cumo
  module Kernels
    # Bounds what an integer or a Bit may hold, which spares a kernel wide arithmetic and checks that it does not need.
    module Ranges
      COUNTS = 0..(1 << 56) # No array is this large, and no loop runs this long.
      OPERATORS = { ADD: :+, SUB: :-, MUL: :* }.freeze

      class << self
        # Arithmetic that may wrap can give any value of the dtype.
        def of(step)
          range = unwrapped(step, step.operands.map(&:range))
          range && step.type.range.cover?(range) ? range : step.type.range
        end

        private

        def unwrapped(step, ranges)
          case step.op
          when :constant then step.detail..step.detail
          when :cast, :view then ranges.first
          when :counter, :index, :program_id then 0..[COUNTS.end, step.dtype::MAX].min
          when :arange then 0..(step.type.size - 1)
          when :SELECT then hull(ranges.drop(1).flat_map(&:minmax))
          else of_arithmetic(step.op, ranges)
          end
        end

        def of_arithmetic(op, ranges)
          return unless OPERATORS.key?(op) || %i[MAXIMUM MINIMUM].include?(op)

          corners = ranges.first.minmax.product(ranges.last.minmax)
          hull(corners.map do |pair|
            if OPERATORS.key?(op)
              pair.reduce(OPERATORS[op])
            else
              pair.minmax[op == :MAXIMUM ? 1 : 0]
            end
          end)
        end

        def hull(numbers) = numbers.min..numbers.max
      end
    end
    private_constant :Ranges
  end
end
