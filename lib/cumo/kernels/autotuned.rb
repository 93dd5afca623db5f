# frozen_string_literal: true

require_relative "tiled"

module Cumo
  module Kernels
    # A tile kernel that chooses among configurations by timing them. {Tiled#autotune} makes one.
    class Autotuned
      TRIALS = 5
      ENOUGH_SECONDS = 0.05
      MOST_CHOICES = 1024
      private_constant :TRIALS, :ENOUGH_SECONDS, :MOST_CHOICES
      private_class_method :new

      # `programs` gives the program for some arguments and constants.
      def initialize(programs, configurations, key)
        unless configurations.is_a?(Array) && !configurations.empty? && configurations.all?(Hash)
          raise ArgumentError, "autotune takes an Array of Hashes of constants, not #{configurations.inspect[0, 60]}"
        end

        @programs = programs
        @configurations = configurations.map { |configuration| configuration.dup.freeze }.freeze
        @key = key || ->(*arguments) { arguments.grep(NArray).map(&:shape) }
        @choices = {}
      end

      # The same as {Tiled#call}, with the constants of the best configuration added.
      # @return [nil]
      def call(*arguments, grid:, **constants)
        launch(arguments, grid, choice(*arguments, grid:, **constants).merge(constants))
      end

      # The configuration for such a call. The first time, each is timed on copies of the arrays that the kernel
      # writes. A choice made on a GPU is kept with the compiled kernels, for later processes.
      # @return [Hash]
      def choice(*arguments, grid:, **constants)
        examples = Tiles.examples(arguments)
        problem = [Native.signature(examples), @key.call(*examples), constants]
        @choices.fetch(problem) do
          Compile::Trace.abandon if Replay.current
          @choices.shift if @choices.size >= MOST_CHOICES
          @choices[problem] = choose(problem, arguments, grid, constants)
        end
      end

      private

      def launch(arguments, grid, constants)
        @programs.call(arguments, constants).launch(arguments, grid, constants)
      end

      def choose(problem, arguments, grid, constants)
        programs = feasible(arguments, constants)
        return programs.keys.first if programs.size == 1

        fastest = remembered(programs, problem) do
          times = programs.map { |tried, program| seconds(program, arguments, grid, tried.merge(constants)) }
          times.index(times.min).to_i
        end
        programs.keys.fetch(fastest)
      end

      def feasible(arguments, constants)
        refusals = [] #: Array[Tiles::LimitError]
        programs = @configurations.filter_map do |configuration|
          [configuration, @programs.call(arguments, configuration.merge(constants))]
        rescue Tiles::LimitError => e
          refusals << e
          nil
        end
        programs.empty? ? raise(refusals.first) : programs.to_h
      end

      def remembered(programs, problem)
        return yield unless Cumo.backend == :cuda

        cache = CUDA::Compiler.new
        key = [Cumo.backend_description, problem, programs.keys, *programs.values.map { _1.cuda.source }].inspect
        kept = cache.send(:load_cached, nil, key)
        kept ? kept.to_i : yield.tap { |fastest| cache.send(:store_cached, nil, key, fastest.to_s) }
      end

      # The first run compiles, and is never the fastest.
      def seconds(program, arguments, grid, constants)
        times = [] #: Array[Float]
        times << trial(program, arguments, grid, constants) until enough?(times)
        times.min
      end

      def enough?(times) = times.size > TRIALS || times.drop(1).sum > ENOUGH_SECONDS

      # It waits for its own arrays alone, so it raises a trial's fault and leaves other kernels' to their readers.
      def trial(program, arguments, grid, constants)
        copies = arguments.dup
        written = program.written.map { |position| copies[position] = Tiles::Memory.copy(arguments[position]) }
        written.each { |array| Tiles::Launcher.await(array) }
        start = Process.clock_gettime(Process::CLOCK_MONOTONIC)
        launch(copies, grid, constants)
        Tiles::Launcher.await(written.max_by(&:size))
        Process.clock_gettime(Process::CLOCK_MONOTONIC) - start
      end
    end
  end
end
