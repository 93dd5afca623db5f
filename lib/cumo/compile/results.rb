# frozen_string_literal: true

module Cumo
  module Compile
    # How a call rebuilds what the block gave. The template is a copy of that, with an Integer for each leaf: the slot
    # of a formula, or the complement of a position among the replay's results.
    class Results
      PLAIN = [Symbol, String, Module, Regexp, Integer, Float, Rational, true, false, nil].freeze

      # `readouts` are the positions of the results that become Ruby numbers.
      attr_reader :template, :readouts

      def initialize(state, formulas, line)
        @state = state
        @formulas = formulas
        @line = line
        @arrays = []
        @readouts = []
        @positions = {}
        @positions.compare_by_identity
      end

      # Gives the arrays that the replay must compute.
      def collect(returned)
        @template = Tree.map(returned, @state.method(:outside?)) { |leaf| @positions[leaf] ||= position_for(leaf) }
        @arrays
      end

      private

      def position_for(leaf)
        case leaf
        when Masked then Masked.refuse(@line)
        when Computed then @formulas.slot_of(leaf)
        when Reduced then compute(leaf.array).tap { |position| @readouts << ~position }
        else fresh_array?(leaf) ? compute(leaf) : @formulas.slot_of(constant(leaf))
        end
      end

      def compute(array) = ~((@arrays << array).size - 1)

      def fresh_array?(leaf)
        Variables.one_of?(leaf, [NArray]) && !Variables.one_of?(leaf, [RObject, Cumo::Struct]) && !@state.outside?(leaf)
      end

      # Every call gives the same object, so no caller may change it.
      def constant(leaf)
        return leaf if @state.outside?(leaf)
        return Variables.one_of?(leaf, [String]) ? leaf.dup.freeze : leaf if plain?(leaf)

        Trace.refuse("the block gives a #{Variables.class_of(leaf)}, which a replay cannot make. " \
                     "Give arrays and numbers, or Arrays, Hashes and Structs of them", @line)
      end

      def plain?(leaf)
        case leaf
        when Range then plain?(leaf.begin) && plain?(leaf.end)
        when Complex then leaf.rect.all? { |part| plain?(part) }
        else Variables.one_of?(leaf, PLAIN)
        end
      end
    end
  end
end
