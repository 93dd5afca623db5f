# frozen_string_literal: true

module Cumo
  module Kernels
    # Turns a trace of single elements into a Function, which the engine takes into its own programs.
    class Lowering
      Code = ::Struct.new(:body, :results)

      # The axes of the indices that follow the arguments.
      attr_reader :index_axes

      # `trace` may also be Code. The function takes `arguments` in that order.
      def initialize(trace, arguments = trace.body.instructions.select { |step| step.op == :argument })
        @trace = trace
        @rows = []
        @numbers = {}
        @variables = {}
        @kept = []
        arguments.each { |argument| @numbers[argument] = add(:argument, argument.dtype) }
        @index_axes = add_indices(trace.body.flatten.select { |step| step.op == :index })
        trace.body.instructions.each { |instruction| lower(instruction) }
      end

      # `line` is where the block begins.
      def function(line)
        Function.build(@rows, @numbers.fetch_values(*@trace.results))
      rescue RangeError => e
        raise KernelError, "#{line}: the kernel is too large: #{e.message}. Split it, or use repeat for Ruby's loops"
      end

      private

      def add(op, dtype, *operands, result: dtype)
        @rows << [op, dtype, result, *operands]
        @rows.size - 1
      end

      def add_indices(indices)
        indices.group_by(&:detail).map do |axis, uses|
          number = add(:argument, Int64)
          uses.each { |use| @numbers[use] = number }
          axis
        end
      end

      def lower(instruction)
        operands = instruction.operands.filter_map { |operand| @numbers[operand] } # A loop has no number.
        case instruction.op
        when :argument, :index, :counter, :variable then nil
        when :loop then lower_loop(instruction, operands.first, operands.drop(1))
        when :break, :next then leave_round(instruction.op == :break ? operands.shift : nil, operands)
        else @numbers[instruction] = lower_value(instruction, operands)
        end
      end

      def lower_value(instruction, operands)
        dtype = instruction.dtype
        source = instruction.operands.first
        case instruction.op
        when :constant then add(:constant, dtype, instruction.detail)
        when :result then @variables.fetch(source)[instruction.detail]
        when :cast then cast(operands.first, source.type, dtype)
        else add(instruction.op, instruction.detail, *operands, result: dtype)
        end
      end

      # The engine casts a half through SFloat, and that instruction must count towards the limit.
      def cast(value, type, dtype)
        return value if type.dtype == dtype
        return add(:cast, type.dtype, value, result: dtype) if dtype == SFloat || !type.half?

        cast(cast(value, type, SFloat), Type.new(SFloat), dtype)
      end

      # Points that run together all go round until the last has finished. `@going` is whether a point has not, and
      # `@kept` is what its variables hold if it has.
      def lower_loop(instruction, count, initial)
        outer = [@going, @kept] #: [Integer?, Array[Integer]]
        counter, going = start_loop(instruction, count, initial)
        instruction.detail.instructions.each { |step| lower(step) }
        following = add(:ADD, Int64, counter, add(:constant, Int64, 1))
        goes_on = add(:AND, Bit, @going, add(:LT, Int64, following, count, result: Bit))
        [counter, going, *@variables[instruction]].zip([following, goes_on, *@kept]) do |variable, value|
          add(:assign, dtype_of(variable), variable, value)
        end
        add(:repeat, Bit, going)
        @going, @kept = outer
      end

      def start_loop(instruction, count, initial)
        zero = add(:constant, Int64, 0)
        begins = add(:GT, Int64, count, zero, result: Bit)
        begins = add(:AND, Bit, begins, @going) if @going
        counter, @going, *@kept = [zero, begins, *initial].map { |value| add(:variable, dtype_of(value), value) }
        @numbers.update([instruction.detail.counter, *instruction.detail.variables].zip([counter, *@kept]).to_h)
        @variables[instruction] = @kept
        add(:loop, Bit)
        [counter, @going]
      end

      def leave_round(condition, values)
        @kept = values.zip(@kept).map { |value, kept| value == kept && condition ? value : choose(value, kept) }
        @going = add(:AND, Bit, @going, add(:NOT, Bit, condition)) if condition
      end

      def choose(value, kept) = add(:SELECT, dtype_of(kept), @going, value, kept)
      def dtype_of(number) = @rows[number][2]
    end
    private_constant :Lowering
  end
end
