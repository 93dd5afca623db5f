# frozen_string_literal: true

# How long `require "cumo"` takes, with nothing else loaded.

started = Process.clock_gettime(Process::CLOCK_MONOTONIC)
require "cumo"
puts %({"seconds": #{Process.clock_gettime(Process::CLOCK_MONOTONIC) - started}})
