# frozen_string_literal: true

# Measures Cumo beside each installed peer. Run with --help for the options.
#
# harness/ schedules and judges the rows that suites/ lists. Each library runs them in a process of its own, from
# ruby/ or python/. This process never loads Cumo, so it holds nothing on the GPU.

require_relative "harness/options"
require_relative "harness/runner"

$stdout.sync = true
begin
  problems = Bench::Runner.new(Bench::Options.parse(ARGV)).run
  abort "\nFailed:\n  #{problems.join("\n  ")}" unless problems.empty?
rescue OptionParser::ParseError, Bench::Worker::Failure, SystemCallError => e
  abort "bench: #{e.message}"
end
