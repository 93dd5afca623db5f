# frozen_string_literal: true

require_relative "stand_in"

module Cumo
  module Compile
    # A stand-in for what follows from the number arguments alone. Ruby computes it at each call, so it is exact.
    # Where the binding would choose by a number's value, it chooses by the traced one, and guards the choice.
    class Computed < StandIn
      attr_reader :formulas, :slot

      def initialize(formulas, slot, value, constant: false)
        super()
        @formulas = formulas
        @slot = slot
        @value = value
        @constant = constant
        @terms = { nil => value } if constant
      end

      def example = @formulas.guard(self, :class) && @value
      def operand(dtype) = @constant ? dtype.cast(@value) : @formulas.enter(self, dtype)
      def beyond_single? = @formulas.guard(KernelNative, :beyond_single?, self)

      # The number itself. The trace then serves no other.
      def pinned = @formulas.guard(self, :itself)

      # The number if it is one of the block's literals, or else self.
      def literal = @constant ? @value : self

      def within?(range) = @formulas.guard(range, :cover?, self)

      # The dtype of an array that holds just this.
      def own_dtype
        return [Int32, Int64].find { |dtype| within?(range_of(dtype, 0)) } if integer?

        { Float => DFloat, Complex => DComplex }[example.class]
      end

      # For an op on integers that must see the value, and not what is left of it in `dtype`. A divisor's range tells
      # the engine that it is not 0.
      def by_value(dtype, is_divisor)
        whole = integer? ? self : truncate
        type, range = ranges_for(dtype, is_divisor ? [1, -1] : [0]).find { |_, candidate| whole.within?(candidate) }
        type && !@constant ? @formulas.enter(whole, type, (range if is_divisor)) : pinned
      end

      # As an index or a slice's start, which counts from the end if it is below `turn`. Nil unless it is then `valid`.
      def coordinate(valid, turn, extent, _error)
        number = within?(...turn) ? self + extent : self
        @formulas.enter(number, Int64, valid) if number.within?(valid)
      end

      # What a kernel is traced for, and the guard that the number keeps to that.
      def kernel_example = follow { |number| KernelNative.signature([number]) || number.class }.pinned && @value

      # For a tile kernel or one in CUDA C, which takes it by value. One that does not fit is refused as a plain number.
      def parameter(dtype)
        fits = !@constant && @formulas.guard(CUDA.const_get(:Launcher), :fits?, self, dtype)
        fits ? operand(dtype) : pinned
      end

      # The number, unless the dtype holds it.
      def misfit(dtype) = (pinned unless within?(range_of(dtype, 0)))

      # The block gets the values, at each call.
      def follow(*others, &formula) = @formulas.apply(formula, :call, self, *others)

      private

      def identity = @slot
      def derive(name, *arguments) = @formulas.apply(self, name, *arguments)

      # No dtype holds both a UInt64 and a negative number.
      def ranges_for(dtype, signs)
        (dtype == UInt64 ? [dtype] : [dtype, Int64]).product(signs).map { |type, sign| [type, range_of(type, sign)] }
      end

      def range_of(dtype, sign)
        low, high = dtype == Bit ? [0, 1] : [dtype::MIN, dtype::MAX]
        { -1 => low..-1, 0 => low..high, 1 => 1..[high, Int64::MAX].min }.fetch(sign)
      end

      def transform(name, arguments)
        bounds = arguments.flat_map { |argument| argument.is_a?(Range) ? [argument.begin, argument.end] : [argument] }
        return Arithmetic.clamp(self, bounds[0], bounds[1]) if name == :clamp && bounds.any?(Reduced)

        refuse_reading(name) if arguments.any?(Hash) || bounds.any?(Reduced)
        derive(name, *arguments)
      end

      def cure = "Or compute it before the call, or make it a keyword, which has a trace for each value"
    end
  end
end
