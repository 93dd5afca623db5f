# frozen_string_literal: true

require_relative "elements"

module Cumo
  module Files
    # The values that arrays had when a save began, whatever other threads write meanwhile. A snapshot takes no memory
    # as long as it is read only through FileRoutines.bytes_of, and its source is not overwritten.
    module Snapshots
      class << self
        # Yields the snapshots of one moment, in the host's byte order.
        def of(values)
          arrays = values.map { |value| Elements.checked(value) }
          snapshots = FileRoutines.snapshots(arrays)
          begin
            yield arrays.zip(snapshots).map { |array, copy| array.byte_swapped? ? ByteOrder.reverse(copy) : copy }
          ensure
            # Until a snapshot is freed, a write to its source makes a copy.
            snapshots.each(&:free)
          end
        end

        # An ordinary array of a part of a snapshot. A Bit becomes a UInt8.
        def read(part) = (part.is_a?(Bit) ? UInt8 : part.class).from_binary(FileRoutines.bytes_of(part), part.shape)
      end
    end
  end
end
