# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"
require_relative "../support/fault_injection"

class ForkTest < Test::Unit::TestCase
  include FaultInjection

  REFUSAL = /\ACumo::CUDA::RuntimeError: CUDA cannot be used in a forked child/

  # The injector ends a child that reaches the driver, be it from a finalizer or at exit.
  def on_cuda(driver, code, **variables)
    needs_driver(driver)
    with_driver(driver, <<~RUBY, **variables)
      %w[faults/injector faults/scenario support/forking].each { |file| require file }
      Faults::Injector.new(LIBRARY, stand_in: #{driver == :stand_in}, host: false)
      include Forking
      #{code}
    RUBY
  end

  def on_cpu(code)
    code = "require 'support/forking'; include Forking\n#{code}"
    in_child(code, **PLAIN_CPU, CUMO_NUM_THREADS: 3, OPENBLAS_NUM_THREADS: 2)
  end

  data("GPU" => :real, "stand-in" => :stand_in)
  test "a child forked after small work starts CUDA for itself, and so does the parent" do |driver|
    assert_equal([[:cuda, true]] * 2, on_cuda(driver, <<~RUBY, CUMO_HOST_LIMIT: nil, CUMO_BACKEND: nil))
      (Cumo::Int32[1, 2] + 1).sum
      bytes = [*1..100_000].pack("l*")
      work = -> { [Cumo.backend, Cumo::Int32.from_binary(bytes).to_binary == bytes && Cumo.stats[:bytes_to_host] > 0] }
      [in_fork(&work), work.call]
    RUBY
  end

  data("GPU" => :real, "stand-in" => :stand_in)
  test "a child forked after CUDA started is refused everywhere and exits cleanly; the parent is unharmed" do |driver|
    before, child, after = on_cuda(driver, <<~RUBY, CUMO_MEMORY_POOL: "OFF")
      include Faults
      steps = Scenario.steps(:engine, :libraries, :cuda).merge(Scenario::WRITES)
      run = lambda do |operands|
        Cumo::CUDA::MemoryPool.free_all_blocks
        steps.values.zip(operands).map { |pair| outcome { Scenario.plain(Scenario.call(*pair)) } }
      end
      fresh = -> { steps.map { Scenario.operand } }
      before = run.call(fresh.call)
      operands = fresh.call
      exported = operands.first.dup.to_dlpack
      child = in_fork do
        refusals = steps.keys.zip(run.call(operands)).to_h
        exported.close
        operands.each(&:free)
        GC.start
        Cumo::CUDA::MemoryPool.free_all_blocks
        refusals.merge("waiting" => outcome { Cumo.synchronize })
      end
      [before, child, run.call(operands)]
    RUBY
    assert_equal({}, child.reject { |_, message| REFUSAL.match?(message.to_s) })
    assert_equal([], before.grep(/\ACumo::/)) if driver == :real
    assert_equal(before.grep_v(String), after.grep_v(String))
  end

  test "a child's write of an element is refused at once, even if the parent left others waiting to go up" do
    refusals = on_cuda(:stand_in, <<~RUBY)
      arrays = Array.new(2) { Cumo::Int32.from_binary("abcd" * 100_000) }
      arrays.last[0] = 1
      in_fork { arrays.map { |array| outcome { array[1] = 2 }.to_s } }
    RUBY
    assert_equal([true, true], refusals.map { |message| REFUSAL.match?(message) })
  end

  data("GPU" => :real, "stand-in" => :stand_in)
  test "a child writes small arrays while the parent's writes wait for the GPU" do |driver|
    assert_equal([[5, 2], [7, 2], [3, 4], [3, 4]], on_cuda(driver, <<~RUBY, CUMO_HOST_LIMIT: nil))
      large = Array.new(32) { Cumo::Int32.new(100_000, 2).seq.evaluate }
      fresh, uploaded, unread = Array.new(3) { Cumo::Int32[1, 2] }
      (large.first + uploaded).evaluate
      large.zip([fresh, uploaded]) { |array, small| array.inplace + (small || 1) }
      [in_fork { fresh.tap { fresh[0] = 5 }.to_a }, in_fork { uploaded.tap { uploaded[0] = 7 }.to_a },
       in_fork { fresh.store(Cumo::Int32[3, 4]).to_a }, in_fork { unread.store(Cumo::Int32[3, 4]).to_a }]
    RUBY
  end

  test "asking for the back end starts CUDA, and the child is told so" do
    message, small = on_cuda(:stand_in, <<~RUBY, CUMO_HOST_LIMIT: nil)
      Cumo.backend
      in_fork { [outcome { Cumo::Int32.ones(100_000).sum }, Cumo::Int32[1, 2].sum] }
    RUBY
    assert_match(/#{REFUSAL}.*Cumo.backend/, message)
    assert_equal(3, small)
  end

  data("Cumo's loops" => "Cumo::NMath.sin(a).sum && (a + 1).sort.sum", "BLAS" => "a.dot(a).sum",
       "LAPACK" => "Cumo::Linalg.lu_fact(a).first.sum")
  test "on the CPU, a fork harms neither the child nor the threads that are in" do |work|
    omit_if(gpu?, "runs where there is no GPU")
    assert_equal([true] * 8, on_cpu(<<~RUBY))
      require "cumo/linalg"
      a = (Cumo::DFloat.eye(300) + 1).evaluate
      expected = (#{work})
      is_right = -> { ((#{work}) - expected).abs < 1e-6 }
      going = true
      threads = Array.new(2) { Thread.new { nil while (right = is_right.call) && going; right } }
      children = Array.new(6) { sleep(0.005) && in_fork(&is_right) }
      going = false
      children + threads.map { |thread| thread.join(Forking::PATIENCE) ? thread.value : exit!(1) }
    RUBY
  end

  FORKS = {
    "fork" => "in_fork { a.ptp }",
    "popen" => "IO.popen('-') { |pipe| pipe ? pipe.read.to_i : print(a.ptp) }"
  }.freeze

  data(FORKS)
  test "the child finds no array half written by another thread" do |fork|
    assert_equal([0] * 12, on_cpu(<<~RUBY))
      a = Cumo::Int32.zeros(8_000_000).evaluate
      Thread.new { loop { a.inplace + 1 } }
      Array.new(12) { sleep(0.003) && #{fork} }
    RUBY
  end

  test "nor does a daemon" do
    output, = run_ruby(<<~RUBY, **PLAIN_CPU)
      require "cumo"
      a = Cumo::Int32.zeros(8_000_000).evaluate
      8.times do
        Thread.new { loop { a.inplace + 1 } }
        sleep(0.02)
        Process.daemon(true, true)
        $stdout.syswrite(a.ptp)
      end
    RUBY
    assert_equal("0" * 8, output)
  end
end
