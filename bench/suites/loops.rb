# frozen_string_literal: true

require_relative "suite"

module Bench
  module Suites
    # What long loops count and hold. Nothing here is timed, so the loops run side by side.
    class Loops < Suite
      TITLE = "Long loops"
      NOTE = "A changing loop settles for 200 rounds, and the next 200, whose sizes or scalars are new, are counted. " \
             "Growth is the peak of rounds 5,001 to 10,000 less the peak of those before."

      # By label: the probe, its loop, and whether that is plain or compiled.
      LOOPS = { "Adam with a changing rate" => %w[settling adam plain],
                "Adam with a changing rate, compiled" => %w[settling adam compiled],
                "Attention over a cache that grows" => %w[settling cache plain],
                "A network on batches of changing size" => %w[settling batches plain],
                "A dropped result" => %w[flatness dropped plain],
                "A dropped result, compiled" => %w[flatness dropped compiled],
                "A result that a closure holds" => %w[flatness held plain],
                "A result that a closure holds, compiled" => %w[flatness held compiled],
                "A running average that is never read" => %w[flatness average plain] }.freeze
      # The host's allowance in `rake soak`.
      MOST_HOST_GROWTH = 16

      def figures(_scored_rows, pattern)
        LOOPS.select { |label, _| label.match?(pattern) }.each_slice(setup.cores).flat_map do |loops|
          threads = loops.map { |label, fields| Thread.new { unless_failed(label) { measure(label, *fields) } } }
          threads.flat_map(&:value)
        end
      end

      private

      def measure(label, kind, *arguments)
        send(kind, label, probe(kind, *arguments, setup.fit(setup.gpu? ? 2**20 : 2**16)))
      end

      # A count is nil if the build does not keep it, and then the target is not known to be met.
      def settling(label, counts)
        met = counts.values.compact.all?(&:zero?) && (counts.value?(nil) ? nil : true)
        [{ "label" => "#{label}: #{counts.keys.join(", ")}", "value" => counts.values.map { _1 || "?" }.join(", "),
           "target" => "none", "met" => met }]
      end

      def flatness(label, run)
        pool, host = run.values_at("pool_bytes", "host_bytes").map { |peaks| peaks.map { _1.fdiv(2**20) } }
        [figure_of(format("%s: growth of a pool of %.0f MiB", label, pool[0]), pool[1] - pool[0], " MiB", 0, digits: 0),
         figure_of("#{label}: growth on the host", host[1] - host[0], " MiB", MOST_HOST_GROWTH, digits: 0)]
      end
    end
  end
end
