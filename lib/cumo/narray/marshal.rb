# frozen_string_literal: true

module Cumo
  # Marshal's hooks. The data is Numo's: a version, the shape, flags and the elements in row-major order.
  class NArray
    MARSHAL_VERSION = 1
    MARSHAL_SWAPPED = 1
    private_constant :MARSHAL_VERSION, :MARSHAL_SWAPPED

    # What Marshal.dump writes for this array.
    def marshal_dump = [MARSHAL_VERSION, shape, byte_swapped? ? MARSHAL_SWAPPED : 0, dump_elements]

    # Becomes the array that #marshal_dump described, in the host's byte order.
    # @raise [ArgumentError] if +data+ is malformed, which leaves the array as it was
    def marshal_load(data)
      check_marshal_data(data)
      _, extents, flags, elements = data
      load_elements(elements, extents, flags.allbits?(MARSHAL_SWAPPED))
      ByteOrder.flag(self, false)
    end

    private

    # Marshal writes a String's encoding, and this is the one that Numo gives its bytes.
    def dump_elements = to_binary.force_encoding(Encoding::US_ASCII)

    def load_elements(bytes, extents, swapped)
      raise ArgumentError, "#{self.class} loads from a String, not from #{bytes.class}" unless bytes.is_a?(String)

      loaded = self.class.from_binary(bytes, extents) #: untyped
      loaded = ByteOrder.reverse(loaded) if swapped
      return initialize_copy(loaded) if instance_of?(loaded.class)

      # A subclass's from_binary gives its dtype's class, and its own initialize may take anything.
      NArray.instance_method(:initialize).bind_call(self, extents)
      store(loaded) unless empty?
    end

    def check_marshal_data(data)
      unless data.is_a?(Array) && data.size == 4 && data[2].is_a?(Integer)
        raise ArgumentError, "the marshal data of #{self.class} must be [version, shape, flags, elements]"
      end
      unless MARSHAL_VERSION.eql?(data[0])
        raise ArgumentError, "marshal version #{data[0].inspect} is not supported, only #{MARSHAL_VERSION}"
      end

      check_marshal_shape(data[1])
    end

    def check_marshal_shape(extents)
      return if extents.is_a?(Array) && extents.all? { |extent| extent.is_a?(Integer) && extent.between?(0, 2**62) }

      raise ArgumentError, "the marshal data of #{self.class} has the invalid shape #{extents.inspect}"
    end
  end
end
