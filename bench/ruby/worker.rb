# frozen_string_literal: true

# Measures rows on one Ruby library, for harness/worker.rb. The argument is the library's key.

require "json"
require_relative "measurer"

# By name, because the autoloader may settle for another BLAS.
def load_openblas
  require "numo/linalg/linalg"
  Numo::Linalg::Blas.dlopen(RUBY_PLATFORM.include?("darwin") ? "libopenblas.dylib" : "libopenblas.so.0")
end

def load_library(key)
  require(key == "cumo" ? "cumo" : "numo/narray")
  load_openblas if key == "openblas"
  return { version: (key == "openblas" ? Numo::Linalg : Numo::NArray)::VERSION } unless key == "cumo"

  { version: Cumo::VERSION, backend: Cumo.backend, description: Cumo.backend_description,
    devices: Cumo::CUDA::Runtime.cudaGetDeviceCount }
rescue LoadError, RuntimeError => e
  key == "cumo" ? raise : { unavailable: e.message }
end

# Whatever a library prints goes to the log.
replies = $stdout.dup.tap { |io| io.sync = true }
$stdout.reopen($stderr)

key = ARGV.fetch(0)
greeting = load_library(key)
replies.puts JSON.generate(greeting)
exit if greeting.key?(:unavailable)

measurer = Bench::Measurer.new(key == "cumo" ? Cumo : Numo)
$stdin.each_line do |line|
  reply = measurer.answer(JSON.parse(line, symbolize_names: true))
  replies.puts JSON.generate(reply, allow_nan: true)
rescue Bench::Training::Missing => e
  replies.puts JSON.generate({ skipped: e.message })
rescue StandardError, NoMemoryError, ScriptError => e
  replies.puts JSON.generate({ error: "#{e.class}: #{e.message.scrub[/.{0,500}/]} (#{e.backtrace.first})" })
end
