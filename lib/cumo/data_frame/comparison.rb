# frozen_string_literal: true

require_relative "keys"
require_relative "operators"

module Cumo
  class DataFrame
    # Compares a vector with another, or exactly with a Ruby value. The operators have the arrays' names.
    module Comparison
      RUBY_OPERATORS = { eq: :==, ne: :!=, gt: :>, ge: :>=, lt: :<, le: :<= }.freeze

      class << self
        def compare(operator, vector, other)
          position = position_of(other, vector)
          return Vector.bool(against_position(operator, vector, position), vector.validity) if position

          right = Operators.operand(other, vector)
          x, y = Exact.comparable(vector, right)
          Vector.bool(x.public_send(operator, y), vector.validity).only(right.validity)
        end

        # Whether each row is among the values, of which nil is one. It is never null.
        def among(vector, values)
          set = Literal.vector(Exact.possible(values, vector.type))
          return Vector.bool(Bit.zeros(vector.size)) if vector.empty? || set.empty?

          keys = Keys.of([Vector.concat(Exact.unify([vector, beside(set, vector.type)]))])
          ours, theirs = keys.split(vector.size)
          Vector.bool(FrameRoutines.take(FrameRoutines.fold(:sum, nil, theirs, keys.count), ours).gt(0))
        end

        def same?(left, right)
          return false unless left.type == right.type && left.size == right.size
          return true if left.empty?

          x, y = Casting.unify([left, right]).map { |vector| FrameRoutines.sort_keys(Keys.signless_zero(vector)) }
          (x.ne(y) | (left.valid ^ right.valid)).count_true_cpu.zero?
        end

        private

        # Ruby's nil, Floats and Times have no type, width or zone to insist on.
        def beside(set, type)
          return Vector.nulls(type, 1) if set.null_count == set.size
          return Casting.cast(set, set.type.in_zone(type.zone)) if set.type.timestamp? && type.timestamp?

          type.float? && set.type.number? ? Casting.cast(set, type) : set
        end

        # Where a Ruby value lies among the integers that are stored, or nil if that is not how to compare it.
        def position_of(value, vector)
          type = vector.type
          return if value.nil? || !Literal.single?(value)
          return value.to_r if type.integer? && value.respond_to?(:finite?) && value.finite?

          position_in_kind(value, vector) if Literal.type_of(value.class).kind == type.kind
        end

        def position_in_kind(value, vector)
          return vector.type.ticks_of(value) if vector.type.temporal?
          return unless vector.type.string?

          word = Names.utf8(value.to_s)
          words = vector.dictionary
          place = words.bsearch_index { |other| other >= word } || words.size
          words[place] == word ? place.to_r : place - 0.5r
        end

        def against_position(operator, vector, position)
          bound = %i[gt le].include?(operator) ? position.floor : position.ceil
          unmatched = %i[eq ne].include?(operator) && bound != position
          return vector.values.public_send(operator, bound) if vector.type.range.cover?(position) && !unmatched

          Bit.new(vector.size).fill(0.public_send(RUBY_OPERATORS.fetch(operator), position) ? 1 : 0)
        end
      end
    end
    private_constant :Comparison
  end
end
