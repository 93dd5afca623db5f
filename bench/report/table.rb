# frozen_string_literal: true

module Bench
  # Markdown tables that are also aligned for a terminal.
  module Table
    module_function

    # `rows` are Hashes from heading to cell, all with the same headings. Empty columns are left out.
    # Gives nil if there is nothing but labels.
    def format(rows)
      return if rows.empty?

      columns = rows.first.keys.map { |heading| [heading, *rows.map { |row| row[heading].to_s }] }
      columns.reject! { |_, *cells| cells.all?(&:empty?) }
      join(columns) if columns.size > 1
    end

    def join(columns)
      lines = columns.map.with_index { |cells, index| align(cells, left: index.zero?) }.transpose
      lines.map { |cells| "| #{cells.join(" | ")} |" }.join("\n")
    end

    def align(cells, left:)
      width = cells.map(&:size).max
      padded = cells.map { |cell| left ? cell.ljust(width) : cell.rjust(width) }
      padded.insert(1, left ? "-" * width : ":".rjust(width, "-"))
    end
  end
end
