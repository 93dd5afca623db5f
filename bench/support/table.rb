# frozen_string_literal: true

module Bench
  # Prints Markdown tables that are also aligned for a terminal.
  module Table
    module_function

    # `rows` are Hashes from heading to cell. The first has every heading.
    def print(rows)
      headings = rows.first.keys
      lines = [headings, *rows.map { |row| headings.map { |heading| row.fetch(heading, "").to_s } }]
      widths = lines.transpose.map { |column| column.map(&:size).max }
      lines.insert(1, widths.map { |width| "-" * width })
      puts "", lines.map { |cells| line(cells, widths) }, ""
    end

    def line(cells, widths)
      padded = cells.zip(widths).map.with_index { |(cell, width), i| i.zero? ? cell.ljust(width) : cell.rjust(width) }
      "| #{padded.join(" | ")} |"
    end

    def milliseconds(seconds) = format("%.4f", seconds * 1000)

    def ratio(value) = format("%.2fx", value)
  end
end
