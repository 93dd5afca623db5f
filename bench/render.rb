# frozen_string_literal: true

# Prints the results that run.rb saved as Markdown, or writes them into a page, and draws their chart.

require "json"
require "optparse"
require_relative "report/chart"
require_relative "report/markdown"
require_relative "report/page"

options = {}
parser = OptionParser.new("Usage: ruby bench/render.rb [options] RESULTS.json [MORE.json ...]")
parser.on("--svg FILE", "Also draw the speed-ups of the main and mnist suites into FILE")
parser.on("--into PAGE", "Write each suite between `<!-- bench: NAME -->` and `<!-- /bench -->` in PAGE")
parser.separator "\nA suite in a later file replaces the same suite in an earlier one."

begin
  paths = parser.parse(ARGV, into: options)
  abort parser.help if paths.empty?

  runs = paths.map { |path| JSON.parse(File.read(path, encoding: "UTF-8")) }
  suites = runs.flat_map { |run| run.fetch("suites") }.to_h { |suite| [suite.fetch("name"), suite] }.values
  if options[:into]
    page = Bench::Page.new(runs, suites)
    text = File.read(options[:into], encoding: "UTF-8")
    abort "render: #{options[:into]} has no `<!-- bench: NAME -->`" unless text.match?(Bench::Page::BLOCK)
    File.write(options[:into], page.fill(text))
    page.unfilled(text).each { |name| warn "render: there are no results for #{name}, so its block is as it was" }
  else
    puts Bench::Markdown.machines(runs)
    suites.each { |suite| puts Bench::Markdown.suite(suite) }
  end
  File.write(options[:svg], Bench::Chart.new(suites).to_svg) if options[:svg]
rescue OptionParser::ParseError, SystemCallError, JSON::ParserError, KeyError => e
  abort "render: #{e.message}"
end
