# frozen_string_literal: true

module Cumo
  class Profile
    # The kernels and library calls that ran during Cumo.explain.
    class Plan
      include Wording

      LONGEST_TEXT = 120
      DOT_ESCAPES = { "\\" => "\\\\", '"' => '\\"', "&" => "&amp;" }.freeze
      private_constant :LONGEST_TEXT, :DOT_ESCAPES
      private_class_method :new

      # A Launch for each, in order.
      attr_reader :launches

      # How many later launches were only counted, to bound the memory.
      attr_reader :omitted

      # The block's value.
      attr_reader :result

      def initialize(launches, omitted, result)
        @launches = launches.freeze
        @omitted = omitted
        @result = result
      end

      # The plan as Cumo.explain prints it.
      def to_s
        paragraphs = launches.map { |launch| describe(launch).join("\n   ") }
        "#{[summary, *paragraphs].join("\n\n")}\n"
      end

      # The plan as a graph in Graphviz's language, with an edge to each launch from those whose results it reads.
      def to_dot
        nodes = launches.map { |launch| "#{launch.number} [label=#{label(describe(launch))}]" }
        edges = launches.flat_map { |launch| launch.sources.map { |source| "#{source} -> #{launch.number}" } }
        statements = ["label=#{label([summary])}", "node [shape=box, fontname=monospace]", *nodes, *edges]
        "digraph plan {\n#{statements.map { |statement| "  #{statement};\n" }.join}}\n"
      end

      # Short, since Cumo.explain has printed the rest.
      def inspect = "#<#{self.class} launches=#{launches.size + omitted}>"

      private

      def summary
        text = "Cumo plan. Launches: #{launches.size}. Moved: #{size(launches.sum(&:bytes))}."
        omitted.zero? ? text : "#{text} Later launches left out to bound the memory: #{omitted}."
      end

      def describe(launch)
        [heading(launch), *launch.parts.flat_map { |part| part_rows(part) }, *launch.stores.map { store_row(_1) }]
      end

      def heading(launch)
        kind = launch.kind == :phases ? "#{launch.phases} phases" : launch.kind
        shape = " over #{launch.shape}" if launch.shape.any?
        place = launch.device ? "device #{launch.device}" : "the host"
        thread = " in another thread" if launch.other_thread?
        sources = ", reads from #{launch.sources.join(", ")}" if launch.sources.any?
        "#{launch.number}. #{kind}#{shape} on #{place}#{thread}, moves #{size(launch.bytes)}#{sources}"
      end

      def part_rows(part)
        ops = part.ops.tally.map { |op, count| count == 1 ? op : "#{op} (#{count})" }
        text = printable(part.text.to_s)
        text = "#{text[0, LONGEST_TEXT]}..." if text.size > LONGEST_TEXT
        ["#{short(part.location)}  #{text}".rstrip, ("  ops: #{ops.join(", ")}" if ops.any?)].compact
      end

      # A reduction is stored whichever line makes it run.
      def store_row(store)
        cause = store.reason == :reduction ? store.location : store.cause
        "stores #{store.size} #{store.dtype.name.to_s.delete_prefix("Cumo::")} of #{short(store.location)}: " \
          "#{because(store.reason, cause, store.location)}"
      end

      # Graphviz reads backslashes and HTML entities in a label, and `\l` ends a row that is set flush left.
      def label(rows) = "\"#{rows.map { |row| "#{row.gsub(/[\\"&]/, DOT_ESCAPES)}\\l" }.join}\""
    end
  end
end
