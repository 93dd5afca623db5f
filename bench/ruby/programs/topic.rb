# frozen_string_literal: true

require_relative "../inputs"

module Bench
  module Programs
    # Each public method of a subclass makes a program's operands and gives the block to time. The block gives an
    # array, or an Array of them. Unless a comment says otherwise, the size counts the elements of the largest operand.
    # The block also runs under Cumo.compile, so it keeps no state in Ruby. It may take the call's number, from 1.
    class Topic
      # How far apart in the random numbers one operand and the next start.
      STRIDE = 5003

      def initialize(inputs)
        @inputs = inputs
        @operands = 0
      end

      private

      attr_reader :inputs

      def xm = inputs.xm

      def math = xm::NMath

      def size = inputs.size

      def side = inputs.side

      def ready(array) = inputs.ready(array)

      # Numbers between -1 and 1, which differ from those of the program's other operands.
      def random(*shape) = inputs.starting_at(STRIDE * (@operands += 1), shape)

      # A matrix that keeps the scale of what it multiplies.
      def weights(rows, columns) = ready(random(rows, columns) * (rows**-0.5))

      def indices(count, limit) = ready(xm::Int32.cast(random(count).abs * (2**23)) % limit)

      def sigmoid(x) = 1 / (1 + math.exp(-x))

      def softmax_of(x)
        exponentials = math.exp(x - x.max(axis: -1, keepdims: true))
        exponentials / exponentials.sum(axis: -1, keepdims: true)
      end

      def normalise(x, gain, bias)
        centred = x - x.mean(axis: -1, keepdims: true)
        (centred / math.sqrt((centred**2).mean(axis: -1, keepdims: true) + 1e-5) * gain) + bias
      end
    end
  end
end
