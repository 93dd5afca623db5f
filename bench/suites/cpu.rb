# frozen_string_literal: true

require_relative "suite"

module Bench
  module Suites
    # The CPU back end against the other CPU libraries.
    class Cpu < Suite
      TITLE = "The CPU back end"
      NOTE = "Cumo has two threads."
      VARIABLES = { "CUMO_BACKEND" => "cpu", "CUMO_NUM_THREADS" => "2", "CUMO_TEST_DEVICES" => nil }.freeze

      # The label, the work, the bytes for each element, and the least speed-up over Numo.
      CALLS = [
        ["Int32.ones(n) * 2", "ones", 4, 4], ["(a * b + c) * 2 - a / 3", "expression", 16, 4],
        ["((a - b)**2).sum", "distance", 8, 4], ["NMath.exp(a)", "exp", 8, 4], ["NMath.tanh(a)", "tanh", 8, 4],
        ["a + b", "add", 12], ["a.dup", "copy", 8], ["a.sum", "sum", 4], ["m + row", "add_row", 8],
        ["m.sum(axis: 0), square", "square_sum0", 4], ["m.transpose.dup", "transpose", 8]
      ].freeze

      def rows
        elements = setup.fit(10_000_000)
        CALLS.map do |label, work, bytes, least|
          Row.new(label:, work:, elements:, bytes: bytes * elements, peers: %w[numo numpy], variables: VARIABLES,
                  goals: least ? { "Numo" => least } : {}, yardstick: work == "copy", timer: { limit_seconds: 0.1 },
                  tolerance: label.include?("sum") ? LONG_SUM : 1e-5, unchecked: work == "distance" ? %w[numo] : [])
        end
      end

      def figures(scored_rows, _pattern) = geometric_mean("Speed-up over NumPy", scored_rows, "NumPy", 1)
    end
  end
end
