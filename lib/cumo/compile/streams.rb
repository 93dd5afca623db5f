# frozen_string_literal: true

module Cumo
  module Compile
    # Keeps a block's random draws fresh. A source is a Random::Generator, or the GlobalStream of NArray#rand. Its place
    # is [seed, position, run, kind], which each call reads as it does an argument, and moves past the block's draws.
    class Streams
      BLOCKS = 1 << 64

      # For each source: itself, the slot of its place before the block, and the slots of the place after.
      attr_reader :moves

      class << self
        # The binding calls this for NArray#rand and #rand_norm. It gives the seed, the first block and the values to
        # skip, by the rule of Random::Stream.
        def take(kind, size)
          Trace.current.streams.draw(GlobalStream) do |seed, position, run, last|
            run = run_of(kind, last, run)
            after = size.zero? ? nil : [seed, (position + size) % BLOCKS, (run + size) % BLOCKS, kind]
            [[seed, (position - run) % BLOCKS, run], after]
          end
        end

        # How many values of this kind have just been drawn. Before the block's first draw, each call decides.
        def run_of(kind, last, run)
          return last.follow(run) { |earlier, count| earlier == kind ? count : 0 } if last.is_a?(Computed)

          last == kind ? run : 0
        end

        # The binding calls this for each draw. A kernel is made for where in a block its first value lies.
        def operands(seed, first, skipped, per_block)
          phase = skipped % per_block
          first = (first + (skipped / per_block)) % BLOCKS
          [UInt64.cast(seed), UInt64.cast(first), per_block > 1 && phase.is_a?(Computed) ? phase.pinned : 0]
        end

        # Yields with each source moved on, and moves them back unless the block gives results. False if another
        # thread has drawn since the places were read.
        def moved(moves, values)
          done = [] #: Array[[untyped, untyped, untyped]]
          is_drawn = false
          begin
            moves.each do |source, before, after|
              to = values.values_at(*after)
              return false unless source.__send__(:move, values[before], to)

              done << [source, to, values[before]]
            end
            is_drawn = yield
          ensure
            done.each { |source, from, to| source.__send__(:move, from, to) } unless is_drawn
          end
        end
      end

      def initialize(formulas)
        @formulas = formulas
        @starts = {}
        @places = {}
        @moves = []
      end

      # The block gets the source's place, and gives its result and the next place, if that is another.
      def draw(source)
        place = @places[source] ||= start(source)
        result, after = yield(*place)
        @places[source] = after || place
        result
      end

      # Gives every part of a place its slot, which only an open trace can.
      def close
        @moves = @places.map { |source, place| [source, @starts[source], place.map { @formulas.slot_of(_1) }] }
      end

      private

      def start(source)
        place = @formulas.apply(source, :place)
        @starts[source] = place.slot
        Array.new(4) { |at| @formulas.apply(place, :at, at) }
      end
    end
  end
end
