# frozen_string_literal: true

require_relative "../support/timer"
require_relative "workloads"

module Bench
  class Elementwise
    # Measures a library that has Numo's API.
    class Runner
      def initialize(xm)
        @xm = xm
        @timer = Timer.new { synchronize }
      end

      # Returns a Hash for each workload of each step in the plan, as python/elementwise.py does.
      def run(plan, inputs)
        plan.flat_map do |step|
          operands = inputs.arrays(@xm, step[:size])
          step[:workloads].map do |name|
            work = WORKLOADS.fetch(name).work
            { name:, size: step[:size], **measure(step[:samples]) { force(work.call(@xm, *operands)) } }
          end
        end
      end

      private

      def measure(samples, &) = { **fingerprint(yield, samples), seconds: @timer.measure(&) }

      def fingerprint(result, samples)
        return { total: result, samples: [] } if result.is_a?(Numeric)

        { total: @xm::DFloat.cast(result).sum, samples: samples.map { |index| result[index] } }
      end

      def force(result) = result

      def synchronize = nil
    end

    # Also forces Cumo's deferred results, and counts what one call costs.
    class CumoRunner < Runner
      def initialize = super(Cumo)

      private

      def measure(samples, &) = super.merge(counters(&))

      def counters
        before = Cumo.stats
        yield
        synchronize
        Cumo.stats.slice(:launches, :allocations).to_h { |name, count| [name, count - before[name]] }
      end

      def force(result) = result.is_a?(Numeric) ? result : result.evaluate

      def synchronize = Cumo.synchronize
    end
  end
end
