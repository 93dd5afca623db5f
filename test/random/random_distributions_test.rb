# frozen_string_literal: true

require "json"
require_relative "../test_helper"
require "cumo/random"

# Seeds are fixed, and each bound is about five standard errors.
class RandomDistributionsTest < Test::Unit::TestCase
  QUANTILES = File.readlines(File.join(__dir__, "../fixtures", "random_quantiles.txt")).grep_v(/\A#/).map do |line|
    JSON.parse(line, symbolize_names: true)
  end
  WHOLE = %w[bernoulli binomial negative_binomial geometric poisson].freeze
  NORMAL_EDGES = [-3, -2, -1, -0.4, 0, 0.4, 1, 2, 3].freeze
  NAN = Float::NAN

  def setup = @rng = Cumo::Random::Generator.new(seed: 2024)
  def count = gpu? ? 50_000_000 : 40_000
  def draw(name, **keywords) = @rng.public_send(name, shape: count, **keywords).evaluate

  # Pearson's test, on the bins between the edges.
  def assert_fits(values, edges, probabilities, label = "")
    seen = [0, *edges.map { |edge| values.le(edge).count_true }, values.size].each_cons(2).map { |a, b| b - a }
    expected = [0, *probabilities, 1].each_cons(2).map { |a, b| (b - a) * values.size }
    statistic = seen.zip(expected).sum { |x, y| ((x - y)**2) / y }
    assert_operator(statistic, :<, 23 + (2.3 * edges.size), "#{label}: #{seen} for #{expected.map(&:round)}")
  end

  def assert_normal(values, deviation)
    assert_fits(values, NORMAL_EDGES.map { _1 * deviation }, NORMAL_EDGES.map { Math.erfc(-_1 / Math.sqrt(2)) / 2 })
  end

  def assert_share(expected, bits) = assert_in_delta(expected, bits.count_true.fdiv(bits.size), 2.5 / Math.sqrt(count))

  QUANTILES.each do |name, keywords, edges, probabilities|
    test "#{name} with #{keywords} fits the exact distribution" do
      values = draw(name, **keywords)
      assert_instance_of(WHOLE.include?(name) ? Cumo::Int32 : Cumo::DFloat, values)
      assert_fits(values, edges, probabilities)
      next unless %w[uniform normal lognormal].include?(name)

      assert_fits(draw(name, **keywords, dtype: :float32), edges, probabilities, "float32")
    end
  end

  data(uniform: [:uniform, {}, 0.5, 1 / 12.0], normal: [:normal, {}, 0, 1], exponential: [:exponential, {}, 1, 1],
       lognormal: [:lognormal, {}, Math.exp(0.5), (Math::E - 1) * Math::E], gamma: [:gamma, { k: 3 }, 3, 3],
       gumbel: [:gumbel, {}, 0.5772156649, (Math::PI**2) / 6], weibull: [:weibull, { k: 1 }, 1, 1],
       poisson: [:poisson, {}, 1, 1], binomial: [:binomial, { n: 200, p: 0.3 }, 60, 42])
  test "the defaults give the right moments, and neighbours are independent" do |(name, keywords, mean, variance)|
    z = (Cumo::DFloat.cast(draw(name, **keywords)) - mean) / Math.sqrt(variance)
    bound = 5 / Math.sqrt(count)
    assert_in_delta(0, z.mean, bound)
    assert_in_delta(1, (z * z).mean, bound * (z * z).stddev)
    assert_in_delta(0, (z[1..] * z[0..-2]).mean, bound)
  end

  test "counts too large for a Float are normal, down to the last digit" do
    { 4e18 => draw(:poisson, mean: 4e18, dtype: :int64) - (4 * (10**18)),
      3 * (2**58) => draw(:binomial, n: 2**62, p: 0.75, dtype: :int64) - (3 * (2**60)) }.each do |variance, excess|
      assert_normal(excess, Math.sqrt(variance))
      assert_share(0.5, (excess & 1).eq(1))
    end
  end

  test "huge shapes and degrees of freedom reach their limits" do
    assert_normal(draw(:gamma, k: 1e20) - 1e20, 1e10)
    assert_normal(draw(:standard_t, df: 1e300), 1)
    assert_equal([1, 1], draw(:f, dfnum: Float::MAX, dfden: 1e300).minmax)
    assert_share(Math.exp(-1), draw(:geometric, p: 1e-17, dtype: :int64).gt(10**17))
  end

  test "tiny shapes keep the values that a Float can hold, and give no NaN" do
    assert_share(0.1 / Math.gamma(1.002), draw(:gamma, k: 0.002, scale: 1e250).le(1e-250))
    [1e-4, 5e-324].each do |df|
      values = draw(:f, dfnum: df, dfden: df)
      assert_share(0.5, values.lt(1))
      [values, draw(:standard_t, df:), draw(:gamma, k: df), draw(:weibull, k: df)].each { assert_false(_1.isnan.any?) }
    end
  end

  test "parameters at their bounds give constants" do
    [[:bernoulli, { p: 0 }, 0], [:bernoulli, { p: 1 }, 1], [:binomial, { n: 0, p: 0.5 }, 0],
     [:binomial, { n: 99, p: 0 }, 0], [:binomial, { n: (2**64) - 1, p: 1, dtype: :uint64 }, (2**64) - 1],
     [:negative_binomial, { n: 0, p: 5e-324 }, 0], [:negative_binomial, { n: 0.5, p: 1 }, 0],
     [:poisson, { mean: 5e-324 }, 0], [:normal, { loc: 2, scale: 0 }, 2], [:cauchy, { loc: 2, scale: 0 }, 2],
     [:poisson, { mean: 0 }, 0], [:exponential, { scale: 0 }, 0], [:geometric, { p: 1 }, 0], [:gamma, { k: 0 }, 0],
     [:gamma, { k: 0, scale: 0 }, 0], [:gamma, { k: 0.5, scale: 0 }, 0], [:gamma, { k: 2, scale: 0 }, 0],
     [:gamma, { k: 0, scale: 1e300 }, 0], [:gumbel, { loc: 2, scale: 0 }, 2], [:weibull, { k: 0 }, 0],
     [:weibull, { k: 1e-9, scale: 0 }, 0], [:lognormal, { sigma: 0 }, 1],
     [:uniform, { low: 3, high: 3 }, 3]].each do |name, keywords, constant|
      assert_equal([constant], @rng.send(name, shape: 500, **keywords).to_a.uniq, "#{name} #{keywords}")
    end
  end

  test "uniform values stay in their range, however narrow or wide" do
    assert_equal([(2**24) - 3, (2**24) - 1], draw(:uniform, low: (2**24) - 3.9, high: 2**24, dtype: :float32).minmax)
    assert_equal([-1, -1], draw(:uniform, low: -1, high: (2.0**-53) - 1).minmax)
    assert_equal([0.5, 1 - (2.0**-8)], draw(:uniform, low: 0.5, dtype: :bfloat16).minmax)
    assert_equal([-(2.0**-14), -(2.0**-24)], draw(:uniform, low: -(2.0**-14), high: 0, dtype: :float16).minmax)
    [Cumo::SFloat, Cumo::DFloat].each do |dtype|
      assert_fits(draw(:uniform, low: -dtype::MAX, high: dtype::MAX, dtype:), [-dtype::MAX / 2, 0], [0.25, 0.5])
    end
  end

  test "discrete follows its weights, and never draws a weight of zero" do
    values = draw(:discrete, weight: Cumo::SFloat[0, 4, 9, 0, 9, 1, 9, 3, 9, 0][[0, 1, 3, 5, 7, 9]])
    assert_fits(values, [1, 3], [0.5, 0.625])
    assert_equal([1, 3, 4], values.bincount.gt(0).where.to_a)
    assert_share(0.25, draw(:discrete, weight: [Float::MAX / 3, Float::MAX]).eq(0))
    assert_share(0.25, draw(:discrete, weight: Numo::DFloat[5e-324, 1.5e-323]).eq(0))
    assert_fits(draw(:discrete, weight: Cumo::Int32.new(100_000).seq(1, 2)), [9999, 49_999, 89_999], [0.01, 0.25, 0.81])
  end

  test "discrete neither writes its weights nor sees later writes" do
    weight = Cumo::DFloat[0, 5].inplace
    values = @rng.discrete(shape: 9, weight:)
    assert_equal([0, 5], weight.to_a)
    weight.store([5, 0])
    assert_equal([1] * 9, values.to_a)
  end

  test "a dtype is named as in numo-random, or by its class" do
    INTEGERS.each do |name|
      values = @rng.dup.poisson(shape: 50, mean: 20, dtype: name.downcase)
      assert_equal([Cumo.const_get(name), @rng.dup.poisson(shape: 50, mean: 20).to_a], [values.class, values.to_a])
    end
    [:float32, :sfloat, "float32", Cumo::SFloat].each { assert_instance_of(Cumo::SFloat, @rng.gumbel(shape: 1, dtype: _1)) }
    assert_raise(TypeError) { @rng.normal(shape: 1, dtype: :int8) }
    assert_raise(TypeError) { @rng.poisson(shape: 1, dtype: :float64) }
    assert_raise(ArgumentError) { @rng.normal(shape: 1, dtype: :bit) }
  end

  data(poisson: [:poisson, { mean: 120, dtype: :int8 }], binomial: [:binomial, { n: 500, p: 0.5, dtype: :uint8 }],
       geometric: [:geometric, { p: 1e-9 }], negative_binomial: [:negative_binomial, { n: 0.01, p: 1e-11 }],
       widest_geometric: [:geometric, { p: 1e-19, dtype: :uint64 }],
       widest_negative_binomial: [:negative_binomial, { n: 1, p: 1e-19, dtype: :uint64 }],
       widest_poisson: [:poisson, { mean: (2.0**64) - 4096, dtype: :uint64 }])
  test "a single count that does not fit raises, and leaves the stream where it was" do |(name, keywords)|
    expected = @rng.dup.random
    error = assert_raise(RangeError) { @rng.send(name, shape: 5000, **keywords) }
    assert_match(/not fit in Cumo::U?Int/, error.message)
    assert_equal(expected, @rng.random)
  end

  test "counts that could have been too large, but are not, are the usual ones" do
    assert_equal(@rng.dup.poisson(shape: 500, mean: 70).to_a, @rng.poisson(shape: 500, mean: 70, dtype: :int8).to_a)
    assert_equal([0], @rng.poisson(shape: 0, mean: 127, dtype: :int8).shape)
  end

  test "counts that cannot be too large are not looked at" do
    needs_fusion
    assert_stats({ launches: 0, syncs: 0 }) do
      @rng.poisson(shape: 40_000, mean: 2e9)
      @rng.poisson(shape: 40_000, mean: 12, dtype: :int8)
      @rng.binomial(shape: 40_000, n: 255, p: 0.99, dtype: :uint8)
      @rng.geometric(shape: 40_000, p: 1e-7)
      @rng.negative_binomial(shape: 40_000, n: 3, p: 1e-6)
    end
  end

  test "a count never wraps" do
    assert_raise_message(/do not fit in Cumo::Int32/) { @rng.poisson(shape: 1, mean: 1e10) }
    assert_raise(RangeError) { @rng.negative_binomial(shape: 1, n: 1, p: 5e-324, dtype: :uint64) }
    assert_raise(RangeError) { @rng.discrete(shape: 1, weight: [1] * 129, dtype: :int8) }
    assert_raise(RangeError) { @rng.normal(shape: 1, scale: 1e39, dtype: :float32) }
  end

  test "a bad parameter is named" do
    [[:bernoulli, { p: 1.5 }], [:bernoulli, { p: NAN }], [:binomial, { p: 1, n: -1 }], [:binomial, { p: 1, n: 2.5 }],
     [:binomial, { n: 1, p: -1 }], [:negative_binomial, { n: 1, p: 0 }], [:negative_binomial, { p: 1, n: -1 }],
     [:geometric, { p: 0 }], [:geometric, { p: 1.5 }], [:poisson, { mean: -1 }], [:poisson, { mean: NAN }],
     [:exponential, { scale: -1 }], [:gamma, { k: -1 }], [:gamma, { k: Float::INFINITY }],
     [:gamma, { k: 1, scale: -1 }],
     [:gumbel, { scale: -1 }], [:weibull, { k: -1 }], [:weibull, { k: 1, scale: -1 }], [:cauchy, { scale: -1 }],
     [:chisquare, { df: 0 }], [:f, { dfden: 1, dfnum: 0 }], [:f, { dfnum: 1, dfden: 0 }], [:standard_t, { df: 0 }],
     [:normal, { scale: -1 }], [:normal, { loc: NAN }], [:lognormal, { sigma: -1 }], [:uniform, { low: 2 }],
     *[[], [[1]], [0, 0], [-1, 2], [1, NAN], [1, Float::INFINITY]].map { [:discrete, { weight: _1 }] }]
      .each do |name, keywords|
        error = assert_raise(ArgumentError, "#{name} #{keywords}") { @rng.send(name, shape: 1, **keywords) }
        assert_match(/\b#{keywords.keys.last} must/, error.message)
      end
  end

  test "a parameter is a real number or a 0-d array" do
    assert_equal([0.5], @rng.normal(shape: 1, loc: 1/2r, scale: Cumo::DFloat.cast(0)).to_a)
    ["1", nil, 1i, Cumo::DFloat[1, 2]].each { |loc| assert_raise(TypeError) { @rng.normal(shape: 2, loc:) } }
    assert_raise(TypeError) { @rng.discrete(shape: 1, weight: 3) }
    assert_raise(TypeError) { @rng.normal(shape: nil) }
    assert_raise(RuntimeError) { @rng.discrete(shape: 1, weight: Cumo::DFloat.new(3)) }
  end
end
