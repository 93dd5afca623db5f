# frozen_string_literal: true

require "io/wait"
require "json"
require "tempfile"

module Bench
  # A child process that greets, and then answers each line of JSON with another.
  class Worker
    # The process crashed, hung or could not start.
    class Failure < StandardError; end
    # The process gave no answer in time.
    class Hang < Failure; end
    # The library is not installed, or does not apply to this machine.
    class Unavailable < Failure; end

    def initialize(command, variables = {})
      @log = Tempfile.new("cumo-bench").tap(&:unlink)
      # A group of its own, so that its compilers end with it.
      @pipe = IO.popen(variables, command, "r+", err: @log.to_io, pgroup: true)
    rescue Errno::ENOENT => e
      raise Unavailable, e.message
    end

    def greeting(timeout)
      @greeting ||= receive(timeout)
      @greeting.key?("unavailable") ? raise(Unavailable, @greeting["unavailable"]) : @greeting
    end

    def ask(request, timeout)
      @pipe.puts(JSON.generate(request))
      receive(timeout)
    rescue Errno::EPIPE
      fail_with("the worker has ended")
    end

    def stop
      return if @pipe.closed?

      begin
        Process.kill("KILL", -@pipe.pid)
      rescue Errno::ESRCH
        # It has ended by itself.
      end
      [@pipe, @log].each(&:close)
    end

    private

    def receive(timeout)
      @pipe.wait_readable(timeout) or fail_with("no answer in #{timeout.round} s", Hang)
      JSON.parse(@pipe.gets || fail_with("the worker crashed"), allow_nan: true)
    rescue JSON::ParserError => e
      fail_with(e.message)
    end

    def fail_with(reason, type = Failure)
      @log.rewind
      output = @log.read.scrub.lines(chomp: true).reject(&:empty?)
      stop
      # Ruby says what went wrong first, and Python last.
      raise type, [reason, *(output.first(3) | output.last(3))].join("\n    ")
    end
  end
end
