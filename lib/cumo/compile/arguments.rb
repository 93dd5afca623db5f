# frozen_string_literal: true

require_relative "conditions"
require_relative "tree"

module Cumo
  module Compile
    # No StandardError, which the block might rescue.
    class Restart < Exception # rubocop:disable Lint/InheritException
    end

    # What a traced block gets in place of a call's arguments. Where it could tell them from the real ones, the trace
    # restarts with closer copies, and then serves fewer calls.
    class Arguments
      def initialize(given, inputs)
        @given = given
        @inputs = inputs
        @by_value = false
        @outside = @aliases = nil
      end

      def substitute(placeholders, formulas)
        @placeholders = placeholders
        arrays = arrays_in_use.dup
        numbers = @inputs.numbers.map { |number| formulas.argument(number) }
        numbers = numbers.map(&:pinned) if @by_value
        Tree.map(@given) { |leaf| Variables.one_of?(leaf, [NArray, Numeric]) ? next_for(leaf, arrays, numbers) : leaf }
      end

      def placeholder?(object) = @placeholders.any? { |placeholder| placeholder.equal?(object) }

      # Ruby has tested what may be a stand-in, without asking it.
      def need_values
        return if @by_value || @inputs.numbers.empty?

        @by_value = true
        raise Restart
      end

      # Ruby has told arrays apart. They may be one argument passed twice, or one of those from `outside`.
      def need_identities(outside)
        used = arrays_in_use
        @outside = [*@outside, *outside].uniq(&:__id__)
        @aliases = Conditions.aliases(@outside, @inputs.arrays)
        raise Restart unless KernelNative.same?(used, arrays_in_use)
      end

      # Nil if the key says all that the trace has relied on.
      def conditions(state)
        paths = Tree.paths(@given, Hash)
        Conditions.new(@given, paths, state, @outside, @aliases) if @aliases || paths.any?
      end

      private

      def next_for(leaf, arrays, numbers) = (leaf.is_a?(NArray) ? arrays : numbers).shift
      def arrays_in_use = @aliases ? [*@outside, *@placeholders].values_at(*@aliases) : @placeholders
    end
  end
end
