# frozen_string_literal: true

require_relative "placement"
require_relative "registers"
require_relative "sheet"
require_relative "spelling"

module Cumo
  module Kernels
    module Tiles
      # Writes a tile kernel as CUDA C++ over backend/cuda/kernels/device/tile.cuh. No text of the user's goes into it.
      class CudaWriter
        ENTRY = "cumo_kernel"
        ACCESSES = %i[load store atomic_add].freeze
        PADDING = 4 # Keeps runs aligned, and takes a column off one bank.

        # `parameters` has the Type of each argument by its position, and whether it is an array. With `shifted`, two
        # arrays may have one element at different offsets. `sites` numbers the checks.
        def initialize(trace, parameters, sites, warps:, check_bounds:, shifted: false)
          @sites = sites
          @check_bounds = check_bounds
          @shifted = shifted
          @trace = trace
          @parameters = parameters
          @placement = Placement.new(trace, warps)
          @sheet = Sheet.new
          @spelling = Spelling.new
          @registers = Registers.new(@sheet, @spelling)
          write_body(trace.body)
        end

        def threads = @placement.threads
        def shared_bytes = @sheet.shared_bytes

        def source
          <<~CUDA
            #include "kernel/formulas/philox.h"

            constexpr int THREADS = #{threads};
            using Index = #{@spelling.stored(Type.new(@trace.index_dtype))};
            #include "backend/cuda/kernels/device/tile.cuh"
            #include "backend/cuda/kernels/device/integers.cuh"

            #{@spelling.formulas}#{@placement.layouts.map(&:definition).join}
            extern "C" __global__ void __launch_bounds__(THREADS, #{@placement.blocks_at_once(@check_bounds)})
            #{ENTRY}(#{declarations.join(", ")})
            {
                extern __shared__ __align__(16) char shared[];
                const Parameters p = {{zero}};
            #{@sheet}}
          CUDA
        end

        private

        def declarations
          own = @parameters.map do |position, (type, is_array)|
            "#{is_array ? "Span<#{@spelling.stored(type)}>" : @spelling.stored(type)} argument#{position}"
          end
          [*own, "cumo_int32 zero", ("const cumo_checks checks" if @sites.any?)].compact
        end

        # Elementwise values are written where they are needed.
        def write_body(body) = body.instructions.each { |instruction| write(instruction, body) }

        def write(instruction, body)
          case instruction.op
          when :load, :store, :atomic_add then write_access(instruction)
          when :check then write_check(instruction.operands.first)
          when :reduce then write_reduction(instruction)
          when :dot then write_product(instruction)
          when :loop then write_loop(instruction)
          when :break, :next then write_jump(instruction, body.variables)
          when :result then @registers.share_home(instruction, instruction.variable)
          end
        end

        def write_access(access)
          frame = @placement.natural_frame(access)
          parts = access.operands.map { |operand| "AT(#{@registers.read(operand, frame)})" }
          @sheet.order(Sheet::Access.new(access.op, owners(access, frame)))
          target = @registers.hold(access, frame) if access.op == :load
          @sheet.say "#{access.op}<#{frame.layout.name}>(#{[*target, *array_of(access), *parts].join(", ")});"
        end

        def array_of(access)
          span = "argument#{access.detail}"
          ["#{span}.data", @check_bounds ? "Checked{checks, #{@sites.number(access)}, #{span}.size}" : "Unchecked{}"]
        end

        def write_check(faults)
          frame = @placement.natural_frame(faults)
          @sheet.say "check<#{frame.layout.name}>(checks, AT(#{@registers.read(faults, frame)}));"
        end

        def owners(access, frame)
          offsets = access.operands.first
          is_row = offsets.shape.size == 1 && offsets.shape == access.shape && @placement.consecutive?(offsets, -1)
          [offsets, (access.detail if @shifted)] if is_row && frame.layout.threads == threads
        end

        def write_reduction(result)
          tile = result.operands.first
          op, axis = result.detail
          frame = @placement.natural_frame(tile)
          of_rows = frame.axes[axis] == :column
          parts = frame.layout.parts(of_rows)
          values = @registers.read(tile, frame)
          combine = @spelling.combiner(op, result.type)
          staged = @registers.shared(result.type, result.type.size * parts)
          @sheet.exchange do
            @sheet.say "reduce<#{frame.layout.name}, #{of_rows}, #{parts}>(#{staged}, AT(#{values}), #{combine});"
          end
          @registers.keep_shared(result) { "total_at<#{parts}>(#{staged}, #{_1.position([1, 1])}, #{combine})" }
        end

        def write_product(result)
          pitches = result.shape.map { |extent| extent + PADDING }
          inner = result.operands.first.shape.last
          staged = pitches.map { |pitch| @registers.shared(result.type, inner * pitch) }
          stage_factors(result.operands.first(2), staged, [[1, pitches.first], [pitches.last, 1]])
          multiply(result, staged, [inner, *pitches])
        end

        def multiply(result, staged, sizes)
          frame = @placement.frame(result.shape)
          name = @registers.hold(result, frame, @registers.read(result.operands.last, frame))
          @sheet.say "dot<#{frame.layout.name}, #{sizes.join(", ")}>" \
                     "(#{name}, #{staged.join(", ")}, #{@spelling.multiply_add(result.type)});"
        end

        def stage_factors(factors, staged, pitches)
          frames = factors.map { |factor| @placement.natural_frame(factor) }
          values = factors.map.with_index { |factor, i| @registers.read(factor, frames[i]) }
          @sheet.exchange { 2.times { |i| @registers.stage(staged[i], frames[i], pitches[i], values[i]) } }
        end

        def write_loop(instruction)
          body = instruction.detail
          body.variables.zip(instruction.operands.drop(1)) do |variable, value|
            frame = @placement.frame(variable.shape)
            @registers.hold(variable, frame, @registers.read(value, frame))
          end
          @sheet.loop(loop_header(body.counter, instruction.operands.first), body.flatten.map(&:op) & ACCESSES) do
            @registers.scoped { write_body(body) }
          end
        end

        def loop_header(counter, count)
          limit = single(count)
          name = "#{@registers.hold(counter, @placement.frame([]))}[0]"
          "for (#{name} = 0; #{name} < #{limit}; #{name}++)"
        end

        def single(value) = @registers.read(value, @placement.frame([]))

        def write_jump(jump, variables)
          assignments = @registers.assignments(variables, jump.operands.last(variables.size))
          return assignments.each { |text| @sheet.say text } if jump.op == :next

          @sheet.block("if (#{single(jump.operands.first)})") { [*assignments, "break;"].each { @sheet.say _1 } }
        end
      end
    end
  end
end
