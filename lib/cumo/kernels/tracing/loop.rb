# frozen_string_literal: true

require_relative "type"

module Cumo
  module Kernels
    # Traces a loop. The outer variables that its block assigns become the loop's own. Their types are found by tracing
    # the block again until they stop widening.
    class Loop
      DEEPEST = 8 # Each level may trace those inside it twice.
      WIDE = Ractor.make_shareable([UInt32, Int64, UInt64].map { |dtype| Type.new(dtype) })

      def initialize(trace, block)
        @trace = trace
        @block = block || trace.refuse("repeat needs a block")
        @code = Bytecode.of(block) || trace.refuse("repeat needs a block written in Ruby")
        @variables = Variables.new(block.binding)
        @before = @variables.names.to_h { |name| [name, @variables[name]] }
        @types = {}
      end

      def run(from, limit, step)
        @trace.refuse "loops are nested more than #{DEEPEST} deep" if @trace.loops.size >= DEEPEST
        from, limit, step = bounds([from, limit, step].map { |bound| @trace.operand(bound) })
        count = count_of(from, limit, step)
        @code.assigned.each { |name| carry(name) if carriable?(@before[name]) }
        settle(from, step)
        close(count)
        nil
      end

      def break_if(condition)
        @trace.refuse "break_if needs one condition, not #{condition.type}" unless condition.shape.empty?
        @trace.append(:break, condition.type, [condition, *current_values])
        nil
      end

      private

      def carriable?(object) = Variables.one_of?(object, [Value, Numeric, true, false])
      def carry(name) = @types[name] = initial(name).type

      def initial(name)
        value = @before[name]
        [true, false].include?(value) ? @trace.constant(value, Type.new(Bit)) : @trace.operand(value)
      end

      # The counter holds whatever they may.
      def bounds(given)
        is_wide = given.map { |bound| checked(bound.type) }.intersect?(WIDE)
        given.map { |bound| @trace.cast(bound, is_wide ? Int64 : @trace.index_dtype) }
      end

      def checked(type)
        type.integer? && type.shape.empty? ? type : @trace.refuse("a loop counts in single integers, not #{type}")
      end

      def constant?(instruction, number) = instruction.op == :constant && instruction.detail == number

      def compute(op, *operands)
        @trace.apply(op, op.name, operands.map { |operand| operand.is_a?(Integer) ? @trace.operand(operand) : operand })
      end

      def count_of(from, limit, step)
        @trace.refuse "a loop's step must be positive or negative, not 0" if constant?(step, 0)
        return limit if constant?(from, 0) && constant?(step, 1)
        return rounds(from, limit, step) if step.range.begin.positive?
        return rounds(limit, from, @trace.constant(-step.detail, step.type)) if step.op == :constant

        directed_count(from, limit, step)
      end

      def directed_count(from, limit, step)
        upward = compute(:GT, step, 0)
        first = @trace.choose(upward, from, limit)
        last = @trace.choose(upward, limit, from)
        stride = @trace.choose(upward, step, compute(:NEG, step))
        @trace.choose(compute(:NE, step, 0), rounds(first, last, compute(:MAXIMUM, stride, 1)), @trace.operand(0))
      end

      # How many strides begin between the two.
      def rounds(low, high, stride)
        span = constant?(low, 0) ? high : compute(:SUB, high, low)
        count = constant?(stride, 1) ? span : compute(:ADD, compute(:DIV, compute(:SUB, span, 1), stride), 1)
        @trace.choose(compute(:GT, high, low), count, @trace.operand(0))
      end

      def settle(from, step)
        spent = @trace.budget.spent
        @trace.budget.spent = spent until stable_pass?(from, step)
      end

      def stable_pass?(from, step)
        @body = Body.new(step)
        @wider = @types.dup
        @trace.within(@body) { trace_body(from, step) }
        discovered = changed_elsewhere
        @before.each { |name, value| @variables[name] = value if @types.key?(name) || discovered.include?(name) }
        stable = discovered.empty? && @wider == @types && @side_effects.empty?
        @types = @wider
        discovered.each { |name| carry(name) }
        stable
      end

      def trace_body(from, step)
        counter = @trace.append(:counter, Type.new(from.dtype))
        @types.each { |name, type| @variables[name] = @trace.value_of(@trace.append(:variable, type)) }
        counter = compute(:MUL, counter, step) unless constant?(step, 1)
        counter = compute(:ADD, counter, from) unless constant?(from, 0)
        @side_effects = side_effects { call_block(@trace.value_of(counter)) }
        @trace.append(:next, counter.type, current_values)
      end

      def call_block(counter)
        @ended = false
        @trace.loops << self
        @block.arity.zero? ? @block.call : @block.call(counter)
        @ended = true
      rescue Exception # rubocop:disable Lint/RescueException -- Only a jump is a mistake of its own.
        @ended = true
        raise
      ensure
        @trace.loops.pop
        @trace.refuse "break, return and throw cannot leave repeat: use break_if" unless @ended
      end

      # While a type still widens, the pass is thrown away, so any value will do.
      def current_values
        @types.map do |name, type|
          value = @trace.operand(@variables[name])
          @wider[name] = Type.common([@wider[name], value.type]) ||
                         @trace.refuse("#{name} changes from #{type} to #{value.type} in the loop")
          @wider[name] == type ? @trace.cast(value, type.dtype, weak: type.weak?) : value
        end
      end

      # What the block changes besides its own variables.
      def side_effects(&)
        captures = Captures.new(in_round: true)
        captures.follow(@block)
        @trace.listening(captures, &)
        captures.changes.reject { |watch| carriable?(@before[own_name(watch)]) }
      end

      # An instance variable of the block's own self goes by its plain name.
      def own_name(watch) = watch.name.delete_suffix(" of #{Variables.class_of(@variables.owner)}")

      # The variables that code outside the block has assigned. Other changes would happen once, and not in each round.
      # One from nil may only keep a result for later, which the next pass shows.
      def changed_elsewhere
        changed = (@before.keys - @types.keys).reject { |name| @variables[name].equal?(@before[name]) }
        stuck = changed.reject { |name| carriable?(@before[name]) }
        stuck += @side_effects.reject { |watch| Variables.one_of?(watch.held, [nil]) }.map(&:name)
        return changed if stuck.empty?

        @trace.refuse "repeat cannot carry #{stuck.first} from one round to the next. " \
                      "It carries variables that hold a number or a value of the kernel before it begins"
      end

      def close(count)
        values = @types.map { |name, type| @trace.cast(initial(name), type.dtype, weak: type.weak?) }
        instruction = @trace.append(:loop, count.type, [count, *values], @body)
        @types.each_with_index do |(name, type), position|
          @variables[name] = @trace.value_of(@trace.append(:result, type, [instruction], position))
        end
      end
    end
    private_constant :Loop
  end
end
