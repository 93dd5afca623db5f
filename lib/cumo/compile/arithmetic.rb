# frozen_string_literal: true

module Cumo
  module Compile
    # Ruby's rules for two numbers, of which one at least comes from an array, as ops on 0-d arrays of 64 bits.
    module Arithmetic
      SYNONYMS = { modulo: :%, pow: :**, magnitude: :abs, imaginary: :imag, conjugate: :conj, truncate: :trunc,
                   angle: :arg, phase: :arg, next: :succ }.freeze
      # The methods that an array of each dtype has with Ruby's meaning.
      SAME = { Int64 => %i[+ - * & | ^ -@ ~ abs].freeze, DFloat => %i[+ - * / -@ abs].freeze,
               DComplex => %i[+ - * / -@ abs real imag conj arg].freeze }.freeze

      class << self
        def combine(name, *numbers)
          numbers = numbers.map { |number| Variables.one_of?(number, [Computed]) ? number.literal : number }
          dtype = common_dtype(numbers, name == :fdiv)
          name = :/ if name == :fdiv || (name == :quo && dtype != Int64)
          x, y = numbers.map { |number| widen(number, dtype) }
          Reduced.new(binary(SYNONYMS.fetch(name, name), x, y, numbers.last) || refuse(name))
        end

        def clamp(number, low, high)
          dtype = common_dtype([number, low, high].compact, false)
          array = widen(number, dtype)
          array = dtype.maximum(array, low, nan: true) if low
          Reduced.new(high ? dtype.minimum(array, high, nan: true) : array)
        end

        # Of a DFloat that has been rounded. Ruby would raise a FloatDomainError, or give a big Integer.
        def to_integer(whole)
          Native.raise_if_any(~whole.abs.lt(2.0**63), RangeError, "a rounded number is NaN, infinite or beyond 64 bits")
          Int64.cast(whole)
        end

        def refuse(name)
          Trace.refuse "#{name} of a number that comes from an array cannot be compiled with Ruby's meaning. " \
                       "Use Floats, or keep it an array with keepdims: true"
        end

        private

        def widen(number, dtype) = number.is_a?(StandIn) ? number.operand(dtype) : dtype.cast(number)

        def common_dtype(numbers, inexact)
          classes = numbers.map(&:class)
          return DComplex if classes.include?(Complex)
          return DFloat if inexact || classes.include?(Float)

          numbers.all?(&:integer?) ? Int64 : refuse("a Rational")
        end

        def binary(name, x, y, right)
          return x.public_send(name, y) if SAME.fetch(x.class).include?(name)
          return power(x, y, right) if name == :**

          division(name, x, divisor(right, y), y) unless x.is_a?(DComplex)
        end

        # Of the divisions of Floats, only / takes 0 in Ruby. An array of integers has a check of its own.
        def divisor(right, y)
          return right.is_a?(Reduced) ? y : right if y.is_a?(Int64)

          right.is_a?(Reduced) ? Native.raise_if_any(y.eq(0), ZeroDivisionError, "divided by 0") : (1.0 % right)
          y
        end

        # An Integer to a negative power would be a Rational.
        def power(x, y, exponent)
          return x.square if 2.equal?(exponent)
          return NMath.sqrt(x) if x.is_a?(DFloat) && KernelNative.same?(0.5, exponent)
          return x**y unless x.is_a?(Int64)

          x**exponent if natural?(exponent)
        end

        def natural?(exponent)
          exponent.is_a?(Computed) ? exponent.within?(0..) : !exponent.is_a?(Reduced) && exponent >= 0
        end

        # Ruby rounds a quotient down, and arrays towards zero.
        def division(name, x, divisor, y)
          rest = x % divisor
          overshoots = rest.ne(0) & (rest.lt(0) ^ y.lt(0))
          case name
          when :remainder then rest
          when :% then Cumo.where(overshoots, rest + y, rest)
          when :/, :div then x.is_a?(Int64) ? (x / divisor) - Int64.cast(overshoots) : to_integer((x / y).floor)
          end
        end
      end
    end
  end
end
