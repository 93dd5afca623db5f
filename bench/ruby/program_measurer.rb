# frozen_string_literal: true

require_relative "fingerprint"
require_relative "programs"
require_relative "timer"

module Bench
  # Answers a request to measure a whole program on Cumo.
  class ProgramMeasurer
    # The last of these is the one checked, since a library may run a program another way once it recurs.
    FIRST_CALLS = 5

    def initialize(request)
      @request = request
      @timer = Timer.new(request[:timer]) { Cumo.synchronize }
    end

    def answer
      held = trim_pool
      @program = Programs.build(@request[:work], Cumo, @request[:size])
      trim_pool
      first_seconds, fingerprint = first_calls
      return { first_seconds: } if @request[:warm_up]

      seconds = @timer.measure { run }
      { fingerprint:, seconds:, peak_bytes: Cumo::CUDA::MemoryPool.total_bytes - held, counters: }
    end

    private

    def run
      result = @program.call
      (result.is_a?(Array) ? result : [result]).tap { |results| Cumo.evaluate(*results) }
    end

    # Gives the bytes that remain.
    def trim_pool
      GC.start
      Cumo::CUDA::MemoryPool.free_all_blocks
      Cumo::CUDA::MemoryPool.total_bytes
    end

    def first_calls
      results = nil
      seconds = FIRST_CALLS * @timer.time_batch(FIRST_CALLS, false) { results = run }
      [seconds, results.map { |array| Fingerprint.whole(array) }]
    end

    # What one warm call adds to Cumo.stats. The wait that ends the call is not the program's.
    def counters
      before = Cumo.stats
      run
      syncs = Cumo.stats[:syncs]
      Cumo.synchronize
      Cumo.stats.merge(syncs:).to_h { |name, count| [name, count - before[name]] }.reject { |_, count| count.zero? }
    end
  end
end
