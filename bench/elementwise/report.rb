# frozen_string_literal: true

require_relative "../support/table"
require_relative "workloads"

module Bench
  class Elementwise
    # Sets the libraries' results side by side.
    class Report
      SAMPLE_TOLERANCE = 1e-5
      # Libraries add in different orders, so a total's rounding error grows with the array.
      TOTAL_TOLERANCE_PER_ELEMENT = 2e-6

      # `results` maps each library's name to its measurements.
      def initialize(results)
        @results = results
        @peers = results.except("Cumo")
        @cumo = results.fetch("Cumo").sort_by { |result| [WORKLOADS.keys.index(result[:name]), result[:size]] }
      end

      def print
        Table.print(@cumo.map { |result| row(result) })
        library, copy = fastest_copy
        puts "Speed-up is the fastest peer's time over Cumo's. Launches and allocations are Cumo's, for one call."
        puts format("Bandwidth is Cumo's share of %.1f GB/s read plus written: the fastest copy of %s floats (%s).",
                    bandwidth(copy) / 1e9, power_of_ten(copy[:size]), library)
      end

      def disagreements
        @cumo.flat_map do |ours|
          peer_results(ours).reject { |_, theirs| agree?(ours, theirs) }.map do |peer, theirs|
            "#{label(ours)}, n = #{power_of_ten(ours[:size])}: " \
              "Cumo gives #{ours.slice(:total, :samples)}, #{peer} gives #{theirs.slice(:total, :samples)}"
          end
        end
      end

      private

      def row(ours)
        peers = peer_results(ours)
        times = { "Cumo" => ours, **peers }.to_h { |name, result| ["#{name} ms", Table.milliseconds(result[:seconds])] }
        { "Work" => label(ours), "n" => power_of_ten(ours[:size]), **times, "Speed-up" => speed_up(ours, peers),
          "Bandwidth" => format("%.0f%%", 100 * bandwidth(ours) / bandwidth(fastest_copy.last)),
          "Launches" => ours[:launches], "Allocations" => ours[:allocations] }
      end

      def peer_results(ours)
        @peers.transform_values { |results| results.find { _1.slice(:name, :size) == ours.slice(:name, :size) } }
      end

      def speed_up(ours, peers)
        fastest = peers.values.map { |result| result[:seconds] }.min
        fastest ? Table.ratio(fastest / ours[:seconds]) : "-"
      end

      def fastest_copy
        copies = @results.transform_values { |results| results.find { |result| result[:name] == "copy" } }
        copies.min_by { |_, copy| copy[:seconds] }
      end

      def agree?(ours, theirs)
        (ours[:total] - theirs[:total]).abs <= TOTAL_TOLERANCE_PER_ELEMENT * ours[:size] &&
          ours[:samples].zip(theirs[:samples]).all? { |x, y| (x - y).abs <= SAMPLE_TOLERANCE }
      end

      def bandwidth(result) = WORKLOADS.fetch(result[:name]).bytes * result[:size] / result[:seconds]

      def label(result) = WORKLOADS.fetch(result[:name]).label

      def power_of_ten(size) = "1e#{Math.log10(size).round}"
    end
  end
end
