# frozen_string_literal: true

module Cumo
  module Files
    # What the writers take from users' arrays.
    module Elements
      PIECE_BYTES = 8 << 20

      class << self
        # Files give each boolean a byte.
        def width(dtype) = dtype <= Bit ? 1 : dtype::ELEMENT_BYTE_SIZE

        # In the host's byte order.
        def array(value) = checked(value).then { |array| array.byte_swapped? ? array.dup.to_host : array }

        def checked(value)
          raise TypeError, "this format holds one array, not named ones: use .npz or .safetensors" if value.is_a?(Hash)

          array = value.is_a?(NArray) ? value : cast(value)
          if array.is_a?(RObject) || array.is_a?(Struct)
            raise TypeError, "an RObject or a Struct cannot be saved: cast it to a numeric dtype, or use Marshal"
          end

          array
        end

        def text(name)
          unless name.is_a?(String) || name.is_a?(Symbol)
            raise TypeError, "expected a String or a Symbol, not #{Files.quote(name)}"
          end

          Files.utf8(name.to_s)
        end

        # Yields the elements as strings of bounded size, in row-major order. Each is emptied after its turn.
        def each_string(array)
          each_piece(array, PIECE_BYTES / width(array.class)) do |piece|
            string = FileRoutines.bytes_of(piece)
            yield string
            string.clear
          end
        end

        # Yields views of at most +limit+ elements.
        def each_piece(array, limit, &)
          return if array.empty?
          return yield array if array.size <= limit

          rows = array.shape.fetch(0)
          step = limit / (array.size / rows)
          return rows.times { |row| each_piece(array[row, false], limit, &) } if step.zero?

          0.step(rows - 1, step) { |row| yield array[row...[row + step, rows].min, false] }
        end

        private

        # Casting alone would pad short rows with zeros.
        def cast(value)
          raise TypeError, "there is no array to save" if value.nil?

          array = NArray.cast(value)
          given = value.is_a?(Array) ? value.flatten : [value]
          return array unless given.all?(Numeric) && given.size < array.size

          raise ArgumentError, "the rows to save differ in length"
        end
      end
    end
  end
end
