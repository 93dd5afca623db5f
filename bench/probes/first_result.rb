# frozen_string_literal: true

# How long the first result takes, once the driver has started and made its context without Cumo.

require "cumo"
require "fiddle"
require "json"

def seconds
  started = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  yield
  Process.clock_gettime(Process::CLOCK_MONOTONIC) - started
end

def call(driver, name, *arguments)
  types = arguments.map { |argument| argument.is_a?(Integer) ? Fiddle::TYPE_INT : Fiddle::TYPE_VOIDP }
  status = Fiddle::Function.new(driver[name], types, Fiddle::TYPE_INT).call(*arguments)
  abort "#{name} failed with error #{status}" unless status.zero?
end

cuda_seconds = seconds do
  driver = Fiddle.dlopen("libcuda.so.1")
  call(driver, "cuInit", 0)
  call(driver, "cuDevicePrimaryCtxRetain", Fiddle::Pointer.malloc(Fiddle::SIZEOF_VOIDP, Fiddle::RUBY_FREE), 0)
end
first = seconds { (Cumo::Int32.new(1_000_000).seq * 2).sum == 999_999_000_000 or abort "the result is wrong" }
abort "the work did not run on the GPU" if Cumo.stats[:device_launches].zero?
puts JSON.generate({ cuda_seconds:, seconds: first })
