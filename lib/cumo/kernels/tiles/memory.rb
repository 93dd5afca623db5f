# frozen_string_literal: true

module Cumo
  module Kernels
    module Tiles
      # A tile kernel's arrays, as the interpreter reaches them, and the checks that come first.
      class Memory
        attr_writer :program

        # A copy of an array that a kernel will write. One that was never filled counts as zeros, as on the GPU.
        def self.copy(array)
          array.dup
        rescue RuntimeError
          array.new_zeros
        end

        def self.reshaped(tile, shape) = shape.empty? ? tile.class.cast(tile.aref_cpu(0)) : tile.reshape(*shape)

        def initialize(arguments, sites)
          @arguments = arguments
          @sites = sites
          @flat = Hash.new { |views, position| views[position] = arguments[position].flatten }
        end

        # Puts the written arrays back if the block does not finish.
        def undoing_failure(positions)
          written = @arguments.values_at(*positions).reject(&:empty?)
          saved = written.map { |array| Memory.copy(array) }
          written.zip(saved) { |array, copy| array.store(copy) } # This fills them, and finds the frozen ones.
          begin
            yield
            saved.clear
          ensure
            saved.zip(written) { |copy, array| array.store(copy) }
          end
        end

        def load(instruction, offsets, mask, other)
          tile = spread(other, instruction)
          chosen, places = reached(instruction, offsets, mask)
          tile[chosen] = @flat[instruction.detail][places] if chosen
          Memory.reshaped(tile, instruction.shape)
        end

        def store(instruction, offsets, mask, values)
          chosen, places = reached(instruction, offsets, mask)
          @flat[instruction.detail][places] = spread(values, instruction)[chosen] if chosen
        end

        def atomic_add(instruction, offsets, mask, values)
          chosen, places = reached(instruction, offsets, mask)
          return unless chosen

          sums = Hash.new(0)
          places.to_a.zip(spread(values, instruction)[chosen].to_a) { |place, value| sums[place] += value }
          addends = instruction.type.integer? ? UInt64.cast(sums.values.map { |sum| sum % (2**64) }) : sums.values
          @flat[instruction.detail][sums.keys] += instruction.dtype.cast(addends)
        end

        def check(_instruction, faults)
          number = faults.max.to_i
          @sites.raise_fault(number, @program) if number.positive?
        end

        private

        # A new row with a value for each element of the access.
        def spread(tile, instruction) = tile.class.new([1] + instruction.shape).store(tile).flatten

        # The elements that the mask lets through and their offsets, or nil.
        def reached(instruction, offsets, mask)
          chosen = spread(mask, instruction).where
          return if chosen.empty?

          places = spread(offsets, instruction)[chosen]
          size = @arguments[instruction.detail].size
          stray = places.to_a.minmax.grep_v(0...size).first
          stray ? @sites.raise_stray(instruction, @program, stray, size) : [chosen, places]
        end
      end
    end
  end
end
