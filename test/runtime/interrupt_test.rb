# frozen_string_literal: true

require_relative "../test_helper"

# Runs in one configuration.
# The work would take minutes or years, so the watchdog can be generous. bench/interrupts.rb measures the delays.
class InterruptTest < Test::Unit::TestCase
  PRELUDE = "require 'support/interrupting'\n"

  def on_cpu(code, **variables) = in_child(PRELUDE + code, **PLAIN_CPU, CUMO_NUM_THREADS: 2, **variables)

  test "Timeout ends a reduction and a kernel's loop, and Cumo stays usable" do
    assert_equal([true] * 3, on_cpu(<<~RUBY))
      [times_out?(&LongWork.reduction), times_out?(&LongWork.kernel_loop), usable?]
    RUBY
  end

  test "Ctrl-C gets through, also while every other thread computes" do
    assert_equal([true, true], on_cpu(<<~RUBY))
      Array.new(2) do |others|
        others.times { LongWork.started(&LongWork.reduction) }
        work = LongWork.reduction
        signal_soon(:INT)
        work.call
      rescue Interrupt
        usable?
      end
    RUBY
  end

  test "an interrupted kernel leaves its target as it was" do
    assert_equal([true, [7, 7]], on_cpu(<<~RUBY))
      rounds = Cumo::Int64.ones(200_000).tap { _1[-1] = 2**62 }
      target = Cumo::Int64.new(200_000).fill(7).evaluate
      [times_out? { LongWork.counter.call(rounds, out: target) }, target.minmax]
    RUBY
  end

  test "writes in place happen whole or not at all, and once" do
    assert_equal([[0] * 5, 30], on_cpu(<<~RUBY))
      a = Cumo::Int32.zeros(2_000_000).evaluate
      spreads = Array.new(5) { LongWork.started { loop { a.inplace + 1 } }.kill.join && a.ptp }
      before = a[0]
      writer = Thread.new { 30.times { a.inplace + 1 } }
      (writer.wakeup rescue nil) && Thread.pass while writer.alive?
      [spreads, a.max - before]
    RUBY
  end

  test "Timeout ends pooling, and a product of sparse matrices" do
    assert_equal([true] * 3, on_cpu(<<~RUBY))
      pooling = CpuWork.pooling(10**12)
      column = CpuWork.sparse(300_000, 1)
      row = column.transpose
      [times_out?(&pooling), times_out? { column.dot(row) }, usable?]
    RUBY
  end

  test "Timeout ends the cast of a list" do
    assert_equal(true, on_cpu("times_out? { Cumo::Bit.cast(Array.new(100_000, Array.new(100_000, 1))) }"))
  end

  test "work that is stopped part way and run again gives the undisturbed result" do
    assert_equal([], on_cpu(<<~RUBY))
      (CpuWork::PASSES + CpuWork::LOOPS).reject do |kind|
        work = CpuWork.public_send(kind, 1_000_000)
        worker = Thread.new { work.call.evaluate }
        (worker.wakeup rescue nil) && Thread.pass while worker.alive?
        worker.value == work.call
      end.map(&:name)
    RUBY
  end

  test "a costly write in place is stopped with its target as it was" do
    assert_equal([[true, true]] * 3, on_cpu(<<~RUBY))
      values = CpuWork.complexes(3_000_000)
      maxima = Cumo::SFloat.zeros(1, 1, 10**6).evaluate
      writes = [CpuWork.costly_write(values), CpuWork.costly_write(values[1..]), CpuWork.pooling_write(10**12, maxima)]
      writes.zip([values, values, maxima]).map do |write, target|
        before = target.to_binary
        [times_out?(&write), target.to_binary == before]
      end
    RUBY
  end

  test "a costly write in place gives the same bits, through views too, with or without room for a second copy" do
    assert_equal([true] * 4, on_cpu(<<~RUBY, CUMO_NUM_THREADS: 1))
      start = Cumo::DComplex.new(700_000).seq(0, 1e-9).evaluate
      cases = [true, false].product([true, 1..]).map { [*_1, start.dup.evaluate] }
      expected = CpuWork.costly(start, 8).evaluate
      GC.disable
      cases.map do |is_short, part, target|
        view = target.reverse
        used = File.read("/proc/self/statm").to_i * 4096
        Process.setrlimit(:AS, is_short ? used + (4 << 20) : Process::RLIM_INFINITY, Process::RLIM_INFINITY)
        target[part] = CpuWork.costly(start[part], 8)
        Process.setrlimit(:AS, Process::RLIM_INFINITY)
        view.reverse == expected
      end
    RUBY
  end

  test "a long pooling in place gives the right result" do
    assert_equal(true, on_cpu(<<~RUBY))
      sums = Cumo::DFloat.zeros(1, 1, 17_501).evaluate
      Cumo::DFloat.new(1, 1, 35_001).seq.avg_pool(17_501, stride: 1, y: sums)
      sums == sums.new_narray.seq(8750)
    RUBY
  end

  test "a stream of signals does not keep work from finishing, and their handler may read its operands" do
    assert_equal([(20_000 * 19_999 / 2)**2, true], on_cpu(<<~RUBY))
      column = Cumo::Int64.new(20_000, 1).seq.evaluate
      seen = []
      trap(:USR1) { seen << (seen.size < 5 ? 1 : column[1]) }
      sender = spawn("while kill -USR1 \#{Process.pid}; do sleep 0.005; done", err: File::NULL)
      sleep(0.001) while seen.empty?
      total = column.mulsum(column.transpose)
      Process.kill(:KILL, sender)
      [total, seen.size > 1 && seen.all?(1)]
    RUBY
  end

  test "work that was woken for nothing can still be ended" do
    assert_equal(["enough", true], on_cpu(<<~RUBY))
      worker = LongWork.started(&LongWork.reduction)
      3.times { worker.wakeup && sleep(0.02) }
      worker.raise("enough")
      [(worker.value rescue $!.message), usable?]
    RUBY
  end

  test "Timeout ends a wait for an array that another thread is using" do
    assert_equal([true, 1.0], on_cpu(<<~RUBY))
      column = Cumo::DFloat.new(4_000_000, 1).seq.evaluate
      worker = LongWork.started { column.mulsum(column.transpose) }
      [times_out? { loop { column.sum } }, worker.kill.join && column[1]]
    RUBY
  end

  test "Timeout leaves a factorisation behind, whose operand is free at once, and the process exits without it" do
    assert_equal([true, 0.0, [2.0, 1.0]], on_cpu(<<~RUBY))
      matrix = Cumo::DFloat.new(2500, 2500).rand.evaluate
      Cumo::Linalg.svdvals(Cumo::DFloat.eye(2))
      ended = (Timeout.timeout(0.5) { Cumo::Linalg.svd(matrix) } rescue $!.is_a?(Timeout::Error))
      [ended, matrix.fill(0).sum, GC.start || Cumo::Linalg.svdvals(Cumo::DFloat[[2, 0], [0, 1]]).to_a]
    RUBY
  end

  # Each one that is left running has a thread, and two copies of the matrix in the pool.
  test "Timeout after Timeout leaves only two factorisations running, and small ones still run" do
    held, values = on_cpu(<<~RUBY, OPENBLAS_NUM_THREADS: 1)
      matrix = Cumo::DFloat.new(2500, 2500).rand.evaluate
      Cumo::Linalg.svdvals(Cumo::DFloat.eye(2))
      8.times { Timeout.timeout(0.4) { Cumo::Linalg.svdvals(matrix) } rescue Timeout::Error }
      GC.start
      [Cumo::CUDA::MemoryPool.used_bytes / matrix.byte_size, Cumo::Linalg.svdvals(Cumo::DFloat[[2, 0], [0, 1]]).to_a]
    RUBY
    assert_equal([true, [2.0, 1.0]], [held <= 5, values], "#{held} matrices are held")
  end

  test "a factorisation on a helper thread, and a product in tiles, give the right answers" do
    assert_equal([true, true], on_cpu(<<~RUBY, CUMO_NUM_THREADS: 1))
      values = Cumo::DFloat.new(260).seq(1)
      left, right = [[520, 9000], [530, 9000]].map { Cumo::DComplex.new(*_1).seq.real.floor % 7 }
      left = Cumo::DComplex.cast(left)
      probe = Cumo::DComplex.new(530).seq
      [(Cumo::Linalg.eigvalsh(values.diag) - values).abs.max < 1e-9,
       left.dot(right.transpose).dot(probe) == left.dot(probe.dot(right))]
    RUBY
  end

  test "Timeout ends each kind of wait for a GPU, and the queued work still gives its result" do
    needs_gpu
    assert_equal([[true] * 3, [1], 100_000], in_child(PRELUDE + <<~RUBY, CUMO_HOST_LIMIT: 0))
      pause = Cumo::CUDA::RawKernel.new(<<~CUDA, "pause")
        extern "C" __global__ void pause(int *done) {
          for (long long start = clock64(); clock64() - start < 6000000000LL;) {}
          *done = 1;
        }
      CUDA
      done = Cumo::Int32.zeros(1).evaluate
      a = Cumo::Int32.ones(100_000).evaluate
      waits = [-> { a.sum }, -> { a.to_binary }, -> { Cumo.synchronize || true }]
      waits.each(&:call)
      pause.call(done, grid: 1, block: 1)
      [waits.map { times_out?(&_1) }, done.to_a, a.sum]
    RUBY
  end

  test "parse can be interrupted after its first word, before it has cut out the others" do
    before = GC.stat(:total_allocated_objects)
    text = "1 " * 100_000
    strips = 0
    # Ruby lets interrupts through wherever it calls a method.
    tracer = TracePoint.new(:c_call) { |event| throw :stopped if event.method_id == :strip && (strips += 1) == 3 }
    catch(:stopped) { tracer.enable { Cumo::NArray.parse(text) } }
    assert_equal(3, strips)
    assert_operator(GC.stat(:total_allocated_objects) - before, :<, 10_000)
  end
end
