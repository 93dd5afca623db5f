#!/usr/bin/env ruby
# frozen_string_literal: true

# Runs every recorded Numo case but those that record a bug of Numo's.
#
#   ruby .ci/check_numo.rb NUMO_FOLDER [check.rb's options, such as --jobs 16 or --verbose]

require "json"
require "tempfile"
require "zlib"

# The cases of each kind of bug, by the reason that Cumo differs.
NUMO_BUGS = {
  "Numo puts a whole complex array into each element of an RObject, and Cumo casts element by element" => %w[
    cast-0381 cast-0382 cast-0387 cast-0388
    upcast-0446 upcast-0447 upcast-0487 upcast-0488 upcast-0520 upcast-0521 upcast-0523 upcast-0524
  ],
  "Numo's divmod of floats gives a quotient that is not whole" => ("arithmetic-0556".."arithmetic-0565").to_a,
  "Numo truncates a list of Floats beside integers, and Cumo promotes as for a lone Float" => %w[upcast-0760],
  "Numo wraps an integer before it compares it, and Cumo compares by value" => %w[upcast-0761]
}.freeze

folder = ARGV.shift
abort "Usage: check_numo.rb NUMO_FOLDER [check.rb's options]" unless folder && File.file?("#{folder}/check.rb")

cases = Zlib::GzipReader.open(File.join(folder, "cases.jsonl.gz"), &:readlines)
kept = cases.reject { |line| NUMO_BUGS.values.flatten.include?(JSON.parse(line)["id"]) }
puts "Left out #{cases.size - kept.size} of #{cases.size} cases, which record a bug of Numo's:"
NUMO_BUGS.each { |reason, ids| puts "#{ids.size.to_s.rjust(4)}  #{reason}" }
$stdout.flush

passed = Tempfile.create(%w[cases .jsonl]) do |file|
  file.puts(kept)
  file.close
  library = File.expand_path("../lib", __dir__)
  system(RbConfig.ruby, "-I", library, File.join(folder, "check.rb"), "--cases", file.path, *ARGV)
end
exit passed
