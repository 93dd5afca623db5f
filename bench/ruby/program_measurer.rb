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
      held = collect
      apart { @program = Programs.build(@request[:work], Cumo, @request[:size], compiled: @request[:peer] == "replay") }
      collect
      first_seconds, fingerprint = apart { first_calls }
      return { first_seconds: } if @request[:warm_up]

      seconds = nil
      loop_bytes = peak { seconds = @timer.measure { run } }
      reply = { fingerprint:, seconds:, counters: apart { counters } }
      # The peers free a call's results before the next, and a collection does that here.
      collect
      peak_bytes = peak { run && nil }
      @program = nil
      # An array of the program before may have been collected late.
      held = [held, collect].min
      { **reply, peak_bytes: peak_bytes - held, loop_bytes: loop_bytes - held }
    end

    private

    # The collector takes any word on the stack for a reference, and the interpreter's frame keeps stale ones. A block
    # that C calls has a frame of its own.
    def apart(&) = catch(&)

    def pool = Cumo::CUDA::MemoryPool

    def run
      result = @program.call
      (result.is_a?(Array) ? result : [result]).tap { |results| Cumo.evaluate(*results) }
    end

    # Gives the bytes that arrays still hold.
    def collect
      GC.start
      pool.free_all_blocks
      pool.used_bytes
    end

    # The most bytes that arrays hold during the block. As with the peers, the pool's free blocks do not count.
    def peak(&)
      pool.reset_peak
      apart(&)
      pool.peak_bytes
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
