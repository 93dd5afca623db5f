# frozen_string_literal: true

require_relative "hazards"
require_relative "trace"

module Cumo
  module Kernels
    # A copy of a finished trace that also computes whether a failed op has spoiled a value that matters.
    #
    # Each value has marks: Int32 values that hold the number of a fault, or 0. An op passes its operands' marks on,
    # but `where` passes only those of the side that it chooses, and a mask or a decided & or | drops them too. Loops
    # carry them. They matter once they reach a result, or an access of a tile kernel, where a `check` takes them.
    class CheckedTrace < Trace
      # What a loop carries besides its variables: the marks of those at `positions`. The position after the last
      # variable's stands for the conditions of its breaks, which spoil every variable.
      Carried = ::Struct.new(:positions, :wanted, :steering, :writes)
      NONE = Ractor.make_shareable([])
      MARK = Ractor.make_shareable(Type.new(Int32))

      # Fault number n is `faults[n - 1]`. `origins` are the marks of the ops that can fail.
      attr_reader :faults, :origins

      # Whether it is worth making one.
      def self.needed_for?(trace) = trace.body.flatten.any? { |step| Hazards.of(step).any? }

      # Traces that report through one number share `faults`.
      def initialize(source, faults: [])
        super(Scope, index_dtype: source.index_dtype, instructions: Float::INFINITY)
        @faults = faults
        @origins = []
        @nonzero = []
        @copies = {}
        @marks = {}
        @divisors = {}
        @carried = {}
        source.body.instructions.each { |step| copy(step) }
        @results = copies_of(source.results)
        @spoiled = marks_of(source.results)
      end

      # The number of a fault that spoils the results. Nil if there can be none.
      def fault = (merged(@spoiled) if @spoiled.any?)

      def merged(marks) = marks.reduce { |one, other| apply(:MAXIMUM, "maximum", [one, other]) } || number(0)
      def number(value) = constant(value, MARK)

      private

      attr_reader :line

      def copies_of(steps) = steps.map { |step| @copies[step] }
      def marks_of(steps) = steps.flat_map { |step| @marks.fetch(step) }.uniq

      def copy(step)
        @line = step.line
        case step.op
        when :loop then copy_loop(step)
        when :break, :next then leave_round(step)
        when :load, :store, :atomic_add then copy_access(step)
        else
          duplicate(step)
          @marks[step] = passed_on(step) | own_marks(step)
        end
      end

      def duplicate(step, more = [], detail = step.detail)
        recorder = step.elementwise? || step.op == :constant ? :emit : :append
        @copies[step] = public_send(recorder, step.op, step.type, copies_of(step.operands) + more, detail)
      end

      def own_marks(step)
        Hazards.of(step).filter_map do |fault, comparison, left, right|
          divisor = left.uncast if comparison == :EQ && right.eql?(0)
          next if @nonzero.include?(divisor)

          sides = [@copies[left], right.is_a?(Integer) ? constant(right, Type.new(left.dtype)) : @copies[right]]
          origin(apply(comparison, comparison.name, sides), fault).tap { |mark| @divisors[mark] = divisor }
        end
      end

      def origin(condition, fault)
        @faults << fault unless @faults.include?(fault)
        choose(condition, number(@faults.index(fault).to_i + 1), number(0)).tap { |mark| @origins << mark }
      end

      def passed_on(step)
        first, second, third = step.operands
        case step.op
        when :SELECT then @marks[first] | chosen(first, @marks[second], @marks[third])
        when :AND, :OR then step.type.bit? ? undecided(step) : marks_of(step.operands)
        when :view, :reduce then reshaped(first, step.op, step.shape, step.detail)
        when :dot then product_marks(first, second, third)
        when :result then result_marks(first, step.detail)
        else marks_of(step.operands)
        end
      end

      def chosen(condition, if_true, if_false)
        both = if_true & if_false
        one = possible(if_true - both, Hazards.nonzero_where(condition, true))
        other = possible(if_false - both, Hazards.nonzero_where(condition, false))
        one.empty? && other.empty? ? both : both + [choose(@copies[condition], merged(one), merged(other))]
      end

      def possible(marks, nonzero) = marks.reject { |mark| nonzero.any? { |value| value == @divisors[mark] } }

      # In (y != 0) & (x / y > 1), the left side decides where the right one fails. Two spoiled sides decide nothing.
      def undecided(step)
        left, right = step.operands
        passed = [[left, right], [right, left]].flat_map do |one, other|
          step.op == :AND ? chosen(one, @marks[other], []) : chosen(one, [], @marks[other])
        end
        return passed if @marks[left].empty? || @marks[right].empty?

        passed + [apply(:MINIMUM, "minimum", [merged(@marks[left]), merged(@marks[right])])]
      end

      # A mark with no axes serves any shape.
      def reshaped(tile, op, shape, detail)
        single, tiles = @marks[tile].partition { |mark| mark.shape.empty? }
        return single if tiles.empty?

        whole = stretched(merged(tiles), tile.shape)
        return single + [whole] if shape == tile.shape && op == :reduce

        single + [emit(op, MARK.with(shape:), [whole], op == :reduce ? [:MAXIMUM, detail.last] : detail)]
      end

      def stretched(mark, shape)
        mark.shape == shape ? mark : merged([mark, emit(:view, MARK.with(shape:), [number(0)], [])])
      end

      def product_marks(left, right, addend)
        reshaped(left, :reduce, [left.shape.first, 1], [1]) | reshaped(right, :reduce, [1, right.shape.last], [0]) |
          @marks[addend]
      end

      def copy_access(step)
        offsets, mask, value = step.operands
        loads = step.op == :load
        used = marks_of(loads ? [offsets] : [offsets, value])
        check(@marks[mask] | (mask.op == :constant ? used : chosen(mask, used, [])))
        duplicate(step)
        @marks[step] = loads ? chosen(mask, NONE, @marks[value]) : NONE
      end

      def check(marks) = marks.any? && merged(marks).then { |mark| append(:check, mark.type, [mark]) }

      def copy_loop(step)
        count, *initial = step.operands
        @marks[step] = @marks[count] | own_marks(step)
        check(@marks[step]) if step.writes?
        wanted = initial.each_index.select { |position| @marks[initial[position]].any? }
        body, positions = settled_body(step, wanted)
        @line = step.line
        starts = positions.map { |position| merged(@marks.fetch(initial[position], NONE)) }
        duplicate(step, starts, body)
        @carried[step] = positions
      end

      # The body is copied again until every variable that a mark reaches has a place for it.
      def settled_body(step, positions)
        outer = [@round, @nonzero]
        round = @round = Carried.new(positions, positions, [], step.writes?)
        body = Body.new
        within(body) { copy_body(step.detail) }
        @round, @nonzero = outer
        round.wanted == positions ? [body, positions] : settled_body(step, round.wanted)
      end

      def copy_body(body)
        variables = body.variables
        [body.counter, *variables].each { |step| copy(step) }
        @round.positions.each do |position|
          variable = (variables[position] if position < variables.size)
          marks = [append(:variable, MARK.with(shape: variable ? variable.shape : []))]
          variable ? @marks[variable] = marks : @round.steering = marks
        end
        (body.instructions - [body.counter, *variables]).each { |step| copy(step) }
      end

      def leave_round(step)
        condition, *values = step.op == :break ? step.operands : [nil, *step.operands]
        steer(condition) if condition
        marks = values.map { |value| @marks[value] } << @round.steering
        @round.wanted |= marks.each_index.select { |position| marks[position].any? }
        duplicate(step, marks.values_at(*@round.positions).map { merged(_1) })
      end

      def steer(condition)
        @round.writes ? check(@marks[condition]) : @round.steering |= @marks[condition]
        @nonzero += Hazards.nonzero_where(condition, false)
      end

      def result_marks(source, position)
        count = source.operands.size - 1
        places = [position, count].filter_map { |own| @carried[source].index(own) }.map { |place| count + place }
        variables = @copies[source].detail.variables
        @marks[source] + places.map { |place| append(:result, variables[place].type, [@copies[source]], place) }
      end
    end
    private_constant :CheckedTrace
  end
end
