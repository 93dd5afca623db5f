# frozen_string_literal: true

require_relative "crew"

module Bench
  # Times the slow rows of single-threaded CPU peers on spare cores, while the GPU's libraries take their turns.
  class Background
    LARGE = 10_000_000

    def initialize(setup, rows)
      @setup = setup
      jobs = setup.spare_cores.zero? ? [] : rows.flat_map { |row| jobs_for(row) }
      @replies = jobs.to_h { |job| [job, Queue.new] }
      @threads = []
    end

    def start
      jobs = Queue.new(@replies.keys).close
      @threads = Array.new(@setup.spare_cores) { Thread.new { drain(jobs, Crew.new(@setup)) } }
    end

    def runs?(library, row) = @replies.key?([library, row])

    def wait_for(library, row) = @replies.fetch([library, row]).pop

    def stop = @threads.each(&:kill).each(&:join)

    private

    # Where Cumo is on the CPU too, its peers get the same quiet machine.
    def jobs_for(row)
      return [] if row.variables["CUMO_BACKEND"] == "cpu" || !(row.slow || row.elements.to_i >= LARGE)

      @setup.peers(row).select { |library| library.cpu_only? && !row.too_slow_for?(library) }.product([row])
    end

    def drain(jobs, crew)
      Thread.current.abort_on_exception = true
      while (job = jobs.pop)
        @replies[job] << crew.run(*job)
      end
    ensure
      crew.stop
    end
  end
end
