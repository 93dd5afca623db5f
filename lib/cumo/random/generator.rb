# frozen_string_literal: true

module Cumo
  module Random
    # A seeded stream of random numbers, the same on every back end. Threads may share one, and +dup+ or Marshal
    # gives another that goes on from the same place. A draw gives the same numbers however it is split into calls.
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
      MARSHAL_VERSION = 2
      START = [0, 0, nil].freeze #: untyped
      private_constant :ALGORITHMS, :SEEDS, :START, :MARSHAL_VERSION

      # @param seed [Integer, nil] of up to 64 bits; nil takes one from the system, and another in each forked child
      # @param algorithm [String] see {#algorithm=}
      def initialize(seed: nil, algorithm: "philox")
        self.algorithm = algorithm
        start(seed.nil? ? fresh_seed : checked_seed(seed), START, (Process.pid if seed.nil?))
      end

      # The Integer that the stream started from.
      def seed = forked? || replayed? ? synchronize { @seed } : @seed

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
        synchronize { restart(seed, nil) }
      end

      # A Float in [0, 1).
      def random
        values = draw { |stream| stream.uniform(1) } #: untyped
        replayed? ? values[0] : values.to_f
      end

      # Names the seed.
      def inspect = "#<#{self.class} seed=#{seed}>"

      # What Marshal.dump writes: a version, the seed and the place in its stream.
      def marshal_dump = synchronize { [MARSHAL_VERSION, @seed, *@place] }

      # Becomes the generator that {#marshal_dump} described. A dump of version 1 has only a seed and a position.
      # @raise [ArgumentError] if +data+ is malformed
      def marshal_load(data)
        data = [MARSHAL_VERSION, data[1], data[2], 0, nil] if data.is_a?(Array) && data.size == 3 && data[0].eql?(1)
        unless marshal_data?(data)
          raise ArgumentError, "a generator's marshal data must be [#{MARSHAL_VERSION}, seed, position, run, kind]"
        end

        start(data[1], [data[2], data[3], data[4]], nil)
      end

      protected

      def state = synchronize { [@seed, @place, @process] }

      private

      def initialize_copy(source)
        seed, place, process = source.state
        start(seed, place, process)
      end

      def marshal_data?(data)
        data.is_a?(Array) && data.size == 5 && data.take(4).all?(Integer) && data[0] == MARSHAL_VERSION &&
          SEEDS.cover?(data[1]) && Stream.place?(data[2], data[3], data[4])
      end

      # +process+ is the id of the one that took the seed from the system, or nil if the seed was given.
      def start(seed, place, process)
        @seed = seed
        @place = place
        @process = process
        @moves = 0
        @made_in = Replay.current
        @lock = Mutex.new
        self
      end

      def restart(seed, process)
        @seed = seed
        @place = START
        @process = process
        @moves += 1
      end

      # Whether a compiled block is being traced, whose every call must find the generator as it then is.
      def replayed? = Replay.current && !Replay.current.equal?(@made_in)

      def synchronize
        Compile::Trace.refuse("a compiled block can only draw from a generator that is made outside it") if replayed?
        SignalHandler.synchronize(@lock) do
          restart(fresh_seed, Process.pid) if forked?
          yield
        end
      end

      def forked? = !@process.nil? && @process != Process.pid && !frozen?

      def fresh_seed
        Compile::Trace.refuse("a replay takes no new seed. Make the generator outside the block") if Replay.current
        ::Random.new_seed % (1 << 63)
      end

      def checked_seed(value)
        seed = Check.integer("seed", value)
        SEEDS.cover?(seed) ? seed : raise(RangeError, "the seed #{seed} does not fit in 64 bits")
      end

      # Lends the stream to the block, and keeps its new place once the block has succeeded.
      def draw(&work) = replayed? ? trace(work) : synchronize { advance(work) }

      def trace(work)
        Compile::Trace.current.streams.draw(self) do |seed, *place|
          stream = Stream.new(seed, place)
          [work.call(stream), [seed, *stream.place]]
        end
      end

      # Compile::Streams reads and moves the stream with these two, at each call.
      def place = forked? ? Replay.aside { synchronize { place } } : [@seed, *@place]

      def move(from, to)
        synchronize do
          next false unless from == [@seed, *@place]

          @place = to.drop(1)
          @moves += 1
        end
      end

      # If a signal's handler moved the stream meanwhile, the block runs again, so that no number is given twice.
      def advance(work)
        moves = @moves
        stream = Stream.new(@seed, @place)
        result = work.call(stream)
        place = stream.place
        return advance(work) if @moves != moves

        @place = place
        @moves += 1
        result
      end
    end
  end
end
