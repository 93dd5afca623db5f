# frozen_string_literal: true

require_relative "vector"

module Cumo
  class DataFrame
    # A code in <tt>0...count</tt> for each row. Rows with equal keys share one, and codes order as the keys do, with
    # null last. Keys in a narrow range are their own codes, of which some may go unused. Others are ranked by a sort.
    class Keys
      # A range is narrow up to this many codes, or one for each row.
      FEW = 1024

      attr_reader :codes, :count

      class << self
        # The vectors have rows.
        def of(vectors) = vectors.map { |vector| of_vector(vector) }.reduce(:*)

        def dtype_for(count) = count > Int32::MAX ? Int64 : Int32

        # Numbers that sort as the rows do, with nulls as zeros.
        def signless_zero(vector)
          return vector.filled(0) + 0.0 if vector.type.float?

          vector.type.bool? ? UInt8.cast(vector.filled(0)) : vector.filled(0)
        end

        def within(numbers, low, high)
          return rank(numbers) if high - low >= [FEW, numbers.size].max
          return new(numbers, high + 1) if low.zero?

          new((numbers.is_a?(UInt64) ? numbers : Int64.cast(numbers)) - low, high - low + 1)
        end

        private

        def of_vector(vector)
          return with_nulls(vector) if vector.validity
          return new(vector.values, vector.dictionary.size) if vector.type.string?
          return new(vector.values, 2) if vector.type.bool?
          return rank(FrameRoutines.sort_keys(signless_zero(vector))) if vector.type.float?

          low, high = vector.values.evaluate.minmax.map(&:to_i)
          within(vector.values, low, high)
        end

        # A null's slot takes a value that is there, so as not to widen the range.
        def with_nulls(vector)
          type = vector.type
          stand_in = type.integer? || type.temporal? ? vector.filled(type.range.begin).max.to_i : 0
          keys = of_vector(Vector.new(type, vector.filled(stand_in), nil, vector.dictionary))
          new(FrameRoutines.choose(vector.valid, Int64.cast(keys.codes), keys.count), keys.count + 1)
        end

        def rank(numbers)
          order = Int64.cast(numbers.sort_index)
          sorted = FrameRoutines.take(numbers, order)
          steps = dtype_for(numbers.size).zeros(numbers.size)
          steps[1..] = sorted[1..].ne(sorted[0...-1]) if numbers.size > 1
          ranks = steps.cumsum
          # Each row has one rank, so this only puts them back in place.
          new(FrameRoutines.fold(:max, ranks, order, numbers.size), ranks.aref_cpu(-1) + 1)
        end
      end

      def initialize(codes, count)
        @codes = Keys.dtype_for(count).cast(codes)
        @count = count
      end

      # By these keys, and then by the other's.
      def *(other)
        pairs = count * other.count
        raise RangeError, "the keys have more than 2**63 combinations" if pairs > Int64::MAX

        Keys.within((Keys.dtype_for(pairs).cast(codes) * other.count) + other.codes, 0, pairs - 1)
      end

      # The codes of the first +size+ rows, and of the rest. Both have some.
      def split(size) = [codes[0...size], codes[size..]]
    end
    private_constant :Keys
  end
end
