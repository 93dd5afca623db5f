# frozen_string_literal: true

require_relative "arithmetic"
require_relative "branch_guard"
require_relative "budget"
require_relative "bytecode"
require_relative "captures"
require_relative "instruction"
require_relative "listing"
require_relative "loop"
require_relative "mixed_integers"
require_relative "native_calls"
require_relative "scope"
require_relative "type"
require_relative "value"
require_relative "variables"

module Cumo
  module Kernels
    # Runs a block on stand-ins for its arguments, and records what it does to them as instructions.
    class Trace
      include Arithmetic
      include MixedIntegers

      BOOLEAN = "true and false are not conditions of a kernel, because Ruby makes them of true & (x > 0) and the " \
                "like, without a test. Use a comparison, 1 and 0, or no mask"
      PLAIN_CALLS = %w[! == != nil? times each each_with_index map sum reduce inject zip upto step first last to_f
                       bit_length].freeze
      NARROW = -(1 << 30)..(1 << 30)

      attr_reader :body, :results, :index_dtype, :loops, :budget

      # The traces that begin in the block tell `captures` what they read.
      def self.capturing(captures)
        outer = Thread.current[:cumo_captures]
        begin
          Thread.current[:cumo_captures] = captures
          yield
        ensure
          Thread.current[:cumo_captures] = outer
        end
      end

      def initialize(scope_class, index_dtype: Int64, instructions: Budget::INSTRUCTIONS)
        @extreme = []
        @scope_class = scope_class
        @index_dtype = index_dtype
        @open = [@body = Body.new]
        @loops = []
        @results = []
        @captures = Thread.current[:cumo_captures]
        @guard = BranchGuard.new(@listeners = [@captures])
        @budget = Budget.new(instructions)
      end

      def argument(type, position = @body.instructions.size, range: nil)
        instruction = append(:argument, type, [], position)
        instruction.range = range if range
        value_of(instruction)
      end

      # An argument that is a Ruby number. It relies on just what Native.signature tells apart.
      def number_argument(number, position, wide:)
        number = number.kernel_example if number.is_a?(StandIn)
        return argument(Type.of_number(0), position) unless number

        type = Type.of_number(number)
        whole = wide ? type.range : NARROW if type.integer?
        value = argument(type, position, range: whole && (number.negative? ? whole.begin..-1 : 0..whole.end))
        @extreme << value.instruction if Native.beyond_single?(number)
        value
      end

      def arguments = body.instructions.select { |step| step.op == :argument }

      # Returns what the block does.
      def run(block, arguments, constants = {})
        alone = self_contained?(block, constants)
        Budget.tracing { watch(block, alone) { inline(block, arguments, constants) } }
      rescue TypeError => e
        raise unless e.message.include?("Cumo::Kernels::")

        raise KernelError, "#{UserCode.line(e.backtrace_locations)}: only a kernel's own functions take its values, " \
                           "as exp(x) does. Math, NMath, arrays and Integer's shifts do not (#{e.message})"
      end

      # The same for a block that another kernel calls.
      def inline(block, arguments, constants)
        @captures.follow(block)
        scope = @scope_class.new(self, block.binding.receiver)
        @budget.inlining { scope.instance_exec(*arguments, **constants, &block) }
      end

      # Tells `captures` too what the block reads.
      def listening(captures)
        @listeners << captures
        yield
      ensure
        @listeners.pop
      end

      def finish(results)
        @guard.finish
        @results = results
        @body.prune(results.to_h { |result| [result, true] })
        @open.clear
        self
      end

      # The position of each Integer argument that becomes another integer dtype, and that dtype.
      def narrowings
        body.flatten.filter_map do |step|
          source = step.operands.first
          next unless step.op == :cast && source.op == :argument && source.type.weak?

          [source.detail, step.dtype] if [source, step].all? { _1.type.integer? }
        end
      end

      def to_s = Listing.new(body, results).to_s

      # An instruction whose value depends on its operands alone, so that an equal one serves as well.
      def emit(op, type, operands = [], detail = nil)
        key = [op, type, operands, op == :constant && !type.whole? ? detail.rect.pack("d2") : detail] # 0.0 eql? -0.0
        @open.each { |body| return body.known[key] if body.known.key?(key) }
        @open.last.known[key] = append(op, type, operands, detail)
      end

      def append(op, type, operands = [], detail = nil)
        instruction = Instruction.new(op, type, operands, detail, body: @open.last, line:)
        @budget.spend(instruction)
        @open.last.instructions << instruction
        instruction
      end

      def within(body)
        @open << body
        yield
      ensure
        @open.pop
      end

      def value_of(instruction) = value_class.new(self, instruction)

      # The same for what the user's current call returns.
      def wrap(instruction) = value_of(instruction).tap { |value| @guard.produced(value) }

      # The instruction for a value or a number.
      def operand(object)
        refuse "this value belongs to a kernel that has already been traced" if @open.empty?
        case object
        when Value then reachable(object.instruction).tap { @guard.used(object) }
        when Numeric then constant(object, Type.of_number(object))
        when true, false then refuse BOOLEAN
        when NArray then refuse "a kernel cannot use an array from outside: pass it as an argument"
        else refuse "a kernel computes on numbers, and #{object.inspect[0, 60]} is none"
        end
      end

      def constant(number, type)
        emit(:constant, type, [], Native.convert(number, type.dtype))
      rescue RangeError
        refuse "#{number} does not fit in #{type.with(weak: false)}"
      end

      # Whether it is a Ruby number that an SFloat cannot hold.
      def beyond_single?(value) = value.type.weak? && (@extreme.include?(value) || Native.beyond_single?(value.detail))

      def refuse(message)
        raise KernelError, "#{UserCode.line}: #{message}"
      end

      private

      def line = UserCode.line
      def value_class = @scope_class::VALUE

      def watch(block, alone, &run)
        @guard.watch(block, alone:) { alone ? run.call : NativeCalls.new(self, @listeners).watch(&run) }
      end

      # Whether the block surely calls none of the user's other code.
      def self_contained?(block, constants)
        code = Bytecode.of(block)
        return false if code.nil? || code.reaches_further? || !only_known_calls?(code)

        variables = Variables.new(block.binding)
        outer = (code.mentioned & variables.names).map { variables[_1] } + code.constants.map { variables.constant(_1) }
        Variables.plain?(outer + constants.values)
      end

      def only_known_calls?(code)
        functions = own_methods(@scope_class)
        (code.functions - functions).empty? && (code.calls - functions - own_methods(value_class) - PLAIN_CALLS).empty?
      end

      def own_methods(type) = (type.instance_methods - Object.instance_methods).map(&:name)

      def reachable(instruction)
        return instruction if @open.include?(instruction.body)

        refuse "the value from #{instruction.line} belongs to another kernel, or to a loop that has ended. " \
               "To carry a value out of a loop, assign it to a variable that holds a number or a value before it"
      end
    end
    private_constant :Trace
  end
end
