# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/compiling"
require_relative "../support/random_loop"
require_relative "../support/replayed_loop"

# CUMO_TEST_PROGRAMS sets how many loops a test runs. A GPU compiles up to fifty kernels for each.
class RandomLoopTest < Test::Unit::TestCase
  include Compiling

  def seeds(batch)
    count = Integer(ENV.fetch("CUMO_TEST_PROGRAMS") { gpu? ? 1 : 6 })
    [*(batch * count)...((batch + 1) * count)]
  end

  data(:batch, [*0..6])
  test "a planned loop gives the bits of an unfused one" do |data|
    seeds = seeds(data[:batch])
    unfused = in_child(<<~RUBY, CUMO_FUSION: fusion? ? "OFF" : "ON")
      require "support/random_loop"
      #{seeds}.map { |seed| RandomLoop.new(Cumo, seed).observations }
    RUBY
    seeds.zip(unfused) do |seed, wanted|
      planned = RandomLoop.new(Cumo, seed)
      difference = wanted.zip(planned.observations).find { |expected, seen| expected != seen }
      assert_nil(difference, "seed #{seed}:\n#{planned}")
    end
  end

  data(:batch, [*7..10])
  test "a planned loop gives Numo's answers" do |data|
    seeds(data[:batch]).each do |seed|
      wanted, planned = [Numo, Cumo].map { |xm| RandomLoop.new(xm, seed, exact: true) }
      assert_same_value(wanted.observations, planned.observations, "seed #{seed}:\n#{planned}\n", 1e-6)
    end
  end

  data(:batch, [*11..15])
  test "a compiled loop gives the bits of a plain one" do |data|
    omit_unless(same_bits?, "needs all work on the GPU")
    seeds(data[:batch]).each do |seed|
      program = ReplayedLoop.new(seed)
      compiled = Cumo.compile(&program)
      difference = program.rounds(program.to_proc).zip(program.rounds(compiled)).find { |plain, seen| plain != seen }
      assert_nil(difference, "seed #{seed}:\n#{program}")
      assert_compare(compiled.trace_count, "<", ReplayedLoop::PLACES.size)
    end
  end
end
