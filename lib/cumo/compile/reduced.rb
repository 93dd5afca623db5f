# frozen_string_literal: true

require_relative "arithmetic"
require_relative "stand_in"

module Cumo
  module Compile
    # A stand-in for a number that comes from an array. It stays a 0-d array, and follows Ruby's rules in 64 bits.
    class Reduced < StandIn
      EXAMPLES = { Int64 => 1, DFloat => 1.0, DComplex => Complex(1.0, 1.0) }.freeze

      attr_reader :array

      def initialize(array)
        super()
        @array = array
        @dtype = array.respond_to?(:isnan) ? DFloat : Int64
        @dtype = DComplex if array.respond_to?(:imag)
      end

      def example = EXAMPLES.fetch(@dtype)
      def kernel_example = (example unless integer?)
      def operand(dtype) = dtype.cast(@array)
      def beyond_single? = false
      def own_dtype = integer? && @array.byte_size <= Int32.byte_size && !@array.is_a?(UInt32) ? Int32 : @dtype
      def misfit(_dtype) = nil
      def by_value(_dtype, _is_divisor) = integer? ? @array : operand(Int64)

      def pinned = refuse_reading("an empty slice")

      def parameter(_dtype)
        Trace.refuse "a tile kernel or one in CUDA C cannot take a number that comes from an array. Keep it an " \
                     "array with keepdims: true, and load it in the kernel"
      end

      # The same as Computed's, but each replay raises `error` unless it is valid.
      def coordinate(valid, turn, extent, error)
        raise error, "the subscript is out of range for size #{extent}" if valid.begin > valid.end

        number = operand(Int64).then { |given| Cumo.where(given.lt(turn), given + extent, given) }
        outside = number.lt(valid.begin) | number.gt(valid.end)
        Native.raise_if_any(outside, error, "a subscript is out of range for size #{extent}")
        number.clip(valid.begin, valid.end)
      end

      private

      def identity = -object_id

      def transform(name, arguments)
        return clamped(arguments[0], arguments[1]) if name == :clamp

        name = Arithmetic::SYNONYMS.fetch(name, name)
        (unary(name) if arguments.empty?) || Arithmetic.refuse(name)
      end

      def clamped(low, high)
        low.is_a?(Range) ? Arithmetic.clamp(self, low.begin, low.end) : Arithmetic.clamp(self, low, high)
      end

      def unary(name)
        return Reduced.new(operand(@dtype).public_send(name)) if Arithmetic::SAME.fetch(@dtype).include?(name)
        return (real * real) + (imag * imag) if name == :abs2

        real_unary(name) unless @dtype == DComplex
      end

      def real_unary(name)
        case name
        when :real, :conj then self
        when :imag then 0
        when :succ, :pred then self + (name == :succ ? 1 : -1)
        when :floor, :ceil, :round, :trunc then rounded(name)
        end
      end

      def rounded(name) = integer? ? self : Reduced.new(Arithmetic.to_integer(operand(DFloat).public_send(name)))

      def cure = "Or give the number back from the block, and use it there"
    end
  end
end
