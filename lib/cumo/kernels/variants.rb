# frozen_string_literal: true

require_relative "tracing/captures"

module Cumo
  module Kernels
    # What has been compiled from one block, for as long as the state that it read stays the same.
    class Variants
      Entry = ::Struct.new(:constants, :compiled, :earlier)
      LIMIT = 512

      attr_reader :captures

      def initialize
        @captures = Captures.new
        @entries = {}
        @count = 0
      end

      # Starting afresh when it is full also drops what the old constants had captured.
      def outdated? = @count > LIMIT || @captures.changed?

      # A Hash's own lookup would take 0.0 for -0.0, and never find a NaN. So entries with one hash form a chain.
      def find(signature, constants)
        # @type var entry: Entry?
        entry = @entries[signature]&.[](constants.hash)
        entry = entry.earlier while entry && !Native.same?(constants, entry.constants)
        entry&.compiled
      end

      # The block compiles.
      def add(signature, constants, &)
        held = @captures.snapshot(constants)
        @count += 1
        compiled = Trace.capturing(@captures, &)
        @captures.accept_values
        by_hash = @entries[signature] ||= {}
        by_hash[held.hash] = Entry.new(held, compiled, by_hash[held.hash])
        compiled
      end
    end
    private_constant :Variants
  end
end
