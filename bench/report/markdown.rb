# frozen_string_literal: true

require_relative "../harness/library"
require_relative "../harness/row"
require_relative "table"

module Bench
  # Saved results as Markdown.
  module Markdown
    LIBRARIES = [Library::CUMO, *Library::PEERS.values].map(&:name).freeze
    VERDICTS = { true => "met", false => "MISS" }.freeze

    class << self
      def machine(run)
        versions = run.fetch("versions").map { |pair| pair.join(" ") }.join(", ")
        ["Measured on #{run["machine"]}, with #{run["cores"]} cores: Ruby #{run["ruby"]}, #{versions}.",
         *("Numo and NumPy have one thread." if run["one_thread"]),
         *run["saved"]&.map { |name, source| "The figures of #{name} were saved earlier: #{source}." },
         *run.fetch("absent").map { |name, reason| "#{name} is left out: #{reason}." }].join("\n")
      end

      def suite(suite)
        rows, figures = suite.fetch_values("rows", "figures")
        problems = (rows + figures).flat_map { |row| row["problems"].to_a }.map { |problem| "Failed: #{problem}" }
        ["\n## #{suite["title"]}", notes(suite), *tables(rows, figures), *problems].join("\n\n")
      end

      def tally(suites)
        goals = suites.flat_map { |suite| suite["rows"].flat_map { |row| row["goals"] } + suite["figures"] }
        "Targets: #{goals.count { _1["met"] }} met, #{goals.count { _1["met"] == false }} missed."
      end

      private

      def tables(rows, figures)
        programs = rows.select { |row| row["peak_bytes"] }
        [rows.map { |row| cells(row) },
         costs(programs, "peak_bytes", "Peak MB") { |bytes| format("%.1f", bytes / 1e6) },
         costs(programs, "first_seconds", "First calls, s") { |seconds| format("%.2f", seconds) },
         figures.map { |figure| figure_cells(figure) }].reject(&:empty?).map { |table| Table.format(table) }
      end

      def costs(rows, cost, heading, &cell)
        rows.reject { |row| row[cost].empty? }.map do |row|
          { heading => "`#{row["label"]}`", **LIBRARIES.to_h { |name| [name, row[cost][name]&.then(&cell)] } }
        end
      end

      def notes(suite)
        return suite["note"] unless suite["bandwidth"]

        format("%s\nBandwidth is Cumo's share of %.1f GB/s, read plus written by the fastest copy.",
               suite["note"], suite["bandwidth"] / 1e9)
      end

      def cells(row)
        times = LIBRARIES.to_h { |name| ["#{name} ms", milliseconds(row["seconds"][name]) || row["notes"][name]] }
        { "Work" => "`#{row["label"]}`", "n" => row["size"] && Row.count(row["size"]), **times,
          **(row["peak_bytes"] ? program_cells(row) : { "Speed-up" => ratio(row["ratios"]["eager"]) }),
          "Bandwidth" => percent(row["ratios"]["bandwidth"]),
          "Target" => row["goals"].map { |goal| target(goal, row) }.join("; "), "Verdict" => verdict(row) }
      end

      def program_cells(row)
        counts = { "Launches" => "launches", "Waits" => "syncs" }.transform_values { row["counters"]&.fetch(_1, 0) }
        { **counts, "Over the best" => ratio(row["ratios"]["best"]) }
      end

      def figure_cells(figure)
        { "Figure" => figure["label"], "Value" => figure["value"], "Target" => figure["target"],
          "Verdict" => VERDICTS[figure["met"]] }
      end

      # A ratio that has no column of its own is shown beside its target.
      def target(goal, row)
        against, least, measured = goal.values_at("against", "least", "ratio")
        return percent(least) if against == "bandwidth"
        return "#{least}×" if %w[eager best].include?(against)

        "#{least}× #{against}#{" (#{ratio(measured)})" if measured && measured != row["ratios"]["eager"]}"
      end

      def verdict(row)
        row["problems"].empty? ? row["goals"].map { |goal| VERDICTS.fetch(goal["met"], "-") }.join("; ") : "FAILED"
      end

      # At least three significant digits.
      def milliseconds(seconds)
        seconds && format("%.*f", (2 - Math.log10(seconds * 1000).floor).clamp(0..), seconds * 1000)
      end

      def ratio(value) = value && format("%.*f×", value < 100 ? 2 : 0, value)

      def percent(value) = value && format("%.0f%%", 100 * value)
    end
  end
end
