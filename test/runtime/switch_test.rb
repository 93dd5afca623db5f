# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"

# The environment variables that are on or off.
class SwitchTest < Test::Unit::TestCase
  ON = %w[1 On yes TRUE].freeze
  OFF = %w[0 oFF NO False].freeze
  # Each switch's default, and a program that prints "true" if it is on.
  VISIBLE = {
    CUMO_COMPATIBLE_MODE: [true, "p Cumo.compatible_mode_enabled?"],
    CUMO_MEMORY_POOL: [true, "p Cumo::CUDA::MemoryPool.enabled?"],
    CUMO_TF32: [false, "p Cumo.tf32?"],
    CUMO_FUSION: [true, "Cumo::SFloat.new(5000).seq + 1; p Cumo.stats[:launches].zero?"],
    CUMO_PROFILE: [false, "p Cumo.autoload?(:Profile).nil?"],
    CUMO_SHOW_WARNING: [false, "$stderr = StringIO.new; Cumo::SFloat.new(10**5).seq.sum; p $stderr.size > 0"]
  }.freeze
  ALL = [*VISIBLE.keys, :CUMO_BLAS, :CUMO_SHOW_WARNING_ONCE, :CUMO_CACHE_SAVE_CUDA_SOURCE,
         :CUMO_DUMP_CUDA_SOURCE_ON_ERROR, :CUMO_MPI, :CUMO_NCCL].freeze
  DEVICE = { **PLAIN_CPU, CUMO_TEST_DEVICES: 1 }.freeze

  # Whether each visible switch is on, and which variables were warned of.
  def states(value)
    code = ["require 'stringio'; require 'cumo'; Cumo::Distributed.size", *VISIBLE.values.map(&:last)].join("\n")
    output, errors, = run_ruby(code, **DEVICE, **ALL.to_h { [_1, value] }, CUMO_NCCL: (value unless ON.include?(value)))
    [output.split.map { _1 == "true" }, errors.scan(/^Cumo ignores (\w+)=/).flatten.map(&:to_sym).sort]
  end

  data(:word, ON + OFF)
  test "each of the eight words means the same for every switch, in any letter case" do |data|
    assert_equal([[ON.include?(data[:word])] * VISIBLE.size, []], states(data[:word]))
  end

  data(:word, ["2", "disabled", "on ", "\xFF"])
  test "any other word warns once, and keeps the default" do |data|
    assert_equal([VISIBLE.values.map(&:first), ALL.sort], states(data[:word]))
  end

  test "an empty switch is unset" do
    assert_equal([VISIBLE.values.map(&:first), []], states(""))
  end

  test "CUMO_SHOW_WARNING_ONCE=FALSE warns each time" do
    code = "require 'cumo'; 3.times { Cumo::SFloat.new(10**5).seq.sum }"
    _, errors, = run_ruby(code, **DEVICE, CUMO_SHOW_WARNING: "on", CUMO_SHOW_WARNING_ONCE: "FALSE")
    assert_equal(3, errors.scan("waits for the device").size)
  end

  test "CUMO_MPI is a switch, and may be auto" do
    code = "require 'cumo'; print((Cumo::Distributed.size rescue $!.class))"
    answers = %w[0 No TRUE auto].map { run_ruby(code, WORLD_SIZE: 2, CUMO_MPI: _1).first(2) }
    assert_equal(([["1", ""]] * 2) + ([["Cumo::DistributedError", ""]] * 2), answers)
  end

  test "CUMO_NCCL is a switch, and may be auto" do
    code = "require 'cumo'; print((Cumo::Distributed.use_device && :fine rescue $!.message[/CUMO_NCCL is on/]))"
    answers = %w[Yes false AUTO].map { run_ruby(code, **PLAIN_CPU, CUMO_NCCL: _1).first(2) }
    assert_equal([["CUMO_NCCL is on", ""], ["fine", ""], ["fine", ""]], answers)
  end

  test "the build reads CUMO_BUILD_CUDA by the same rule" do
    code = "require '#{ROOT}/ext/cumo/build/cuda_toolkit'; print CudaToolkit.wanted.inspect"
    answers = %w[yes OFF 12].map { run_ruby(code, CUMO_BUILD_CUDA: _1) }
    assert_equal([%w[true false nil], [true, true, false]], [answers.map(&:first), answers.map { _1[1].empty? }])
  end
end
