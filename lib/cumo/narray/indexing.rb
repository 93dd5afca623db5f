# frozen_string_literal: true

module Cumo
  # The kinds of index that the engine leaves to Ruby.
  class NArray
    # What Enumerator#inspect shows of a range of Integers, with any step, behind +each+ and +lazy+.
    RANGE_BEHIND = /\A(?:\#<Enumerator(?:::Lazy)?:[ ])+(?:\(\()?(-?\d+)?(\.\.\.?)(-?\d+)?
                    (?:\)\.(?:step|%)(?:\((-?\d+)\))?\))?(?:(?::each)?>)+\z/x
    private_constant :RANGE_BEHIND

    # As in Numo, <tt>(0..-1).each</tt> and <tt>(0..-1).lazy</tt> index as their range does. Only its text tells what an
    # Enumerator is made of.
    def self.range_behind(enumerator)
      found = RANGE_BEHIND.match(enumerator.inspect) if enumerator.is_a?(Enumerator)
      return enumerator unless found

      first, last, step = found.values_at(1, 3, 4).map { |digits| digits&.to_i }
      Range.new(first, last, found[2] == "...").step(step || 1)
    end
    private_class_method :range_behind

    private

    def gather(indices) = self[indices.flatten].reshape(*indices.shape)

    def scatter(indices, value)
      value = self.class.new(indices.shape).store(value).flatten unless value.is_a?(Numeric)
      self[indices.flatten] = value
    end
  end
end
