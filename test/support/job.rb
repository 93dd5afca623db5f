# frozen_string_literal: true

require "rbconfig"
require "tempfile"

# One share of a test file, run in its own process under one configuration.
class Job
  SHARD = File.expand_path("shard.rb", __dir__)
  SUMMARY = /^(\d+) tests, \d+ assertions, (\d+) failures, (\d+) errors, (\d+) pendings, (\d+) omissions/

  attr_reader :passed, :failed, :skipped

  def initialize(configuration, environment, file, index, count)
    @name = "#{configuration}: #{File.basename(file)}#{" #{index + 1}/#{count}" if count > 1}"
    @command = [environment, RbConfig.ruby, SHARD, file, index.to_s, count.to_s]
  end

  # A crash, or a hang of +timeout+ seconds, counts as one failure.
  def run(timeout)
    started = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    Tempfile.create("cumo-test") do |log|
      @status = wait(Process.spawn(*@command, in: File::NULL, %i[out err] => log), timeout)
      @output = File.read(log.path, encoding: "UTF-8").scrub
    end
    @seconds = Process.clock_gettime(Process::CLOCK_MONOTONIC) - started
    count_results
  end

  def report
    line = format("%-52s %4d passed %3d failed %3d skipped %6.1f s", @name, passed, failed, skipped, @seconds)
    failed.zero? ? line : "#{line}\n#{@output}#{"stopped as hung: " if @hung}#{@status}\n\n"
  end

  private

  def wait(pid, timeout)
    waiter = Process.detach(pid)
    @hung = !waiter.join(timeout)
    Process.kill(:KILL, pid) if @hung
    waiter.value
  end

  def count_results
    tests, failures, errors, pendings, @skipped = @output.scan(SUMMARY).last&.map(&:to_i) || ([0] * 5)
    @failed = failures + errors + pendings
    @passed = [tests - @failed - @skipped, 0].max
    @failed = 1 if @failed.zero? && !(@status.success? && @output.match?(SUMMARY))
  end
end
