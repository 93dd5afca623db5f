# frozen_string_literal: true

module Cumo
  class Profile
    # One open profile. The engine's figures only grow, so recordings can nest and overlap.
    class Recording
      LIBRARY = "#{File.dirname(__FILE__, 2)}/".freeze

      # The profiler must be on, and stay so until #finish.
      def initialize
        @earlier_lines, @first_event, @earlier_dropped = Recorder.snapshot(nil)
        @start = now
      end

      def finish(result)
        records, _, dropped, events = Recorder.snapshot(@first_event)
        seconds = now - @start
        locations = records.map { |path, number| "#{path}:#{number}" }
        trace = Trace.new(events, locations, @start, dropped - @earlier_dropped)
        Profile.send(:new, lines_since(records, locations), seconds, trace, result)
      end

      private

      def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

      def lines_since(records, locations)
        lines = records.each_with_index.map { |record, origin| line_since(@earlier_lines[origin], record, locations) }
        lines.select { |line| line.cost.positive? || line.flushes.any? }
      end

      def line_since(earlier, record, locations)
        path, number, figures, flushes = record
        figures = figures.merge(earlier[2]) { |_, later, before| later - before } if earlier
        new_flushes = flushes.filter_map do |reason, (count, cause)|
          count -= earlier&.dig(3, reason, 0) || 0
          Flush.new(reason, count, locations.fetch(cause, "(unknown):0")) if count.positive?
        end
        Line.new(path, number, figures, new_flushes.sort_by { |flush| -flush.count })
      end
    end
    private_constant :Recording
  end
end
