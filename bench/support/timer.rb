# frozen_string_literal: true

module Bench
  # Times batches of back-to-back calls, each batch ended by one wait for the device. The first batches
  # warm up and find the batch size; slow work gets fewer. python/timer.py does the same with these settings.
  class Timer
    SETTINGS = { batch_seconds: 0.015, warm_up_batches: 3, timed_batches: 7, limit_seconds: 1.0 }.freeze

    def self.median(values) = values.sort[values.size / 2]

    def initialize(&synchronize)
      @synchronize = synchronize
    end

    # The median seconds a call. The caller has already made one call, which compiled whatever it needs.
    def measure(&)
      deadline = now + SETTINGS[:limit_seconds]
      times = [time_batch(1, &)]
      while times.size < SETTINGS[:warm_up_batches] + SETTINGS[:timed_batches] && now < deadline
        times << time_batch((SETTINGS[:batch_seconds] / times.last).ceil, &)
      end
      Timer.median(times.last(SETTINGS[:timed_batches]))
    end

    private

    def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

    def time_batch(calls, &)
      @synchronize.call
      started = now
      calls.times(&)
      @synchronize.call
      (now - started) / calls
    end
  end
end
