# frozen_string_literal: true

require_relative "keys"
require_relative "operators"

module Cumo
  # Ways to choose and order a frame's rows. A column is gathered only when something needs it.
  class DataFrame
    # The rows where a condition is true, which is neither false nor null.
    # @param condition [Column, Bit, Array] or else the block gives it, from the frame
    def filter(condition = nil)
      condition = yield self if block_given?
      if Literal.single?(condition)
        Slips.forget
        raise TypeError, "filter needs a column of conditions, not #{condition.inspect}: compare with eq"
      end

      mask = Literal.spread(condition, size)
      return self if empty?

      Operators.bits(mask, "filter")
      at(FrameRoutines.rows_where(mask.validity ? mask.values & mask.validity : mask.values))
    end

    # The rows at these positions, which count from the end if they are negative.
    # @param positions [Array, NArray, Column, Range] a Range means what it does to an array
    def take(positions)
      positions = NArray.send(:range_behind, positions)
      return picked(positions) if span?(positions)

      rows = Literal.vector(positions)
      return head(0) if rows.empty?
      raise TypeError, "positions are integers, and not null" unless rows.type.integer? && rows.null_count.zero?

      picked(rows.values)
    end

    # The first rows.
    def head(count = 5) = at(Int64.new(at_most(count)).seq)

    # The last rows.
    def tail(count = 5) = at(Int64.new(at_most(count)).seq(size - at_most(count)))

    # Sorts by the first key, then by the next. Ties keep their order. In either direction, NaN follows the numbers
    # and null comes last.
    # @param keys [Array<String, Symbol, Hash>] names, or Hashes from names to +:asc+ or +:desc+
    # @example
    #   sales.sort_by(:city, price: :desc)
    def sort_by(*keys)
      orders = keys.flatten.flat_map { |key| key.is_a?(Hash) ? key.to_a : [[key, :asc]] }
      raise ArgumentError, "sort_by needs a column" if orders.empty?

      passes = orders.flat_map { |name, direction| sort_passes(vector(name), descending?(direction)) }
      empty? ? self : at(passes.reverse.reduce(nil) { |order, numbers| refine(order, numbers) })
    end

    # This frame's rows and then those of the others, which have the same names.
    def concat(*others)
      frames = [self, *others.flatten]
      raise ArgumentError, "only frames with the columns #{names} can follow" unless frames.all? { alike?(_1) }

      Placement.beside(*frames) { with(names.map { |name| [name, Names.about(name) { stacked(frames, name) }] }) }
    end

    private

    # A Range, or one with a step.
    def span?(positions) = positions.respond_to?(:exclude_end?)

    def picked(index) = at(Int64.new(size).seq[index].dup)

    def stacked(frames, name) = Vector.concat(Exact.unify(frames.map { Literal.vector(_1[name]) }))

    def at(rows) = with(vectors.transform_values { |vector| vector.take(rows) })

    def alike?(frame) = frame.is_a?(DataFrame) && frame.names.sort == names.sort

    def at_most(count)
      return [count, size].min if count.is_a?(Integer) && count >= 0

      raise ArgumentError, "the number of rows must be a whole number from 0 up, not #{count.inspect}"
    end

    def descending?(direction)
      return direction == :desc if %i[asc desc].include?(direction)

      raise ArgumentError, "an order is :asc or :desc, not #{direction.inspect}"
    end

    # What to sort by, the most significant first. Negating leaves NaN last.
    def sort_passes(vector, descending)
      numbers = Keys.signless_zero(vector)
      numbers = vector.type.float? ? -numbers : ~numbers if descending
      vector.validity ? [UInt8.cast(~vector.valid), numbers] : [numbers]
    end

    def refine(order, numbers)
      return Int64.cast(numbers.sort_index) unless order

      FrameRoutines.take(order, FrameRoutines.take(numbers, order).sort_index)
    end
  end
end
