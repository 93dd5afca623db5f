# frozen_string_literal: true

# A loop that drops a large array at each step: left to the collector, and with `free`. The arguments are the array's
# size, the number of other Ruby objects to keep alive, and whether the array is a "temporary" or is "kept" for a step.

require "cumo"
require "json"
require_relative "../ruby/timer"

size, objects = ARGV.first(2).map { |argument| Integer(argument) }
CROWD = Array.new(objects) { Object.new }
3.times { GC.start } # They are old, as a program's long-lived objects would be.

# A batch must span several collections, or the median would leave them out.
timer = Bench::Timer.new(batch_seconds: 0.1, warm_up_batches: 3, timed_batches: 5, limit_seconds: 2) { Cumo.synchronize }
a = Cumo::SFloat.new(size).rand.evaluate
step = ARGV[2] == "kept" ? -> { a = ((a * 0.5) + 1).evaluate } : -> { ((a * 0.5) + 1).evaluate }

freeing_seconds = timer.measure { ((a * 0.5) + 1).evaluate.free }
live_bytes = Cumo::CUDA::MemoryPool.total_bytes
peak_bytes = 0
seconds = timer.measure { peak_bytes = [peak_bytes, Cumo::CUDA::MemoryPool.total_bytes].max if step.call }
puts JSON.generate({ seconds:, peak_bytes:, freeing_seconds:, live_bytes: })
