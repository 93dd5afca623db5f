# frozen_string_literal: true

require_relative "vector"

module Cumo
  class DataFrame
    # The first and last rows and columns as text or HTML. Only those rows leave the device.
    class Table
      ROWS = 10
      COLUMNS = 12
      WIDEST = 32
      GAP = "..."
      # Controls would move a terminal's cursor or change its colours, and formats would reorder the text around them.
      UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/
      DOUBLE_WIDTH = /[\p{Han}\p{Hiragana}\p{Hangul}]|[\u3000-\u30FF\uFF01-\uFF60\u{1F300}-\u{1FAFF}]/

      def initialize(vectors, title, rows, columns)
        @title = title
        shown = ends(vectors.size, columns) { |index| vectors.keys.fetch(index) }
        positions = ends(vectors.each_value.first(1).sum(&:size), rows, &:itself)
        @to_right = shown.map { |name| name && vectors.fetch(name).type.number? }
        @columns = shown.map { |name| name ? cells(name, vectors.fetch(name), positions) : gaps(positions) }
      end

      def text
        lines = @columns.zip(@to_right).map { |cells, to_right| padded(cells, to_right) }.transpose
        [@title, *lines.map { |cells| cells.join("  ").rstrip }.reject(&:empty?)].join("\n")
      end

      def html
        rows = @columns.transpose.map.with_index { |cells, index| html_row(cells, index < 2 ? "th" : "td") }
        "<table><caption>#{@title.encode(xml: :text)}</caption>\n<thead>#{rows.shift(2).join}</thead>\n" \
          "<tbody>\n#{rows.join("\n")}\n</tbody></table>"
      end

      private

      # What the block makes of the first and last indices. Nil stands for those that are left out.
      def ends(count, limit, &)
        unless limit.is_a?(Integer) && limit.positive?
          raise ArgumentError, "rows: and columns: are whole numbers from 1 up, not #{limit.inspect}"
        end
        return Array.new(count, &) if count <= limit

        [*Array.new((limit + 1) / 2, &), nil, *((count - (limit / 2))...count).map(&)]
      end

      def gaps(positions) = [GAP] * (positions.size + 2)

      def cells(name, vector, positions)
        values = vector.take(Int64.cast(positions.compact)).to_a
        [printable(name), vector.type.name, *positions.map { |row| row ? cell(values.shift, vector.type) : GAP }]
      end

      def cell(value, type)
        case value
        when nil then "null"
        when String then value.match?(/\A(?:null|\.\.\.|)\z/) ? value.inspect : printable(value)
        when Float then rounded(value).to_s
        when Time then value.strftime("%F %T#{fraction(value, type)}#{"Z" if type.zone}")
        else value.to_s
        end
      end

      # Six digits, but none that is shown may be false, as the last of 1234570.0 would be for 1234567.0.
      def rounded(number)
        return number unless number.finite?

        (1e4...1e16).cover?(number.abs) ? number.round(2) : Float(format("%.6g", number))
      end

      def fraction(time, type) = time.subsec.zero? ? "" : ".%#{type.tick.denominator.digits.size - 1}N"

      def printable(text)
        shown = text[0, WIDEST + 1].to_s.gsub(UNPRINTABLE) { |character| character.dump[1..-2] }
        shown.size > WIDEST ? "#{shown[0, WIDEST - GAP.size]}#{GAP}" : shown
      end

      def padded(cells, to_right)
        widths = cells.map { |text| text.size + text.scan(DOUBLE_WIDTH).size - text.scan(/\p{Mn}/).size }
        widest = widths.max || 0
        cells.zip(widths).map do |text, width|
          padding = " " * (widest - width.to_i)
          to_right ? padding + text : text + padding
        end
      end

      # A notebook would typeset text between dollar signs, but for these classes.
      def html_row(cells, tag)
        items = cells.zip(@to_right).map do |text, to_right|
          %(<#{tag} style="text-align: #{to_right ? "right" : "left"}">#{text.encode(xml: :text)}</#{tag}>)
        end
        %(<tr class="tex2jax_ignore mathjax_ignore">#{items.join}</tr>)
      end
    end
    private_constant :Table
  end
end
