# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"
require_relative "../support/ranks"

# Jobs that go wrong. Each must end, and say why.
class DistributedFailureTest < Test::Unit::TestCase
  include Ranks

  # `report` writes down what its block raises. `await` lets a rank outlast another's report.
  PRELUDE = <<~RUBY
    require "cumo"
    D = Cumo::Distributed
    def report
      yield
    rescue Cumo::DistributedError, Interrupt => e
      File.write(File.join(ARGV[0], "new\#{D.rank}"), e.message)
      File.rename(File.join(ARGV[0], "new\#{D.rank}"), File.join(ARGV[0], D.rank.to_s))
    end
    def await(rank) = (sleep 0.005 until File.exist?(File.join(ARGV[0], rank.to_s)))
  RUBY

  Job = Struct.new(:reports, :errors, :success)

  def job(size, code, **variables)
    Dir.mktmpdir do |folder|
      output, errors, status = run_ranks(size, "-e", PRELUDE + code, folder, timeout: 60, **PLAIN_CPU, **variables)
      reports = Array.new(size) { |rank| File.join(folder, rank.to_s).then { File.read(_1) if File.exist?(_1) } }
      Job.new(reports, output + errors, status.success?)
    end
  end

  def first_use(**variables)
    output, errors, = run_ruby("require 'cumo'; print Cumo::Distributed.size", **PLAIN_CPU, **variables)
    output + errors
  end

  test "a rank that exits early is named, by this call and by later ones" do
    result = job(3, "exit if D.rank == 2; report { D.all_reduce(1) }; report { D.send(1, to: 1) } if D.rank == 0")
    result.reports.first(2).each { |report| assert_match(/calls all_reduce.*, but rank 2 has exited\z/, report) }
    assert_true(result.success, result.errors)
  end

  test "a rank that raises tells the others why, and fails the job" do
    result = job(2, <<~'RUBY')
      at_exit { await(0) }
      D.rank == 1 ? raise(IOError, "bad \xFF disk") : report { D.receive(from: 1) }
    RUBY
    assert_match(/rank 0 calls receive\(from: 1\), but rank 1 has raised IOError: bad . disk/, result.reports[0])
    assert_false(result.success)
  end

  test "a rank that is killed fails the job" do
    result = job(2, "D.barrier; Process.kill(:KILL, Process.pid) if D.rank == 1; D.barrier")
    assert_false(result.success)
    assert_match(/signal 9|Killed/, result.errors)
  end

  test "a rank that never joins fails the job" do
    result = job(2, "exit if (ENV['OMPI_COMM_WORLD_RANK'] || ENV['PMI_RANK']) == '1'; sleep 0.1; D.barrier",
                 CUMO_DISTRIBUTED_TIMEOUT: 0.3)
    assert_false(result.success)
    assert_match(/a rank has exited early|(without calling|did not call) "init"|BAD TERMINATION/, result.errors)
  end

  test "a rank that never arrives is waited for until the timeout" do
    result = job(2, "D.barrier; D.timeout = 0.1; await(0) if D.rank == 1; report { 2.times { D.barrier } }")
    result.reports.each { |report| assert_match(/rank 0 is still waiting in barrier for rank 1 after 0.1 s/, report) }
  end

  test "a wait can be interrupted, and the others hear of it" do
    result = job(2, <<~RUBY)
      D.barrier
      await(0) if D.rank == 1
      Thread.new { Thread.pass until Thread.main.status == "sleep"; Process.kill(:INT, Process.pid) } if D.rank == 0
      report { 2.times { D.barrier } }
    RUBY
    assert_equal("", result.reports[0])
    assert_match(/rank 0 broke off a call \(Interrupt/, result.reports[1])
  end

  test "a rank that fails after agreeing releases those that wait for its array" do
    result = job(2, <<~RUBY)
      D.barrier
      failure = TracePoint.new(:c_call) { |point| raise Interrupt, "stop" if point.method_id == :snapshot }
      failure.enable if D.rank == 1
      report { D.all_reduce(Cumo::SFloat.ones(100_000)) }
      await(1 - D.rank)
    RUBY
    assert_equal(["rank 1 broke off a call (Interrupt: stop)", "stop"], result.reports)
    assert_false(result.success)
  end

  test "a collective that meets a receive raises on every rank" do
    result = job(3, "report { D.rank == 1 ? D.receive(from: 0) : D.barrier }")
    result.reports.each { |report| assert_match(/(?=.*calls barrier)(?=.*rank 1 calls receive\(from: 0\))/, report) }
  end

  test "two ranks that both send raise" do
    job(2, "report { D.send(1, to: 1 - D.rank) }").reports.each do |report|
      assert_match(/calls send\(to: \d\), but rank \d calls send/, report)
    end
  end

  test "a slow chain of waits succeeds, and a circle raises" do
    result = job(3, <<~RUBY)
      D.barrier
      D.rank == 0 ? sleep(0.7) : D.receive(from: D.rank - 1)
      D.send(1, to: D.rank + 1) if D.rank < 2
      report { D.send(1, to: (D.rank + 1) % 3) }
    RUBY
    result.reports.each { |report| assert_match(/ranks \d, \d, \d each wait for the next/, report) }
    assert_true(result.success, result.errors)
  end

  test "ranks that share a card raise if NCCL is demanded, and calls after the exit raise" do
    result = job(2, "at_exit { report { D.barrier } if D.rank == 1 }; report { D.use_device(0) }; D.barrier",
                 CUMO_TEST_DEVICES: 2, CUMO_NCCL: "on")
    assert_equal("CUMO_NCCL is on, but ranks 0, 1 share a card", result.reports[0])
    assert_match(/rank 1 has left the job/, result.reports[1])
    assert_true(result.success, result.errors)
  end

  test "a library that disagrees with the launcher is refused" do
    result = job(1, "abort 'no Open MPI' unless ENV['OMPI_COMM_WORLD_SIZE'] &&= '4'; D.rank")
    omit("needs Open MPI") if result.errors.include?("no Open MPI")
    assert_match(/does not belong to the launcher: .* rank 0 of 1, and the launcher for rank 0 of 4/, result.errors)
  end

  test "a launcher without a usable MPI never makes separate jobs" do
    assert_match(/SLURM_STEP_NUM_TASKS is 4.*srun --mpi=pmix/, first_use(SLURM_STEP_NUM_TASKS: 4))
    assert_match(/WORLD_SIZE is 2/, first_use(WORLD_SIZE: 2))
    assert_match(/libnone.so: cannot open.*CUMO_MPI_LIBRARY/, first_use(PMI_RANK: 0, CUMO_MPI_LIBRARY: "libnone.so"))
    assert_match(/libm.so.6 has neither/, first_use(PMIX_RANK: 0, CUMO_MPI_LIBRARY: "libm.so.6"))
  end

  test "settings are obeyed" do
    assert_equal("1", first_use(SLURM_NTASKS: 4, SLURM_STEP_NUM_TASKS: 1))
    assert_equal("1", first_use(OMPI_COMM_WORLD_RANK: 3, CUMO_MPI: "off"))
  end
end
