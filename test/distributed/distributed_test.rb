# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"
require_relative "../support/ranks"

# Jobs that succeed. The checks are in support/rank_checks, and run inside each job.
class DistributedTest < Test::Unit::TestCase
  include Ranks

  CHECKS = "require 'support/rank_checks'; [RankChecks.run, Cumo::Distributed.size, Cumo::Distributed.nccl?]"
  DEVICES = { CUMO_TEST_DEVICES: 2, CUMO_HOST_LIMIT: 0 }.freeze
  ONE_CARD = { CUDA_VISIBLE_DEVICES: ENV.fetch("CUDA_VISIBLE_DEVICES", "0")[/[^,]*/] }.freeze
  APART = "ENV['NCCL_HOSTID'] = \"machine-\#{Cumo::Distributed.rank}\"\n"

  def assert_checks(results, size:, nccl:)
    assert_equal([[size, nccl]] * size, results.map { |result| result.drop(1) })
    results.each_with_index do |(outcomes), rank|
      assert_operator(outcomes.size, :>, 20)
      failures = outcomes.compact.map { |name, failure| "rank #{rank}: #{name}\n#{failure}" }
      assert_block(failures.first(3).join("\n")) { failures.empty? }
    end
  end

  def check_job(size, nccl:, before: "", **variables)
    results = Dir.mktmpdir { |folder| on_ranks(size, before + CHECKS, SCRATCH: folder, **variables) }
    assert_checks(results, size: size, nccl: nccl)
  end

  # Yields the variables that demand NCCL. A job of its own to look for the library would take seconds.
  def with_nccl
    needs_gpu
    yield({ CUMO_NCCL: "on", **LOOPBACK })
  rescue Test::Unit::AssertionFailedError => e
    cause = e.message[/NCCL cannot be loaded.*/] unless switch_on?("CUMO_TEST_PEERS")
    cause ? omit(cause) : raise
  end

  test "without a launcher there is one rank, which loads neither library" do
    result, libraries = in_child("[(#{CHECKS}), File.read('/proc/self/maps').scan(/lib(?:mpi|nccl)/)]")
    assert_checks([result], size: 1, nccl: false)
    assert_empty(libraries)
  end

  test "three ranks on the CPU" do
    check_job(3, nccl: false, **Child::PLAIN_CPU)
  end

  test "two ranks with a simulated device each take NCCL's path" do
    check_job(2, nccl: true, CUMO_BACKEND: "cpu", CUMO_TEST_DEVICES: 2, CUMO_HOST_LIMIT: 16)
  end

  test "four ranks that share simulated devices go through MPI" do
    check_job(4, nccl: false, CUMO_BACKEND: "cpu", **DEVICES)
  end

  test "ranks that leave a device idle are told how to use it, and can" do
    output, errors, status = run_ranks(2, "-rcumo", "-e", <<~RUBY, CUMO_BACKEND: "cpu", **DEVICES)
      d = Cumo::Distributed
      report = -> { sum = d.all_reduce(Cumo::Int32[1]); [sum.to_a, sum.device, d.nccl?] }
      print "\#{[d.rank, report.call, d.use_device.id, report.call, d.use_device(0).id, d.nccl?]}\n"
    RUBY
    assert_true(status.success?, errors)
    assert_equal(["[0, [[2], 0, false], 0, [[2], 0, true], 0, false]",
                  "[1, [[2], 0, false], 1, [[2], 1, true], 0, false]"], output.lines(chomp: true).sort)
    assert_match(/through MPI.*ranks 0, 1 share a card.*use_device/, errors)
  end

  test "NCCL runs with one rank" do
    # NCCL may print its version where the child's answer is due.
    code = "out = $stdout.dup; $stdout.reopen($stderr); (#{CHECKS}).tap { $stdout.reopen(out) }"
    with_nccl { |nccl| assert_checks([in_child(code, CUMO_HOST_LIMIT: 0, **nccl)], size: 1, nccl: true) }
  end

  test "two ranks that share a card go through MPI" do
    needs_gpu
    check_job(2, nccl: false, CUMO_HOST_LIMIT: 0, **ONE_CARD)
  end

  test "NCCL links two ranks on one card when it takes them for two machines" do
    with_nccl { |nccl| check_job(2, nccl: true, before: APART, CUMO_HOST_LIMIT: 16, **ONE_CARD, **nccl) }
  end

  test "a rank that deserts queued NCCL work ends the job" do
    with_nccl do |nccl|
      output, errors, status = run_ranks(2, "-rcumo", "-e", APART + <<~RUBY, CUMO_HOST_LIMIT: 0, **ONE_CARD, **nccl)
        d = Cumo::Distributed
        d.all_reduce(1)
        TracePoint.new(:c_call) { |point| exit if point.method_id == :transfer }.enable if d.rank == 1
        puts "the sum is \#{d.all_reduce(1)}"
      RUBY
      assert_false(status.success?)
      assert_match(/rank 1 broke off a call/, errors)
      assert_not_match(/the sum is/, output)
    end
  end

  test "NCCL links two cards" do
    needs_devices(2)
    with_nccl { |nccl| check_job(2, nccl: true, CUMO_HOST_LIMIT: 0, **nccl) }
  end

  test "without NCCL device arrays go through MPI, unless NCCL was demanded" do
    needs_gpu
    code = "[Cumo::Distributed.all_reduce(Cumo::Int32[4]).to_a, Cumo::Distributed.nccl?]"
    missing = { CUMO_NCCL_LIBRARY: File::NULL, CUMO_HOST_LIMIT: 0 }
    assert_equal([[[4], false]], on_ranks(1, code, **missing))
    assert_match(/CUMO_NCCL is on, but NCCL cannot be loaded/,
                 run_ruby("require 'cumo'; #{code}", CUMO_NCCL: "on", **missing)[1])
  end

  test "counts past 2**31 arrive whole" do
    needs_gpu # For its memory, and its speed at checking.
    omit("takes gigabytes: set CUMO_TEST_THOROUGH=1") unless switch_on?("CUMO_TEST_THOROUGH")
    results = on_ranks(2, <<~RUBY, **ONE_CARD)
      d = Cumo::Distributed
      mine = Cumo::UInt8.new((2**31) + 3).seq(d.rank)
      words = Cumo::Int32.new((2**29) + 3).seq
      [d.all_gather(mine)[mine.size..] == mine + (1 - d.rank), d.all_reduce(words + d.rank) == (words * 2) + 1]
    RUBY
    assert_equal([[true, true]] * 2, results)
  end
end
