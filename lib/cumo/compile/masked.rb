# frozen_string_literal: true

module Cumo
  module Compile
    # What <tt>x[mask]</tt> gives when only a replay knows the mask, and so the size. It has every element, and can go
    # through elementwise ops and back through the same mask, as in <tt>speeds[positions > 1] *= -1</tt>.
    class Masked
      BINARY = %i[+ - * / % ** & | ^ << >> eq ne gt ge lt le > >= < <=].freeze
      UNARY = %i[-@ ~ abs square reciprocal sign floor ceil round trunc rint conj real imag].freeze

      # The user's mask, a copy of it, and that copy spread over the array's axes. Selections by equal masks have the
      # same shape if they have the same `form`.
      Choice = ::Struct.new(:source, :copy, :spread, :form)

      def self.refuse(line = UserCode.line)
        Trace.refuse "the size of x[mask] differs from call to call, so it can only go through arithmetic and " \
                     "back into y[mask]. Use Cumo.where(mask, x, 0) and the like, which keep the shape", line
      end

      def initialize(values, choice)
        @values = values
        @choice = choice
      end

      UNARY.each { |name| define_method(name) { transform(name) } } # steep:ignore
      BINARY.each { |name| define_method(name) { |other| combine(name, other) } } # steep:ignore

      def dup = Masked.new(@values.dup, @choice)
      def ==(_other) = Masked.refuse
      def inspect = "#<a masked array of a compiled block>"

      def coerce(number) = [Masked.new(number, @choice), self]

      def store_in(view, choice)
        require_same(choice)
        view.store(Cumo.where(choice.spread, view.class.cast(@values), view))
      end

      protected

      attr_reader :choice

      # An integer that the mask leaves out must not raise, as a divisor of 0 would.
      def harmless
        return @values if @values.is_a?(Numeric) || @values.is_a?(Bit) || @values.respond_to?(:isnan)

        Cumo.where(@choice.spread, @values, 1)
      end

      private

      def method_missing(*_call) = Masked.refuse
      def respond_to_missing?(_name, _private) = false

      def transform(name) = Masked.new(harmless.public_send(name), @choice)

      def combine(name, other)
        return Masked.new(harmless.public_send(name, other), @choice) if other.is_a?(Numeric)

        require_same(other.is_a?(Masked) ? other.choice : Masked.refuse)
        Masked.new(harmless.public_send(name, other.harmless), @choice)
      end

      # Masks that were computed apart, or one that may have been written since, are compared in each replay.
      def require_same(other)
        Masked.refuse unless @choice.form == other.form
        return if @choice.equal?(other) || [@choice, other].all? { |own| Native.copy_of?(own.copy, other.source) }

        Native.raise_if_any(@choice.copy ^ other.copy, TraceError,
                            "in a compiled block, arrays that are taken by masks meet only if the masks are equal")
      end
    end
  end
end
