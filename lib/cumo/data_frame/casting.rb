# frozen_string_literal: true

require_relative "vector"

module Cumo
  class DataFrame
    # Changes of type. One that would wrap or drop an integer raises.
    module Casting
      class << self
        def cast(vector, type)
          from = vector.type
          return Vector.nulls(type, vector.size) if vector.untyped?
          return vector if from == type
          raise TypeError, "#{from} cannot be cast to #{type}" unless castable?(from, type)
          return Vector.nulls(type, 0) if vector.empty?

          Vector.new(type, convert(vector, type), vector.validity)
        end

        # The vectors in one type, and strings under one dictionary.
        def unify(vectors)
          return vectors if vectors.all?(&:untyped?)

          type = vectors.reject(&:untyped?).map(&:type).reduce { |one, other| common(one, other) } #: Type
          Vector.share_dictionary(vectors.map { |vector| cast(vector, type) })
        end

        # Raises unless an array of that dtype, if there is one, can hold these numbers.
        def fit(vector, dtype)
          return vector if dtype.nil?
          raise TypeError, "#{dtype.inspect} is no dtype" unless dtype.is_a?(Class) && dtype < NArray

          type = Type::FIXED.each_value.find { |candidate| candidate.integer? && dtype <= candidate.dtype }
          type ? cast(vector, type) : vector
        end

        # As plain numbers or bits, with +null+ in place of each null.
        def numbers(vector, null)
          raise TypeError, "an array cannot hold strings" if vector.type.string?

          plain = Vector.new(Type.of_dtype(vector.type.dtype), vector.values, vector.validity)
          return Vector.new(plain.type, plain.values) if plain.null_count.zero?
          raise ArgumentError, "there are nulls: say what stands for them, as in null: Float::NAN" if null.nil?

          Operators.fill_null(cast(plain, room_for(null, plain.type)), null)
        end

        def floor_divide(counts, divisor)
          divisor == 1 ? counts : (counts / divisor) - Int64.cast((counts % divisor).lt(0))
        end

        private

        # An array is for computing, so here a Float may round the integers beside it.
        def room_for(null, type)
          return Type["uint8"] if type.bool?

          type.integer? && null.is_a?(Float) ? Type["float64"] : type
        end

        def castable?(from, type)
          pair = [from, type]
          pair.none?(&:string?) && (pair.none?(&:temporal?) || pair.all? { |one| one.temporal? || one.integer? })
        end

        def convert(vector, type)
          values = vector.filled(0)
          return values.ne(0) if type.bool?
          return type.dtype.cast(values) if type.float? || vector.type.bool?
          return retime(Int64.cast(values), vector.type.tick, type) if type.temporal? && vector.type.temporal?

          check_fit(values, vector.type, type)
          type.dtype.cast(values)
        end

        def check_fit(values, from, type)
          if from.float?
            fractions = values.ne(values.trunc).count_true_cpu
            raise RangeError, "a fraction or NaN does not fit #{type}" if fractions.positive?

            check_range(values.minmax.map(&:to_f), type)
          elsif !type.holds?(from)
            check_range(values.minmax.map(&:to_i), type)
          end
        end

        def check_range(bounds, type)
          stray = bounds.grep_v(type.range).first
          raise RangeError, "#{stray} does not fit #{type}" if stray
        end

        # Rounds towards the past, and a date to its day.
        def retime(counts, tick, type)
          step = [type.date? ? Type::DAY : type.tick, tick].max
          counts = floor_divide(counts, (step / tick).to_i)
          factor = (step / type.tick).to_i
          check_range(counts.minmax.map { |count| count.to_i * factor }, type)
          type.dtype.cast(counts * factor)
        end

        def common(one, other)
          return one if one == other
          return common_number(one, other) if one.summable? && other.summable?
          return other.tick < one.tick ? other : one if one.kind == other.kind && one.zone.nil? == other.zone.nil?

          raise TypeError, "#{one} and #{other} do not combine: cast one to the other"
        end

        # The narrowest that holds both, if any does. A float holds an integer of half its width.
        def common_number(*types)
          return common_integer(types) if types.none?(&:float?)

          bytes = types.map { |type| type.float? ? type.bytes : 2 * type.bytes }.max || 8
          Type["float#{8 * bytes.clamp(2, 8)}"]
        end

        def common_integer(types)
          integers = Type::FIXED.values.select(&:integer?)
          integers.find { |type| types.all? { |other| type.holds?(other) } } || Type["int64"]
        end
      end
    end
    private_constant :Casting
  end
end
