# frozen_string_literal: true

require_relative "names"
require_relative "type"

module Cumo
  class DataFrame
    # A column's data. Its arrays may be pending, and are never written or handed out.
    #
    # validity::   a Bit array, set where there is a value, or nil if there is no null. A null's slot may hold anything
    # dictionary:: for strings, sorted and distinct. The values are places in it, so they order as the strings do. It is
    #              never empty, and even a null's slot holds a place
    class Vector
      NO_WORDS = [""].freeze

      # Nulls that came with no type. They pass for float64 until they meet a column that has one.
      class Untyped < Vector
        def untyped? = true

        def take(rows) = Vector.untyped(rows.size)
      end

      # A Ruby number beside a float16 column. It is a float16 too, except in arithmetic.
      class HalfNumber < Vector
        attr_reader :float32

        def initialize(number, size)
          super(Type["float16"], HFloat.new(size).fill(number))
          @float32 = Vector.constant(Type["float32"], number, size)
        end

        def to_device(id) = with(values).to_device(id)
      end

      attr_reader :type, :values, :validity, :dictionary

      class << self
        def constant(type, number, size, dictionary = NO_WORDS)
          new(type, type.dtype.new(size).fill(number), nil, dictionary)
        end

        def nulls(type, size) = constant(type, 0, size).only(Bit.zeros(size))

        def untyped(size) = Untyped.new(Type["float64"], DFloat.zeros(size), Bit.zeros(size))

        def bool(values, validity = nil) = new(Type["bool"], values, validity)

        # Strings from places in a list of distinct words in any order.
        def of_words(words, places, validity)
          words = NO_WORDS if words.empty?
          new(Type["string"], places, validity, words).recode(words.sort.freeze)
        end

        # The rows of vectors of one type, one after another.
        def concat(vectors)
          return vectors.fetch(0) if vectors.size == 1

          vectors.all?(&:untyped?) ? untyped(vectors.sum(&:size)) : stack(share_dictionary(vectors))
        end

        def stack(parts)
          first = parts.fetch(0)
          validity = Bit.concatenate(parts.map(&:valid)) if parts.any?(&:validity)
          new(first.type, first.type.dtype.concatenate(parts.map(&:values)), validity, first.dictionary)
        end

        def share_dictionary(vectors)
          dictionaries = vectors.map(&:dictionary).uniq(&:object_id)
          return vectors if dictionaries.size == 1

          words = dictionaries.flatten(1).uniq.sort.freeze
          places = words.each_with_index.to_h
          vectors.map { |vector| vector.recode(words, places) }
        end
      end

      def initialize(type, values, validity = nil, dictionary = NO_WORDS)
        @type = type
        @values = values
        @validity = validity
        @dictionary = dictionary
      end

      def size = values.size
      def empty? = values.empty?
      def untyped? = false
      def device = values.device || validity&.device
      def valid = validity || Bit.ones(size)
      def null_count = validity ? validity.count_false_cpu : 0

      def with(values) = Vector.new(type, values, validity, dictionary)

      def to_device(id) = self.class.new(type, values.to_device(id), validity&.to_device(id), dictionary)

      # Null also where +mask+, which may be nil, is not set.
      def only(mask)
        return self if mask.nil? || untyped?

        Vector.new(type, values, validity ? validity & mask : mask, dictionary)
      end

      # The values, with a number or another array's elements in place of the nulls.
      def filled(other) = validity && !empty? ? FrameRoutines.choose(validity, values, other) : values

      # The rows must be in range.
      def take(rows)
        return Vector.constant(type, 0, 0) if rows.empty?

        Vector.new(type, FrameRoutines.take(values, rows), validity && FrameRoutines.take(validity, rows), dictionary)
      end

      # The same, but null where +found+ is not set, whatever the row there.
      def take_found(rows, found)
        return Vector.nulls(type, rows.size) if empty? || rows.empty?

        take(FrameRoutines.choose(found, rows, 0)).only(found)
      end

      # The same strings under a dictionary that has all which they use.
      def recode(words, places = words.each_with_index.to_h)
        table = dictionary.map { |word| places.fetch(word, 0) } unless empty? || words == dictionary
        Vector.new(type, table ? FrameRoutines.take(Int32.cast(table), values) : values, validity, words)
      end

      def evaluate = tap { [values, validity].each { |array| array&.evaluate } }

      def to_a
        list = values.to_a
        flags = validity&.to_a
        list.each_index { |row| list[row] = nil if flags[row].zero? } if flags
        type.number? ? list : list.map { |number| number && value_of(number) }
      end

      # Marshal would store these private classes, and load places that nothing has checked.
      def marshal_dump = raise(TypeError, "a frame or a column cannot be marshalled: use DataFrame#save or #to_h")

      private

      def value_of(number) = type.string? ? dictionary.fetch(number) : type.value_of(number)
    end
    private_constant :Vector
  end
end
