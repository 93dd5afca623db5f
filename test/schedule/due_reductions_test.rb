# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/scheduling"

# A reduction waits, but runs without being asked for.
class DueReductionsTest < Test::Unit::TestCase
  include Scheduling

  setup do
    needs_fusion
    @a, @b = Array.new(2) { |seed| matrix(seed) }
    @sums = in_numo(@a).first.sum(axis: 1)
  end

  test "a reduction goes with its thread's next plan" do
    sums = nil
    assert_stats({ launches: 2 }) do
      assert_stats({ launches: 0, allocations: 0 }) { sums = @a.sum(axis: 1) }
      (@b + 1).evaluate
    end
    assert_stats({ launches: 0 }) { sums.evaluate }
    assert_same_value(@sums, sums)
  end

  data("all of it" => [->(a) { a.transpose.inplace + 1 }, 2], "a part" => [->(a) { a[0, true].fill(1).evaluate }, 2],
       "one element" => [->(a) { a[0, 0] = 99 }, 1], "free" => [:free.to_proc, 1])
  test "a reduction runs before a change to its operand, which is not copied" do |(change, launches)|
    sums = nil
    assert_stats({ launches: launches, allocations: 1 }) do
      sums = @a.sum(axis: 1)
      change.call(@a)
    end
    assert_same_value(@sums, sums)
  end

  test "a reduction of a pending value keeps what that value read" do
    sums = (@a * 2).sum(axis: 1)
    @a[0, true] = 1
    assert_same_value(@sums * 2, sums)
  end

  test "another thread's reduction stays pending, and survives a write" do
    sums = nil
    assert_stats({ launches: 1 }) do
      sums = Thread.new { @a.sum(axis: 1) }.value
      (@b + 1).evaluate
    end
    other = Thread.new { @a.sum(axis: 1) }.value
    @a[0, true] = 1
    assert_same_value([@sums] * 2, [sums, other])
  end

  test "threads that reduce and overwrite the same array each see whole values" do
    @a.fill(0).evaluate
    threads = Array.new(3) do |number|
      Thread.new { Array.new(40) { (@a * 2).sum(axis: 1).tap { @a[true, 1..] = number } } }
    end
    assert_equal([0], threads.flat_map(&:value).map(&:ptp).uniq)
  end

  test "the 33rd reduction has the others computed" do
    sums = nil
    assert_stats({ launches: 8 }) do
      assert_stats({ launches: 0 }) { sums = Array.new(32) { @a.sum(axis: 1) } }
      sums << @a.sum(axis: 1)
    end
    assert_same_value([@sums] * 33, sums)
  end

  test "saving the old values for a write runs none of 32 waiting reductions" do
    sums = other = nil
    assert_stats({ launches: 1 }) do
      twice = @a * 2
      other = twice + 1
      sums = Array.new(32) { twice.sum(axis: 1) }
      @a[0, 0] = 99
    end
    assert_same_value([@sums * 2] * 33, [*sums, (other - 1).sum(axis: 1)])
  end

  test "work on the host leaves a device's reductions waiting" do
    assert_equal([0, 3.0], in_child(<<~RUBY, **Child::PLAIN_CPU, CUMO_TEST_DEVICES: 1))
      sums = Cumo::SFloat.new(512, 256).seq.sum(axis: 1)
      total = Cumo::SFloat[1, 2].sum
      [Cumo.stats[:device_launches], total]
    RUBY
  end

  test "a forked child's small arrays work while a reduction waits for the GPU" do
    needs_gpu
    assert_equal(3.0, in_child(<<~RUBY, CUMO_HOST_LIMIT: nil))
      require "support/forking"
      include Forking
      sums = Cumo::SFloat.new(512, 256).seq.sum(axis: 1)
      in_fork { Cumo::SFloat[1, 2].sum }
    RUBY
  end

  test "a loop makes the same plan in the rounds that collect garbage" do
    launches, collections = in_child(<<~RUBY, **Child::PLAIN_CPU)
      a = Cumo::SFloat.new(70_000, 8).seq.evaluate
      launches = Array.new(120) do
        before = Cumo.stats[:launches]
        [a.sum(axis: 1), a.max(axis: 1)].each(&:evaluate)
        Cumo.stats[:launches] - before
      end
      [launches.uniq, GC.count]
    RUBY
    assert_equal([1], launches)
    assert_operator(collections, :>, 3)
  end
end
