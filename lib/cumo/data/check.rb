# frozen_string_literal: true

module Cumo
  module Data
    # Each function gives an argument in the form that the loader works with, or raises.
    module Check
      LARGEST_SIDE = 1 << 20

      class << self
        def integer(name, value, range)
          raise TypeError, "#{name} must be an Integer, not #{Files.quote(value)}" unless value.is_a?(Integer)
          return value if range.cover?(value)

          bounds = range.end ? "from #{range.begin} to #{range.max}" : "at least #{range.begin}"
          raise ArgumentError, "#{name} must be #{bounds}, not #{value}"
        end

        def flag(name, value)
          return value if [true, false].include?(value)

          raise TypeError, "#{name} must be true or false, not #{Files.quote(value)}"
        end

        def number(name, value)
          raise TypeError, "#{name} must be a real number, not #{Files.quote(value)}" unless real?(value)

          Float(value).finite? ? Float(value) : raise(ArgumentError, "#{name} must be finite, not #{value}")
        end

        def numbers(name, value)
          list = value.respond_to?(:to_a) && !value.nil? ? Argument.list(name, value).flatten : [value]
          raise ArgumentError, "#{name} is empty" if list.empty?

          list.map { |item| number(name, item) }
        end

        def probability(value)
          number("p", value).tap { |p| raise ArgumentError, "p must be from 0 to 1, not #{p}" unless p.between?(0, 1) }
        end

        def sides(size)
          pair = size.is_a?(Array) ? size : [size, size]
          raise ArgumentError, "size must be one Integer or two, not #{Files.quote(size)}" unless pair.size == 2

          pair.map { |side| integer("size", side, 1..LARGEST_SIDE) }
        end

        def real?(value) = value.is_a?(Numeric) && value.real?
      end
    end
    private_constant :Check
  end
end
