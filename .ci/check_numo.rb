#!/usr/bin/env ruby
# frozen_string_literal: true

# Holds docs/not-built.md to the library, then runs every recorded Numo case that uses only what is built.
#
#   ruby .ci/check_numo.rb NUMO_FOLDER [check.rb's options, such as --jobs 16 or --verbose]

ROOT = File.expand_path("..", __dir__)
$LOAD_PATH.push(File.join(ROOT, "lib"))

require "cumo"
require "json"
require "tempfile"
require "zlib"
require_relative "numo/not_built"

REQUIRED_GROUPS = %w[arithmetic compare broadcast upcast math inplace overlap programs reduce large].freeze

# Cases where Cumo knowingly answers otherwise, by reason. None may be in a required group.
DIFFERENCES = {
  "Cumo calls a view contiguous? even if an axis of size 1 was moved or reversed, and Numo does not" =>
    %w[view-0114 view-0237]
}.freeze

def difference_in(test_case)
  reason, = DIFFERENCES.find { |_, ids| ids.include?(test_case["id"]) }
  abort "#{test_case["id"]} is in a group that must pass" if reason && REQUIRED_GROUPS.include?(test_case["group"])
  reason
end

folder = ARGV.shift
abort "Usage: check_numo.rb NUMO_FOLDER [check.rb's options]" unless folder && File.file?("#{folder}/check.rb")

api = NumoConformance::Api.new(File.join(folder, "api.txt")).entries
not_built = NumoConformance::NotBuilt.new(File.join(ROOT, "docs/not-built.md"), api)
mistakes = not_built.mistakes
abort ["docs/not-built.md is out of date:", *mistakes].join("\n  ") unless mistakes.empty?

cases = Zlib::GzipReader.open(File.join(folder, "cases.jsonl.gz"), &:readlines).map { |line| JSON.parse(line) }
by_name = cases.group_by { |test_case| not_built.used_by(test_case) }
different, kept = by_name.delete(nil).partition { |test_case| difference_in(test_case) }
unbuilt = by_name.transform_values(&:size)

puts "Back end: #{Cumo.backend_description}"
puts "Left out #{unbuilt.values.sum} of #{cases.size} cases, which use what is not built yet:"
puts "  #{unbuilt.sort_by { |name, count| [-count, name] }.map { |pair| pair.join(" ") }.join(", ")}"
different.group_by { difference_in(_1) }.each do |reason, members|
  puts "Left out #{members.size} more, because #{reason}:", "  #{members.map { _1["id"] }.join(", ")}"
end
$stdout.flush

passed = Tempfile.create(%w[cases .jsonl]) do |file|
  file.puts(kept.map { |test_case| JSON.generate(test_case) })
  file.close
  load_path = $LOAD_PATH.flat_map { |path| ["-I", path.to_s] }
  system(RbConfig.ruby, *load_path, File.join(folder, "check.rb"), "--cases", file.path, *ARGV)
end
exit passed ? 0 : 1
