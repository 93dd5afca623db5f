# frozen_string_literal: true

require_relative "../ruby/programs"
require_relative "suite"

module Bench
  module Suites
    # Whole programs, plain and under Cumo.compile, against the best of the peers, compilers included.
    class Programs < Suite
      TITLE = "Whole programs"
      NOTE = "Float32, with TF32 off. A program is the same array expressions in every library. A peak is the most " \
             "that arrays hold in one call, operands included, and JAX's is what its compiler planned. In a loop, " \
             "Cumo also holds the results that Ruby has yet to collect. " \
             "The first calls are the first five, with an empty kernel cache."

      # Those bound by launches come first, since the peers take longest to compile them.
      GROUPS = { "launch-bound" => Bench::Programs::LAUNCH_BOUND, "large" => Bench::Programs::LARGE }.freeze
      # How many times smaller a large program is on the CPU.
      CPU_SHRINK = 16
      # NumPy keeps a running total down a column.
      COLUMN_SUMS = %w[standardise mixture].freeze
      # The last is the driver's, which NVRTC uses too.
      CACHES = %w[CUMO_CACHE_DIR CUPY_CACHE_DIR TORCHINDUCTOR_CACHE_DIR TRITON_CACHE_DIR CUDA_CACHE_PATH].freeze
      # A device's pool allows this much garbage, or half of the live data.
      LEAST_ALLOWANCE = 512 * (2**20)
      REPLAY = Library::REPLAY.name

      def rows
        self.class::GROUPS.flat_map { |group, programs| programs.map { |work, fields| row(group, work, *fields) } }
      end

      def figures(scored_rows, _pattern)
        groups = scored_rows.group_by { |row| row["group"] }.merge("all" => scored_rows)
        means = yardsticks.flat_map do |against, label, least|
          groups.flat_map do |group, rows|
            geometric_mean("#{label}, #{group}", rows, against, (least if group == "all"))
          end
        end
        means + memory(scored_rows) + first_calls(scored_rows)
      end

      def on_gpu? = setup.gpu?

      private

      def row(group, work, label, size)
        large = group == "large"
        Row.new(label:, work:, group:, program: true, compiled: true,
                variables: CACHES.to_h { [_1, "#{setup.scratch}/#{_1}"] },
                elements: setup.fit(large && !on_gpu? ? size / CPU_SHRINK : size),
                peers: on_gpu? ? %w[cupy torch compile graph jax] : %w[numpy jax],
                goals: on_gpu? ? { "best" => (0.9 if large), "compiled" => LEVEL }.compact : {},
                tolerance: COLUMN_SUMS.include?(work) ? 1e-3 : 1e-4)
      end

      def yardsticks
        return [["NumPy", "Speed-up over NumPy", 3], ["JAX", "Speed-up over JAX"]] unless on_gpu?

        [["best", "Plain, over the best peer", 1], ["compiled", "Compiled, over the best peer", 1.5]]
      end

      def memory(rows)
        return [] unless on_gpu?

        [within(rows, "Compiled, one call: peak level with the least peer's", "peak_bytes", REPLAY) { _1 / LEVEL },
         within(rows, "Compiled, in a loop: peak level with the least peer's", "loop_bytes", REPLAY) { _1 / LEVEL },
         within(rows, "Plain, in a loop: peak within the pool's allowance of it", "loop_bytes", "Cumo") do |least|
           (least + [LEAST_ALLOWANCE, least / 2].max) / LEVEL
         end].compact
      end

      # How many programs stay within the limit that the block makes of the least peak of a peer.
      def within(rows, label, cost, name)
        pairs = rows.map { |row| [row[cost][name], row["peak_bytes"].except("Cumo", REPLAY).values.min] }.select(&:all?)
        return if pairs.empty?

        count = pairs.count { |ours, least| ours <= yield(least) }
        { "label" => label, "value" => "#{count} of #{pairs.size}", "target" => "all", "met" => count == pairs.size }
      end

      def first_calls(scored_rows)
        pairs = scored_rows.map { |row| row["first_seconds"].values_at("Cumo", "JAX") }.select(&:all?)
        return [] if pairs.empty?

        ours, theirs = pairs.transpose.map(&:sum)
        cores = setup.in_turn? ? "each with the cores to itself" : "on cores shared with every library's compiles"
        label = format("First calls of %d programs, %s: Cumo %.1f s, JAX %.1f s", pairs.size, cores, ours, theirs)
        [{ "label" => label, "value" => format("%.2f×", theirs / ours), "target" => "5×", "met" => theirs >= 5 * ours }]
      end
    end
  end
end
