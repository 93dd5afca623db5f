# frozen_string_literal: true

require_relative "../test_helper"

class ConcurrencyTest < Test::Unit::TestCase
  FORKING = <<~RUBY
    def in_fork
      IO.pipe do |reader, writer|
        pid = fork { writer.write((yield rescue "\#{$!.class}: \#{$!.message}")) }
        writer.close
        Process.kill(:KILL, pid) unless reader.wait_readable(120)
        [reader.read, Process.wait2(pid).last.success?]
      end
    end
    require "io/wait"
  RUBY

  test "threads that force one pending result all get its value" do
    pending = (Cumo::Int64.new(500_000).seq * 2) + 1
    assert_equal([500_000**2] * 6, Array.new(6) { Thread.new { pending.sum } }.map(&:value))
  end

  test "threads write their own rows of one array" do
    a = Cumo::Int32.zeros(4, 100_000)
    Array.new(4) { |row| Thread.new { 20.times { a[row, true].inplace + (row + 1) } } }.each(&:join)
    assert_equal([[20, 40, 60, 80]] * 2, a.minmax(axis: 1).map(&:to_a))
  end

  test "killing a busy thread leaves its arrays usable" do
    a = Cumo::Int32.ones(1_000_000).evaluate
    started = Queue.new
    worker = Thread.new { loop { started << (a * 2).sum } }
    3.times { started.pop }
    worker.kill.join
    assert_equal(2_000_000, (a.inplace + 1).sum)
  end

  test "Ractors compute side by side" do
    assert_equal([1, 2, 3].map { |n| n * 10 * 200_000 }, in_child(<<~RUBY))
      ractors = [1, 2, 3].map { |n| Ractor.new(n) { |k| Array.new(10) { (Cumo::Int32.ones(200_000) * k).sum }.sum } }
      ractors.map { |ractor| ractor.respond_to?(:value) ? ractor.value : ractor.take }
    RUBY
  end

  test "the CPU back end and its pending results survive fork" do
    assert_equal([["2000000", true], 2_000_000], in_child(<<~RUBY, CUMO_BACKEND: "cpu", CUMO_NUM_THREADS: 3))
      #{FORKING}
      a = Cumo::Int32.ones(1_000_000).evaluate
      pending = a + 1
      [in_fork { pending.sum }, pending.sum]
    RUBY
  end

  test "a fork while another thread computes does not hang the child" do
    assert_equal([["500000", true]] * 5, in_child(<<~RUBY, CUMO_BACKEND: "cpu", CUMO_NUM_THREADS: 3))
      #{FORKING}
      a = Cumo::DFloat.ones(500_000).evaluate
      Thread.new { loop { Cumo::NMath.sin(a).sum } }
      Array.new(5) { Thread.pass || in_fork { a.sum.to_i } }
    RUBY
  end

  test "require and small work do not start CUDA, so a forked child can" do
    needs_gpu
    assert_equal(["[100000, :cuda]", true], in_child(<<~RUBY, CUMO_HOST_LIMIT: nil, CUMO_BACKEND: nil))
      #{FORKING}
      (Cumo::Int32[1, 2] + 1).sum
      in_fork { [Cumo::Int32.ones(100_000).sum, Cumo.backend].inspect }
    RUBY
  end

  test "a child forked after CUDA started gets a clear error, and the parent carries on" do
    needs_gpu
    (message, exited), sum = in_child(<<~RUBY)
      #{FORKING}
      a = Cumo::Int32.ones(100_000).evaluate
      [in_fork { a.sum }, a.sum]
    RUBY
    assert_match(/\ACumo::CUDA::RuntimeError: .*fork/, message)
    assert_equal([true, 100_000], [exited, sum])
  end
end
