# frozen_string_literal: true

require_relative "shared_attributes"
require_relative "value"

module Cumo
  module Kernels
    # The self of a kernel's block, which has the functions of every kind of kernel. It stands in for the block's own
    # self, whose methods and instance variables stay within reach.
    class Scope
      VALUE = Value
      RANDOM = "rand would be drawn once, during the trace: pass a random array"

      def initialize(trace, owner)
        SharedAttributes.copy(SharedAttributes.of(owner), self)
        @cumo_trace = trace
        @cumo_owner = owner
      end

      Native.public_ops.each do |_, name, is_math|
        next unless is_math || name == :abs

        class_eval <<~RUBY, __FILE__, __LINE__ + 1
          def #{name}(x, *others)       # def exp(x, *others)
            traced(x).#{name}(*others)  #   traced(x).exp(*others)
          end                           # end
        RUBY
      end

      def where(condition, chosen, otherwise)
        @cumo_trace.wrap(@cumo_trace.choose(operand(condition), operand(chosen), operand(otherwise)))
      end

      def maximum(x, y) = @cumo_trace.wrap(@cumo_trace.apply(:MAXIMUM, "maximum", [operand(x), operand(y)]))
      def minimum(x, y) = @cumo_trace.wrap(@cumo_trace.apply(:MINIMUM, "minimum", [operand(x), operand(y)]))

      def complex(real, imag)
        parts = [operand(real), operand(imag)]
        type = @cumo_trace.common_type([*parts, operand(Complex::I)])
        @cumo_trace.wrap(@cumo_trace.formula(:PAIR, type, parts))
      end

      def cast(value, dtype) = traced(value).cast_to(dtype)

      def repeat(limit, from: 0, step: 1, &block) = Loop.new(@cumo_trace, block).run(from, limit, step)

      def break_if(condition)
        innermost = @cumo_trace.loops.last or @cumo_trace.refuse("break_if belongs inside repeat")
        innermost.break_if(@cumo_trace.truth(operand(condition)))
      end

      def rand(_limit = nil) = @cumo_trace.refuse(RANDOM)
      def inspect = "#<a kernel>"

      def method_missing(name, ...)
        unless respond_to_missing?(name)
          @cumo_trace.refuse "#{name} is neither a variable nor a function of this kind of kernel"
        end
        SharedAttributes.lend(self, @cumo_owner) { @cumo_owner.__send__(name, ...) }
      end

      def respond_to_missing?(name, _all = false) = @cumo_owner.respond_to?(name, true)

      private

      def operand(object) = @cumo_trace.operand(object)
      def traced(object) = @cumo_trace.wrap(operand(object))
    end
    private_constant :Scope

    # The self of an elementwise kernel, and of a reduction's map.
    class ElementScope < Scope
      def index(axis = nil)
        @cumo_trace.refuse "an axis is an Integer, not #{axis.inspect}" unless axis.nil? || axis.is_a?(Integer)
        @cumo_trace.wrap(@cumo_trace.emit(:index, Type.new(Int64), [], axis))
      end
    end
    private_constant :ElementScope
  end
end
