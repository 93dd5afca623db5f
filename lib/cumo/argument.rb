# frozen_string_literal: true

module Cumo
  # Checks for methods that are written in Ruby. Each gives the argument in the form that its name says, or raises a
  # TypeError that names it.
  module Argument
    class << self
      # A Float is truncated, as in Ruby's own methods. An array of one element stands for that element.
      def integer(name, value)
        return value.to_i if value.is_a?(NArray) && value.size == 1

        Integer.try_convert(value) or refuse(name, "an Integer", value)
      end

      def string(name, value) = String.try_convert(value) || refuse(name, "a String", value)

      def mapping(name, value) = Hash.try_convert(value) || refuse(name, "a Hash", value)

      def real(name, value) = value.is_a?(Numeric) && value.real? ? value : refuse(name, "a real number", value)

      # The items of an Array, an array, a Range or any other collection that has an end.
      def list(name, value)
        items = NArray.send(:bounded, value).to_a if value.respond_to?(:to_a)
        items.is_a?(Array) ? items : refuse(name, "a list", value)
      end

      # The value itself, if it has the method. +wanted+ describes those that do.
      def having(method, name, wanted, value) = value.respond_to?(method) ? value : refuse(name, wanted, value)

      def refuse(name, wanted, value)
        given = case value
                when nil, true, false, Symbol, ::Module then value.inspect
                else "an instance of #{value.class}"
                end
        raise TypeError, "#{name} must be #{wanted}, not #{given}"
      end
    end
  end
  private_constant :Argument
end
