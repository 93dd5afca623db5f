# frozen_string_literal: true

require "set"
require_relative "casting"

module Cumo
  class DataFrame
    # Makes vectors of what users hand over.
    module Literal
      # The first that fits a class is its type.
      TYPES = { Integer => "int64", Float => "float64", Rational => "float64", String => "string", Symbol => "string",
                TrueClass => "bool", FalseClass => "bool", Time => "timestamp[us, tz=UTC]",
                DateTime => "timestamp[us, tz=UTC]", Date => "date32" }.freeze

      class << self
        def vector(source, type = nil)
          found = case source
                  when Vector then source
                  when Column then source.__send__(:vector)
                  when Array, Range, Enumerator, Set, RObject then of_list(list_of(source), type)
                  else of_array(source)
                  end
          type ? Casting.cast(found, type) : found
        end

        def single?(source) = source.nil? || source.is_a?(Numeric) || TYPES.keys.any? { |kind| source.is_a?(kind) }

        # A single value repeated, or else a vector, which must have that size.
        def spread(source, size, type = nil)
          return repeat(source, size, type) if single?(source)

          vector(source).tap do |found|
            raise NArray::ShapeError, "there must be #{size} rows, not #{found.size}" unless found.size == size
          end
        end

        def type_of(klass)
          _, name = TYPES.find { |kind, _| klass <= kind }
          Type[name || raise(TypeError, "a column cannot hold a value of #{klass}")]
        end

        private

        def repeat(value, size, wanted)
          return nulls(wanted, size) if value.nil?

          type = infer([value], wanted)
          return Vector.constant(type, 0, size, [Names.utf8(value.to_s)]) if type.string?

          Vector.constant(type, numbers([value], type).first, size)
        end

        def nulls(type, size) = type ? Vector.nulls(type, size) : Vector.untyped(size)

        def list_of(source) = source.is_a?(RObject) ? one_axis(source).to_a : NArray.send(:bounded, source).to_a

        def of_array(source)
          raise TypeError, "a column needs a list or an array, not #{source.class}" unless source.respond_to?(:ndim)

          array = one_axis(NArray.cast(source))
          return of_list(array.to_a, nil) if array.is_a?(RObject)

          type = Type.of_dtype(array.class)
          Vector.new(type, type.dtype.cast(array).dup)
        end

        def one_axis(array)
          array.ndim == 1 ? array : raise(NArray::ShapeError, "a column has one axis, not shape #{array.shape}")
        end

        def of_list(list, wanted)
          present = list.compact
          return nulls(wanted, list.size) if present.empty?

          type = infer(present, wanted)
          check_unrounded(present) if type.float? && !wanted
          return of_values(list, type) if present.size == list.size

          of_values(list.map { |value| value.nil? ? present.first : value }, type).only(~Bit.cast(list.map(&:nil?)))
        end

        def check_unrounded(numbers)
          stray = numbers.grep(Integer).find { |integer| integer.bit_length > Float::MANT_DIG && !exact_float?(integer) }
          raise RangeError, "float64 would round #{stray}: make it a Float to allow that" if stray
        end

        def exact_float?(integer) = integer.bit_length <= Float::MAX_EXP && (integer.to_f <=> integer).eql?(0)

        def of_values(list, type)
          type.string? ? of_strings(list) : Vector.new(type, type.dtype.cast(numbers(list, type)))
        end

        def infer(values, wanted)
          type = common_type(values.map(&:class).uniq)
          return widen(type, values) unless wanted

          wanted.kind == type.kind || (wanted.float? && type.integer?) ? wanted : widen(type, values)
        end

        def widen(type, values)
          return Type["uint64"] if type.integer? && values.max > Int64::MAX

          type.timestamp? ? type.exact_for(values) : type
        end

        def common_type(classes)
          types = classes.map { |klass| type_of(klass) }.uniq(&:name)
          return types.fetch(0) if types.size == 1

          types.all?(&:number?) ? Type["float64"] : raise(TypeError, "a column cannot mix #{classes.join(" and ")}")
        end

        def numbers(list, type)
          return list if type.float? || type.bool?

          stored = type.temporal? ? list.map { |moment| type.ticks_of(moment).floor } : list
          stray = stored.minmax.grep_v(type.range).first
          stray ? raise(RangeError, "#{list[stored.index(stray) || 0]} does not fit #{type}") : stored
        end

        def of_strings(list)
          texts = list.uniq.to_h { |word| [word, Names.utf8(word.to_s)] }
          places = texts.values.uniq.each_with_index.to_h
          Vector.of_words(places.keys, Int32.cast(list.map { |word| places[texts.fetch(word)] }), nil)
        end
      end
    end
    private_constant :Literal
  end
end
