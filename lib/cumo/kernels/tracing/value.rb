# frozen_string_literal: true

module Cumo
  module Kernels
    # What a kernel's block has in place of a number. Its methods are an array's, and add instructions to the trace.
    class Value
      OPERATORS = { :> => :GT, :>= => :GE, :< => :LT, :<= => :LE, nan?: :ISNAN, finite?: :ISFINITE }.freeze
      METHODS = Native.public_ops.to_h { |op, name, _| [name, op] }.except(:imag).merge(OPERATORS).freeze

      # For the tracer.
      attr_reader :instruction, :trace

      def initialize(trace, instruction)
        @trace = trace
        @instruction = instruction
      end

      # The guard knows a call by the name on the stack, which define_method and alias would not put there.
      METHODS.each do |name, op|
        arity = (Native.op_types(op, DFloat) || Native.op_types(op, DComplex) || Native.op_types(op, Int32)).size - 1
        other = "other" if arity == 2
        class_eval <<~RUBY, __FILE__, __LINE__ + 1
          def #{name}(#{other})                      # def +(other)
            apply(:#{op}, "#{name}", self, #{other}) #   apply(:ADD, "+", self, other)
          end                                        # end
        RUBY
      end

      def dtype = instruction.dtype
      def shape = instruction.shape.dup

      def cast_to(dtype) = trace.wrap(trace.cast(trace.operand(self), dtype))
      def **(other) = trace.wrap(trace.power(trace.operand(self), trace.operand(other)))
      def divmod(other) = trace.divmod(trace.operand(self), trace.operand(other)).map { |part| trace.wrap(part) }
      def +@ = cast_to(dtype)
      def ! = trace.wrap(trace.apply(:NOT, "!", [trace.truth(trace.operand(self))]))
      def ==(other) = number?(other) && apply(:EQ, "==", self, other)
      def !=(other) = !number?(other) || apply(:NE, "!=", self, other)
      def imag = instruction.type.complex? ? apply(:IM, "imag", self) : trace.wrap(trace.constant(0, Type.new(dtype)))
      def clamp(low, high = nil) = low.is_a?(Range) ? clip(low.begin, low.end) : clip(low, high)
      def zero? = eq(0)
      def positive? = gt(0)
      def negative? = lt(0)
      def even? = (self & 1).eq(0)
      def odd? = (self & 1).eq(1)

      def clip(low, high)
        return apply(:CLIP, "clip", self, low, high) if low && high

        bound = trace.operand(low || high)
        is_whole = trace.common_type([instruction, bound]).integer?
        return apply(low ? :MAXIMUM : :MINIMUM, "clip", self, low || high) if is_whole

        trace.wrap(trace.choose(trace.operand(low ? lt(low) : gt(high)), bound, instruction))
      end

      # The same as repeat(self).
      def times(&block) = Loop.new(trace, block).run(0, self, 1)

      def coerce(number) = [trace.wrap(trace.operand(number)), self]
      def inspect = "#<#{instruction.type} of a kernel>"
      alias to_s inspect

      def <=>(_other)
        trace.refuse "Ruby cannot order the values of a kernel: use maximum, minimum, clip or a comparison"
      end

      def hash = trace.refuse("Ruby cannot look up a value of a kernel, or tell if two are equal: use where and ==")
      def eql?(_other) = hash

      def method_missing(name, *_arguments)
        trace.refuse "#{name} is not supported on #{instruction.type} in a kernel" \
                     "#{", which has no Ruby number yet. To convert it, use cast_to" if name.start_with?("to_")}"
      end

      def respond_to_missing?(_name, _all) = false

      private

      def number?(other) = Variables.one_of?(other, [Value, Numeric, NArray, true, false])

      def apply(op, name, *operands) = trace.wrap(trace.apply(op, name, operands.map { trace.operand(_1) }))
    end
    private_constant :Value
  end
end
