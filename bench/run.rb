# frozen_string_literal: true

# Measures Cumo beside each installed peer. Run with --help for the options.

require "cumo"
require "optparse"
require_relative "elementwise"
require_relative "training"

# Training comes first, so that the pool's size is its own.
SUITES = { "mnist" => Bench::Training, "elementwise" => Bench::Elementwise }.freeze

def parse_options(arguments)
  options = { "max-size": Bench::Elementwise::SIZES.last }
  extra = OptionParser.new("Usage: ruby -Ilib bench/run.rb [options]") do |parser|
    parser.on("--only SUITE", SUITES.keys, "Run one suite: #{SUITES.keys.join(" or ")}")
    parser.on("--data DIR", "A folder with MNIST's IDX files (default: as in examples/mnist.rb)")
    parser.on("--max-size N", Float, "Leave out arrays of more than N elements, such as 1e6") do |size|
      smallest = Bench::Elementwise::SIZES.first
      size >= smallest ? size : raise(OptionParser::InvalidArgument, "#{size} (the smallest size is #{smallest})")
    end
    parser.separator "\nPYTHON names the interpreter that has CuPy and PyTorch (default: python3)."
  end.parse(arguments, into: options)
  raise OptionParser::NeedlessArgument, extra.first unless extra.empty?

  options.transform_keys("max-size": :max_size)
end

$stdout.sync = true
begin
  options = parse_options(ARGV)
  puts "Cumo on #{Cumo.backend} (#{Cumo.backend_description}), Ruby #{RUBY_VERSION}"
  suites = options[:only] ? SUITES.values_at(options[:only]) : SUITES.values
  disagreements = suites.flat_map { |suite| suite.new(options).run }
  abort "\nResults disagree:\n  #{disagreements.join("\n  ")}" unless disagreements.empty?
rescue OptionParser::ParseError, MNIST::DataError => e
  abort "bench: #{e.message}"
end
