# frozen_string_literal: true

require "cumo/data"
require "zlib"
require_relative "file_samples"

# Sources for a loader, and what comes out of it.
module LoaderSamples
  # An object with nothing but size and [], which notes what is read.
  class Lazy
    attr_reader :size, :read

    def initialize(size, &sample)
      @size = size
      @sample = sample
      @read = []
    end

    def [](index) = @sample.call(@read.push(index).last)
  end

  def self.included(test_case) = test_case.include(FileSamples)

  def loader(...) = Cumo::Data::Loader.new(...)

  def numbers(count) = Cumo::Int32.new(count).seq

  def npy(array, name = "array.npy") = path(name).tap { |path| Cumo.save(path, array) }

  # The file keeps its modification time, so only reading past its new end can tell.
  def cut_unnoticed(path, bytes)
    before = File.stat(path)
    File.truncate(path, before.size - bytes)
    File.utime(before.atime, before.mtime, path)
  end

  def idx_bytes(type, shape, elements) = [0, type, shape.size, *shape].pack("nCCN*") + elements

  # An epoch's batches, each as its class, shape and bytes.
  def epoch_of(loader) = loader.map { |batch| batch.is_a?(Array) ? batch.map { exactly(_1) } : exactly(batch) }

  def reader_threads
    Dir["/proc/self/task/*/comm"].count do |path|
      File.read(path).chomp == "cumo-loader"
    rescue Errno::ENOENT, Errno::ESRCH
      false
    end
  end

  # A thread that has been joined stays listed for a moment.
  def soon?
    500.times { yield ? (return true) : sleep(0.01) }
    false
  end
end
