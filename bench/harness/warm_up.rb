# frozen_string_literal: true

require_relative "crew"

module Bench
  # Imports the libraries and fills their kernel caches, in many processes at once, before anything is timed.
  # It then keeps the workers that are to do the timing.
  class WarmUp
    # Those whose first calls are compared.
    IN_TURN = [Library::CUMO, Library::PEERS.fetch("jax")].freeze

    def initialize(setup, rows)
      @setup = setup
      @rows = rows
      @crews = Hash.new { |crews, library| crews[library] = Crew.new(setup) }
      # By library and row: the reply, and the crew of a compiler, which has the compiled row in its memory.
      @replies = {}
      @owners = {}
    end

    # Yields once Cumo is done, which frees most cores.
    def run
      together = [Library::CUMO, *Library::PEERS.values] - take_turns
      started = together.to_h { |library| [library, start(library)] }
      started.fetch(Library::CUMO, []).each(&:join)
      # It comes after plain code, whose first calls must find the kernel cache empty.
      start(Library::REPLAY).each(&:join)
      yield
      started.values.flatten.each(&:join)
    end

    # Times a row. One that failed while warming up is left to fail again, unless that would mean compiling again.
    def time(library, row)
      key = [library.host, row]
      warm = @replies.fetch(key) { { "error" => "no time was left to warm up" } }
      return warm if library.compiler? && warm.key?("error") && !@setup.absent.key?(library.name)

      reply = @owners.fetch(key) { @crews[library.host] }.run(library, row)
      library == library.host ? reply.merge(warm.slice("first_seconds")) : reply
    end

    # Stops every worker, or those of the libraries that the block picks.
    def stop(&picker) = (@crews.values | @owners.values).each { |crew| crew.stop(&picker) }

    private

    def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

    # Gives the libraries that have warmed up alone, each in one process.
    def take_turns = (@setup.in_turn? ? IN_TURN : []).each { |library| start(library, 1).each(&:join) }

    def start(library, warmers = library.warmers)
      deadline = now + (3 * @setup.timeout)
      rows = rows_of(library)
      queue = Queue.new(rows).close
      Array.new([warmers, (@setup.cores * 3 / 4).clamp(1..), rows.size].min) do |index|
        # Python is slow to start, so one of its workers stays.
        stays = index.zero? && library.language == :python
        crew = stays ? @crews[library] : Crew.new(@setup)
        Thread.new { drain(queue, library, crew, deadline, stays: stays || library.compiler?) }
      end
    end

    def rows_of(library)
      return @rows.select { !_1.cold && @setup.peers(_1).map(&:host).include?(library) } unless library.cumo?
      return [] unless @setup.devices?

      @rows.select { |row| row.variables["CUMO_BACKEND"] != "cpu" && @setup.libraries(row).include?(library) }
    end

    def drain(queue, library, crew, deadline, stays:)
      while now < deadline && (row = queue.pop)
        @owners[[library, row]] = crew if library.compiler?
        @replies[[library, row]] = crew.run(library, row, warm_up: true, timeout: (deadline - now).clamp(1..))
      end
    ensure
      crew.stop unless stays
    end
  end
end
