# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/forking"
require "timeout"

# Compiled blocks beside threads, forks, interrupts, the collector and the profiler.
class CompiledRuntimeTest < Test::Unit::TestCase
  include Forking

  def floats(size = 100_000) = Cumo::SFloat.ones(size).evaluate

  test "threads share a compiled block, and trace it at the same time" do
    scale = Cumo.compile { |x, n| (x * n).tap { Thread.pass }.sum }
    threads = Array.new(4) do |id|
      Thread.new { Array.new(30) { |round| scale.call(floats(1 + (round % 3)), id + round) } }
    end
    assert_equal(Array.new(4) { |id| Array.new(30) { (1 + (_1 % 3)) * (id + _1) } }, threads.map(&:value))
  end

  test "threads lose no write to an array from outside" do
    total = floats
    add = Cumo.compile { |n| total.inplace + n }
    Array.new(4) { Thread.new { 25.times { add.call(2) } } }.each(&:join)
    assert_equal([201, 201], total.minmax)
  end

  test "another thread's work is no part of a trace" do
    x = floats
    waiting = Thread.new { sleep.then { (x * 3).sum } }
    Thread.pass until waiting.stop?
    tracer = Thread.new { Cumo.compile { |a| (a * 2).tap { sleep }.sum }.call(x) }
    Thread.pass until tracer.stop? && tracer.backtrace_locations.first.base_label == "sleep"
    assert_equal([300_000, 200_000], [waiting.wakeup.value, tracer.wakeup.value])
  end

  test "an interrupted trace changes nothing, and the next call traces again" do
    total = floats
    seconds = 60
    add = Cumo.compile { (total.inplace + 1).tap { sleep(seconds) } }
    assert_raise(Timeout::Error) { Timeout.timeout(0.05) { add.call } }
    seconds = 0
    assert_equal([1, 2], [total[0], add.call[0]])
  end

  test "Ctrl-C ends a loop of calls, each of which has happened wholly or not at all" do
    assert_equal([true, true], in_child(<<~RUBY))
      require "support/interrupting"
      x, y = Array.new(2) { Cumo::DFloat.zeros(1_000_000) }
      step = Cumo.compile { [x.inplace + 1, y.store(x.cumsum - x.cumsum + x)] }
      step.call
      begin
        signal_soon("INT")
        loop { step.call }
      rescue Interrupt
        step.call
        [x == y, usable?]
      end
    RUBY
  end

  test "a signal's handler may compile and call" do
    assert_equal([2, 4], in_child(<<~RUBY))
      result = nil
      trap("USR1") { result = Cumo.compile { |x| x * 2 }.call(Cumo::Int32[1, 2]).to_a }
      Process.kill("USR1", Process.pid)
      sleep 0.01 until result
      result
    RUBY
  end

  test "a forked child replays, and draws its own numbers unless it was seeded" do
    omit_if(gpu?, "a child cannot use the GPU")
    rng = Cumo::Random::Generator.new
    Cumo::NArray.srand
    step = Cumo.compile { |x| [x.sum, rng.uniform(shape: 4).sum, Cumo::DFloat.new(4).rand.sum] }
    step.call(floats)
    child, traces = in_fork { [step.call(floats), step.trace_count] }
    assert_equal([[true, false, false], 1], [child.zip(step.call(floats)).map { _1.uniq.one? }, traces])
  end

  test "a trace survives collections and compaction" do
    bias = { value: floats(3) }
    step = Cumo.compile { |x, n, name:| { name => (x * (2**n)) + bias[:value] } }
    step.call(floats(3), 1, name: "y")
    GC.respond_to?(:compact) ? GC.compact : GC.start
    assert_equal([[5, 5, 5], 1], [step.call(floats(3), 2, name: "y")["y"].to_a, step.trace_count])
  end

  test "a replay schedules nothing, and waits for nothing" do
    needs_fusion
    x = floats
    step = Cumo.compile { |a, n| (a - a.mean) * n }
    step.call(x, 1)
    assert_stats(syncs: 0, compiles: 0, bytes_to_host: 0) { 3.times { step.call(x, _1) } }
  end

  test "the profiler and the plan name the block's lines" do
    step = Cumo.compile { |x| (x * 2).sum(keepdims: true) }
    line = "#{File.basename(__FILE__)}:#{__LINE__ - 1}"
    x = floats
    2.times do
      assert_include(Cumo.profile { step.call(x) }.to_s, line)
      assert_include(Cumo.explain(out: nil) { step.call(x) }.to_s, line)
    end
  end
end
