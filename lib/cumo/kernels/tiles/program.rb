# frozen_string_literal: true

require_relative "../tracing/checked_trace"
require_relative "cuda_writer"
require_relative "interpreter"
require_relative "memory"
require_relative "sharing"
require_relative "sites"
require_relative "tile_scope"

module Cumo
  module Kernels
    # The parts of tile kernels.
    module Tiles
      Launcher = CUDA.const_get(:Launcher) #: singleton(CUDA::Launcher)

      # The arguments, with a plain number for each one of a compiled block.
      def self.examples(arguments)
        return arguments unless Replay.current

        arguments.map { |argument| argument.is_a?(StandIn) ? argument.kernel_example || argument.example : argument }
      end

      # A configuration asks for more than a GPU has.
      class LimitError < KernelError
      end

      # A tile kernel, traced for certain argument types and constants.
      class Program
        LARGEST_GRID = [(1 << 31) - 1, 65_535, 65_535].freeze
        LONGEST_CHAIN = 512 # Source is written by recursion along it.
        MOST_SHARED_MEMORY = 97 # cudaDevAttrMaxSharedMemoryPerBlockOptin

        # `written` has the positions of the arrays that it writes.
        attr_reader :trace, :cuda, :written, :narrowings

        def initialize(definition, arguments, constants, wide:, check_bounds:)
          @definition = definition
          record(arguments, constants, wide)
          @written = written_by(trace.body)
          @sharing = Sharing.new(definition, written)
          @narrowings = trace.narrowings
          @sites = Sites.new(definition, add_checks)
          check_chains
          @options = { warps: warps(constants), check_bounds: }
          @cuda = CudaWriter.new(@trace, @parameters, @sites, **@options)
          Cumo.backend == :cuda ? prepare_launcher : @functions = {}
        end

        # It uses up `arguments`.
        def launch(arguments, grid, constants)
          grid = grid.call(constants) if grid.is_a?(Proc)
          is_shifted = @sharing.shifted?(arguments)
          launcher = @launcher or return interpret(arguments, grid)
          launcher = shifted_launcher if is_shifted
          arguments.compact!
          launcher.launch(arguments << 0, @types, @writes, grid, @threads, @shared_bytes)
        end

        private

        def record(arguments, constants, wide)
          @trace = Trace.new(TileScope, index_dtype: wide ? Int64 : Int32, instructions: Budget::TILE_INSTRUCTIONS)
          @parameters = {}
          values = arguments.each_with_index.map { |argument, position| stand_in(argument, position) }
          trace.run(@definition.block, values, constants.except(:warps))
          trace.finish([])
        end

        # Returns the faults that the checks tell of. A kernel whose faults are all discarded needs none.
        def add_checks
          return [] unless CheckedTrace.needed_for?(trace)

          checked = CheckedTrace.new(trace).finish([])
          return [] if checked.body.instructions.none?(&:checks?)

          @trace = checked
          checked.faults
        end

        def stand_in(argument, position)
          return if argument.nil?

          is_array = argument.is_a?(NArray)
          type = is_array ? Type.of_array(argument) : Type.of_number(argument)
          @parameters[position] = [type, is_array]
          return Pointer.new(@trace, position, type.dtype) if is_array

          @trace.number_argument(argument, position, wide: @trace.index_dtype == Int64)
        end

        def written_by(body)
          positions = body.flatten.select { |step| Instruction::WRITES.include?(step.op) }.map(&:detail).uniq
          positions.empty? ? raise(KernelError, "#{@definition.line}: the kernel stores nothing") : positions
        end

        def check_chains
          step = trace.body.flatten.find { |instruction| instruction.chain > LONGEST_CHAIN } or return

          raise KernelError, "#{step.line}: the kernel is too large: more than #{LONGEST_CHAIN} operations each " \
                             "need the one before. Use repeat for Ruby's loops"
        end

        def warps(constants)
          count = constants[:warps]
          return count if [nil, 1, 2, 4, 8, 16, 32].any? { |allowed| allowed.eql?(count) }

          @definition.mistake("warps: is 1, 2, 4, 8, 16 or 32, not #{count.inspect},")
        end

        def check_shared_memory
          limit = CUDA::Runtime.cudaDeviceGetAttributes(MOST_SHARED_MEMORY, CUDA::Runtime.cudaGetDevice)
          return if cuda.shared_bytes <= limit

          raise LimitError, "#{@definition.line}: the tiles need #{cuda.shared_bytes} bytes of shared memory, " \
                            "and the card has #{limit}"
        end

        def prepare_launcher
          check_shared_memory
          @types = @parameters.values.map { |type, is_array| type.dtype unless is_array } << Int32
          @writes = @parameters.keys.map { |position| written.include?(position) } << false
          @threads = cuda.threads
          @shared_bytes = cuda.shared_bytes
          @launcher = launcher_for(cuda)
        end

        def launcher_for(writer) = @sites.launcher(writer.source, CudaWriter::ENTRY)

        # Views such as a[0..-2] and a[1..] need barriers that others do not.
        def shifted_launcher
          @shifted_launcher ||= launcher_for(CudaWriter.new(trace, @parameters, @sites, **@options, shifted: true))
        end

        # The same grids as on the GPU.
        def extents_of(grid)
          extents = grid.is_a?(Array) ? grid : [grid]
          counts = extents.all?(Integer)
          fits = counts && extents.zip(LARGEST_GRID).all? { |count, most| most && count.between?(0, most) }
          return (extents + [1, 1]).first(3) if fits && extents.any?

          @definition.mistake("grid: is one to three counts, of at most #{LARGEST_GRID}, not #{grid.inspect},",
                              counts ? ArgumentError : TypeError)
        end

        def interpret(arguments, grid)
          Compile::Trace.abandon if Replay.current
          extents = extents_of(grid)
          memory = Memory.new(arguments, @sites)
          memory.undoing_failure(written) { Interpreter.new(trace, memory, arguments, @functions).run(extents) }
          nil
        end
      end
    end
    private_constant :Tiles
  end
end
