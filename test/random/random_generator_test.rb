# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/curand"
require_relative "../support/philox"
require "cumo/random"

# A generator's stream: its bits, its state, and what it does not depend on.
# rubocop:disable-next Security/MarshalLoad
class RandomGeneratorTest < Test::Unit::TestCase
  Generator = Cumo::Random::Generator
  SEED = 0x0123_4567_89ab_cdef
  # Words of curandGenerate's output for SEED, from cuRAND 10.4.
  CURAND_WORDS = { 0 => 0xb850222e, 1 => 0xc58cb04b, 2 => 0x14a7a020, 3 => 0x7a84fff9, 4 => 0xfa9dff5e,
                   65_536 => 0x9107e594, 262_144 => 0xadca1466, 262_148 => 0xf11fc46f }.freeze
  CALLS = { uniform: { low: 2, high: 5 }, normal: {}, lognormal: {}, exponential: {}, gamma: { k: 0.7 }, gumbel: {},
            weibull: { k: 2 }, cauchy: {}, chisquare: { df: 3 }, f: { dfnum: 1, dfden: 1 }, standard_t: { df: 4 },
            bernoulli: { p: 0.3 }, binomial: { n: 90, p: 0.3 }, negative_binomial: { n: 5, p: 0.3 },
            geometric: { p: 0.2 }, poisson: { mean: 30 }, discrete: { weight: [0.1, 0, 0.7, 0.2] } }.freeze

  def rng(seed = SEED) = Generator.new(seed:)
  def rng_at(block) = Generator.allocate.tap { |generator| generator.marshal_load([1, SEED, block]) }
  def numo(array) = convert(Numo, array)
  def fixture(name) = File.binread(File.join(__dir__, "../fixtures", "#{name}.marshal"))

  def leading_bits(generator, count, dtype, digits)
    numo(Cumo::UInt64.cast(generator.uniform(shape: count, dtype:) * (2.0**digits)))
  end

  test "the stream has cuRAND's known answers" do
    assert_equal(CURAND_WORDS.values.map { _1 >> 8 }, leading_bits(rng, 262_200, :float32, 24)[CURAND_WORDS.keys].to_a)
    assert_equal(CURAND_WORDS.values, CURAND_WORDS.keys.map { |word| Philox.block_at(word / 4, SEED)[word % 4] })
  end

  data(:block, [0, 65_001, (2**61) + 12_345])
  test "the bits are those that cuRAND gives" do |data|
    omit_unless(Curand.available?, "needs cuRAND")
    words = Numo::UInt64.cast(Curand.words(SEED, 300_000, 4 * data[:block]))
    assert_true((words >> 8) == leading_bits(rng_at(data[:block]), 300_000, :float32, 24))
    pairs = (words[(1..).step(2)] << 32) | words[(0..).step(2)]
    assert_true((pairs >> 11) == leading_bits(rng_at(data[:block]), 150_000, :float64, 53))
  end

  data("SFloat" => [:SFloat, 5e-6], "DFloat" => [:DFloat, 1e-14])
  test "normal deviates are those that cuRAND gives, up to rounding" do |(dtype, tolerance)|
    omit_unless(Curand.available?, "needs cuRAND")
    ours = numo(rng.normal(shape: 2**18, dtype: Cumo.const_get(dtype)))
    # cuRAND puts four values of each subsequence together, which for DFloat takes two blocks.
    ours = ours.reshape(2, 2**16, 2).swapaxes(0, 1).dup.flatten if dtype == :DFloat
    assert_operator((ours - Curand.normals(dtype, SEED, 2**18)).abs.max, :<, tolerance)
  end

  test "each call moves on by a block for each element, and the last block is followed by the first" do
    generator = rng_at((2**64) - 9)
    generator.uniform(shape: [2, 3])
    expected = [(2**64) - 3, (2**64) - 2, (2**64) - 1, 0].flat_map { |block| Philox.block_at(block, SEED) }
    assert_equal(expected.map { _1 >> 8 }, leading_bits(generator, 16, :float32, 24).to_a)
    assert_equal(rng_at(13).random, generator.random)
  end

  test "one seed gives the same values on every back end, fused or not" do
    draws = "#{CALLS}.map { |name, rest| Cumo::Random::Generator.new(seed: 5).send(name, shape: 1001, **rest).to_a }"
    plain = in_child(draws, **PLAIN_CPU, CUMO_FUSION: "OFF", CUMO_CPU_ISA: "portable")
    CALLS.zip(plain) do |(name, keywords), expected|
      actual = rng(5).send(name, shape: 1001, **keywords).to_a
      assert_empty(expected.zip(actual).reject { |x, y| (x - y).abs <= (1e-13 * x.abs) + 1e-15 }, name.to_s)
    end
  end

  data(:dtype, %i[float32 float64])
  test "values do not depend on the shape, the size or what is fused" do |data|
    draw = ->(shape) { rng.normal(shape:, dtype: data[:dtype]) }
    expected = draw.call(50_001).evaluate[0...49_500]
    assert_equal(expected.to_binary, draw.call([500, 99]).to_binary)
    assert_equal(expected.to_binary, (draw.call([500, 99]) + expected.class.zeros(99).evaluate).to_binary)
    assert_equal(expected.reshape(495, 100).max(axis: 0).to_a, draw.call([495, 100]).max(axis: 0).to_a)
    assert_equal(expected.max, draw.call(49_500).max)
  end

  test "every distribution gives the same numbers however a draw is split" do
    narrow = %i[uniform normal lognormal].product(%i[float32 float16]).map { |name, dtype| [name, { dtype: }] }
    others = [[:gamma, { k: 3 }], [:f, { dfnum: 5, dfden: 1 }], [:standard_t, { df: 1 }],
              [:negative_binomial, { n: 0.5, p: 0.3 }]]
    [*CALLS, *narrow, *others].each do |name, keywords|
      split = rng
      parts = [1, 2, 0, 4501, [3, 1], 4502, 2].flat_map { |shape| split.send(name, shape:, **keywords).to_a.flatten }
      whole = rng.send(name, shape: parts.size, **keywords).to_a
      # A small part stays on the host, whose last bits may differ from a GPU's.
      tolerance = gpu? ? { float32: 1e-5, float16: 2e-3 }.fetch(keywords[:dtype], 1e-12) : 0
      assert_empty(whole.zip(parts).reject { |x, y| (x - y).abs <= tolerance * (x.abs + 1) }, "#{name} #{keywords}")
    end
  end

  test "single numbers, choices and copies go on with a draw" do
    assert_equal(rng.uniform(shape: 5).to_a, rng.then { |one| Array.new(5) { one.random } })
    assert_equal(rng.choice(99, shape: 5).to_a, rng.then { |one| Array.new(5) { one.choice(99) } })
    started = rng.tap { |generator| generator.normal(shape: 3) }.tap { |generator| generator.uniform(shape: 0) }
    [started.dup, Marshal.load(Marshal.dump(started))].each do |copy|
      assert_equal(rng.normal(shape: 6)[3..].to_a, copy.normal(shape: 3).to_a)
    end
  end

  data(:skipped, [1, 2, 3])
  test "a draw that starts inside a block fuses with loads, comparisons and reductions" do |data|
    needs_fusion
    started = rng.tap { |generator| generator.uniform(shape: data[:skipped], dtype: :float32) }
    late = -> { started.dup.uniform(shape: [200, 201], dtype: :float32) }
    expected = rng.uniform(shape: 40_203, dtype: :float32)[data[:skipped]...(data[:skipped] + 40_200)].reshape(200, 201)
    uses = [-> { _1 + expected }, -> { _1 * expected[0, true] }, -> { _1 > 0.5 }, -> { _1.max(axis: 0) },
            -> { _1.max(axis: 1) }, -> { Cumo::UInt8.cast(_1 * 200) }, -> { Cumo::DFloat.cast(_1) },
            -> { Cumo::DFloat.cast(_1 * 2) * _1 }]
    uses.each { |use| assert_equal(use.call(expected).to_a, use.call(late.call).to_a) }
    assert_stats({ launches: 1, syncs: 0 }) { (late.call * 2).evaluate }
  end

  test "a draw of another kind shares no bits with the one before" do
    generator = rng
    rows = Array.new(2000) { [generator.normal(shape: 1)[0], generator.random, generator.normal(shape: 1)[0]] }
    first, uniform, second = Numo::DFloat.cast(rows).transpose.split(3)
    [first, second].product([uniform - 0.5, (uniform - 0.5).abs - 0.25]) do |normal, other|
      [normal, (normal**2) - 1].each { assert_in_delta(0, (_1 * other).mean / other.stddev, 0.15) }
    end
  end

  test "an unseeded generator takes a seed of its own in each forked child" do
    results = in_child(<<~RUBY, **PLAIN_CPU)
      require "support/forking"
      include Forking
      make = ->(seed = nil) { Cumo::Random::Generator.new(seed:) }
      early = make.call.tap(&:random)
      copy = early.dup
      seeded = make.call(7)
      reseeded = make.call.tap { _1.seed = 7 }
      loaded = Marshal.load(Marshal.dump(early))
      children = Array.new(2) do
        in_fork { [early.dup, early, copy, make.call, seeded, reseeded, loaded, make.call(early.seed)].map(&:random) }
      end
      [*children, early.random, copy.random]
    RUBY
    one, other, parent, copy = results
    assert_equal(7, [*one[1..3], *other[1..3], parent].uniq.size)
    assert_equal([[rng(7).random, rng(7).random, parent]] * 2, [one[4..6], other[4..6]])
    assert_equal([one[1], one[1], parent], [one[0], one[7], copy])
  end

  test "a distribution is one launch, with no wait" do
    needs_fusion
    CALLS.except(:discrete).each do |name, keywords|
      assert_stats({ launches: 1, syncs: 0 }) { rng.send(name, shape: 40_000, **keywords).evaluate }
    end
  end

  test "seeds, and calls of one generator, are uncorrelated" do
    one = rng(0)
    rows = [one, one, rng(1), rng(2), rng(2**32), rng(-1)].map { _1.normal(shape: 40_000) }
    Cumo::NArray.srand(0)
    rows << Cumo::DFloat.new(40_000).rand_norm
    rows.combination(2) do |x, y|
      assert_in_delta(0, (x * y).mean, 0.025)
      assert_in_delta(1, (x * x * y * y).mean, 0.07)
    end
  end

  test "generators and NArray.srand leave each other alone" do
    Cumo::NArray.srand(3)
    expected = [Cumo::DFloat.new(4).rand.to_a, rng.random]
    generator = rng
    Cumo::NArray.srand(3)
    rng.normal(shape: 9).evaluate
    assert_equal(expected, [Cumo::DFloat.new(4).rand.to_a, generator.random])
  end

  test "the seed can be read and set, and defaults to a fresh one" do
    generator = Generator.new
    first = generator.random
    assert_not_equal(generator.seed, Generator.new.seed)
    assert_not_equal(first, generator.random)
    assert_equal(first, rng(generator.seed).random)
    generator.seed = -7
    assert_equal([-7, rng(-7).random], [generator.seed, generator.random])
    assert_equal("#<Cumo::Random::Generator seed=-7>", generator.inspect)
    assert_raise(RangeError) { rng(2**64) }
    assert_raise(TypeError) { rng("1") }
    assert_raise(TypeError) { generator.seed = nil }
  end

  test "numo-random's algorithms are accepted, and all mean Philox" do
    generator = Generator.new(seed: SEED, algorithm: "mt32")
    assert_equal(["philox", rng.random], [generator.algorithm, generator.random])
    assert_raise_message(/does not support 'xorshift'/) { Generator.new(algorithm: "xorshift") }
  end

  test "a copy goes on from the same place, by itself" do
    original = rng.tap { |generator| generator.gamma(shape: 5, k: 0.5) }
    copies = [original.dup, original.clone, Marshal.load(Marshal.dump(original)), original]
    assert_equal(1, copies.map { |copy| [copy.seed, copy.random, copy.random] }.uniq.size)
  end

  test "the stored dump of version 1 still loads and goes on" do
    low, high = Philox.block_at(1000, 42)
    assert_equal((((high << 32) | low) >> 11) / (2.0**53), Marshal.load(fixture("generator")).random)
  end

  test "the stored dump of version 2 goes on inside a block, and Cumo still writes the same" do
    stored = fixture("generator_2")
    assert_equal(stored, Marshal.dump(rng(42).tap { |generator| generator.normal(shape: 1001) }))
    assert_equal(rng(42).normal(shape: 2001)[1001..].to_a, Marshal.load(stored).normal(shape: 1000).to_a)
  end

  test "malformed marshal data is refused" do
    [nil, [], [2, 0, 0], [1, 2**64, 0], [1, 0, -1], [1, 0, 0.5], [1, 0, 0, 0], [3, 0, 0, 0, nil],
     [2, 0, 0, -1, nil], [2, 0, 0, 0, :exit], [2, 0, 0, nil, nil]].each do |data|
      assert_raise(ArgumentError) { Generator.allocate.marshal_load(data) }
    end
  end

  test "threads that share a generator get each draw once" do
    shared = rng
    draw = ->(generator) { generator.f(shape: 3, dfnum: 1, dfden: 5).tap { Thread.pass }.to_a }
    together = Array.new(4) { Thread.new { Array.new(25) { draw.call(shared) } } }.flat_map(&:value)
    assert_equal(rng.then { |alone| Array.new(100) { draw.call(alone) } }.sort, together.sort)
  end

  test "a call that raises leaves the stream where it was, and a frozen generator cannot move" do
    generator = rng
    assert_raise(ArgumentError) { generator.exponential(shape: 5, dtype: :text) }
    assert_raise(ArgumentError) { generator.normal(shape: [5, -1]) }
    assert_raise(ArgumentError) { generator.choice(3, shape: 4, replace: false) }
    assert_equal(rng.random, generator.random)
    assert_raise(FrozenError) { generator.freeze.random }
  end

  test "every distribution takes any shape, also an empty one" do
    CALLS.each do |name, keywords|
      [[], [1], [0], [2, 0], [2, 3]].each do |shape|
        assert_equal(shape, rng.send(name, shape:, **keywords).evaluate.shape, name.to_s)
      end
    end
  end

  test "numbers are Ruby's outside compatible mode too" do
    weight = [1, 2, 3]
    draws = -> { [rng.random, rng.choice(3, shape: 2, replace: false, weight:), rng.discrete(shape: 4, weight:)] }
    expected = draws.call
    Cumo.disable_compatible_mode
    actual = draws.call
    Cumo.enable_compatible_mode
    assert_equal([Float, expected], [actual.first.class, actual])
  ensure
    Cumo.enable_compatible_mode
  end
end
