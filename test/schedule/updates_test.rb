# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/random_updates"
require_relative "../support/scheduling"

# A write to part of an array is a node. CUMO_TEST_PROGRAMS sets how many random runs a test makes.
class UpdatesTest < Test::Unit::TestCase
  include Scheduling

  setup { @a, @b = Array.new(2) { |seed| matrix(seed) } }

  def needs_waiting_writes
    needs_fusion
    needs_devices
  end

  data(:batch, [*0..3])
  test "random writes among pending readers give Numo's answers" do |data|
    count = Integer(ENV.fetch("CUMO_TEST_PROGRAMS") { gpu? ? 1 : 12 })
    count.times.map { |number| (number * 4) + data[:batch] }.each do |seed|
      wanted, seen = [Numo, Cumo].map { |xm| RandomUpdates.new(xm, seed).observations }
      assert_equal(wanted, seen, "seed #{seed}")
    end
  end

  test "a device's small write waits, and takes over the array's memory" do
    needs_waiting_writes
    assert_stats({ launches: 1, allocations: 0 }) do
      assert_stats({ launches: 0 }) { @a[3, true] = @b[4, true] * 2 }
      @a.evaluate
    end
    assert_same_value(@b[4, true] * 2, @a[3, true])
  end

  test "writes to different parts of an array share launches" do
    needs_waiting_writes
    assert_plan_of([@a, @b], { launches: 2, allocations: 0 }) do |a, b|
      16.times { |row| a[row, true] = b[-row, true] + row }
      a
    end
  end

  test "zeros that later writes cover are never made" do
    needs_waiting_writes
    assert_plan_of([@a], { launches: 1, allocations: 1 }) do |a, xm|
      both = xm::SFloat.zeros(SHAPE.first, 2 * SHAPE.last)
      both[true, (0..).step(2)] = a + 1
      both[true, (1..).step(2)] = a - 1
      both
    end
  end

  test "the write's own kernel saves its region for what has read that" do
    needs_fusion
    before = nil
    wanted = in_numo(@a).first[1..200, 1..] * 2
    assert_stats({ launches: 1, allocations: 1 }) do
      before = @a[1..200, 1..] * 2
      @a[1..200, 1..] += 1
      @a.evaluate
    end
    assert_same_value([wanted, (wanted / 2) + 1], [before, @a[1..200, 1..]])
  end

  test "a small write beside readers of everything copies only what it overwrites" do
    needs_fusion
    original, = in_numo(@a)
    results = nil
    assert_stats({ launches: 8, allocations: 8 }) do
      results = Array.new(8) { |row| (@a * 2).tap { @a[row, true] = 7 } }
      @a.evaluate
    end
    assert_same_value(Array.new(8) { |row| (original * 2).tap { original[row, true] = 7 } }, results)
  end

  test "writes of one source into two caches share a launch, with the saving of what they overwrite" do
    needs_waiting_writes
    source = matrix(2)
    wanted = in_numo(@a, @b).map { |cache| cache * 2 }
    readers = nil
    assert_stats({ launches: 1, allocations: 2 }) do
      readers = [@a, @b].map { |cache| cache * 2 }
      [@a, @b].each_with_index { |cache, row| cache[7, true] = source[row, true] }
      Cumo.evaluate(@a, @b)
    end
    assert_same_value([*wanted, source[1, true]], [*readers, @b[7, true]])
  end

  test "the steps of a stencil on two grids share their launches, and the copies of their borders" do
    needs_waiting_writes
    assert_plan_of([@a, @b], { launches: 7 }) do |*start, _|
      u, v = start.map(&:dup)
      5.times do
        mixed = u[1..-2, 1..-2] - v[1..-2, 1..-2]
        [u, v].each { |grid| grid[1..-2, 1..-2] = grid[0..-3, 1..-2] - grid[1..-2, 2..] + mixed }
      end
      [u, v]
    end
  end

  test "the parts that a loop of writes saves share launches" do
    needs_fusion
    grid = Cumo::Int32.ones(2000, 2000).evaluate
    sums = nil
    counts = stats_during do
      sums = Array.new(99) { |row| (grid[row, true] + row).tap { |sum| grid[row + 1, true] = sum } }
      grid.evaluate
    end
    assert_operator(counts[:launches], :<=, 120)
    assert_equal(Array.new(99) { |row| 1 + (0..row).sum }, sums.map(&:max))
  end

  test "a write beside a block of columns that is still to be read copies nothing" do
    needs_fusion
    left = nil
    wanted = in_numo(@a).first[true, 0...200] + 1
    assert_stats({ launches: 1, allocations: 0 }) do
      left = @a[true, 0...200] + 1
      @a[true, 200..] = 0
      @a.evaluate
    end
    assert_same_value(wanted, left)
  end
end
