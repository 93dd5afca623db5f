# frozen_string_literal: true

module Cumo
  # The kinds of index that the engine leaves to Ruby.
  class NArray
    # As in Numo, <tt>(0..-1).each</tt> indexes as its range does. Only its text tells what an Enumerator is made of.
    def self.range_behind(enumerator)
      return enumerator unless enumerator.is_a?(Enumerator)

      found = /\A#<Enumerator: (-?\d+)?(\.\.\.?)(-?\d+)?:each>\z/.match(enumerator.inspect)
      found ? Range.new(found[1]&.to_i, found[3]&.to_i, found[2] == "...") : enumerator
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
