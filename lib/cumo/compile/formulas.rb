# frozen_string_literal: true

module Cumo
  module Compile
    # The Ruby arithmetic that a block does on its number arguments, as steps that each call takes again.
    # Every value has a slot. A step is [slot, method, receiver's slot, *arguments' slots]. A guard is [slot]: the
    # trace has relied on that value, and holds only for calls that compute the same.
    class Formulas
      def initialize(replay)
        @replay = replay
        @values = []
        @steps = []
        @entries = []
        @known = {}
        @constants = {}
        @constants.compare_by_identity
      end

      # The steps, the values that they had in the trace, and the slots of the numbers that the replay takes.
      def tape = [@steps, @values, @entries]

      # The arguments take the first slots.
      def argument(number) = Computed.new(self, add(number), number)

      def constant(number) = Computed.new(self, slot_of(number), number, constant: true)

      def slot_of(operand)
        return @constants[operand] ||= add(operand) unless Variables.one_of?(operand, [Computed])
        return operand.slot if operand.formulas.equal?(self) && Replay.current.equal?(@replay)

        Trace.refuse "this number belongs to a compiled block, and is used outside it"
      end

      # A stand-in for `receiver.name(*arguments)`, which must depend on nothing else.
      def apply(receiver, name, *arguments)
        slot = step(receiver, name, arguments)
        Computed.new(self, slot, @values[slot])
      end

      # What the call gives now. Calls of the block for which it gives something else need another trace.
      def guard(receiver, name, *arguments)
        slot = step(receiver, name, arguments)
        @known[slot] ||= (@steps << [slot]).size
        @values[slot]
      end

      # The 0-d array that holds the number in each replay.
      def enter(number, dtype, range = nil)
        slot = slot_of(number)
        @known[[:entry, slot, dtype, range]] ||= @replay.number(dtype, range).tap { @entries << slot }
      end

      private

      def add(value) = (@values << value).size - 1

      def step(receiver, name, arguments)
        slots = [receiver, *arguments].map { |operand| slot_of(operand) }
        @known[[name, *slots]] ||= add(evaluate(name, slots)).tap { |slot| @steps << [slot, name, *slots] }
      end

      # The block may rescue the error, and then goes a way that suits these values alone.
      def evaluate(name, slots)
        receiver = @values[slots.fetch(0)] #: Object
        receiver.__send__(name, *@values.values_at(*slots.drop(1)))
      rescue StandardError
        @steps.concat(slots.map { |slot| [slot] })
        raise
      end
    end
  end
end
