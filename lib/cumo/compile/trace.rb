# frozen_string_literal: true

require_relative "kernel_parts"
require_relative "arguments"
require_relative "blind_tests"
require_relative "computed"
require_relative "formulas"
require_relative "observer"
require_relative "program"
require_relative "reduced"
require_relative "results"
require_relative "state"
require_relative "streams"
require_relative "subscripts"
require_relative "tree"

module Cumo
  module Compile
    # No StandardError, which the block might rescue.
    class Abandoned < Exception # rubocop:disable Lint/InheritException
    end

    # Runs a block once, on placeholders and stand-ins, and makes a Program of what it does.
    class Trace
      attr_reader :replay, :state, :formulas, :streams, :results, :conditions

      # The one that this fiber is running.
      def self.current
        Thread.current[:cumo_compile_trace] or refuse("this number belongs to a compiled block, and is used outside it")
      end

      def self.refuse(message, line = UserCode.line) = raise(TraceError, "#{line}: #{message}")

      # Ends the trace, so that the plain block serves the call.
      def self.abandon = raise(Abandoned)

      # If the block writes to memory that two of its inputs share, the engine needs their `whole` buffers.
      def initialize(block, whole: false)
        @block = block
        @whole = whole
        @line = block.source_location&.first(2)&.join(":") || UserCode.line
        @replay = Replay.new
        @state = State.new(@line)
        @formulas = Formulas.new(@replay)
        @streams = Streams.new(@formulas)
        @results = Results.new(@state, @formulas, @line)
      end

      def record(inputs, arguments, constants, copies = Arguments.new(arguments, inputs))
        check(arguments, constants)
        attempt(inputs, copies, constants) ||
          Trace.new(@block, whole: @whole).record(inputs, arguments, constants, copies)
      end

      # Whether the test holds for the numbers in every call that this trace serves. False if one comes from an array.
      def holds?(numbers, &test)
        return false if numbers.any?(Reduced)

        append = ->(list, number) { [*list, number] }
        values = numbers.reduce([]) { |list, number| @formulas.apply(append, :call, list, number) }
        @formulas.guard(->(list) { Replay.aside { test.call(list) } }, :call, values)
      end

      private

      # Nil if it takes another. A block that fails leaves the Ruby state as it was, since none of its array work has
      # been done.
      def attempt(inputs, copies, constants)
        @program = trace(inputs, copies, constants)
      rescue Restart
        nil
      ensure
        @state.restore unless @program
      end

      # The engine's own errors do not name the line.
      def with_line(error)
        return error if error.message.match?(/\A[^ ].*?:\d+: /)

        frames = error.backtrace_locations.to_a.take_while { |frame| frame.path != __FILE__ }
        error.exception("#{UserCode.line(frames) || @line}: #{error.message}")
      end

      def trace(inputs, copies, constants)
        key = @state.snapshot(inputs.key)
        Thread.current[:cumo_compile_trace] = self
        fits = @replay.trace(inputs.arrays, @whole) { |placeholders| run(copies, constants, placeholders) }
        return Program.new(self, key, inputs.digest) if fits || @whole

        @whole = true
        nil
      rescue TraceError => e
        raise with_line(e), cause: nil
      ensure
        Thread.current[:cumo_compile_trace] = nil
      end

      def check(arguments, constants)
        Tree.map(arguments) do |leaf|
          next unless State.foreign_array?(leaf) || Variables.one_of?(leaf, [Cumo::Struct])

          raise TypeError, "a compiled block takes Cumo's numeric arrays, not a #{leaf.class}"
        end
        constants.each { |name, value| Tree.map(value) { |leaf| check_constant(name, leaf) } }
      end

      def check_constant(name, leaf)
        return unless Variables.one_of?(leaf, [NArray])

        raise ArgumentError, "#{name}: is compiled in, so it cannot hold an array. " \
                             "Pass that by position, or in a Hash with braces"
      end

      def run(copies, constants, placeholders)
        given = copies.substitute(placeholders, @formulas)
        @state.take(@block, given, constants)
        returned = Observer.new(@state, BlindTests.new(@state, copies)).watch { @block.call(*given, **constants) }
        @state.check
        @conditions = copies.conditions(@state)
        @streams.close
        @results.collect(returned)
      end
    end
  end
end
