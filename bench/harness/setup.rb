# frozen_string_literal: true

require "etc"
require "fileutils"
require "tmpdir"
require_relative "../ruby/inputs"
require_relative "library"
require_relative "peer_file"
require_relative "worker"

module Bench
  # The machine, the options and the random bytes that every worker makes its operands from.
  class Setup
    ONE_THREAD = { "OPENBLAS_NUM_THREADS" => "1", "OMP_NUM_THREADS" => "1", "MKL_NUM_THREADS" => "1" }.freeze

    # By library: its version, and why it is left out.
    attr_reader :versions, :absent
    # A folder that starts empty and lasts for the run.
    attr_reader :scratch
    attr_reader :peer_file

    def initialize(options)
      @options = options
      @versions = {}
      @absent = {}
      @peer_file = PeerFile.new(self, options[:peer_file], create: options[:peers].any?)
      @scratch = Dir.mktmpdir("cumo-bench")
      at_exit { FileUtils.rm_rf(@scratch) }
      File.binwrite("#{scratch}/random", Inputs.random_bytes)
      @cumo = greet_cumo
    end

    def device = @cumo.fetch("backend")

    def machine = @cumo.fetch("description")

    def gpu? = device == "cuda"

    # Simulated ones count.
    def devices? = @cumo.fetch("devices").positive?

    def timeout = @options[:timeout]

    def fit(size) = [size, @options[:max_size]].min

    def fits?(size) = fit(size) == size

    def cores = Etc.nprocessors

    def spare_cores = @options.fetch(:spare_cores) { gpu? ? cores / 4 : 0 }

    def peers(row) = Library::PEERS.values_at(*(@options[:peers] & row.peers))

    def libraries(row) = [Library::CUMO, *([Library::REPLAY] if row.compiled), *peers(row)]

    # Whether Cumo and JAX each make their first calls with no other library at work.
    def in_turn? = @options.fetch(:in_turn, false)

    def variables(library, row)
      own = library.cumo? ? row.variables : row.variables.reject { |name, _| name.start_with?("CUMO_") }
      threads = library.cpu_only? && one_thread? ? ONE_THREAD : {}
      { "BENCH_RANDOM_BYTES" => "#{scratch}/random", **threads, **own }
    end

    def to_h
      { "machine" => machine, "backend" => device, "cores" => cores, "ruby" => RUBY_VERSION,
        "one_thread" => one_thread?, "versions" => versions.sort.to_h, "absent" => absent.dup,
        "saved" => peer_file.sources.dup }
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
