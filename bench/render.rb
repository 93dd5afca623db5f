# frozen_string_literal: true

# Prints the results that run.rb saved as Markdown, and draws their chart.

require "json"
require "optparse"
require_relative "report/chart"
require_relative "report/markdown"

options = {}
parser = OptionParser.new("Usage: ruby bench/render.rb [options] RESULTS.json [MORE.json ...]")
parser.on("--svg FILE", "Also draw the speed-ups of the main and mnist suites into FILE")
parser.separator "\nA suite in a later file replaces the same suite in an earlier one."

begin
  paths = parser.parse(ARGV, into: options)
  abort parser.help if paths.empty?

  runs = paths.map { |path| JSON.parse(File.read(path)) }
  suites = runs.flat_map { |run| run.fetch("suites") }.to_h { |suite| [suite.fetch("name"), suite] }.values
  puts runs.map { |run| Bench::Markdown.machine(run) }.uniq
  suites.each { |suite| puts Bench::Markdown.suite(suite) }
  File.write(options[:svg], Bench::Chart.new(suites).to_svg) if options[:svg]
rescue OptionParser::ParseError, SystemCallError, JSON::ParserError, KeyError => e
  abort "render: #{e.message}"
end
