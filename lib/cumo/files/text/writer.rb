# frozen_string_literal: true

require "csv"
require_relative "../elements"
require_relative "../replacement"
require_relative "../snapshots"
require_relative "delimiter"
require_relative "marking"
require_relative "notation"
require_relative "spelling"

module Cumo
  module Files
    module Text
      # Cumo.savetxt.
      class Writer
        BATCH_CELLS = 16_384

        def initialize(path, delimiter:, decimal:, fmt:)
          Notation.check_decimal(decimal)
          @path = path
          @delimiter = delimiter || usual_delimiter(decimal)
          Delimiter.check_option(@delimiter)
          @decimal = decimal
          @spelling = Spelling.new(fmt, decimal)
        end

        def write(data, header:, bom:)
          return Snapshots.of([data]) { |(array)| write_table([table(array)], header, bom) } unless data.is_a?(Hash)
          raise ArgumentError, "a Hash names its own columns: leave header: out" if header

          Snapshots.of(data.values) { |arrays| write_table(columns(data.keys, arrays), data.keys, bom) }
        end

        private

        def write_table(blocks, names, bom)
          width = blocks.sum { |block| block.shape.fetch(1) }
          start = "#{"\uFEFF" if bom}#{header_line(names, width) if names}"
          Replacement.open(@path) do |io|
            io.write(start)
            write_rows(io, blocks, width) if width.positive?
          end
        end

        def usual_delimiter(decimal)
          { ".csv" => decimal == "," ? ";" : ",", ".tsv" => "\t" }.fetch(File.extname(@path).downcase, Row::SPACES)
        end

        def table(array)
          raise ArgumentError, "a table has one or two axes, not #{array.ndim}: use Cumo.save" if array.ndim > 2
          return array if array.ndim == 2

          array.empty? ? array.class.new(0, 1) : array.flatten[true, :new]
        end

        def columns(names, arrays)
          shapes = names.zip(arrays.map(&:shape)).to_h
          return arrays.map { |array| table(array) } if shapes.values.uniq.map(&:size) == [1]

          raise ArgumentError, "columns have one axis and the same size, unlike #{Files.quote(shapes)}"
        end

        # Quotes keep a name whole, whichever delimiter its reader expects.
        def header_line(header, width)
          raise TypeError, "header: must be an Array of names, not #{Files.quote(header)}" unless header.is_a?(Array)
          raise ArgumentError, "header: has #{header.size} names for #{width} columns" unless header.size == width

          names = header.map { |name| Marking.mark(Elements.text(name)) }
          lines([names], quoted: !names.all?(/\A[[:word:]]+\z/))
        end

        # Unquoted, one column of decimal commas would pass for two.
        def write_rows(io, blocks, width)
          count = blocks.fetch(0).shape.fetch(0)
          step = [BATCH_CELLS / width, 1].max
          0.step(count - 1, step) do |start|
            parts = blocks.map { |block| cells(block[start...[start + step, count].min, true]) }
            io.write(lines(parts.transpose.map(&:flatten), quoted: width == 1 && @decimal == ","))
          end
        end

        def cells(block) = @spelling.of(Snapshots.read(block)).each_slice(block.shape.fetch(1)).to_a

        # CSV would quote the spaces with which a format aligns columns.
        def lines(rows, quoted:)
          return rows.map { |row| "#{row.join(" ")}\n" }.join if @delimiter == Row::SPACES && !quoted

          CSV.generate(+"", col_sep: @delimiter, row_sep: "\n", force_quotes: quoted) do |csv|
            rows.each { |row| csv << row }
          end
        end
      end
    end
  end
end
