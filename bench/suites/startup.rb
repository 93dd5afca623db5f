# frozen_string_literal: true

require_relative "../harness/library"
require_relative "../harness/worker"
require_relative "suite"

module Bench
  module Suites
    # What only a new process can measure. Each script in probes/ prints one line of JSON.
    class Startup < Suite
      TITLE = "Start-up and memory"
      NOTE = "A step is `(a * 0.5 + 1).evaluate`, whose result is dropped, or else kept in `a`. " \
             "Live data is what the loop holds with `free`: the operand and the result."
      PROBES = { "require" => [:requiring], "First GPU result" => [:first_result],
                 "Temporaries" => [:churn, 0, "temporary"],
                 "Temporaries, a million objects" => [:churn, 1_000_000, "temporary"],
                 "Kept in a closure" => [:churn, 0, "kept"],
                 "Kept in a closure, a million objects" => [:churn, 1_000_000, "kept"] }.freeze

      def figures(_scored_rows, pattern)
        PROBES.select { |label, _| label.match?(pattern) }.flat_map do |label, (method, *arguments)|
          send(method, label, *arguments)
        rescue Worker::Failure => e
          [{ "label" => label, "value" => "failed", "problems" => ["#{label}: #{e.message}"] }]
        end
      end

      private

      def requiring(label) = [figure(label, 1000 * median(Array.new(5) { probe("require") }, "seconds"), " ms", 50)]

      def first_result(label)
        return [] unless setup.gpu?

        # The first run fills the kernel cache.
        runs = Array.new(4) { probe("first_result") }.drop(1)
        [figure("CUDA's own start", 1000 * median(runs, "cuda_seconds"), " ms"),
         figure("#{label}, after that", 1000 * median(runs, "seconds"), " ms", 100)]
      end

      def churn(label, objects, kind)
        size = setup.fit(FULL_SIZE)
        run = probe("churn", size, objects, kind)
        label = "#{label}, n = #{Row.count(size)}"
        # Below the pool's least allowance for garbage, the targets do not apply.
        full = size == FULL_SIZE
        [figure("#{label}: a step with `free`", 1000 * run["freeing_seconds"], " ms"),
         figure("#{label}: time without `free`", run["seconds"] / run["freeing_seconds"], "×", (1.1 if full)),
         figure("#{label}: peak pool over live data", run["peak_bytes"].fdiv(run["live_bytes"]), "×",
                (4 if full && objects.zero?))]
      end

      def probe(name, *arguments)
        worker = Worker.new([*Library::RUBY, "#{__dir__}/../probes/#{name}.rb", *arguments.map(&:to_s)])
        worker.greeting(setup.timeout)
      ensure
        worker&.stop
      end

      def median(runs, key) = runs.map { |run| run.fetch(key) }.sort[runs.size / 2]

      def figure(label, value, unit, most = nil)
        { "label" => label, "number" => value, "value" => format("%.2f%s", value, unit),
          "target" => most && "at most #{most}#{unit}", "met" => most && value <= most }
      end
    end
  end
end
