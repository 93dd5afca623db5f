# frozen_string_literal: true

module Bench
  # A bar for each speed-up over the fastest eager peer, on a logarithmic axis, with a tick at its target.
  class Chart
    SUITES = %w[main mnist].freeze
    WIDTH = 760
    LEFT = 290
    RIGHT = 700
    TOP = 40
    PITCH = 20
    STYLE = "text{font:12px sans-serif;fill:#222}.label{text-anchor:end}.axis{text-anchor:middle}" \
            ".grid{stroke:#ddd}.target{stroke:#222;stroke-width:2}.met{fill:#2a7ab0}.miss{fill:#d9822b}"

    def initialize(suites)
      rows = suites.select { |suite| SUITES.include?(suite["name"]) }.flat_map { |suite| suite["rows"] }
      @rows = rows.select { |row| row["ratios"]["eager"] && row["problems"].empty? }
      low, high = [0.5, 4, *@rows.flat_map { |row| [row["ratios"]["eager"], goal(row)["least"]] }].compact.minmax
      @exponents = Math.log2(low).floor..Math.log2(high).ceil
    end

    def to_svg
      <<~SVG
        <svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 #{WIDTH} #{bottom + 30}" width="#{WIDTH}" role="img">
        <style>#{STYLE}</style>
        <rect width="100%" height="100%" fill="#fff"/>
        <text x="10" y="20">Cumo's speed-up over the fastest eager peer. A tick is the target, and orange is a miss.</text>
        #{@exponents.map { |exponent| grid_line(2.0**exponent) }.join("\n")}
        #{@rows.map.with_index { |row, index| bar(row, TOP + (index * PITCH)) }.join("\n")}
        </svg>
      SVG
    end

    private

    def bottom = TOP + (@rows.size * PITCH)

    def goal(row) = row["goals"].find { |goal| goal["against"] == "eager" } || {}

    def x(ratio) = (LEFT + ((RIGHT - LEFT) * (Math.log2(ratio) - @exponents.first) / (@exponents.size - 1))).round

    def grid_line(ratio)
      %(<path class="grid" d="M#{x(ratio)} #{TOP - 4}V#{bottom}"/>) +
        %(<text class="axis" x="#{x(ratio)}" y="#{bottom + 16}">#{format("%g", ratio)}×</text>)
    end

    def bar(row, y)
      ratio = row["ratios"]["eager"]
      least, met = goal(row).values_at("least", "met")
      from, to = [x(1), x(ratio)].minmax
      [%(<text class="label" x="#{LEFT - 10}" y="#{y + 11}">#{row["title"].encode(xml: :text)}</text>),
       %(<rect class="#{met == false ? "miss" : "met"}" x="#{from}" y="#{y}" width="#{to - from}" height="14"/>),
       least && %(<path class="target" d="M#{x(least)} #{y - 1}v16"/>),
       %(<text x="#{RIGHT + 10}" y="#{y + 11}">#{format("%.2f", ratio)}×</text>)].join
    end
  end
end
