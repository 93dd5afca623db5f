# frozen_string_literal: true

module Cumo
  module Random
    # Walks through a seed's blocks of random bits. Each method gives a deferred array of standard deviates, and
    # moves on by one block for each element. Draws of one kind in a row form a run, which reads on from where its last
    # draw ended, even inside a block. So the numbers of a run do not depend on how it is split.
    class Stream
      BLOCKS = 1 << 64
      # The kinds of deviate of which several come from one block.
      PACKED = %i[uniform single_uniform normal single_normal].freeze
      # A value's further deviates come from these distant regions, at places that its first deviate's decides.
      SECOND_DEVIATES = 1 << 59
      GAMMA_FACTORS = 1 << 60
      # Half the step between uniform DFloats.
      ALMOST_ZERO = 2.0**-54
      # A smaller shape of gamma gives the same zeros and infinities, but its logarithm would overflow.
      LEAST_SHAPE = 1e-300
      # Weights become whole numbers with about this sum, after a rough pass that finds the scale.
      TICKETS = 2.0**62
      ROUGH_TICKETS = 2.0**24

      def self.place?(position, run, kind) = [position, run].all?(0...BLOCKS) && (kind.nil? || PACKED.include?(kind))

      # A +place+ is a position, the count of elements in the run that ends there, and their kind if they are packed.
      def initialize(seed, place)
        @key = seed % BLOCKS
        @position, @run, @kind = place
        @start = @position
      end

      # Where another stream would go on from.
      def place = [@position, @run, @kind]

      # The stream of the second deviates of the values that this one began with.
      def second = Stream.new(@key, [(@start + SECOND_DEVIATES) % BLOCKS, 0, nil])

      # In [0, 1). These two are DFloats for DFloat, and SFloats for any narrower dtype.
      def uniform(shape, type = DFloat) = packed(type == DFloat ? :uniform : :single_uniform, shape)

      def normal(shape, type = DFloat) = packed(type == DFloat ? :normal : :single_normal, shape)

      # The logarithm of a uniform deviate: finite, and below 0.
      def log_uniform(shape) = logarithm(uniform(shape))

      # A +range+ of 0 stands for 2**64.
      def below(shape, range) = Draws.below(shape, @key, take(shape), 0, range)

      def poisson(shape, mean) = Draws.poisson(shape, @key, take(shape), 0, mean)

      def binomial(shape, trials, p) = Draws.binomial(shape, @key, take(shape), 0, trials, p)

      def gamma(shape, k, scale)
        return Draws.gamma(shape, @key, take(shape), 0, k) * scale if k >= 1

        DFloat::Math.exp(log_unit_gamma(shape, k) + (Math.log([k, LEAST_SHAPE].max) + Math.log(scale)))
      end

      # The logarithm of a gamma deviate whose mean is 1. For a small +k+, the deviate itself would often underflow.
      def log_unit_gamma(shape, k)
        return DFloat::Math.log(Draws.gamma(shape, @key, take(shape), 0, k) / k) if k >= 1

        k = [k, LEAST_SHAPE].max
        first = take(shape)
        factors = Draws.uniform(shape, @key, GAMMA_FACTORS, first)
        DFloat::Math.log(Draws.gamma(shape, @key, first, 0, k + 1) / k) + (logarithm(factors) / k)
      end

      # Indices of +weights+, whose largest is 1. Sums of whole numbers are exact in any order, so every back end
      # draws the same, and never an index whose weight is 0.
      def weighted(shape, weights)
        rough_sum = UInt64.cast((weights * ROUGH_TICKETS).ceil).sum.to_i / ROUGH_TICKETS
        totals = UInt64.cast(weights * (TICKETS / rough_sum)).cumsum
        Draws.shares(below(shape, totals[-1].to_i), totals)
      end

      private

      def logarithm(uniforms) = DFloat::Math.log(uniforms.clip(ALMOST_ZERO, nil))

      # Under Cumo.compile the place is made of stand-ins.
      def run_of(kind)
        return Compile::Streams.run_of(kind, @kind, @run) if @kind.is_a?(StandIn)

        kind == @kind ? @run : 0
      end

      def packed(kind, shape)
        skipped = run_of(kind)
        Draws.public_send(kind, shape, @key, (take(shape, kind) - skipped) % BLOCKS, skipped)
      end

      # Moves past a draw of this shape, and gives the position before it. An empty draw does not end a run.
      def take(shape, kind = nil)
        first = @position
        size = Bit.new(shape).size
        return first if size.zero?

        @position = (first + size) % BLOCKS
        @run = (run_of(kind) + size) % BLOCKS
        @kind = kind
        first
      end
    end
    private_constant :Stream
  end
end
