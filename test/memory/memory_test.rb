# frozen_string_literal: true

require_relative "../test_helper"

class MemoryTest < Test::Unit::TestCase
  Pool = Cumo::CUDA::MemoryPool
  MIB = 2**20

  # Five times the most that the pool may hold passes through it.
  test "memory stays flat in a loop that never calls free" do
    limit = gpu? ? 768 : 256
    peak, last = in_child(<<~RUBY)
      a = Cumo::SFloat.ones(2**20)
      [Array.new(#{limit * 5 / 4}) { (a += 1).evaluate && Cumo::CUDA::MemoryPool.total_bytes }.max, a[0]]
    RUBY
    assert_operator(peak, :<=, limit * MIB)
    assert_equal((limit * 5 / 4) + 1, last)
  end

  test "free gives the bytes back at once, and the next array reuses them" do
    assert_equal([4 * MIB, 0, true], in_child(<<~RUBY))
      pool = Cumo::CUDA::MemoryPool
      a = Cumo::SFloat.new(2**20).seq.evaluate
      held, total = pool.used_bytes, pool.total_bytes
      a.free
      [held, pool.used_bytes, Cumo::SFloat.new(2**20).seq.evaluate && pool.total_bytes == total]
    RUBY
  end

  test "the peak is the most that arrays have held since it was reset" do
    assert_equal([12 * MIB, 4 * MIB, 8 * MIB], in_child(<<~RUBY))
      pool = Cumo::CUDA::MemoryPool
      kept, large = [2**20, 2**21].map { |size| Cumo::SFloat.new(size).seq.evaluate }
      large.free
      peaks = [pool.peak_bytes]
      pool.reset_peak
      peaks << pool.peak_bytes
      (kept + 1).evaluate.free
      peaks << pool.peak_bytes
    RUBY
  end

  test "free_all_blocks returns what is free and keeps what is used" do
    assert_equal([[true, true], 4999, [0, 0, 0]], in_child(<<~RUBY))
      pool = Cumo::CUDA::MemoryPool
      kept, large = [5000, 2**23].map { |size| Cumo::Int32.new(size).seq.evaluate }
      large.free
      pool.free_all_blocks
      facts = [[pool.total_bytes < 2**25, pool.total_bytes == pool.used_bytes + pool.free_bytes], kept[-1]]
      kept.free
      pool.free_all_blocks
      facts << [pool.total_bytes, pool.free_bytes, pool.n_free_blocks]
    RUBY
  end

  test "CUMO_MEMORY_POOL=OFF keeps nothing" do
    assert_equal([false, 0], in_child(<<~RUBY, CUMO_MEMORY_POOL: "OFF"))
      Cumo::SFloat.new(5000).seq.evaluate.free
      [Cumo::CUDA::MemoryPool.enabled?, Cumo::CUDA::MemoryPool.total_bytes]
    RUBY
  end

  test "arrays outlive a switch of the pool" do
    pooled = Cumo::Int32.new(5000).seq.evaluate
    assert_true(Pool.disable)
    unpooled = (pooled + 1).evaluate
    assert_false(Pool.enable)
    assert_equal([4999, 5000], [pooled, unpooled].map { |a| a.max.tap { a.free } })
  ensure
    Pool.enable
  end

  test "running out of memory raises with the size, each time, and leaves everything usable" do
    kept = Cumo::Int32.new(5000).seq + 1
    expected = device_count.zero? ? NoMemoryError : Cumo::CUDA::OutOfMemoryError
    huge = nil
    2.times do
      error = assert_raise(expected) { (huge ||= Cumo::UInt8.new(2**50).seq).evaluate }
      assert_match(/cannot allocate #{2**50} bytes; arrays hold \d+ bytes and the pool \d+/, error.message)
    end
    huge&.free
    assert_equal(5000, kept.max)
  end

  test "a call that raises leaks nothing" do
    assert_operator(in_child(<<~RUBY), :<=, MIB)
      a = Cumo::Int32.zeros(20_000).evaluate
      300.times do
        Cumo::DFloat.zeros(20_000).store([1, "x"]) rescue TypeError
        (a + 1) / a rescue ZeroDivisionError
      end
      GC.start
      Cumo::CUDA::MemoryPool.used_bytes
    RUBY
  end

  test "pending results and views survive GC.stress and compaction" do
    assert_equal([[8, 2], 12, "IndexError"], in_child(<<~RUBY))
      GC.stress = true
      view = (Cumo::Int32[[1, 2], [3, 4]].transpose * 2)[Cumo::Int32[3, 0]]
      pending = view + Cumo::Int32.ones(2)
      GC.stress = false
      GC.compact if GC.respond_to?(:compact)
      [view.to_a, pending.sum, (view[2] rescue $!.class.name)]
    RUBY
  end
end
