# frozen_string_literal: true

module Cumo
  class Profile
    # One open profile. The engine's figures only grow, so recordings can nest and overlap.
    class Recording
      # The profiler must be on, and stay so until #finish.
      def initialize
        @earlier_lines, @earlier_tallies, @first_event, @earlier_dropped = Recorder.snapshot(nil)
        @start = now
      end

      def finish(result)
        records, tallies, _, dropped, events = Recorder.snapshot(@first_event)
        seconds = now - @start
        locations = records.map { |path, number| "#{path}:#{number}" }
        trace = Trace.new(events, locations, @start, dropped - @earlier_dropped)
        Profile.send(:new, lines_since(records, flushes_since(tallies, locations)), seconds, trace, result)
      end

      private

      def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

      def lines_since(records, flushes)
        lines = records.each_with_index.map do |(path, number, figures), origin|
          earlier = @earlier_lines[origin]
          figures = figures.merge(earlier[2]) { |_, later, before| later - before } if earlier
          Line.new(path, number, figures, flushes.fetch(origin, []))
        end
        lines.select { |line| line.cost.positive? || line.flushes.any? }
      end

      # The flushes of each line, by its number in the engine, the most frequent first.
      def flushes_since(tallies, locations)
        tallies_since(tallies).group_by(&:first).transform_values do |own|
          flushes = own.group_by { |_, reason| reason }.map { |reason, alike| flush_of(reason, alike, locations) }
          flushes.sort_by { |flush| -flush.count }
        end
      end

      def tallies_since(tallies)
        tallies.each_with_index.filter_map do |(origin, reason, cause, count), index|
          count -= @earlier_tallies.dig(index, 3) || 0
          [origin, reason, cause, count] if count.positive? #: Recorder::tally?
        end
      end

      def flush_of(reason, tallies, locations)
        cause = tallies.max_by { |tally| tally[3] }&.at(2) #: Integer
        Flush.new(reason, tallies.sum { |tally| tally[3] }, locations.fetch(cause))
      end
    end
    private_constant :Recording
  end
end
