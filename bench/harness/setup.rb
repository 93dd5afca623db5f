# frozen_string_literal: true

require "etc"
require "tempfile"
require_relative "../ruby/inputs"
require_relative "library"
require_relative "worker"

module Bench
  # The machine, the options and the random bytes that every worker makes its operands from.
  class Setup
    ONE_THREAD = { "OPENBLAS_NUM_THREADS" => "1", "OMP_NUM_THREADS" => "1", "MKL_NUM_THREADS" => "1" }.freeze

    # By library: its version, and why it is left out.
    attr_reader :versions, :absent

    def initialize(options)
      @options = options
      @versions = {}
      @absent = {}
      @random = Tempfile.new("cumo-bench", binmode: true)
      @random.write(Inputs.random_bytes)
      @random.close
      @cumo = greet_cumo
    end

    def device = @cumo.fetch("backend")

    def gpu? = device == "cuda"

    # Simulated ones count.
    def devices? = @cumo.fetch("devices").positive?

    def timeout = @options[:timeout]

    def fit(size) = [size, @options[:max_size]].min

    def fits?(size) = fit(size) == size

    def cores = Etc.nprocessors

    def spare_cores = @options.fetch(:spare_cores) { gpu? ? cores / 4 : 0 }

    def peers(row) = Library::PEERS.values_at(*(@options[:peers] & row.peers))

    def variables(library, row)
      own = library == Library::CUMO ? row.variables : row.variables.reject { |name, _| name.start_with?("CUMO_") }
      threads = library.cpu_only? && one_thread? ? ONE_THREAD : {}
      { "BENCH_RANDOM_BYTES" => @random.path, **threads, **own }
    end

    def to_h
      { "machine" => @cumo.fetch("description"), "backend" => device, "cores" => cores, "ruby" => RUBY_VERSION,
        "one_thread" => one_thread?, "versions" => versions.sort.to_h, "absent" => absent.dup }
    end

    private

    def one_thread? = gpu? || spare_cores.positive?

    def greet_cumo
      worker = Worker.new(Library::CUMO.command(nil))
      worker.greeting(timeout).tap { |greeting| versions["Cumo"] = greeting["version"] }
    ensure
      worker&.stop
    end
  end
end
