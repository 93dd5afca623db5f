# frozen_string_literal: true

# How long the whole process of examples/red_chainer/mnist.rb takes with an empty kernel cache, and then again.
# Its images are random. The argument is the number of iterations.

require "json"
require "tmpdir"
require_relative "../harness/library"
require_relative "../ruby/timer"

EXAMPLE = File.expand_path("../../examples/red_chainer/mnist.rb", __dir__)
COUNTS = { "train" => 6000, "t10k" => 1000 }.freeze

def write_idx(path, shape, bytes) = File.binwrite(path, [0x800 + shape.size, *shape].pack("N*") + bytes)

def write_data(folder, random)
  COUNTS.each do |split, count|
    write_idx("#{folder}/#{split}-images-idx3-ubyte", [count, 28, 28], random.bytes(count * 28 * 28))
    write_idx("#{folder}/#{split}-labels-idx1-ubyte", [count], Array.new(count) { random.rand(10) }.pack("C*"))
  end
end

def seconds(folder)
  # NVRTC also uses the driver's cache.
  caches = { "CUMO_CACHE_DIR" => "#{folder}/kernels", "CUDA_CACHE_PATH" => "#{folder}/driver" }
  started = Bench::Timer.now
  system(caches, *Bench::Library::RUBY, EXAMPLE, "--data", folder, "--iterations", ARGV.fetch(0), out: File::NULL) or
    abort "the example failed"
  Bench::Timer.now - started
end

if Gem::Specification.find_all_by_name("red-chainer").empty?
  puts JSON.generate({ skipped: "needs red-chainer" })
else
  Dir.mktmpdir do |folder|
    write_data(folder, Random.new(0))
    puts JSON.generate({ cold_seconds: seconds(folder), warm_seconds: seconds(folder) })
  end
end
