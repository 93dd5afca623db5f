# frozen_string_literal: true

require_relative "vector"

module Cumo
  class DataFrame
    # Folds a vector's rows into bins, and skips nulls. A bin with no value gives null.
    class Aggregation
      FUNCTIONS = %i[count sum mean min max].freeze
      TOTALS = %i[sum mean].freeze

      def self.check(function, type)
        unless FUNCTIONS.include?(function)
          raise ArgumentError, "unknown aggregate #{function.inspect}: there are #{FUNCTIONS.join(", ")}"
        end
        raise TypeError, "#{type} has no #{function}" if TOTALS.include?(function) && !type.summable?
      end

      # With no +bins+, or no rows, there is one bin.
      def initialize(vector, bins = nil, bin_count = 1)
        @vector = vector
        @bins = bins && Vector.new(Type["int64"], bins, vector.validity).filled(-1)
        @bin_count = bin_count
      end

      def call(function)
        Aggregation.check(function, @vector.type)
        return Vector.new(Type["int64"], counts) if function == :count

        result = TOTALS.include?(function) ? __send__(function) : extreme(function)
        @vector.validity || @vector.empty? ? result.only(counts.gt(0)) : result
      end

      private

      def counts
        @counts ||= @bins && !@vector.empty? ? fold(:sum, nil) : Int64[@vector.size - @vector.null_count]
      end

      def mean = float_totals { |sums| sums / counts }

      def float_sums = @float_sums ||= fold(:sum, DFloat.cast(@vector.values))

      # Where a sum of doubles overflowed on the way, the block gets a scaled one, and its result is scaled back.
      def float_totals
        totals = yield float_sums
        if @vector.type.name == "float64" && !float_sums.isfinite.all?
          scaled = yield fold(:sum, @vector.values * (2.0**-600))
          totals = LinalgEngine.choose(float_sums.isfinite, totals, scaled * (2.0**600))
        end
        Vector.new(Type["float64"], totals)
      end

      def sum
        type = @vector.type
        return float_totals(&:itself) if type.float?

        wide = Type[type.unsigned? || type.bool? ? "uint64" : "int64"]
        sums = fold(:sum, wide.dtype.cast(@vector.values))
        check_overflow(sums, wide) unless type.range.end * 2 * @vector.size < wide.range.end
        Vector.new(wide, sums)
      end

      # A sum that wrapped is 2**64 away from the rough one.
      def check_overflow(sums, type)
        raise RangeError, "a sum does not fit #{type}" if (float_sums - sums).abs.gt(2.0**63).count_true_cpu.positive?
      end

      # NaN sorts last, so the least value is NaN only if all are. The greatest is found as the least negative.
      def extreme(function)
        type = @vector.type
        values = type.bool? ? UInt8.cast(@vector.values) : @vector.values
        found = type.float? && function == :max ? -fold(:min, -values) : fold(function, values)
        found = found.clip(0, @vector.dictionary.size - 1) if type.string?
        Vector.new(type, type.dtype.cast(found), nil, @vector.dictionary)
      end

      def fold(function, values)
        return values.class.zeros(@bin_count) if @vector.empty?

        @bins ? FrameRoutines.fold(function, values, @bins, @bin_count) : fold_all(function, values)
      end

      def fold_all(function, values)
        return values.class.zeros(1) if @vector.null_count == @vector.size

        validity = @vector.validity
        values = FrameRoutines.take(values, FrameRoutines.rows_where(validity)) if validity
        values.public_send(function, axis: 0, keepdims: true)
      end
    end
    private_constant :Aggregation
  end
end
