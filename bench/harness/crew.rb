# frozen_string_literal: true

require_relative "worker"

module Bench
  # One thread's workers: one for each library and environment, started on demand and replaced when they fail.
  class Crew
    # A library is given up after this many hangs, since each costs a whole timeout.
    MOST_HANGS = 2

    def initialize(setup)
      @setup = setup
      @workers = {}
      @hangs = Hash.new(0)
    end

    # Gives the worker's reply, or else a Hash with an "error", or with "absent" if the library is not installed.
    def run(library, row, timeout: @setup.timeout, **request)
      return { "absent" => true } if @setup.absent.key?(library.name)
      return { "error" => "given up after #{MOST_HANGS} hangs" } if @hangs[library] >= MOST_HANGS

      ask(library, row, request, timeout)
    rescue Worker::Unavailable => e
      { "absent" => @setup.absent[library.name] = e.message }
    rescue Worker::Failure => e
      @hangs[library] += 1 if e.is_a?(Worker::Hang)
      stop { |other| other == library.host }
      { "error" => e.message }
    end

    # Stops every worker, or those of the libraries that the block picks.
    def stop
      keys = @workers.keys.select { |library, _| !block_given? || yield(library) }
      keys.each { |key| @workers.delete(key).stop }
    end

    private

    def ask(library, row, request, timeout)
      variables = @setup.variables(library, row)
      worker = @workers[[library.host, variables]] ||= Worker.new(library.host.command(@setup.device), variables)
      @setup.versions[library.name] = worker.greeting(timeout)["version"]
      reply = worker.ask({ **row.request, peer: library.key, one_call: library.cpu_only?, **request }, timeout)
      # After some CUDA errors, nothing more works in that process.
      stop { |other| other == library.host } if reply["error"]&.match?(/cuda/i)
      reply
    end
  end
end
