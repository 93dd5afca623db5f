# frozen_string_literal: true

module Cumo
  module Kernels
    # Keeps a product of floats as two totals, as prod does: a value, and the steps by which it has been scaled. So no
    # partial product overflows where the whole does not.
    module FloatProduct
      class << self
        def split(trace, value)
          steps = trace.formula(:EXCESS, value.type, [value])
          [trace.formula(:STEP_OUT, value.type, [value, steps]), steps]
        end

        def join(trace, value, steps) = trace.formula(:STEP_IN, value.type, [value, steps])

        def combine(dtype)
          trace = Trace.new(Scope)
          one, steps = total(trace, dtype)
          other, more = total(trace, dtype)
          value, excess = split(trace, trace.apply(:MUL, "*", [one, other]))
          trace.finish([value, trace.apply(:ADD, "+", [trace.apply(:ADD, "+", [excess, steps]), more])])
        end

        private

        def total(trace, dtype)
          [trace.argument(Type.new(dtype)).instruction, trace.argument(Type.new(DFloat)).instruction]
        end
      end
    end
    private_constant :FloatProduct
  end
end
