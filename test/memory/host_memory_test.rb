# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"

# Host memory that the pool has had no use for goes back to the system.
class HostMemoryTest < Test::Unit::TestCase
  # `settles_below?` runs its block until the process has grown by less than so many MiB. Its deadline is a watchdog.
  PRELUDE = <<~RUBY
    def resident = (File.read("/proc/self/statm").split[1].to_i * Etc.sysconf(Etc::SC_PAGESIZE)) >> 20
    def array(mib) = Cumo::Int32.new(mib << 18).fill(7).evaluate

    def settles_below?(mib)
      deadline = Time.now + 30
      block_given? ? yield : sleep(0.05) until (settled = resident - START < mib) || Time.now > deadline
      settled
    end

    require "etc"
    START = resident
  RUBY

  def on_cpu(code) = in_child(PRELUDE + code, **PLAIN_CPU, CUMO_MEMORY_POOL: nil)

  data("freed" => "array(800).free", "collected" => "Thread.new { array(800) && nil }.join; GC.start",
       "collected, but for a part" => "part = Thread.new { array(400)[0...100_000].dup }.value; GC.start",
       "in many arrays" => "Array.new(100) { array(4) }.each(&:free)")
  test "it goes back while the program is idle" do |code|
    assert_true(on_cpu("array(20).free; Cumo::CUDA::MemoryPool.free_all_blocks; #{code}; settles_below?(100)"))
  end

  test "it goes back while the program does small work" do
    assert_true(on_cpu("array(400).free; settles_below?(100) { (array(12) + 1).evaluate.free }"))
  end

  test "the rest of a chunk goes back around an array that took part of it" do
    assert_equal([true, [7, 7], [7, 7]], on_cpu(<<~RUBY))
      array(400).free
      kept = array(120)
      [settles_below?(200), kept.minmax, array(200).minmax]
    RUBY
  end

  test "it goes back in a forked child" do
    assert_true(on_cpu(<<~RUBY))
      require "support/forking"
      large = array(400)
      Object.new.extend(Forking).in_fork { large.free && settles_below?(100) }
    RUBY
  end

  # One fault for each huge page is the fewest that fresh memory can take.
  test "a loop keeps the block that it reuses, while one that it does not goes back" do
    is_settled, faults = on_cpu(<<~RUBY)
      def faults = File.read("/proc/self/stat").split[9].to_i
      [array(100), array(500)].each(&:free)
      rounds = []
      [settles_below?(200) { rounds << -faults + (array(100).free && faults) }, rounds.drop(1).max]
    RUBY
    assert_equal([true, true], [is_settled, faults < 50], "#{faults} page faults")
  end
end
