# frozen_string_literal: true

module Cumo
  class Profile
    # A profile as text.
    class Table
      include Wording

      HEADINGS = ["Line", "Device ms", "CPU ms", "Launches", "Compiles", "Set-up ms", "Moved", "Bandwidth", "Waits",
                  "Wait ms", "Copied", "GC ms", "Ran because"].freeze
      MANY_WAITS = 10

      def initialize(profile, limit)
        @profile = profile
        @lines = profile.lines
        @shown = limit ? @lines.first(limit) : @lines
      end

      def to_s
        return "#{summary}\n" if @lines.empty?

        rows = aligned([HEADINGS, *@shown.map { |line| cells(line) }])
        rows << "... and #{@lines.size - @shown.size} more" if @shown.size < @lines.size
        [summary, "", *rows, *advice, ""].join("\n")
      end

      private

      def summary
        format("Cumo profile of %.3f ms. Launches: %d. Compiles: %d. Waits: %d.", 1000 * @profile.seconds,
               @lines.sum(&:launches), @lines.sum(&:compiles), @lines.sum(&:waits))
      end

      def advice
        line = @lines.max_by(&:waits)
        return [] if line.nil? || line.waits < MANY_WAITS

        ["", "#{short(line.location)} waits for the device #{line.waits} times. Keep that result in an array, " \
             "or read it less often."]
      end

      def cells(line)
        [short(line.location), *kernel_cells(line), count(line.waits), time(line.wait_seconds),
         amount(line.copied_bytes), time(line.collection_seconds),
         line.flushes.map { |flush| reason(flush, line) }.join("; ")]
      end

      def kernel_cells(line)
        [time(line.device_seconds), time(line.host_seconds), count(line.launches), count(line.compiles),
         time(line.setup_seconds), amount(line.bytes), share(line.bandwidth_share)]
      end

      def reason(flush, line) = "#{because(flush.reason, flush.cause, line.location)} (#{flush.count})"

      # Columns with nothing in them are left out. The first and the last are text.
      def aligned(rows)
        columns = rows.transpose.each_with_index.filter_map do |column, index|
          padded(column, index.zero? || index == HEADINGS.size - 1) unless column.drop(1).all?(&:empty?)
        end
        columns.transpose.map { |row| row.join("  ").rstrip }
      end

      def padded(column, is_text)
        width = column.map(&:size).max || 0
        column.map { |cell| is_text ? cell.ljust(width) : cell.rjust(width) }
      end

      def time(seconds) = seconds.positive? ? format("%.3f", 1000 * seconds) : ""

      def count(number) = number.zero? ? "" : number.to_s

      def share(fraction) = fraction ? format("%.0f%%", 100 * fraction) : ""

      def amount(bytes) = bytes.zero? ? "" : size(bytes)
    end
    private_constant :Table
  end
end
