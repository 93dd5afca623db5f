# frozen_string_literal: true

module Cumo
  # Conversions to lists, to text and to Marshal's data. Objects have no binary form.
  class RObject
    # Always raises TypeError: bytes cannot be taken for objects.
    def self.from_string(_bytes, _shape = nil) = raise(TypeError, "#{self} has no binary form")

    # The object of a 0-d array, or else the array.
    def extract = ndim.zero? ? self[0] : self
    alias extract_cpu extract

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

    def dump_elements = flatten.to_a

    def load_elements(values, extents, _swapped)
      unless values.is_a?(Array) && values.size == extents.reduce(1, :*)
        raise ArgumentError, "the marshal data of #{self.class} needs an Array of the objects of shape #{extents}"
      end

      start_unallocated(extents)
      write(values)
    end
  end
end
