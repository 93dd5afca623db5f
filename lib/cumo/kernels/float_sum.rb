# frozen_string_literal: true

module Cumo
  module Kernels
    # Keeps a sum of doubles at two scales, as sum does. The smaller serves if the other has overflowed on the way.
    module FloatSum
      SCALE = 2.0**64

      class << self
        def split(trace, value) = [value, scaled(trace, value, 1 / SCALE)]

        def join(trace, value, small)
          trace.choose(trace.apply(:ISFINITE, "finite?", [value]), value, scaled(trace, small, SCALE))
        end

        def combine(dtype)
          trace = Trace.new(Scope)
          totals = Array.new(2) { Array.new(2) { trace.argument(Type.new(dtype)).instruction } }
          trace.finish(totals.transpose.map { |pair| trace.apply(:ADD, "+", pair) })
        end

        private

        def scaled(trace, value, factor) = trace.apply(:MUL, "*", [value, trace.constant(factor, value.type)])
      end
    end
    private_constant :FloatSum
  end
end
