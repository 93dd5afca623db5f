# frozen_string_literal: true

module Bench
  # Float32 operands between -1 and 1, the same as those of python/inputs.py. Each repeats a block of random numbers,
  # so that a large one is cheap to make. `xm` is Cumo or Numo.
  class Inputs
    # A prime, so that the rows of a matrix differ.
    BLOCK = 1_000_003
    STREAMS = 3

    attr_reader :xm, :size

    # What every library makes its operands from. The harness puts them in a file for Python.
    def self.random_bytes = @random_bytes ||= Random.new(0).bytes(4 * BLOCK * STREAMS)

    # Repeats `block` into a new array.
    def self.tile(block, shape)
      size = shape.reduce(:*)
      block.class.zeros(size.fdiv(block.size).ceil, block.size).store(block).flatten[0...size].dup.reshape!(*shape)
    end

    def initialize(xm, size)
      @xm = xm
      @size = size
      @vectors = {}
    end

    # The first `count` of the operands a, b and c. Rows share them, so must not write to them.
    def vectors(count) = Array.new(count) { |stream| @vectors[stream] ||= array(stream, size) }

    def a = vectors(1).first

    def side = Integer.sqrt(size)

    def square(stream = 0) = array(stream, side, side)

    def array(stream, *shape) = starting_at(BLOCK * stream, shape)

    def starting_at(offset, shape)
      count = [shape.reduce(:*), BLOCK].min
      bytes = Inputs.random_bytes.byteslice(4 * offset, 4 * count)
      block = xm::SFloat.cast(xm::Int32.from_binary(bytes)) * (2.0**-31)
      ready(count < BLOCK ? block.reshape(*shape) : Inputs.tile(block, shape))
    end

    # Computes an operand now, so that it is not fused into the timed work.
    def ready(array) = array.respond_to?(:evaluate) ? array.evaluate : array
  end
end
