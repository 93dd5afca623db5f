# frozen_string_literal: true

require_relative "suite"

module Bench
  module Suites
    # The headline comparison with every peer.
    class Main < Suite
      TITLE = "Arrays and programs"
      NOTE = "Float32. A program is the same array expressions in every library. Beside a GPU, the speed-up is over " \
             "the faster of CuPy and eager PyTorch. Numo+OpenBLAS runs only the rows where it differs from Numo."

      DEVICE = %w[cupy torch].freeze
      EAGER = (%w[numo numpy] + DEVICE).freeze
      COMPILED = (EAGER + %w[compile]).freeze
      BLAS = (EAGER + %w[openblas]).freeze
      SLOW = %w[numo openblas numpy].to_h { |peer| [peer, 10_000_000] }.freeze

      def rows = [*ones, *fused, *streams, *axis_sums, *rearranging, *library_calls, *device_costs, *programs]

      def figures(scored_rows, _pattern)
        programs = scored_rows.select { |row| row["group"] == "program" }
        geometric_mean("Speed-up of the programs", programs, "eager", (2 if setup.gpu?))
      end

      def on_gpu? = setup.gpu?

      private

      # `bytes` is for each element.
      def row(label, work, least, bytes: nil, size: FULL_SIZE, goals: {}, peers: EAGER, **rest)
        elements = setup.fit(size)
        Row.new(label:, work:, elements:, peers:, bytes: bytes && (bytes * elements),
                goals: gpu_goals({ "eager" => least, **goals }), **rest)
      end

      def ones
        sizes = (4..8).map { |exponent| 10**exponent }.select { |size| setup.fits?(size) }
        sizes.map do |size|
          least, goals = size == FULL_SIZE ? [2.7, {}] : [2, { "Numo" => 1 }]
          row("Int32.ones(n) * 2", "ones", least, bytes: 4, size:, goals:)
        end
      end

      def fused
        compiled = { peers: COMPILED, goals: { "torch.compile" => LEVEL } }
        # Numo's float32 total stops growing near 2**24.
        [row("(a * b + c) * 2 - a / 3", "expression", 3.1, bytes: 16, **compiled),
         row("((a - b)**2).sum", "distance", 2.6, bytes: 8, tolerance: 1e-3, unchecked: %w[numo], **compiled)]
      end

      def streams
        [row("a + b", "add", LEVEL, bytes: 12),
         row("a.dup", "copy", LEVEL, bytes: 8, yardstick: true),
         row("a.sum", "sum", LEVEL, bytes: 4, tolerance: LONG_SUM)]
      end

      def axis_sums
        [["square", 0, 4], ["square", 1, 4], ["tall", 0, 4], ["tall", 1, 5]].map do |matrix, axis, bytes|
          shape = matrix == "tall" ? "n/4 × 4" : "square"
          row("m.sum(axis: #{axis}), #{shape}", "#{matrix}_sum#{axis}", LEVEL, bytes:, tolerance: LONG_SUM)
        end
      end

      def rearranging
        [row("m + row", "add_row", 1.15, bytes: 8),
         row("m.transpose.dup", "transpose", 2.3, bytes: 8),
         row("a[a > 1].dup, half selected", "select", 1.3, bytes: 6, limits: SLOW.slice("numo"))]
      end

      def library_calls
        [row("a.cumsum", "cumsum", LEVEL, bytes: 8, tolerance: LONG_SUM),
         row("a.sort", "sort", LEVEL, limits: SLOW),
         row("m.dot(m2), square", "dot", LEVEL, size: 4096**2, peers: BLAS, tolerance: 1e-4,
                                                limits: { "numo" => 1_000_000 })]
      end

      def device_costs
        return [] unless setup.devices?

        [row("from_binary", "from_binary", 2, peers: DEVICE),
         row("to_binary", "to_binary", 2, peers: DEVICE),
         row("a + b on the device", "add", 1.5, size: 1000, peers: DEVICE, variables: { "CUMO_HOST_LIMIT" => "0" })]
      end

      def programs
        shared = { group: "program", limits: SLOW, tolerance: 1e-4 }
        [row("Black-Scholes", "black_scholes", LEVEL, **shared),
         row("Heat stencil, 4 steps", "heat", LEVEL, **shared),
         # A point halfway between two centres may go to either.
         row("k-means, 3 steps", "k_means", LEVEL, **shared, peers: BLAS, tolerance: 1e-2),
         row("Softmax by rows", "softmax", LEVEL, **shared),
         row("Conjugate gradient, 10 steps", "conjugate_gradient", LEVEL, **shared, peers: BLAS)]
      end
    end
  end
end
