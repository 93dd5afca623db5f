# frozen_string_literal: true

require_relative "profile/wording"
require_relative "profile/facts"
require_relative "profile/launch"
require_relative "profile/line"
require_relative "profile/plan"
require_relative "profile/recording"
require_relative "profile/table"
require_relative "profile/trace"

module Cumo
  # What Cumo did for each line of Ruby during Cumo.profile. It prints as a table.
  class Profile
    class << self
      private :new

      private

      def record(explains:)
        number = Recorder.start(explains)
        begin
          (explains ? Facts : Recording).new.finish(yield.tap { Recorder.finish_pending(number) })
        ensure
          Recorder.stop(number)
        end
      end

      def record_until_exit
        number = Recorder.start(false)
        recording = Recording.new
        process = Process.pid
        trace_path = ENV.fetch("CUMO_PROFILE_TRACE", "").then { |path| File.expand_path(path) unless path.empty? }
        at_exit { report(recording.finish(nil).tap { Recorder.stop(number) }, trace_path) if Process.pid == process }
      end

      def report(profile, trace_path)
        $stderr.puts profile # rubocop:disable Style/StderrPuts -- `warn` says nothing under -W0.
        profile.save_trace(trace_path) if trace_path
      rescue SystemCallError => e
        warn "Cumo cannot save the trace: #{e.message}"
      end
    end

    # A Line for each line of Ruby that had work charged to it, the costliest first.
    attr_reader :lines

    # The time on the clock, which profiling itself lengthens.
    attr_reader :seconds

    # The block's value.
    attr_reader :result

    def initialize(lines, seconds, trace, result)
      @lines = lines.sort_by { |line| -line.cost }.freeze
      @seconds = seconds
      @trace = trace
      @result = result
    end

    # The table, with the +limit+ costliest lines, or all of them for nil.
    def to_s(limit: 20) = Table.new(self, limit).to_s

    # The table, so that irb and +p+ show it.
    def inspect = to_s

    # Writes the timeline in Chrome's trace format, which Perfetto opens, and returns +path+.
    def save_trace(path)
      @trace.save(path)
      path
    end
  end
end
