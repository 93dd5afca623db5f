# frozen_string_literal: true

module Cumo
  module Compile
    # What a trace needs of a call's arguments beside their key: the defaults of the Hashes, and which arrays are one.
    class Conditions
      # For each of the arrays, its first position in the two lists together.
      def self.aliases(outside, arrays)
        firsts = {} #: Hash[untyped, Integer]
        firsts.compare_by_identity
        [*outside, *arrays].map.with_index { |array, at| firsts[array] ||= at }.last(arrays.size)
      end

      def initialize(arguments, paths, state, outside, aliases)
        @defaults = paths.map { |path| [path, state.snapshot(default_at(arguments, path))] }
        @outside = outside
        @aliases = aliases
      end

      def met?(arguments, inputs)
        @defaults.all? { |path, held| KernelNative.same?(default_at(arguments, path), held) } &&
          (!@aliases || @aliases == Conditions.aliases(@outside, inputs.arrays))
      end

      private

      def default_at(arguments, path)
        hash = path.reduce(arguments) { |tree, place| tree[place] }
        hash.default_proc || hash.default
      end
    end
  end
end
