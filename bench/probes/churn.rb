# frozen_string_literal: true

# A loop that drops a large array at each step: left to the collector, and with `free`.
# The arguments are the array's size and the number of other Ruby objects to keep alive.

require "cumo"
require "json"
require_relative "../ruby/timer"

size, objects = ARGV.map { |argument| Integer(argument) }
CROWD = Array.new(objects) { Object.new }
3.times { GC.start } # They are old, as a program's long-lived objects would be.

# A batch must span several collections, or the median would leave them out.
timer = Bench::Timer.new(batch_seconds: 0.1, warm_up_batches: 3, timed_batches: 5, limit_seconds: 2) { Cumo.synchronize }
a = Cumo::SFloat.new(size).rand.evaluate
peak_bytes = 0
step = lambda do
  a = ((a * 0.5) + 1).evaluate
  peak_bytes = [peak_bytes, Cumo::CUDA::MemoryPool.total_bytes].max
end

seconds = timer.measure { step.call }
collected = { seconds:, peak_bytes: }
freeing_seconds = timer.measure { a.tap { step.call }.free }
puts JSON.generate({ **collected, freeing_seconds: })
