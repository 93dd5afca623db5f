# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"
require_relative "../faults/scenario"
require_relative "../support/fault_injection"

# Interrupts that arrive while NVRTC or one of NVIDIA's libraries is at work.
class CudaInterruptTest < Test::Unit::TestCase
  include FaultInjection

  DRIVERS = { "GPU" => :real, "stand-in" => :stand_in }.freeze

  # The cache is empty, so each new kernel is compiled.
  def on_cuda(driver, code, **variables)
    needs_driver(driver)
    Dir.mktmpdir { |cache| with_driver(driver, <<~RUBY, CUMO_CACHE_DIR: cache, **variables) }
      %w[faults/injector faults/scenario support/interrupting].each { |file| require file }
      cuda = Faults::Injector.new(LIBRARY, stand_in: #{driver == :stand_in}, host: false)
      a = Faults::Scenario.operand
      #{code}
    RUBY
  end

  # The real NVRTC, which has used a good deal of CPU time when its caller gives up.
  def with_busy_nvrtc(code)
    needs_nvrtc
    in_child(<<~RUBY, **PLAIN_CPU)
      %w[support/interrupting support/forking].each { |file| require file }
      program = LongWork.endless_program
      start = Process.times.utime
      compiling = Thread.new { program.compile }
      compiling.join(0.01) while Process.times.utime < start + 0.2
      compiling.kill.join
      #{code}
    RUBY
  end

  data(DRIVERS)
  test "an interrupt ends the compile of an expression or a write, and nothing is launched" do |driver|
    assert_equal([[0] * 3, Faults::Scenario::VALUES], on_cuda(driver, <<~RUBY))
      b = a.dup.evaluate
      steps = [-> { (a * 3).evaluate }, -> { a.transpose.inplace + 1 }, -> { b.tap { b[1, true] = 9 }.evaluate }]
      [steps.map { |step| cuda.calls("cuLaunch") { cuda.stall("nvrtcCompile", step) { _1.kill.join } } }, a.to_a]
    RUBY
  end

  data(DRIVERS)
  test "a compile that was left behind fills the cache" do |driver|
    assert_equal([0, 1], on_cuda(driver, <<~RUBY))
      cubins = -> { Dir.glob("*.cubin", base: ENV.fetch("CUMO_CACHE_DIR")).size }
      before = cubins.call
      tripled = a * 3
      cuda.stall("nvrtcCompile", -> { tripled.evaluate }) { _1.kill.join }
      sleep(0.01) while cubins.call == before
      launches = nil
      [cuda.calls("nvrtcCompile") { launches = cuda.calls("cuLaunch") { tripled.evaluate } }, launches]
    RUBY
  end

  data(DRIVERS)
  test "a plan's kernels are compiled side by side, and each once" do |driver|
    assert_equal([true, 3, 3], on_cuda(driver, <<~RUBY, CUMO_NUM_THREADS: "4"))
      results = [a.transpose * 3, a[1, true].abs, a[true, 2..] - 1]
      before = Cumo.stats[:compiles]
      count = -> { Dir.children("/proc/self/task").size }
      overlaps = nil
      compiles = cuda.calls("nvrtcCompile") do
        threads = count.call
        cuda.stall("nvrtcCompile", -> { Cumo.evaluate(*results) }) do |thread|
          overlaps = 500.times.any? { count.call >= threads + 4 || !sleep(0.01) }
          thread
        end.join
      end
      [overlaps, compiles, Cumo.stats[:compiles] - before]
    RUBY
  end

  data(DRIVERS)
  test "only four compiles are left running, and the next takes its turn" do |driver|
    assert_equal([[true] * 12, true], on_cuda(driver, <<~RUBY))
      nvrtc = Cumo::CUDA::NVRTC
      compile = -> { nvrtc.nvrtcCompileProgram(nvrtc.nvrtcCreateProgram("", nil, [], []), []) }
      timeouts = nil
      compiles = cuda.calls("nvrtcCompile") do
        cuda.slowly("nvrtcCompile", 3600) { timeouts = Array.new(12) { times_out?(&compile) } }
        compile.call
        sleep(0.1) # Those that were stalled have to return before they count.
      end
      [timeouts, compiles <= 5]
    RUBY
  end

  data(DRIVERS)
  test "a write is compiled once and happens once, however many harmless signals arrive meanwhile" do |driver|
    assert_equal([[1, 1]] * 2, on_cuda(driver, <<~RUBY))
      signals = 0
      trap(:USR1) { signals += 1 }
      sender = spawn("while kill -USR1 \#{Process.pid}; do sleep 0.005; done", err: File::NULL)
      sleep(0.001) while signals.zero?
      counts = [-> { (a[1.., true].inplace + 1).evaluate }, -> { (a.inplace * 2).evaluate }].map do |write|
        launches = nil
        [cuda.calls("nvrtcCompile") { launches = cuda.calls("cuLaunch") { cuda.slowly("nvrtcCompile", 2, &write) } },
         launches]
      end
      Process.kill(:KILL, sender)
      counts
    RUBY
  end

  data(DRIVERS)
  test "once a kernel in CUDA C has run, no interrupt keeps its results from reaching a view" do |driver|
    interrupted, whole = on_cuda(driver, <<~RUBY)
      source = 'extern "C" __global__ void clear(double *x) { *x = 0; }'
      kernel = Cumo::CUDA.const_get(:Launcher).new(source, "clear", []).tap(&:load)
      a[true, 0].dup.evaluate
      work = -> { kernel.launch([a[true, 0]], [nil], [true], 1, 1, 0).then { a.evaluate } }
      interrupt = -> { cuda.stall("nvrtcCompile", work) { _1.kill.tap { |thread| thread.join(0.1) } }.join }
      [cuda.calls("cuLaunch") { interrupt.call && a.evaluate }, cuda.calls("cuLaunch", &work)]
    RUBY
    assert_equal(whole, interrupted)
  end

  data(DRIVERS)
  test "an interrupt ends cuDNN's choice of algorithm after the run in hand" do |driver|
    assert_equal(1, on_cuda(driver, <<~RUBY))
      x, w = [[8, 16, 32, 32], [16, 16, 3, 3]].map { Cumo::SFloat.ones(*_1).evaluate }
      cuda.calls("cudnnBackendExecute") { cuda.stall("cudnnBackendExecute", -> { x.conv(w).evaluate }, &:kill).join }
    RUBY
  end

  # Without the pool a stand-in's results are zeros, and not what the memory last held.
  data(DRIVERS)
  test "an interrupt ends a product of sparse matrices after the stage in hand" do |driver|
    assert_equal([0, true], on_cuda(driver, <<~RUBY, CUMO_MEMORY_POOL: "OFF"))
      Faults::Scenario.trust_matrices if #{driver == :stand_in}
      product = -> { Faults::Scenario.sparse.then { _1.dot(_1).nnz } }
      before = product.call
      [cuda.calls("cusparseSpGEMM_compute") { cuda.stall("cusparseSpGEMM_work", product, &:kill).join },
       product.call == before]
    RUBY
  end

  data(DRIVERS)
  test "an interrupt ends a file's way to the device after the pieces in hand" do |driver|
    pieces, interrupted, is_whole = on_cuda(driver, <<~RUBY)
      bytes = Random.new(1).bytes(32 << 20)
      Cumo.save(path = Faults::Scenario.path("long.npy"), Cumo::UInt8.from_binary(bytes))
      load = -> { Cumo.load(path) }
      [cuda.calls("cuMemcpyHtoD", &load), cuda.calls("cuMemcpyHtoD") { cuda.stall("cuMemcpyHtoD", load, &:kill).join },
       load.call.to_binary == bytes]
    RUBY
    assert_operator(interrupted, :<=, pieces / 4)
    assert_true(is_whole)
  end

  data(DRIVERS)
  test "Timeout ends a wait behind a factorisation that was left running" do |driver|
    assert_true(on_cuda(driver, <<~RUBY))
      engine = Cumo.const_get(:LinalgEngine) # Linalg would check values that a stand-in does not compute.
      matrix = Cumo::SFloat.new(1024, 1024).rand.evaluate
      large = -> { engine.svd(matrix, width: 0, height: 0) }
      small = -> { engine.qr(a) }
      small.call
      cuda.stall("cusolverDnXgesvd", large) { _1.kill.join && times_out?(&small) }
    RUBY
  end

  data(DRIVERS)
  test "a program's log waits for the compile that was left running, and Timeout ends that wait too" do |driver|
    assert_equal([true, ""], on_cuda(driver, <<~RUBY))
      nvrtc = Cumo::CUDA::NVRTC
      program = nvrtc.nvrtcCreateProgram("", nil, [], [])
      log = -> { nvrtc.nvrtcGetProgramLog(program) }
      compile = -> { nvrtc.nvrtcCompileProgram(program, []) }
      [cuda.stall("nvrtcCompile", compile) { _1.kill.join && times_out?(&log) }, log.call]
    RUBY
  end

  data(:signal, %w[INT TERM])
  test "a signal during the first compile reaches Ruby" do |data|
    assert_equal("SIG#{data[:signal]}", with_busy_nvrtc(<<~RUBY))
      begin
        signal_soon(:#{data[:signal]}) && sleep
      rescue SignalException => e
        "SIG\#{Signal.signame(e.signo)}"
      end
    RUBY
  end

  test "the process exits while a compile that it gave up on and destroyed is still running" do
    assert_nil(with_busy_nvrtc("program.destroy"))
  end

  test "a child forked during a compile is refused by NVRTC, and exits" do
    assert_match(/NVRTCError: .*compiling when this process was forked/, with_busy_nvrtc(<<~RUBY))
      include Forking
      in_fork { outcome { Cumo::CUDA::NVRTCProgram.new("").compile } }
    RUBY
  end

  # Without help, NVRTC's optimiser takes far longer over this than the watchdog allows.
  test "a chain of divisions compiles" do
    needs_nvrtc
    assert_equal("", Dir.mktmpdir { |cache| in_child(<<~RUBY, **PLAIN_CPU, CUMO_FUSION: nil, CUMO_CACHE_DIR: cache) })
      require "support/interrupting"
      chain = 9.times.inject(Cumo::Int64.new(2000).seq.evaluate**2) { |x, _| (x % 65_537 / 3) - 1 }
      source = Cumo.kernel { |x| x }.source(Cumo::SFloat.cast(chain))
      Cumo::CUDA.const_get(:Launcher).new(source, "cumo_kernel", []).compile(90)
    RUBY
  end
end
