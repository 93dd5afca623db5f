# frozen_string_literal: true

require "rbconfig"
require "tmpdir"

# Runs Ruby as several MPI ranks, all on this machine. MPIRUN names the launcher: Open MPI's, or MPICH's. Without one
# the test is skipped, or with CUMO_TEST_PEERS=1 fails.
module Ranks
  ROOT = File.expand_path("../..", __dir__)
  LAUNCHER = ENV.fetch("MPIRUN", "mpirun")

  # Shared memory alone carries arrays, and the launcher does not pause before it ends a failed job.
  OPEN_MPI = { OMPI_ALLOW_RUN_AS_ROOT: 1, OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: 1, OMPI_MCA_rmaps_base_oversubscribe: 1,
               PRTE_MCA_rmaps_default_mapping_policy: ":oversubscribe", OMPI_MCA_pml: "ob1", OMPI_MCA_btl: "self,vader",
               OMPI_MCA_btl_vader_single_copy_mechanism: "none", OMPI_MCA_oob_tcp_if_include: "lo",
               OMPI_MCA_odls_base_sigkill_timeout: 0 }.freeze
  LOOPBACK = { NCCL_SOCKET_IFNAME: "lo", NCCL_NET: "Socket", NCCL_RAS_ENABLE: 0, UCX_TLS: "self,sm" }.freeze

  # The output of all ranks, their error output, and the launcher's status. +arguments+ are Ruby's. The variables add to
  # this process's; nil unsets one. A job that outlasts +timeout+ seconds fails the test.
  def run_ranks(count, *arguments, timeout: 120, **variables)
    environment = { **OPEN_MPI, **LOOPBACK, **variables }.to_h { |name, value| [name.to_s, value&.to_s] }
    command = [LAUNCHER, "-n", count.to_s, "--bind-to", "none", RbConfig.ruby, "-I#{ROOT}/lib", "-I#{ROOT}/test"]
    Dir.mktmpdir("cumo-ranks") do |folder|
      logs = %w[out err].map { |name| File.join(folder, name) }
      status = await_launcher(spawn_launcher(environment, command + arguments, logs), timeout)
      output, errors = logs.map { |path| File.read(path, encoding: "UTF-8").scrub }
      status ? [output, errors, status] : flunk("#{count} ranks hung for #{timeout} s:\n#{output}#{errors}")
    end
  end

  # The value of +code+ on each rank, in order, run after <tt>require "cumo"</tt>. The job must succeed.
  def on_ranks(count, code, **options)
    Dir.mktmpdir("cumo-values") do |folder|
      script = "require 'cumo'; value = begin\n#{code}\nend\n" \
               "File.binwrite(File.join(ARGV[0], Cumo::Distributed.rank.to_s), Marshal.dump(value))"
      output, errors, status = run_ranks(count, "-e", script, folder, **options)
      assert_block("the job ended with #{status}:\n#{output}#{errors}") { status.success? }
      Array.new(count) { |rank| Marshal.load(File.binread(File.join(folder, rank.to_s))) } # rubocop:disable Security/MarshalLoad
    end
  end

  private

  def spawn_launcher(environment, command, logs)
    Process.spawn(environment, *command, in: File::NULL, out: logs[0], err: logs[1])
  rescue Errno::ENOENT
    switch_on?("CUMO_TEST_PEERS") ? flunk("#{LAUNCHER} was not found") : omit("needs #{LAUNCHER}")
  end

  # Nil if it had to be stopped. On SIGTERM the launcher takes its ranks with it.
  def await_launcher(pid, timeout)
    waiter = Process.detach(pid)
    return waiter.value if waiter.join(timeout)

    Process.kill(:TERM, pid)
    Process.kill(:KILL, pid) unless waiter.join(10)
    nil
  end
end
