# frozen_string_literal: true

require_relative "../ruby/cliffs/catalogue"
require_relative "suite"

module Bench
  module Suites
    # Awkward dtypes, sizes and views, none of which should fall far below the speed of a copy.
    class Cliffs < Suite
      TITLE = "Cliffs"
      NOTE = "Bandwidth counts the 32-byte sectors that the work must touch. " \
             "Samples of each result are checked against plain Ruby."
      LEAST_SHARE = 0.6
      TIMER = { batch_seconds: 0.004, timed_batches: 5, limit_seconds: 0.1 }.freeze
      # Every share depends on the copy, which also comes first, while the pool is still growing.
      YARDSTICK_TIMER = { batch_seconds: 0.03, limit_seconds: 1 }.freeze

      def rows
        # Several times the largest cache.
        size = setup.fit(setup.gpu? ? 2**26 : 2**24)
        catalogue = Bench::Cliffs::Catalogue.new(size)
        cases = catalogue.cases + (setup.gpu? && setup.fits?(2**33) ? catalogue.huge_cases : [])
        cases.map.with_index do |example, index|
          Row.new(label: example.label, work: "cliff", argument: [size, index], bytes: example.bytes,
                  yardstick: index.zero?, timer: index.zero? ? YARDSTICK_TIMER : TIMER,
                  goals: gpu_goals("bandwidth" => LEAST_SHARE))
        end
      end

      def figures(scored_rows, _pattern)
        spread("Share of bandwidth", scored_rows, "bandwidth") { "#{(100 * _1).round}%" }
      end
    end
  end
end
