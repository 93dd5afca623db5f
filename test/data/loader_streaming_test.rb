# frozen_string_literal: true

require_relative "../test_helper"
require "timeout"
require_relative "../support/loader_samples"

# The threads and buffers behind a loader.
class LoaderStreamingTest < Test::Unit::TestCase
  include LoaderSamples

  setup { @threads = Thread.list }

  def streamed(**options) = loader(npy(numbers(1000)), batch_size: 10, resident: false, **options)

  def descriptors = Dir.children("/proc/self/fd").size

  def assert_no_thread_left
    assert_equal([], Thread.list - @threads)
    assert_true(soon? { reader_threads.zero? })
  end

  data("the end" => -> {}, "break" => -> { throw :out }, "an exception" => -> { raise IOError },
       "Ctrl-C" => -> { Process.kill(:INT, Process.pid) && sleep(5) })
  test "no thread or descriptor is left after" do |leave|
    batches = loader(npy(numbers(100)), Lazy.new(100, &:itself), batch_size: 2, resident: false)
    GC.start
    before = descriptors
    handler = trap(:INT, "DEFAULT")
    catch(:out) do
      batches.each_with_index do |_, step|
        next unless step == 3

        assert_predicate(reader_threads, :positive?)
        leave.call
      end
    rescue IOError, Interrupt
      nil
    end
    assert_no_thread_left
    assert_equal(before, descriptors)
  ensure
    trap(:INT, handler)
  end

  test "a source that hangs can be interrupted" do
    assert_raise(Timeout::Error) { Timeout.timeout(0.05) { loader(Lazy.new(4) { _1 < 2 ? 0 : sleep }, batch_size: 2).to_a } }
    assert_equal([], (Thread.list - @threads).reject { _1.name&.start_with?("Timeout") })
  end

  test "leaving a pass lets an object finish its sample" do
    finished = []
    source = Lazy.new(100) { |index| finished.push(index.tap { sleep(0.05) if index == 50 }).last }
    loader(source, batch_size: 50).each { break if soon? { source.read.include?(50) } }
    assert_equal(source.read, finished)
    assert_no_thread_left
  end

  test "interrupts at any moment leave the loader whole" do
    batches = streamed(shuffle: true)
    30.times do |i|
      thread = Thread.new { loop { batches.each(&:itself) } }
      sleep(0.0001 * i)
      thread.kill.join
    end
    assert_no_thread_left
    assert_equal([*0...1000], batches.flat_map(&:to_a).sort)
  end

  test "abandoned Enumerators lose their threads and descriptors to the collector" do
    batches = loader(npy(numbers(1000)), Lazy.new(1000, &:itself), batch_size: 10, resident: false)
    GC.start
    before = descriptors
    # In a thread, so that no stale word on this stack keeps one alive.
    Thread.new { 5.times { batches.each.next } }.join
    assert_true(soon? { GC.start || (reader_threads.zero? && Thread.list == @threads && descriptors <= before) })
  end

  test "a process exits, and a forked child is told, in the middle of an epoch" do
    output, errors, status = run_ruby(<<~RUBY, **Child::PLAIN_CPU)
      require "cumo/data"
      Cumo::Data::Loader.new(#{npy(numbers(1000)).dump}, batch_size: 10, resident: false).each.next
      Cumo::Data::Loader.new(#{path("array.npy").dump}, batch_size: 10, resident: false).each_with_index do |_, step|
        Process.wait(fork || next) if step.zero?
      rescue RuntimeError
        abort
      end
      print "parent"
    RUBY
    assert_equal(["parent", true], [output, status.success?])
    assert_include(errors, "a forked child cannot go on with an epoch")
  end

  test "an error in an object surfaces in the caller, after the batches before it" do
    seen = []
    batches = loader(Lazy.new(9) { _1 == 5 ? raise(NotImplementedError, "five") : _1 }, batch_size: 2)
    assert_raise(NotImplementedError.new("five")) { batches.each { seen.concat(_1.to_a) } }
    assert_equal([0, 1, 2, 3], seen)
    assert_no_thread_left
  end

  test "an error in a reader surfaces in the caller, after the batches before it" do
    seen = []
    batches = streamed
    cut_unnoticed(path("array.npy"), 4 * 965)
    error = Cumo::FileFormatError.new("#{path("array.npy")}: the file shrank while it was read")
    assert_raise(error) { batches.each { seen.concat(_1.to_a) } }
    assert_equal([*0...30], seen)
    assert_no_thread_left
  end

  test "a streamed file that is written to raises, and one that is replaced is still read" do
    File.utime(0, 0, npy(numbers(4)))
    batches = loader(path("array.npy"), batch_size: 4, resident: false)
    File.open(path("array.npy"), "r+b") { _1.pwrite("\7", _1.size - 1) }
    assert_refused(/array.npy: the file was written to/) { batches.first }

    batches = loader(npy(numbers(4)), batch_size: 4, resident: false)
    npy(numbers(4) + 1)
    assert_equal([0, 1, 2, 3], batches.first.to_a)
  end

  test "an object's next batch is read while the caller has this one" do
    source = Lazy.new(6, &:itself)
    loader(source, batch_size: 2).each_with_index do |_, step|
      assert_true(soon? { source.read.include?([(2 * step) + 3, 5].min) })
    end
  end

  test "passes may overlap" do
    batches = streamed(shuffle: true)
    orders = Array.new(3) { Thread.new { batches.flat_map(&:to_a) } }.map(&:value)
    assert_equal([[*0...1000]] * 3, orders.map(&:sort))
  end

  test "buffers are not reused while the device is behind, and streaming never waits for it" do
    rows = Cumo::Int32.new(600, 1000).seq
    work = gpu? ? Cumo::SFloat.ones(2000, 2000) : Cumo::SFloat.ones(2, 2)
    batches = loader(npy(rows), batch_size: 10, shuffle: true, seed: 1, resident: false)
    kept = nil
    assert_stats({ syncs: 0 }) { kept = batches.map { |batch| batch.tap { work.dot(work) } } }
    assert_equal(epoch_of(loader(rows, batch_size: 10, shuffle: true, seed: 1)), kept.map { exactly(_1) })
  end

  # The buffers are 8 batches of 1 MiB, and the file is 20 times that.
  test "memory stays flat on a file many times the buffers" do
    big = file("big", idx_bytes(8, [40_960, 4096], ""))
    File.truncate(big, File.size(big) + (160 << 20))
    growth, pool, held = in_child(<<~RUBY, CUMO_MEMORY_POOL: nil)
      rss = -> { File.read("/proc/self/status")[/VmRSS:\\s*(\\d+)/, 1].to_i << 10 }
      Cumo::Data::Loader.new(Cumo::UInt8.zeros(1, 1), batch_size: 1).to_a
      loader = Cumo::Data::Loader.new(#{big.dump}, batch_size: 256, shuffle: true, resident: false)
      start = rss.call
      marks = 2.times.flat_map { loader.map { |batch| batch.free && [rss.call - start, Cumo::CUDA::MemoryPool.total_bytes] } }
      [marks.map(&:first).max - marks[16].first, marks.drop(16).map(&:last).uniq.size, marks.map(&:first).max]
    RUBY
    assert_operator(growth, :<, 2 << 20)
    assert_equal(1, pool)
    assert_operator(held, :<, 48 << 20)
  end
end
