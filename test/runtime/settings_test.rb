# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"

class SettingsTest < Test::Unit::TestCase
  FINGERPRINTS = <<~RUBY
    require "support/random_program"
    floats = [Cumo::SFloat, Cumo::DFloat].flat_map do |dtype|
      x = dtype.new(301, 1001).rand_norm
      functions = %i[exp log sin cos tanh sqrt erf].map { |name| Cumo::NMath.send(name, x.abs) }
      [x, *functions, x.sum(axis: 0), x.var(axis: 1), x.sum(keepdims: true), x.sort(axis: 1)]
    end
    programs = Array.new(30) { |seed| RandomProgram.new(Cumo, seed).observations }
    floats.map { |a| Digest::MD5.hexdigest(a.to_binary) } + programs
  RUBY

  teardown { Cumo.enable_compatible_mode }

  def fingerprints(**variables) = in_child(FINGERPRINTS, **PLAIN_CPU, **variables)

  test "neither the instruction set nor the number of threads changes a bit" do
    expected = fingerprints(CUMO_CPU_ISA: "portable", CUMO_NUM_THREADS: 1)
    { "avx2" => 3, "avx512" => 1 }.each do |isa, threads|
      assert_equal(expected, fingerprints(CUMO_CPU_ISA: isa, CUMO_NUM_THREADS: threads), "#{isa}, #{threads} threads")
    end
  end

  data(:setting, [%w[CUMO_BACKEND gpu], %w[CUMO_CPU_ISA sse], %w[CUMO_HOST_LIMIT -1], %w[CUMO_HOST_LIMIT 4k],
                  %w[CUMO_NUM_THREADS many], %w[CUMO_TEST_DEVICES 1000], %w[CUMO_CACHE_MIB 1G]])
  test "a value that makes no sense is refused by name" do |data|
    name, value = data[:setting]
    _, errors, status = run_ruby("require 'cumo'", name.to_sym => value)
    assert_false(status.success?)
    assert_match(/#{name} must be .*"#{value}".*ArgumentError/, errors)
  end

  test "CUMO_BACKEND=cpu chooses the CPU and says so" do
    backend, description = in_child("[Cumo.backend, Cumo.backend_description]", **PLAIN_CPU)
    assert_equal(:cpu, backend)
    assert_match(/CUMO_BACKEND/, description)
  end

  test "CUMO_BACKEND=cuda without a GPU loads, and raises at the first work" do
    assert_match(/CUMO_BACKEND is cuda, but/, in_child(<<~RUBY, CUMO_BACKEND: "cuda", CUDA_VISIBLE_DEVICES: "-1"))
      begin
        (Cumo::SFloat.ones(3) + 1).sum
      rescue Cumo::CUDA::RuntimeError => e
        e.message
      end
    RUBY
  end

  test "with every GPU hidden the CPU is used without a warning" do
    code = "require 'cumo/narray'; print Cumo.backend"
    output, errors, = run_ruby(code, CUMO_BACKEND: nil, CUDA_VISIBLE_DEVICES: "-1")
    assert_equal(["cpu", ""], [output, errors])
  end

  test "require loads no CUDA library" do
    omit_unless(File.exist?("/proc/self/maps"), "needs /proc")
    assert_equal([], in_child("File.read('/proc/self/maps').scan(/lib(?:cuda|nvrtc|cublas)\\.so/).uniq"))
  end

  test "by default, reductions and elements are Ruby numbers" do
    a = Cumo::Int32[1, 2]
    assert_equal([true, Integer, Integer], [Cumo.compatible_mode_enabled?, a.sum.class, a[0].class])
  end

  test "with compatible mode off they are 0-dimensional arrays, and nothing waits" do
    a = Cumo::Int32.new(100_000).seq.evaluate
    assert_true(Cumo.disable_compatible_mode)
    results = nil
    assert_stats({ syncs: 0 }) { results = [a.max, a[7], a.max - a[7]].each(&:evaluate) }
    assert_equal([[Cumo::Int32, []]], results.map { |result| [result.class, result.shape] }.uniq)
    assert_equal([99_999, 7, 99_992], results.map(&:to_i))
  end

  test "CUMO_COMPATIBLE_MODE=OFF turns compatible mode off" do
    assert_equal("Cumo::Int64", in_child("Cumo::Int32[1, 2].sum.class.name", CUMO_COMPATIBLE_MODE: "OFF"))
  end
end
