# frozen_string_literal: true

# Runs every COUNTth test of a file: ruby test/support/shard.rb FILE INDEX COUNT
require_relative "../test_helper"

file, index, count = ARGV.shift(3)
require File.expand_path(file)

seen = 0
chosen = 0
Test::Unit::AutoRunner.prepare do |runner|
  runner.filters << lambda do |_test|
    mine = seen % Integer(count) == Integer(index)
    seen += 1
    chosen += 1 if mine
    mine
  end
end

passed = Test::Unit::AutoRunner.run(false, nil, %w[--no-use-color --verbose=important-only])
puts "0 tests, 0 assertions, 0 failures, 0 errors, 0 pendings, 0 omissions" if chosen.zero? && seen.positive?
exit passed
