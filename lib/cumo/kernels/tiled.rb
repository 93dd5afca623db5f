# frozen_string_literal: true

require_relative "definition"
require_relative "elementwise"
require_relative "tiles/program"

module Cumo
  module Kernels
    # A block that runs once for each point of a grid, and works on tiles. {Cumo.tile_kernel} makes one.
    class Tiled
      private_class_method :new

      def initialize(block, check_bounds)
        unless [true, false].include?(check_bounds)
          raise TypeError, "check_bounds: is true or false, not #{check_bounds.inspect}"
        end

        @check_bounds = check_bounds
        @definition = Definition.new(block, %i[grid warps], passed: [:warps])
      end

      # Runs the programs. On the CPU back end a bad offset raises here, and leaves the arrays as they were. A GPU skips
      # the access, and the first read of a result raises, as does {Cumo.synchronize}.
      # @param arguments [Array<NArray, Numeric, nil>]
      # @param grid [Integer, Array<Integer>, Proc] one to three counts, or a lambda from the constants to them
      # @param constants the block's own keywords, which are compiled in, and +warps:+, the size of a program
      # @return [nil]
      def call(*arguments, grid:, **constants)
        program(arguments, constants).launch(arguments, grid, constants)
      end

      # A kernel that times the configurations the first time that it meets a problem, and keeps the fastest.
      # @param configurations [Array<Hash>] constants, and perhaps +warps:+
      # @param key [Proc, nil] from the arguments to what tells problems apart; by default the arrays' shapes
      # @return [Autotuned]
      def autotune(configurations, key: nil)
        SignalHandler.load { Autotuned }.send(:new, method(:program), configurations, key)
      end

      # The CUDA source of the kernel for such arguments. It needs no GPU.
      # @return [String]
      def source(*arguments, **constants) = program(arguments, constants.except(:grid)).cuda.source

      # The typed intermediate form of the kernel for such arguments, as text.
      # @return [String]
      def intermediate_form(*arguments, **constants) = program(arguments, constants.except(:grid)).trace.to_s

      # Names the line that defines the kernel.
      def inspect = "#<#{self.class} at #{@definition.line}>"

      private

      def program(arguments, constants)
        examples = Tiles.examples(arguments)
        signature = Native.signature(examples) or refuse(examples)
        @definition.fetch(signature, arguments, constants) do
          Tiles::Program.new(@definition, examples, constants, wide: signature.odd?, check_bounds: @check_bounds)
        end
      end

      def refuse(arguments)
        position = arguments.take_while { |argument| Native.signature([argument]) }.size
        @definition.mistake("argument #{@definition.name_of(position)} must be a numeric Cumo array, an Integer, " \
                            "a Float, a Complex or nil, not #{arguments[position].class},", TypeError)
      end
    end
  end
end
