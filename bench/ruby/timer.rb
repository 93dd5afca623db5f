# frozen_string_literal: true

module Bench
  # Times batches of back-to-back calls, each batch ended by one wait for the device. The first batches warm up and
  # find the batch size. Slow work gets fewer, but at least three. python/timer.py does the same.
  class Timer
    FEWEST_BATCHES = 3

    def self.now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

    # What the loop itself costs for each call. It would otherwise hide differences between very cheap calls.
    def self.overhead
      @overhead ||= Array.new(5) { new(batch_seconds: 0) { nil }.time_batch(10_000, false) { nil } }.min
    end

    def initialize(settings, &synchronize)
      @settings = settings
      @synchronize = synchronize
    end

    # The median seconds a call. With `evaluate`, each result is a deferred array, which is forced.
    def measure(evaluate: false, &work)
      deadline = Timer.now + @settings[:limit_seconds]
      times = [time_batch(1, evaluate, &work)]
      times << time_batch((@settings[:batch_seconds] / times.last).ceil, evaluate, &work) until done?(times, deadline)
      median = median(times.last(@settings[:timed_batches]))
      [median - Timer.overhead, median / 2].max
    end

    def time_batch(calls, evaluate)
      @synchronize.call
      left = calls
      started = Timer.now
      if evaluate
        yield.evaluate while (left -= 1) >= 0
      else
        yield while (left -= 1) >= 0
      end
      @synchronize.call
      (Timer.now - started) / calls
    end

    private

    def median(values) = values.sort[values.size / 2]

    def done?(times, deadline)
      times.size >= (Timer.now < deadline ? @settings[:warm_up_batches] + @settings[:timed_batches] : FEWEST_BATCHES)
    end
  end
end
