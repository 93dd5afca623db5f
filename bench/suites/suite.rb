# frozen_string_literal: true

require_relative "../harness/library"
require_relative "../harness/row"
require_relative "../harness/worker"

module Bench
  module Suites
    # A list of rows to time, and the figures that sum them up. A subclass defines TITLE and NOTE.
    class Suite
      LEVEL = 0.97
      FULL_SIZE = 100_000_000
      # Some peers keep a running float32 total, whose error grows with the array.
      LONG_SUM = 2e-3

      def self.key = name.split("::").last.downcase

      def initialize(setup)
        @setup = setup
      end

      def rows = []

      # Each figure is a Hash with a "label", a "value", a "target" and whether it is "met".
      def figures(_scored_rows, _pattern) = []

      # Whether the peers to beat are those on the GPU.
      def on_gpu? = false

      def to_h = { "name" => self.class.key, "title" => self.class::TITLE, "note" => self.class::NOTE }

      private

      attr_reader :setup

      def gpu_goals(goals) = setup.gpu? ? goals : {}

      # Runs a script of probes/ in a new process, and gives the line of JSON that it prints.
      def probe(name, *arguments)
        worker = Worker.new([*Library::RUBY, "#{__dir__}/../probes/#{name}.rb", *arguments.map(&:to_s)])
        worker.greeting(setup.timeout)
      ensure
        worker&.stop
      end

      # The block's figures, or else one that says why its probe failed.
      def unless_failed(label)
        yield
      rescue Worker::Failure => e
        [{ "label" => label, "value" => "failed", "problems" => ["#{label}: #{e.message}"] }]
      end

      def figure_of(label, value, unit, most = nil, digits: 2)
        { "label" => label, "number" => value, "value" => format("%.*f%s", digits, value, unit),
          "target" => most && "at most #{most}#{unit}", "met" => most && value <= most }
      end

      # The median and the lowest ratio of a long table. The block formats one.
      def spread(label, rows, against)
        sorted = rows.select { |row| row["ratios"][against] }.sort_by { |row| row["ratios"][against] }
        return [] if sorted.empty?

        { "median of #{sorted.size}" => sorted[sorted.size / 2], "lowest (`#{sorted.first["title"]}`)" => sorted.first }
          .map { |which, row| { "label" => "#{label}, #{which}", "value" => yield(row["ratios"][against]) } }
      end

      def geometric_mean(label, rows, against, least)
        ratios = rows.map { |row| row["ratios"][against] }
        return [] if ratios.empty? || ratios.include?(nil)

        mean = Math.exp(ratios.sum { |ratio| Math.log(ratio) } / ratios.size)
        [{ "label" => "#{label}, geometric mean of #{ratios.size}", "value" => format("%.2f×", mean),
           "target" => least && "#{least}×", "met" => least && mean >= least }]
      end
    end
  end
end
