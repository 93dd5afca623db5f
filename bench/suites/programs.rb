# frozen_string_literal: true

require_relative "../ruby/programs"
require_relative "suite"

module Bench
  module Suites
    # Whole programs against the best of the peers, compilers included.
    class Programs < Suite
      TITLE = "Whole programs"
      NOTE = "Float32, with TF32 off. A program is the same array expressions in every library. " \
             "The first calls are the first five, with an empty kernel cache, while other processes compile too."

      # Those bound by launches come first, since the peers take longest to compile them.
      GROUPS = { "launch-bound" => Bench::Programs::LAUNCH_BOUND, "large" => Bench::Programs::LARGE }.freeze
      # How many times smaller a large program is on the CPU.
      CPU_SHRINK = 16
      # NumPy keeps a running total down a column.
      COLUMN_SUMS = %w[standardise mixture].freeze
      CACHES = %w[CUMO_CACHE_DIR CUPY_CACHE_DIR TORCHINDUCTOR_CACHE_DIR TRITON_CACHE_DIR].freeze

      def rows = GROUPS.flat_map { |group, programs| programs.map { |work, fields| row(group, work, *fields) } }

      def figures(scored_rows, _pattern)
        groups = scored_rows.group_by { |row| row["group"] }.merge("all" => scored_rows)
        means = yardsticks.flat_map do |against, name, least|
          groups.flat_map do |group, rows|
            geometric_mean("Speed-up over #{name}, #{group}", rows, against, (least if group == "all"))
          end
        end
        means + first_calls(scored_rows)
      end

      def on_gpu? = setup.gpu?

      private

      def row(group, work, label, size)
        large = group == "large"
        Row.new(label:, work:, group:, program: true, variables: CACHES.to_h { [_1, "#{setup.scratch}/#{_1}"] },
                elements: setup.fit(large && !setup.gpu? ? size / CPU_SHRINK : size),
                peers: setup.gpu? ? %w[cupy torch compile graph jax] : %w[numpy jax],
                goals: gpu_goals(large ? { "best" => 0.9 } : {}), tolerance: COLUMN_SUMS.include?(work) ? 1e-3 : 1e-4)
      end

      def yardsticks = setup.gpu? ? [["best", "the best peer", 1]] : [["NumPy", "NumPy", 3], %w[JAX JAX]]

      def first_calls(scored_rows)
        pairs = scored_rows.map { |row| row["first_seconds"].values_at("Cumo", "JAX") }.select(&:all?)
        return [] if pairs.empty?

        ours, theirs = pairs.transpose.map(&:sum)
        [{ "label" => format("First calls of %d programs: Cumo %.1f s, JAX %.1f s", pairs.size, ours, theirs),
           "value" => format("%.2f×", theirs / ours), "target" => "5×", "met" => theirs >= 5 * ours }]
      end
    end
  end
end
