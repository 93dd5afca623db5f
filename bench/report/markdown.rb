# frozen_string_literal: true

require_relative "../harness/library"
require_relative "../harness/row"
require_relative "cells"
require_relative "table"

module Bench
  # Saved results as Markdown.
  module Markdown
    LIBRARIES = [Library::CUMO, Library::REPLAY, *Library::PEERS.values].map(&:name).freeze
    VERDICTS = { true => "met", false => "MISS" }.freeze

    class << self
      include Cells

      def machine(run)
        versions = run.fetch("versions").map { |pair| pair.join(" ") }.join(", ")
        ["Measured on #{run["machine"]}, with #{run["cores"]} cores: Ruby #{run["ruby"]}, #{versions}.",
         *("Numo and NumPy have one thread, except where stated." if run["one_thread"]),
         *run["saved"]&.map { |name, source| "The figures of #{name} were saved earlier: #{source}." },
         *run.fetch("absent").map { |name, reason| "#{name} is left out: #{reason}." }].join("\n")
      end

      # Runs on one machine are described together.
      def machines(runs)
        runs.group_by { |run| run.values_at("machine", "cores", "ruby") }.values.map do |alike|
          machine(alike.reduce { |all, run| run.merge(all) { |_, new, old| new.is_a?(Hash) ? old.merge(new) : old } })
        end.join("\n")
      end

      def suite(suite) = "\n## #{suite["title"]}\n\n#{body(suite)}"

      # If `brief`, the two longest tables are condensed, and the first calls are only summed up.
      def body(suite, brief: false)
        rows, figures = suite.fetch_values("rows", "figures")
        programs = rows.select { |row| row["peak_bytes"] }
        tables = [brief ? condensed(suite["name"], rows) : rows.map { cells(_1) }, programs.map { memory_cells(_1) },
                  brief ? [] : programs.map { first_call_cells(_1) }, figures.map { figure_cells(_1) }]
        [notes(suite), *tables.map { Table.format(_1) }, *failures(rows + figures)].compact.join("\n\n")
      end

      def tally(suites)
        goals = suites.flat_map { |suite| suite["rows"].flat_map { |row| row["goals"] } + suite["figures"] }
        "Targets: #{goals.count { _1["met"] }} met, #{goals.count { _1["met"] == false }} missed."
      end

      private

      def failures(rows) = rows.flat_map { |row| row["problems"].to_a }.map { |problem| "Failed: #{problem}" }

      def condensed(name, rows)
        return by_size(rows) if name == "parity"

        (name == "cliffs" ? rows.select { missed?(_1) } : rows).map { cells(_1) }
      end

      def missed?(row) = row["goals"].any? { |goal| goal["met"] == false }

      # A line for each piece of work and a column for each size, with the speed-ups over Numo. A miss is in bold.
      def by_size(rows)
        empty = rows.map { |row| row["size"] }.sort.to_h { |size| [Row.count(size), nil] }
        rows.group_by { |row| row["label"] }.map do |work, group|
          { "Over Numo" => label(work), **empty, **group.to_h { |row| [Row.count(row["size"]), over_numo(row)] } }
        end
      end

      def over_numo(row) = ratio(row["ratios"]["Numo"]).then { |text| missed?(row) ? "**#{text}**" : text }

      def memory_cells(row)
        columns = LIBRARIES.flat_map do |name|
          [[name, row["peak_bytes"][name]], ["#{name}, looping", row.dig("loop_bytes", name)]]
        end
        { "Peak MB" => label(row["label"]), **columns.to_h.transform_values { megabytes(_1) } }
      end

      def first_call_cells(row)
        seconds = LIBRARIES.to_h { |name| [name, row["first_seconds"][name]&.then { format("%.2f", _1) }] }
        { "First calls, s" => label(row["label"]), **seconds }
      end

      def notes(suite)
        return suite["note"] unless suite["bandwidth"]

        format("%s\nBandwidth is Cumo's share of %.1f GB/s, read plus written by the fastest copy.",
               suite["note"], suite["bandwidth"] / 1e9)
      end

      def cells(row)
        times = LIBRARIES.to_h { |name| ["#{name} ms", milliseconds(row["seconds"][name]) || row["notes"][name]] }
        { "Work" => label(row["label"]), "n" => row["size"] && Row.count(row["size"]), **times, **ratio_cells(row),
          "Target" => row["goals"].map { |goal| target(goal, row) }.join("; "), "Verdict" => verdict(row) }
      end

      def ratio_cells(row)
        eager, compiled, bandwidth = row["ratios"].values_at("eager", "compiled", "bandwidth")
        { **(row["peak_bytes"] ? program_cells(row) : { "Speed-up" => ratio(eager) }),
          "Compiled, over the best" => ratio(compiled), "Bandwidth" => percent(bandwidth) }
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
        return "#{least}× compiled" if against == "compiled"
        return "#{least}×" if %w[eager best].include?(against)

        "#{least}× #{against}#{" (#{ratio(measured)})" if measured && measured != row["ratios"]["eager"]}"
      end

      def verdict(row)
        row["problems"].empty? ? row["goals"].map { |goal| VERDICTS.fetch(goal["met"], "-") }.join("; ") : "FAILED"
      end
    end
  end
end
