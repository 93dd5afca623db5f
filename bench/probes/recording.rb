# frozen_string_literal: true

# How long it takes to record an op that nothing reads, and to call a C method that only returns a new object.
# Both include collecting the result.

require "cumo"
require "json"
require_relative "../ruby/timer"

timer = Bench::Timer.new(batch_seconds: 0.01, warm_up_batches: 3, timed_batches: 7, limit_seconds: 1) { nil }
a, b = Array.new(2) { Cumo::SFloat.new(1_000_000).rand.evaluate }
puts JSON.generate({ bare_seconds: timer.measure { Object.new }, seconds: timer.measure { a + b } })
