# frozen_string_literal: true

require_relative "../argument"

module Cumo
  # Conversions to other dtypes and to Ruby's numbers.
  class NArray
    class << self
      # The class of the result when this dtype meets an operand of class +other+, or nil.
      def upcast(other) = dtype_constant(:UPCAST)[other]

      # The bytes of one element.
      def byte_size = dtype_constant(:ELEMENT_BYTE_SIZE)

      private

      def dtype_constant(name) = const_defined?(name) ? const_get(name) : raise(TypeError, "#{self} is not a dtype")
    end

    # The bytes of all the elements.
    def byte_size
      bits = self.class.const_get(:ELEMENT_BIT_SIZE) #: Integer
      ((size * bits) + 7) / 8
    end

    # The array as +dtype+: itself if it is of that dtype already.
    def cast_to(dtype)
      return dtype.cast(self) if dtype.is_a?(Class) && dtype.respond_to?(:cast)

      Argument.refuse("a dtype", "a class such as Cumo::DFloat", dtype)
    end

    # The only element, as an Integer.
    def to_i = only_element(Integer).to_i

    # The only element, as a Float.
    def to_f = only_element(Float).to_f

    # The only element, as a Complex.
    def to_c = only_element(Complex).to_c

    private

    def only_element(wanted)
      raise TypeError, "cannot convert #{self.class} of shape #{shape} to #{wanted}" unless size == 1

      element = aref_cpu(0) #: untyped
      raise TypeError, "cannot convert #{self.class} to #{wanted}: its element is no number" if element.is_a?(NArray)

      element
    end
  end
end
