# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/compiling"
require "cumo/random"

# A compiled block draws what the plain one would.
class CompiledRandomTest < Test::Unit::TestCase
  include Compiling

  DISTRIBUTIONS = { uniform: { low: -1, high: 2 }, normal: { dtype: :float32 }, lognormal: {}, exponential: {},
                    gamma: { k: 0.5 }, gumbel: {}, weibull: { k: 2 }, cauchy: {}, chisquare: { df: 3 },
                    f: { dfnum: 3, dfden: 1 }, standard_t: { df: 4 }, bernoulli: { p: 0.5 }, poisson: { mean: 3 },
                    binomial: { n: 9, p: 0.5 }, negative_binomial: { n: 2, p: 0.5 }, geometric: { p: 0.3 } }.freeze

  def setup = @rng = Cumo::Random::Generator.new(seed: 1)

  # Plain draws come between the calls, and after them.
  def assert_draws_alike(traces: nil, &block)
    compiled = Cumo.compile(&block)
    plain, replayed = [block, compiled].map do |callable|
      [3, -4].flat_map do |seed|
        Cumo::NArray.srand(@rng.seed = seed)
        Array.new(5) { |round| described([callable.call, round.odd? && [Cumo::DFloat.new(4).rand, @rng.random]]) }
      end
    end
    assert_alike(plain, replayed)
    assert_equal(traces, compiled.trace_count) if traces
  end

  data(:dtype, %i[HFloat SFloat DFloat SComplex DComplex])
  test "rand and rand_norm" do |data|
    type = Cumo.const_get(data[:dtype])
    assert_draws_alike(traces: 1) { [type.new(8).rand, type.new(2, 4).rand(-1, 3), type.new(4).rand_norm(1, 2)] }
    assert_draws_alike { [type.new(7).rand, type.new(0).rand_norm, type.new(2).rand] }
  end

  test "integers, and a fill of an array from outside" do
    noise = Cumo::SFloat.zeros(4, 2)
    assert_draws_alike(traces: 1) { [Cumo::Int32.new(5).rand(-3, 90), noise[true, 1].rand + 0, noise.sum] }
  end

  data(:name, DISTRIBUTIONS.keys)
  test "a generator's distribution" do |data|
    options = DISTRIBUTIONS.fetch(data[:name])
    assert_draws_alike { [@rng.send(data[:name], shape: 5, **options), @rng.send(data[:name], shape: 2, **options)] }
  end

  test "samples, single numbers and both streams together" do
    rows = Cumo::SFloat.new(6, 2).seq
    assert_draws_alike do
      [@rng.permutation(rows), @rng.choice(9, shape: 3), rows * @rng.random, Cumo::SFloat.new(4).rand]
    end
  end

  test "a generator that is seeded in the block starts again at each call" do
    assert_draws_alike(traces: 1) { Cumo::Random::Generator.new(seed: 5).normal(shape: 3) }
  end

  test "a call that raises leaves the streams where they were" do
    draw = Cumo.compile { |x, n| x + n + @rng.uniform(shape: 4) + Cumo::DFloat.new(4).rand }
    numbers = [false, true].map do |fails|
      Cumo::NArray.srand(@rng.seed = 2)
      draw.call(Cumo::Int32[1], 1)
      assert_raise(RangeError) { draw.call(Cumo::Int32[1], 2**40) } if fails
      draw.call(Cumo::Int32[1], 1).to_a
    end
    assert_equal(*numbers)
  end

  test "threads never get the same numbers" do
    draw = Cumo.compile { [@rng.uniform(shape: 4), Cumo::DFloat.new(4).rand] }
    threads = Array.new(4) { Thread.new { Array.new(50) { draw.call.map(&:to_a).tap { Thread.pass } } } }
    assert_equal(1600, threads.flat_map(&:value).flatten.uniq.size)
  end

  test "seeding is refused" do
    assert_refused(/srand/) { Cumo::NArray.srand(1) }
    assert_refused(/only draw/) { @rng.seed = 1 }
    assert_refused(/only draw/) { @rng.dup.normal(shape: 1) }
    assert_refused(/new seed/) { Cumo::Random::Generator.new.normal(shape: 1) }
  end
end
