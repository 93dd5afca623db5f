# frozen_string_literal: true

require "json"
require_relative "../report/markdown"
require_relative "background"
require_relative "scorecard"
require_relative "setup"
require_relative "suites"
require_relative "warm_up"

module Bench
  # Prepares every library at once, then times them one at a time, a suite after another.
  class Runner
    def initialize(options)
      @started = now
      @options = options
      @setup = Setup.new(options)
      @plan = options[:only].to_h { |name| SUITES.fetch(name).new(@setup).then { [_1, select(_1.rows)] } }
      @background = Background.new(@setup, rows)
      @warm_up = WarmUp.new(@setup, rows)
      @results = []
    end

    # Prints and saves the results. Gives a line for each failure and disagreement; a missed target is neither.
    def run
      save
      @warm_up.run { @background.start }
      puts format("Warmed up in %.1f s on %s.", now - @started, @setup.machine)
      @plan.each { |suite, rows| run_suite(suite, rows) }
      return ["nothing matches #{@options[:rows].inspect}"] if @results.empty?

      print_summary
      problems
    ensure
      @background.stop
      @warm_up.stop
    end

    private

    def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

    def rows = @plan.values.flatten

    def problems = @results.flat_map { |suite| suite["rows"] + suite["figures"] }.flat_map { _1["problems"] }.compact

    # The copy stays with the chosen rows, since their share of bandwidth needs it.
    def select(rows)
      chosen = rows.select { |row| row.title.match?(@options[:rows]) }
      chosen.any?(&:bytes) ? rows.select { |row| row.yardstick || chosen.include?(row) } : chosen
    end

    def run_suite(suite, rows)
      started = now
      card = Scorecard.new(measure(rows), gpu: suite.on_gpu?)
      scored = card.rows
      figures = suite.figures(scored, @options[:rows])
      return if scored.empty? && figures.empty?

      @results << { **suite.to_h, "bandwidth" => card.bandwidth, "rows" => scored, "figures" => figures,
                                  "seconds" => now - started }
      save
      puts Markdown.suite(@results.last), format("\nThis suite took %.1f s.", now - started)
    end

    def measure(rows)
      replies = rows.to_h { |row| [row, @setup.libraries(row).to_h { [_1, time(_1, row)] }] }
      # Each suite starts with an empty pool and a small heap.
      @warm_up.stop { |library| library.language == :ruby }
      replies.each do |row, by_library|
        by_library.each_key { |library| by_library[library] ||= keep(library, row, @background.wait_for(library, row)) }
        by_library.merge!(@setup.peer_file.others(row))
      end
    end

    def time(library, row)
      return { "skipped" => "too slow" } if row.too_slow_for?(library) && !@setup.absent.key?(library.name)

      keep(library, row, @warm_up.time(library, row)) unless @background.runs?(library, row)
    end

    def keep(library, row, reply) = reply.tap { @setup.peer_file.add(row, library, reply) }

    def print_summary
      durations = @results.map { |suite| format("%s %.1f", *suite.values_at("name", "seconds")) }.join(", ")
      puts "", Markdown.machine(@setup.to_h), Markdown.tally(@results)
      puts format("The run took %.1f s: %s.", now - @started, durations)
    end

    def save
      File.write(@options[:json], JSON.pretty_generate({ **@setup.to_h, "suites" => @results })) if @options[:json]
    end
  end
end
