# frozen_string_literal: true

# Runs every test file under every configuration of the engine. It needs neither Rake nor Bundler.
require "etc"
require "optparse"
require_relative "support/job"

UNSET = %w[CUMO_FUSION CUMO_HOST_LIMIT CUMO_TEST_DEVICES].to_h { |name| [name, nil] }.freeze
SIMULATED = { "CUMO_BACKEND" => "cpu", "CUMO_TEST_DEVICES" => "2" }.freeze
CONFIGURATIONS = {
  "cpu" => {
    "default" => {},
    "unfused" => { "CUMO_FUSION" => "OFF" },
    "simulated" => { **SIMULATED, "CUMO_HOST_LIMIT" => "0" },
    "mixed" => { **SIMULATED, "CUMO_HOST_LIMIT" => "16" }
  },
  "cuda" => {
    "device" => { "CUMO_HOST_LIMIT" => "0" },
    "unfused" => { "CUMO_HOST_LIMIT" => "0", "CUMO_FUSION" => "OFF" },
    "mixed" => { "CUMO_HOST_LIMIT" => "16", "CUMO_TEST_DEVICES" => "2" },
    "default" => {}
  }
}.freeze
# Marks a file that chooses its own settings, or that none can affect.
ONCE = "# Runs in one configuration."

backend = IO.popen([RbConfig.ruby, "-I#{__dir__}/../lib", "-rcumo", "-e", "print Cumo.backend"], &:read)
configurations = CONFIGURATIONS.fetch(backend) { abort "Cumo does not load. Build it with bin/setup." }

options = { jobs: Etc.nprocessors, timeout: 600 }
parser = OptionParser.new("Usage: ruby test/run.rb [options]") do |flags|
  flags.on("--jobs N", /\A[1-9]\d*\z/, "Processes at a time; by default one a core") { |count| Integer(count) }
  flags.on("--only PATTERN", Regexp, "Only the files whose names match")
  flags.on("--config NAME", configurations.keys, "Only one of: #{configurations.keys.join(", ")}")
  flags.on("--timeout SECONDS", Integer, "When a process counts as hung; by default #{options[:timeout]}")
end
begin
  extra = parser.parse(ARGV, into: options)
  raise OptionParser::NeedlessArgument, extra.first if extra.any?
rescue OptionParser::ParseError => e
  abort "#{e.message}\n#{parser}"
end

configurations = configurations.slice(options[:config]) if options[:config]
files = Dir.glob("*/*_test.rb", base: __dir__).grep(options[:only] || //).map { |name| File.join(__dir__, name) }

# Configurations go in turn, so later ones find their kernels on disk. Files are split where cores are many, but less
# so then, since starting CUDA in another process may cost more than it saves.
jobs = configurations.flat_map do |name, variables|
  first = name == configurations.keys.first
  chosen = first ? files : files.reject { |file| File.binread(file).include?(ONCE) }
  shards = (options[:jobs] / chosen.size.clamp(1, first ? 5 : 16)).clamp(1, 16)
  chosen.product([*0...shards]).map { |file, index| Job.new(name, UNSET.merge(variables), file, index, shards) }
end

$stdout.sync = true
puts "Testing the #{backend} back end: #{configurations.keys.join(", ")}"
queue = Queue.new(jobs).close
Array.new(options[:jobs]) do
  Thread.new do
    while (job = queue.pop)
      job.run(options[:timeout])
      print "#{job.report}\n"
    end
  end
end.each(&:join)

passed, failed, skipped = %i[passed failed skipped].map { |count| jobs.sum(&count) }
puts "#{passed} passed, #{failed} failed, #{skipped} skipped"
exit(failed.zero? && passed.positive?)
