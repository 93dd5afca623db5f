# frozen_string_literal: true

require_relative "suite"

module Bench
  module Suites
    # Everyday calls at every size, with default settings, against Numo.
    class Parity < Suite
      TITLE = "Never slower than Numo"
      NOTE = "Warm, with the data in place. A loop visits the first 1,000 elements at most. " \
             "The rows that move data between the host and the device have no target."
      # Cumo may take a tenth longer.
      LEAST = (1 / 1.1).round(3)
      TIMER = { batch_seconds: 0.004, timed_batches: 5, limit_seconds: 0.15 }.freeze

      # The label, the work, and the bytes for each element.
      CALLS = [
        ["a + b", "add", 12], ["a * 2", "scale", 8], ["(a * b + c) * 2 - a / 3", "expression", 16],
        ["a.inplace * -1", "in_place", 8], ["NMath.exp(a)", "exp", 8], ["a.dup", "copy", 8],
        ["SFloat.zeros(n)", "zeros", 4], ["DFloat.cast(a)", "cast", 12], ["a.sum", "sum", 4], ["a.max", "max", 4],
        ["a.gt(0).count_true", "count", 4], ["a.dot(b)", "inner", 8], ["a[0..n / 2]", "slice"],
        ["m.transpose", "transposed_view"], ["a[i] loop", "read_loop"], ["a[i] = x loop", "write_loop"]
      ].freeze
      # The calls below stop at this size, which keeps the run short.
      MOST_SLOW = 10**6
      SLOW_CALLS = [
        ["SFloat.new(n).seq", "sequence"], ["a.argmax", "argmax"], ["m.sum(axis: 0)", "square_sum0"],
        ["m + row", "add_row"], ["m.transpose.dup", "transpose"], ["m.cumsum(axis: 0)", "column_cumsum"],
        ["a.sort", "sort"], ["a[a > 1].dup", "select"], ["a[indices].dup", "gather"], ["c[indices] = a", "scatter"],
        ["a.each", "each_loop"], ["a.map", "map_loop"], ["RObject a + b", "add_objects"]
      ].freeze
      SUMS = %w[sum inner square_sum0 column_cumsum].freeze
      MOVES = [
        ["Move: from_binary(s) + 1", "upload"], ["Move: (a + 1).to_binary", "download"],
        ["Move: a[0] = x; a + 1", "write_then_compute"], ["Move: (a + 1)[0]", "compute_then_read"]
      ].freeze

      def rows
        sizes = (0..8).map { |exponent| 10**exponent }.select { |size| setup.fits?(size) }
        moves = setup.devices? ? (sizes & [10**4, 10**6, 10**7]).product(MOVES) : []
        sizes.flat_map { |size| call_rows(size, size == sizes.last) } +
          moves.map { |size, (label, work)| row(size, label, work) }
      end

      def figures(scored_rows, _pattern)
        spread("Speed-up over Numo", scored_rows.reject { |row| row["goals"].empty? }, "Numo") { format("%.2f×", _1) }
      end

      private

      def row(elements, label, work, **rest) = Row.new(label:, work:, elements:, peers: %w[numo], timer: TIMER, **rest)

      def call_rows(size, largest)
        (size > MOST_SLOW ? CALLS : CALLS + SLOW_CALLS).map { |call| call_row(size, *call, largest:) }
      end

      def call_row(size, label, work, bytes = nil, largest:)
        row(size, label, work, bytes: bytes && (bytes * size), yardstick: largest && work == "copy",
                               goals: { "Numo" => LEAST }, tolerance: SUMS.include?(work) ? LONG_SUM : 1e-5)
      end
    end
  end
end
