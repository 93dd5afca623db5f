# frozen_string_literal: true

module Cumo
  # Conversions to lists, to text and to Marshal's data. Objects have no binary form.
  class RObject
    # Always raises TypeError: bytes cannot be taken for objects.
    def self.from_string(_bytes, _shape = nil) = raise(TypeError, "#{self} has no binary form")

    # The objects in nested Arrays.
    def to_a = nest(objects, ndim.zero? ? [1] : shape)

    # Whether +other+ has the same shape and equal elements.
    def ==(other)
      return false if other.is_a?(Struct)

      other = operand(other)
      shape == other.shape && objects.zip(other.objects).all? { |x, y| x == y }
    end

    # Lets a number be the left operand.
    def coerce(other) = [operand(other), self]

    # Always nil, as in Numo.
    def coerce_cast(_dtype) = nil

    # Always raises TypeError: bytes cannot be taken for objects, nor objects for bytes.
    def store_binary(_bytes = nil, _offset = 0) = raise(TypeError, "#{self.class} has no binary form")
    alias to_string store_binary
    alias hton store_binary

    undef_method :to_binary, :swap_byte, :to_host, :to_network, :to_swapped, :to_vacs
    singleton_class.undef_method :from_binary

    private

    def caption_of(object) = object.inspect

    def dump_elements = objects

    def load_elements(values, extents, _swapped)
      unless values.is_a?(Array) && values.size == extents.reduce(1, :*)
        raise ArgumentError, "the marshal data of #{self.class} needs an Array of the objects of shape #{extents}"
      end

      start_unallocated([extents])
      write(values)
    end

    def nest(values, extents)
      return values if extents.size == 1

      inner = extents.drop(1)
      length = inner.reduce(1, :*)
      Array.new(extents[0]) { |i| nest(values[i * length, length] || [], inner) }
    end
  end
end
