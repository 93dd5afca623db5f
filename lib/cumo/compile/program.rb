# frozen_string_literal: true

module Cumo
  module Compile
    # One trace of a block, with all that a call must check before the engine replays it.
    class Program
      MISS = Object.new.freeze

      attr_reader :digest
      attr_accessor :last_use

      def initialize(trace, key, digest)
        @key = key
        @digest = digest
        @replay = trace.replay
        @watches = trace.state.watches
        @conditions = trace.conditions
        @steps, @values, @entries = trace.formulas.tape
        @moves = trace.streams.moves
        @template = trace.results.template
        @readouts = trace.results.readouts
        @last_use = 0
      end

      def outdated_for?(inputs) = KernelNative.same?(inputs.key, @key) && !KernelNative.unchanged?(@watches)

      def changed_name = @watches.find { |watch| !KernelNative.unchanged?([watch]) }&.name

      # The block's result, or MISS if this trace does not hold for the call. Nothing has happened then.
      def run(inputs, arguments)
        return MISS unless fits?(inputs, arguments)

        values = evaluate(inputs.numbers) or return MISS
        results = @moves.empty? ? replay(inputs, values) : Streams.moved(@moves, values) { replay(inputs, values) }
        return run(inputs, arguments) if results == false

        results ? rebuild(values, results) : MISS
      end

      private

      def fits?(inputs, arguments)
        return false unless KernelNative.same?(inputs.key, @key) && KernelNative.unchanged?(@watches)

        conditions = @conditions or return true
        conditions.met?(arguments, inputs)
      end

      # A new trace meets the same error, and raises it at the user's line.
      def evaluate(numbers)
        Native.evaluate(@steps, @values, numbers)
      rescue ZeroDivisionError, RangeError, ArgumentError, TypeError, NoMethodError, Math::DomainError
        nil
      end

      def rebuild(values, results)
        @readouts.each { |at| results[at] = results.fetch(at).extract_cpu }
        Native.build(@template, values, results)
      end

      def replay(inputs, values) = @replay.run(inputs.arrays, values.values_at(*@entries))
    end
  end
end
