# frozen_string_literal: true

module Cumo
  module Kernels
    module Tiles
      # Runs a tile kernel on the CPU, one program after another. Each value is an array, and each access is checked.
      class Interpreter
        REDUCTIONS = { ADD: :sum, MAXIMUM: :max, MINIMUM: :min }.freeze

        # `functions` keeps the compiled ops from one launch to the next.
        def initialize(trace, memory, arguments, functions)
          @trace = trace
          @memory = memory
          @arguments = arguments
          @functions = functions
          @values = {}
        end

        def run(grid)
          @grid = grid
          grid[2].times do |z|
            grid[1].times do |y|
              grid[0].times do |x|
                @memory.program = @program = [x, y, z]
                run_body(@trace.body)
              end
            end
          end
        end

        private

        # Returns the values of a loop's variables, and whether it goes on.
        def run_body(body)
          body.instructions.each do |instruction|
            operands = @values.values_at(*instruction.operands)
            case instruction.op
            when :counter, :variable then nil
            when :next then return [operands, true]
            when :break then return [operands.drop(1), false] if operands.first.extract_cpu == 1
            else @values[instruction] = compute(instruction, operands)
            end
          end
        end

        def compute(instruction, operands)
          return function_for(instruction).apply(operands, [], nil, false) if instruction.formula?

          case instruction.op
          when :cast then instruction.dtype.cast(operands.first)
          when :load, :store, :atomic_add, :check then @memory.public_send(instruction.op, instruction, *operands)
          when :loop then run_loop(instruction.detail, *operands)
          when :result then operands.first[instruction.detail]
          else operands.empty? ? source(instruction) : reshaped(instruction, operands)
          end
        end

        def source(instruction)
          dtype = instruction.dtype
          case instruction.op
          when :constant then dtype.cast(instruction.detail)
          when :argument then dtype.cast(@arguments[instruction.detail])
          when :arange then dtype.new(instruction.shape).seq
          else dtype.cast((instruction.op == :program_id ? @program : @grid)[instruction.detail])
          end
        end

        def reshaped(instruction, operands)
          tile, right, addend = operands
          case instruction.op
          when :dot then tile.dot(right) + addend
          when :view then view(tile, instruction)
          else
            op, axis = instruction.detail
            instruction.dtype.cast(tile.public_send(REDUCTIONS.fetch(op), axis:, keepdims: true))
          end
        end

        def view(tile, instruction)
          return stretched(tile, instruction.shape) if tile.ndim.zero?

          instruction.detail == [1, 0] ? tile.transpose : Memory.reshaped(tile, instruction.shape)
        end

        def stretched(tile, shape) = tile.shape == shape ? tile : tile.class.new(shape).store(tile)

        def run_loop(body, count, *values)
          variables = body.variables
          fit = ->(all) { all.zip(variables).map { |value, variable| stretched(value, variable.shape) } }
          count.extract_cpu.times do |round|
            @values.update(variables.zip(fit.call(values)).to_h, { body.counter => body.counter.dtype.cast(round) })
            values, goes_on = run_body(body)
            break unless goes_on
          end
          fit.call(values)
        end

        # Unlike an array's own methods, and like the GPU, these never raise.
        def function_for(instruction)
          @functions[instruction] ||= begin
            rows = instruction.operands.map { |operand| [:argument, operand.dtype, operand.dtype] }
            formula = [instruction.op, instruction.detail, instruction.dtype, *0...rows.size]
            Function.build([*rows, formula], [rows.size])
          end
        end
      end
    end
  end
end
