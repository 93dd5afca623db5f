# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"
require_relative "../support/fault_injection"

# Who is told of an error that a kernel finds on a GPU, and when.
class FaultLogTest < Test::Unit::TestCase
  include FaultInjection

  DRIVERS = { "GPU" => :real, "stand-in" => :stand_in }.freeze

  # The seventh program is out of bounds, and the stand-in logs a fault for a grid of that depth.
  PRELUDE = <<~'RUBY'
    KERNEL = Cumo.tile_kernel { |y| store(y, (program_id(2) / 6) * 1_000_000, 1) }
    def fresh = Cumo::SFloat.new(200, 200).seq.evaluate
    def good(y = fresh) = y.tap { KERNEL.call(y, grid: 1) }
    def bad(y = fresh) = y.tap { KERNEL.call(y, grid: [1, 1, 7]) }
    def elsewhere(&) = Thread.new(&).value

    def raises?
      yield
      false
    rescue IndexError => e
      e.message.match?(/:\d+: store reaches offset -?\d+ of y, which has \d+ elements, in program \[\d, \d, \d\]\z/) or raise
    end
  RUBY

  READS = ["y.to_a", "y[3, 4]", "y.to_binary", "y.inspect", "y.each { break }", "y.sum", "y.max_index", "y == y + 1",
           "(y * 2).to_a", "y[0..1, 0..1].to_a", "y.transpose.dup[0]", "y.sum(axis: 0)[0]", "y.dot(y)[0]",
           "(y > 0).count_true", "fresh.store(y)[0]", "(fresh.inplace + y)[0]", "good(y)[0]", "good(y + 1)[0]",
           "fresh.tap { _1[0, true] = y[1, true] }[0]", "y.tap { _1[0] = 5 }[1]", "fresh[Cumo::Int32.cast(y)]",
           "Cumo::Int32.cast(y).then { _1 / _1 }", "Marshal.dump(y)", "y.to_device(1)[0]", "y.to_dlpack",
           "Cumo.save(File.join(ENV['FAULTS_FOLDER'], 'y.npy'), y)", "Cumo.synchronize"].freeze
  # The stand-in cannot play the kernels that were compiled with the gem.
  LIBRARY_READS = ["(y > 0).where", "y[y > 0]", "y.sort[0]", "y.cumsum[0]", "y.median", "y.concatenate(y)[0]",
                   "Cumo::Int32.cast(y).flatten.bincount", "Cumo::Linalg.qr(y).first[0]"].freeze

  def on_cuda(driver, code)
    needs_driver(driver)
    with_driver(driver, <<~RUBY, CUMO_TEST_DEVICES: 2)
      require "faults/injector"
      Faults::Injector.new(LIBRARY, stand_in: #{driver == :stand_in}, host: false)
      #{PRELUDE}
      #{code}
    RUBY
  end

  data(DRIVERS)
  test "every way to read a result, or what was computed from it, raises once" do |driver|
    reads = driver == :real ? READS + LIBRARY_READS : READS
    results = on_cuda(driver, <<~RUBY)
      #{reads}.to_h { |read| [read, bad.then { |y| [raises? { eval(read) }, raises? { y.to_a && Cumo.synchronize }] }] }
    RUBY
    assert_equal(reads.to_h { |read| [read, [true, false]] }, results)
  end

  data(DRIVERS)
  test "the call does not wait, and other arrays can be read before and after" do |driver|
    assert_equal([0, [false] * 4, true, false], on_cuda(driver, <<~RUBY))
      earlier, plain, y = good, fresh, fresh
      syncs = Cumo.stats[:syncs]
      bad(y)
      [Cumo.stats[:syncs] - syncs, [earlier, plain, plain * 2, good].map { |other| raises? { other.to_a } },
       raises? { y.to_a }, raises? { good(y).to_a }]
    RUBY
  end

  data(DRIVERS)
  test "each bad launch raises for its own result, however many there are" do |driver|
    assert_equal([[true, false] * 20, [true, true], false], on_cuda(driver, <<~RUBY))
      mixed = Array.new(20) { [bad, good] }.flatten.map { |y| raises? { y[0] } }
      first, many, last = bad, fresh, fresh
      10_000.times { bad(many) }
      bad(last)
      [mixed, [last, first].map { |y| raises? { y[0] } }, raises? { raises? { Cumo.synchronize } && many[0] }]
    RUBY
  end

  data(DRIVERS)
  test "one thread's wait hides no fault from another" do |driver|
    assert_equal([true] * 4, on_cuda(driver, <<~RUBY))
      y = bad
      [elsewhere { raises? { Cumo.synchronize } }, elsewhere { raises? { y.sum } }, elsewhere { raises? { y.to_a } },
       raises? { Cumo.synchronize }]
    RUBY
  end

  data(DRIVERS)
  test "a thread is not told of a fault that its results do not depend on" do |driver|
    assert_equal([true, false, false, false], on_cuda(driver, <<~RUBY))
      own = good
      pending = nil
      told = elsewhere do
        y = bad
        results = [y * 2, pending = fresh * 2, y * 3]
        good(fresh)
        raises? { Cumo.synchronize && results }
      end
      [told, raises? { good(own).to_a }, raises? { pending.to_a }, raises? { Cumo.synchronize }]
    RUBY
  end

  data(DRIVERS)
  test "the autotuner raises a trial's fault, and leaves another kernel's to its reader" do |driver|
    assert_equal([false, true, true, false], on_cuda(driver, <<~RUBY))
      y, target = bad, fresh
      tuned = -> { KERNEL.autotune([{ warps: 1 }, { warps: 2 }], key: ->(_) { rand }) }
      [raises? { tuned.call.call(target, grid: 1) }, raises? { y.to_a },
       raises? { tuned.call.call(target, grid: [1, 1, 7]) }, raises? { target.to_a && Cumo.synchronize }]
    RUBY
  end

  data(DRIVERS)
  test "a division by 0 is told in the same way, also where offsets are not checked" do |driver|
    assert_match(/:\d+: an integer is divided by 0, in program \[\d, \d, \d\]\z/, on_cuda(driver, <<~RUBY))
      y = Cumo::Int32.zeros(1)
      Cumo.tile_kernel(check_bounds: false) { |y| store(y, 0, 1 / (program_id(2) - 6)) }.call(y, grid: [1, 1, 7])
      begin
        y.to_a
      rescue ZeroDivisionError => e
        e.message
      end
    RUBY
  end

  data(DRIVERS)
  test "a fault outlives its kernel, and reaches a view that was copied for the call" do |driver|
    assert_equal([true, true], on_cuda(driver, <<~RUBY))
      y, whole = fresh, fresh
      elsewhere { Cumo.tile_kernel { |y| store(y, program_id(2) - 1, 1) }.call(y, grid: [1, 1, 7]) }
      bad(whole.transpose)
      GC.start
      [raises? { y.to_a }, raises? { whole.to_a }]
    RUBY
  end
end
