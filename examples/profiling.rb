# frozen_string_literal: true

# Heat spreads over a plate. One line of the loop waits for the GPU at every step, and the profile finds it.
#
#   ruby -Ilib examples/profiling.rb [TRACE.json]

require "cumo"

SIDE = 1024
STEPS = 100

def relax(plate)
  peaks = []
  STEPS.times do
    vertical = plate[0..-3, 1..-2] + plate[2.., 1..-2]
    horizontal = plate[1..-2, 0..-3] + plate[1..-2, 2..]
    plate[1..-2, 1..-2] = (vertical + horizontal) / 4
    peaks << plate.max # A Float has to come from the device. With `keepdims: true` it would stay there.
  end
  peaks
end

plate = Cumo::SFloat.zeros(SIDE, SIDE)
plate[SIDE / 2, SIDE / 2] = 1000
relax(plate.dup) # Compiles the kernels, so that the profile shows the steady state.

profile = Cumo.profile { relax(plate) }
puts profile
puts "Open #{profile.save_trace(ARGV.first)} in Perfetto." if ARGV.first
