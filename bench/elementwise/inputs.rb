# frozen_string_literal: true

module Bench
  class Elementwise
    # The float32 operands a, b and c, the same for every library. Each repeats a block of random
    # numbers, so that sharing them takes megabytes and not gigabytes.
    class Inputs
      BLOCK_SIZE = 1_000_000

      def initialize
        random = Random.new(0)
        # Centred on zero, or a running float32 total would stop growing at 2**24.
        @blocks = Array.new(3) { Array.new(BLOCK_SIZE) { random.rand(-1.0..1.0) }.pack("f*") }
      end

      def arrays(xm, size)
        repeats = size.fdiv(BLOCK_SIZE).ceil
        @blocks.map { |block| xm::SFloat.from_binary((block * repeats).byteslice(0, 4 * size), [size]) }
      end

      def save(path) = File.binwrite(path, @blocks.join)
    end
  end
end
