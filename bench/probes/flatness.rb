# frozen_string_literal: true

# The most that the pool and the process hold, in each half of a long loop that never calls `free`. The arguments are
# whether a round's result is "dropped", "held" by a closure or added to an "average"; "plain" or "compiled"; the size.

require "cumo"
require "json"

ROUNDS = 10_000

def resident_bytes = 1024 * Integer(File.read("/proc/self/status")[/^VmHWM:\s*(\d+)/, 1])

kind, mode, size = ARGV
a = Cumo::SFloat.new(Integer(size)).rand.evaluate
average = a.new_zeros
step = proc { |x, round| (x * 0.5) + round }
step = Cumo.compile(&step) if mode == "compiled"
body = { "dropped" => ->(round) { step.call(a, round).evaluate },
         "held" => ->(round) { a = step.call(a, round).evaluate },
         "average" => ->(round) { average = (0.99 * average) + (0.01 * step.call(a, round).evaluate) } }.fetch(kind)

peak = 0
halves = (1..ROUNDS).each_slice(ROUNDS / 2).map do |rounds|
  rounds.each { |round| peak = [peak, Cumo::CUDA::MemoryPool.total_bytes].max if body.call(round) }
  [peak, resident_bytes]
end
Cumo.synchronize
puts JSON.generate(%i[pool_bytes host_bytes].zip(halves.transpose).to_h)
