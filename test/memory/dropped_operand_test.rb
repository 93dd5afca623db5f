# frozen_string_literal: true

require_relative "../test_helper"

# A small pending result must not keep alive the large array that it was taken from.
class DroppedOperandTest < Test::Unit::TestCase
  MIB = 2**20
  SIZE = 4_000_000
  PARTS = {
    "dup" => "big[0...40_000].dup",
    "arithmetic" => "big[0...40_000] * 2",
    "two parts" => "big[0...20_000] + big[-20_000..]",
    "a chain" => "((big[0...40_000] * 2) + 1).abs",
    "cast" => "Cumo::Int64.cast(big[0...40_000])",
    "reshape" => "big[0...40_000].reshape(200, 200)",
    "steps" => "big[(0..) % 100].reverse.dup",
    "indices" => "big[Cumo::Int32.new(40_000).seq * 7].dup",
    "few elements" => "big[(0..) % 400_000].dup"
  }.freeze

  # The large arrays are made in a thread of their own, so that no stack still points at them.
  data(PARTS)
  test "once the array is collected, only the part that is read stays, with its values" do |part|
    used, total, is_right = in_child(<<~RUBY)
      pool = Cumo::CUDA::MemoryPool
      take = ->(start) { Cumo::DFloat.new(#{SIZE}).seq(start).evaluate.then { |big| #{part} } }
      parts = Thread.new { Array.new(3, &take) }.value
      GC.start
      [pool.used_bytes, pool.free_all_blocks || pool.total_bytes, parts == Array.new(3) { take.call(_1).evaluate }]
    RUBY
    assert_equal([true] * 3, [used < 2 * MIB, total <= 4 * MIB, is_right], "#{used} of #{total} bytes")
  end

  # The bytes that the pool gets back in the block.
  def released
    GC.start
    before = Cumo::CUDA::MemoryPool.used_bytes
    yield
    before - Cumo::CUDA::MemoryPool.used_bytes
  end

  data(:dtype, %i[Bit UInt8 HFloat Int64 DComplex])
  test "free gives the rest of the array back at once" do |data|
    big = Cumo.const_get(data[:dtype]).cast(Cumo::Int32.new(4 * SIZE).seq % 3 % 2).evaluate
    bytes = big.byte_size
    part = big[5...40_005].dup
    assert_operator(released { big.free }, :>, 0.99 * bytes)
    assert_equal(Array.new(40_000) { (_1 + 5) % 3 % 2 }, part.to_a)
  end

  test "the array goes as soon as its last large reader has been computed" do
    needs_fusion
    big = Cumo::Int32.new(SIZE).seq.evaluate
    part = big[0...40_000] + 1
    whole = big.eq(7)
    big.free
    assert_operator(released { whole.evaluate }, :>, 3 * SIZE)
    assert_equal([40_000, 1], [part.max, whole.count_true])
  end

  test "a slice of a live array fuses with no copy, also across a collection" do
    needs_fusion
    big = Cumo::SFloat.new(SIZE).seq.evaluate
    assert_stats(launches: 1) { assert_equal(80_000, (big[0..40_000].dup * 2).tap { GC.start }.max) }
  end

  test "a result that reads much of a freed array still fuses" do
    needs_fusion
    big = Cumo::SFloat.new(SIZE).seq.evaluate
    assert_stats(launches: 1) { assert_equal(SIZE, (big[0..(SIZE / 2)] * 2).tap { big.free }.max) }
  end

  test "threads may read the parts while their arrays are freed" do
    bigs = Array.new(20) { Cumo::Int32.new(SIZE / 4).seq(_1).evaluate }
    parts = bigs.map { _1[0...100_000] + 1 }
    readers = Array.new(2) { Thread.new { parts.map { |part| (part * 2).max } } }
    bigs.each { |big| Thread.pass || big.free }
    assert_equal([Array.new(20) { 2 * (100_000 + _1) }] * 2, readers.map(&:value))
  end
end
