# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"
require_relative "../faults/sweep"
require_relative "../support/fault_injection"

# Each allocation, and each call to the driver or a library, fails in turn. A run without faults is the oracle.
class FaultTest < Test::Unit::TestCase
  include FaultInjection

  FAILURE = /\A(NoMemoryError|Cumo::CUDA::\w+Error): \S|\ARuntimeError: the system cannot start another thread/
  # Compiled kernels are kept, and a search for memory may need others than the clean run did.
  KERNEL_KEEPERS = %w[cumo_module_for cumo_kernel_for cumo_compile_ahead].freeze

  def sweeps(driver, groups, **variables)
    needs_driver(driver)
    FaultInjection.library
    threads = [false, true].map do |faults|
      code = "require 'faults/sweep'; Faults::Sweep.new(LIBRARY, driver: :#{driver}, faults: #{faults}).run(#{groups})"
      Thread.new { with_driver(driver, code, CUMO_MEMORY_POOL: "OFF", **variables) }
    end
    threads.map(&:value)
  end

  def mistake_in(trial, clean, untouched)
    if trial.error && trial.error != clean.error
      return "raised #{trial.error}" unless trial.fault && trial.error.match?(FAILURE)

      "changed its operands" unless trial.operands == untouched
    elsif trial.to_a.drop(1) != clean.to_a.drop(1)
      "gave a wrong result"
    end
  end

  def leaks_in(holdings, clean)
    excess = holdings.to_h { |kind, count| [kind, count - clean.fetch(kind, 0)] }
    excess["modules"] = holdings["modules"] - holdings.fetch("cumo_module_for", 0)
    excess.except(*KERNEL_KEEPERS).select { |_, count| count.positive? }
  end

  def mistakes_in(name, trials, clean)
    untouched = [(Faults::Scenario::VALUES if clean.operands.first), clean.operands.last]
    trials.filter_map do |trial|
      mistake = mistake_in(trial, clean, untouched)
      "#{name} #{mistake} after #{trial.fault&.join(" < ") || "the last fault"}" if mistake
    end
  end

  # Kernels that were compiled with the gem cannot run on the stand-in, so there a clean step may raise too.
  def assert_clean(driver, report)
    errors = report.trials.values.flatten.filter_map(&:error).uniq
    assert_equal([], driver == :stand_in ? errors.grep_v(/failed on this sm_90 card/) : errors)
  end

  def assert_raised_for(victims, report)
    raising = report.trials.values.flatten.filter_map { |trial| trial.fault&.first if trial.error }
    assert_equal([], victims.reject { |victim| raising.any? { |name| name.start_with?(victim) } })
  end

  def assert_survives(driver, groups, victims, **variables)
    clean, faulty = sweeps(driver, groups, **variables)
    assert_clean(driver, clean)
    mistakes = faulty.trials.flat_map { |name, trials| mistakes_in(name, trials, clean.trials[name].last) }
    assert_equal([], mistakes.first(20))
    assert_equal({}, leaks_in(faulty.holdings, clean.holdings), "These leaked.")
    assert_raised_for(victims, faulty)
  end

  DRIVER_VICTIMS = %w[cuMemAlloc cuMemHostAlloc cuLaunchKernel cuMemcpyHtoD cuMemcpyDtoH cuEventRecord cuInit].freeze
  LIBRARY_VICTIMS = %w[cublas cusolver cudnn cusparse].freeze

  test "the engine on the GPU" do
    assert_survives(:real, %i[engine writes], DRIVER_VICTIMS)
  end

  test "the libraries on the GPU" do
    assert_survives(:real, %i[libraries], LIBRARY_VICTIMS)
  end

  test "the CUDA back end on a stand-in driver" do
    assert_survives(:stand_in, Faults::Scenario::GROUPS.keys, DRIVER_VICTIMS + LIBRARY_VICTIMS + %w[malloc nvrtc])
  end

  test "the CPU back end with simulated devices" do
    omit_if(gpu?, "runs where there is no GPU")
    assert_survives(:none, %i[engine writes libraries long], %w[malloc posix_memalign realloc pthread_create])
  end

  test "the CPU back end" do
    omit_if(gpu?, "runs where there is no GPU")
    assert_survives(:none, %i[engine writes], %w[malloc posix_memalign], CUMO_TEST_DEVICES: nil, CUMO_HOST_LIMIT: nil)
  end
end
