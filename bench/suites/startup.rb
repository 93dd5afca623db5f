# frozen_string_literal: true

require_relative "suite"

module Bench
  module Suites
    # What only a new process can measure. Each script in probes/ prints one line of JSON.
    class Startup < Suite
      TITLE = "Start-up and memory"
      NOTE = "A step is `(a * 0.5 + 1).evaluate`, whose result is dropped, or else kept in `a`. " \
             "Live data is what the loop holds with `free`: the operand and the result."
      PROBES = { "require" => [:requiring], "First GPU result" => [:first_result],
                 "red-chainer's MNIST" => [:red_chainer], "Recording `a + b`" => [:recording],
                 "Temporaries" => [:churn, 0, "temporary"],
                 "Temporaries, a million objects" => [:churn, 1_000_000, "temporary"],
                 "Kept in a closure" => [:churn, 0, "kept"],
                 "Kept in a closure, a million objects" => [:churn, 1_000_000, "kept"] }.freeze

      def figures(_scored_rows, pattern)
        PROBES.select { |label, _| label.match?(pattern) }.flat_map do |label, (method, *arguments)|
          unless_failed(label) { send(method, label, *arguments) }
        end
      end

      private

      def requiring(label)
        [figure_of(label, 1000 * median(Array.new(5) { probe("require") }, "seconds"), " ms", 50)]
      end

      def first_result(label)
        return [] unless setup.gpu?

        # The first run fills the kernel cache.
        runs = Array.new(4) { probe("first_result") }.drop(1)
        [figure_of("CUDA's own start", 1000 * median(runs, "cuda_seconds"), " ms"),
         figure_of("#{label}, after that", 1000 * median(runs, "seconds"), " ms", 100)]
      end

      def red_chainer(label)
        return [] unless setup.gpu?

        run = probe("red_chainer", 200)
        return [{ "label" => label, "value" => run["skipped"] }] if run.key?("skipped")

        [figure_of("#{label}, 200 iterations: a warm run", run["warm_seconds"], " s"),
         figure_of("#{label}: longer with an empty kernel cache", run["cold_seconds"] - run["warm_seconds"], " s", 1)]
      end

      def recording(label)
        run = probe("recording")
        [figure_of(label, 1e9 * run["seconds"], " ns", digits: 0),
         figure_of("#{label}, over `Object.new`", run["seconds"] / run["bare_seconds"], "×", 2.5)]
      end

      def churn(label, objects, kind)
        size = setup.fit(FULL_SIZE)
        run = probe("churn", size, objects, kind)
        label = "#{label}, n = #{Row.count(size)}"
        # Below the pool's least allowance for garbage, the targets do not apply.
        full = size == FULL_SIZE
        [figure_of("#{label}: a step with `free`", 1000 * run["freeing_seconds"], " ms"),
         figure_of("#{label}: time without `free`", run["seconds"] / run["freeing_seconds"], "×", (1.1 if full)),
         figure_of("#{label}: peak pool over live data", run["peak_bytes"].fdiv(run["live_bytes"]), "×",
                   (4 if full && objects.zero?))]
      end

      def median(runs, key) = runs.map { |run| run.fetch(key) }.sort[runs.size / 2]
    end
  end
end
