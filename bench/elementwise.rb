# frozen_string_literal: true

require "tmpdir"
require_relative "elementwise/inputs"
require_relative "elementwise/report"
require_relative "elementwise/runners"
require_relative "support/python"

module Bench
  # Work that is bound by memory bandwidth on large arrays, and by the cost of a call on small ones.
  class Elementwise
    SIZES = (4..8).map { |exponent| 10**exponent }.freeze
    PYTHON_PEERS = %w[CuPy PyTorch].freeze

    def initialize(options)
      @sizes = SIZES.select { |size| size <= options.fetch(:max_size) }
      @inputs = Inputs.new
    end

    # Prints the results, and returns a line for each one that a peer disagrees with.
    def run
      puts "\n## Elementwise work and reductions\n\n"
      report = Report.new({ "Cumo" => CumoRunner.new.run(plan, @inputs), "Numo" => numo, **python_peers }.compact)
      report.print
      report.disagreements
    end

    private

    # The copy is only the yardstick for bandwidth, so it runs at the largest size alone.
    def plan
      @sizes.map do |size|
        workloads = size == @sizes.last ? WORKLOADS.keys : WORKLOADS.keys - ["copy"]
        { size:, workloads:, samples: [0, 1, size / 7, size / 3, size - 1] }
      end
    end

    def numo
      require "numo/narray"
      puts "Numo #{Numo::NArray::VERSION}"
      Runner.new(Numo).run(plan, @inputs)
    rescue LoadError, NoMemoryError, StandardError => e
      puts "Numo is left out: #{e.message}"
    end

    def python_peers
      Dir.mktmpdir("cumo-bench") do |folder|
        inputs = File.join(folder, "inputs")
        @inputs.save(inputs)
        PYTHON_PEERS.to_h { |peer| [peer, Python.run("elementwise.py", peer, plan:, inputs:, timer: Timer::SETTINGS)] }
      end
    end
  end
end
