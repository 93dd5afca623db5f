# frozen_string_literal: true

require_relative "topic"

module Bench
  module Programs
    # Layers, clustering and an optimiser.
    class Learning < Topic
      CLUSTERS = 10
      FEATURES = 10
      BAG = 32
      EMBEDDING = 128

      def layer_norm
        x = random(2 * side, side / 2)
        gain, bias = Array.new(2) { random(side / 2) }
        proc { normalise(x, gain, bias) }
      end

      def softmax
        x = inputs.square
        proc { softmax_of(x) }
      end

      # The size counts the pairs of a point and a centre.
      def nearest_centres
        points = random(size / 256, 32)
        centres = random(256, 32)
        proc { nearest(points, centres) }
      end

      # The size counts the differences between points and centres.
      def k_means
        points = inputs.array(0, size / (CLUSTERS * FEATURES), FEATURES)
        proc { 3.times.reduce(points[0...CLUSTERS, true]) { |centres, _| move_centres(points, centres) } }
      end

      # The size counts the elements gathered.
      def gathered_means
        bags = size / (BAG * EMBEDDING)
        table = random(16 * bags, EMBEDDING)
        words = indices(bags * BAG, 16 * bags)
        proc { table[words, true].reshape(bags, BAG, EMBEDDING).mean(axis: 1) }
      end

      # The size is about that of all the weights. Each call is a further step.
      def adam
        tensors = Array.new(64) { |index| adam_state((side / 8) + (index % 4), side / 8) }
        proc do |steps|
          rate = 0.01 * ((1 - (0.999**steps))**0.5) / (1 - (0.9**steps))
          tensors.map { |tensor| adam_update(*tensor, rate:) }
        end
      end

      private

      def nearest(points, centres) = ((points[true, :new, true] - centres)**2).sum(axis: 2).argmin(axis: 1)

      def move_centres(points, centres)
        members = xm::SFloat.cast(nearest(points, centres)[true, :new].eq(xm::Int32.new(CLUSTERS).seq))
        members.transpose.dot(points) / members.sum(axis: 0)[true, :new]
      end

      def adam_state(*shape) = [random(*shape), random(*shape), random(*shape), ready(random(*shape).abs + 0.01)]

      def adam_update(weight, slope, mean, square, rate:)
        # rubocop:disable Lint/Void
        mean.inplace + (0.1 * (slope - mean))
        square.inplace + (0.001 * ((slope * slope) - square))
        weight.inplace - (rate * mean / (math.sqrt(square) + 1e-8))
        # rubocop:enable Lint/Void
        weight
      end
    end
  end
end
