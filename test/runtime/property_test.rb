# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/random_program"

# CUMO_TEST_PROGRAMS sets how many programs a test runs. A GPU compiles some thirty kernels for each.
class PropertyTest < Test::Unit::TestCase
  def seeds(batch)
    count = Integer(ENV.fetch("CUMO_TEST_PROGRAMS") { gpu? ? 4 : 25 })
    [*(batch * count)...((batch + 1) * count)]
  end

  def with_other_fusion(code)
    in_child("require 'support/random_program'; #{code}", CUMO_FUSION: fusion? ? "OFF" : "ON")
  end

  def assert_observations(expected, program, seed)
    differences = expected.zip(program.observations).reject { |wanted, seen| wanted == seen }
    assert_block("seed #{seed}: expected and seen #{differences.first} in\n#{program}") { differences.empty? }
  end

  data(:batch, [*0..7])
  test "a random program gives the same bits with fusion on and off" do |data|
    seeds = seeds(data[:batch])
    expected = with_other_fusion("#{seeds}.map { |seed| RandomProgram.new(Cumo, seed).observations }")
    seeds.zip(expected) { |seed, wanted| assert_observations(wanted, RandomProgram.new(Cumo, seed), seed) }
  end

  data(:batch, [*8..14])
  test "a random program gives Numo's answers" do |data|
    seeds(data[:batch]).each do |seed|
      wanted = RandomProgram.new(Numo, seed, exact: true).observations
      assert_observations(wanted, RandomProgram.new(Cumo, seed, exact: true), seed)
    end
  end

  # Beside a GPU, another thread's read can move small work to the host, whose exp differs in the last bit.
  data(:batch, [15, 16])
  test "threads that share pending arrays see what one thread sees with fusion switched" do |data|
    seeds = seeds(data[:batch]).first(12)
    exact = gpu? && ENV["CUMO_HOST_LIMIT"] != "0"
    expected = with_other_fusion(<<~RUBY)
      inputs = RandomProgram.shared_inputs(Cumo)
      #{seeds}.map { |seed| RandomProgram.new(Cumo, seed, exact: #{exact}, inputs: inputs).observations }
    RUBY
    inputs = RandomProgram.shared_inputs(Cumo)
    threads = seeds.map { |seed| Thread.new { RandomProgram.new(Cumo, seed, exact: exact, inputs: inputs) } }
    seeds.zip(expected, threads.map(&:value)) { |seed, wanted, program| assert_observations(wanted, program, seed) }
  end
end
