# frozen_string_literal: true

module Cumo
  module Random
    # A seeded stream of random numbers, the same on every back end. Threads may share one, and +dup+ or Marshal
    # gives another that goes on from the same place.
    #
    # A distribution's +shape+ is an Integer or an Array of them. Its +dtype+ is a name such as +:float32+ or +:uint8+,
    # or a class. A call that raises leaves the stream where it was.
    #
    # @example
    #   rng = Cumo::Random::Generator.new(seed: 42)
    #   rng.normal(shape: [1000, 3], scale: 0.1, dtype: :float32)
    class Generator
      ALGORITHMS = %w[philox pcg64 pcg32 mt64 mt32].freeze
      SEEDS = (-(1 << 63)...(1 << 64))
      MARSHAL_VERSION = 1
      private_constant :ALGORITHMS, :SEEDS, :MARSHAL_VERSION

      # The Integer that the stream started from.
      attr_reader :seed

      # @param seed [Integer, nil] of up to 64 bits; nil takes one from the system
      # @param algorithm [String] see {#algorithm=}
      def initialize(seed: nil, algorithm: "philox")
        self.algorithm = algorithm
        start(checked_seed(seed.nil? ? ::Random.new_seed % (2**63) : seed), 0)
      end

      # Always "philox".
      def algorithm = "philox"

      # Accepts numo-random's names too, but changes nothing: its algorithms make one number after another.
      def algorithm=(name)
        return if ALGORITHMS.include?(name.to_s)

        raise ArgumentError, "#{self.class} does not support '#{name}' algorithm"
      end

      # Goes to the start of that seed's stream.
      def seed=(value)
        seed = checked_seed(value)
        SignalHandler.synchronize(@lock) do
          @seed = seed
          @position = 0
          @moves += 1
        end
      end

      # A Float in [0, 1).
      def random = draw { |stream| stream.uniform(1) }.to_f

      # Names the seed.
      def inspect = "#<#{self.class} seed=#{seed}>"

      # What Marshal.dump writes: a version, the seed and the place in its stream.
      def marshal_dump = SignalHandler.synchronize(@lock) { [MARSHAL_VERSION, @seed, @position] }

      # Becomes the generator that {#marshal_dump} described.
      # @raise [ArgumentError] if +data+ is malformed
      def marshal_load(data)
        unless data.is_a?(Array) && data.size == 3 && data.all?(Integer) && data[0] == MARSHAL_VERSION &&
               SEEDS.cover?(data[1]) && (0...Stream::BLOCKS).cover?(data[2])
          raise ArgumentError, "the marshal data of #{self.class} must be [#{MARSHAL_VERSION}, seed, position]"
        end

        start(data[1], data[2])
      end

      private

      def initialize_copy(source) = marshal_load(source.marshal_dump)

      def start(seed, position)
        @seed = seed
        @position = position
        @moves = 0
        @lock = Mutex.new
        self
      end

      def checked_seed(value)
        seed = Check.integer("seed", value)
        SEEDS.cover?(seed) ? seed : raise(RangeError, "the seed #{seed} does not fit in 64 bits")
      end

      # Lends the stream to the block, and keeps its new place once the block has succeeded.
      def draw(&work) = SignalHandler.synchronize(@lock) { advance(work) }

      # If a signal's handler moved the stream meanwhile, the block runs again, so that no number is given twice.
      def advance(work)
        moves = @moves
        stream = Stream.new(@seed, @position)
        result = work.call(stream)
        position = stream.position
        return advance(work) if @moves != moves

        @position = position
        @moves += 1
        result
      end
    end
  end
end
