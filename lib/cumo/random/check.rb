# frozen_string_literal: true

module Cumo
  module Random
    # Each function gives an argument in the form that the generator works with, or raises.
    module Check
      FLOATS = { float32: SFloat, sfloat: SFloat, float64: DFloat, dfloat: DFloat,
                 float16: HFloat, hfloat: HFloat, bfloat16: BFloat, bfloat: BFloat }.freeze
      INTEGERS = { int8: Int8, int16: Int16, int32: Int32, int64: Int64,
                   uint8: UInt8, uint16: UInt16, uint32: UInt32, uint64: UInt64 }.freeze

      class << self
        def float_class(dtype) = class_among(FLOATS, dtype)

        def integer_class(dtype, typical = 0)
          type = class_among(INTEGERS, dtype)
          raise RangeError, "values around #{typical} do not fit in #{type}" if typical > type::MAX

          type
        end

        def integer(name, value)
          Integer.try_convert(value) or raise TypeError, "#{name} must be an Integer, not #{value.inspect}"
        end

        def count(name, value, most)
          number = integer(name, value)
          raise ArgumentError, "#{name} must be a whole number, not #{value}" unless number == value
          raise ArgumentError, "#{name} must be a non-negative value, not #{value}" if number.negative?
          raise RangeError, "#{name} must be at most #{most}, not #{value}" if number > most

          number
        end

        def finite(name, value, type = DFloat)
          number = real(name, value)
          raise ArgumentError, "#{name} must be finite, not #{value}" unless number.finite?
          raise RangeError, "#{name} is #{value}, which does not fit in #{type}" if number.abs > type::MAX

          number
        end

        def positive(name, value) = rule(name, finite(name, value), "> 0", &:positive?)

        def non_negative(name, value, type = DFloat)
          rule(name, finite(name, value, type), "a non-negative value") { |number| number >= 0 }.abs
        end

        def probability(value, zero: true)
          rule("p", real("p", value), "#{zero ? ">=" : ">"} 0 and <= 1") { |p| (zero ? p >= 0 : p.positive?) && p <= 1 }
        end

        # As DFloats, scaled so that the largest is 1.
        def weights(weight)
          weights = vector(weight)
          least, most = weights.minmax(nan: true)
          most = most.to_f
          raise ArgumentError, "each weight must be finite and non-negative" unless least.to_f >= 0 && most.finite?
          raise ArgumentError, "some weight must be > 0" if most.zero?

          weights / most
        end

        private

        def class_among(types, dtype)
          name = dtype.is_a?(String) ? dtype.to_sym : dtype
          type = types.fetch(name) { types.each_value.find { |candidate| candidate == dtype } }
          return type if type
          unless FLOATS.key?(name) || INTEGERS.key?(name) || dtype.is_a?(Class)
            raise ArgumentError, "wrong dtype is given: #{dtype}"
          end

          raise TypeError, "this distribution's dtype must be one of #{types.keys.join(", ")}, not #{dtype}"
        end

        def real(name, value)
          return value.to_f if value.is_a?(Numeric) ? value.real? : value.is_a?(NArray) && value.ndim.zero?

          raise TypeError, "#{name} must be a real number, not #{value.is_a?(NArray) ? "an array" : value.inspect}"
        end

        def rule(name, number, wording)
          yield(number) ? number : raise(ArgumentError, "#{name} must be #{wording}, not #{number}")
        end

        # A copy, so that an +inplace+ array is not written.
        def vector(weight)
          list = NumoBridge.import(weight)
          raise TypeError, "weight must be an array, not #{list.class}" unless list.is_a?(NArray) || list.is_a?(Array)

          weights = DFloat.cast(list)
          raise ArgumentError, "weight must be 1-dimensional array, not #{weights.shape}" unless weights.ndim == 1
          raise ArgumentError, "length of weight must be > 0" if weights.empty?

          weights.dup
        end
      end
    end
    private_constant :Check
  end
end
