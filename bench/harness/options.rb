# frozen_string_literal: true

require "optparse"
require_relative "library"
require_relative "suites"

module Bench
  # The command line of run.rb.
  module Options
    SMALLEST = 10_000
    DEFAULTS = { only: SUITES.keys, peers: Library::PEERS.keys, rows: //, max_size: Float::INFINITY,
                 timeout: 30 }.freeze

    class << self
      def parse(arguments)
        options = {}
        extra = parser.parse(arguments, into: options)
        raise OptionParser::NeedlessArgument, extra.first unless extra.empty?

        DEFAULTS.merge(options.transform_keys { |name| name.to_s.tr("-", "_").to_sym })
      end

      private

      def parser
        OptionParser.new("Usage: ruby -Ilib bench/run.rb [options]") do |flags|
          selection(flags)
          flags.on("--json FILE", "Save the results after each suite, for bench/render.rb")
          flags.on("--peer-file FILE", "Save the figures of the peers that run, and read those of the others")
          scheduling(flags)
          flags.separator "\nPYTHON names the interpreter that has NumPy, CuPy, PyTorch and JAX (default: python3)."
        end
      end

      def scheduling(flags)
        flags.on("--in-turn", "Time the first calls of Cumo and of JAX with the cores to itself, which is slow")
        flags.on("--spare-cores N", /\A\d+\z/, "Cores on which slow CPU peers are timed meanwhile",
                 "(default: a quarter of them beside a GPU, else none)", &:to_i)
        flags.on("--timeout SECONDS", /\A[1-9]\d*\z/, "When a row counts as hung (default: 30)",
                 "Warming up may take three times as long", &:to_i)
      end

      def selection(flags)
        flags.on("--only A,B", Array, "Suites: #{SUITES.keys.join(", ")}") { |names| among(SUITES.keys, names) }
        flags.on("--rows PATTERN", Regexp, "Only the rows that match, written as in \"a + b, n = 1e4\"")
        flags.on("--peers A,B", Array, "Peers: #{Library::PEERS.keys.join(", ")}; or none") do |names|
          among(Library::PEERS.keys, names - ["none"])
        end
        flags.on("--max-size N", Float, "Shrink or leave out arrays of more than N elements, such as 1e6") do |size|
          size >= SMALLEST ? size.to_i : raise(OptionParser::InvalidArgument, "#{size} (the least is #{SMALLEST})")
        end
      end

      def among(known, names)
        unknown = names - known
        unknown.empty? ? known & names : raise(OptionParser::InvalidArgument, unknown.join(","))
      end
    end
  end
end
