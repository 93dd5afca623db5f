# frozen_string_literal: true

require_relative "../test_helper"

# A GPU adds floats in an order that every kind of kernel keeps.
class ReductionOrderTest < Test::Unit::TestCase
  HUGE = 2.0**127
  PLANS = {
    "a short array" => [[1200], 0],
    "a long odd array" => [[300_006], 0],
    "an array for a few blocks" => [[40_002], 0],
    "columns for a few blocks" => [[1100, 1096], 0],
    "odd columns for a few blocks" => [[500, 1001], 0],
    "rows" => [[70, 1032], 1],
    "odd rows" => [[70, 1002], 1],
    "columns" => [[780, 72], 0],
    "long columns" => [[9000, 12], 0],
    "a middle axis" => [[40, 300, 3], 1]
  }.freeze

  # Sums of these depend on their order, even in a double.
  def ragged(*shape, seed: 0, dtype: :SFloat)
    digits, exponents = [seed, seed + 100].map { |own| sample(Numo, :DFloat, shape, seed: own, range: -80..80) }
    convert(Cumo, Numo.const_get(dtype).cast((digits + 0.1) * (2**exponents)))
  end

  # The block computes arrays, and passes each step's result through its argument.
  def assert_same_bits_in_steps
    apart, fused = %i[evaluate itself].map { |step| yield(step.to_proc).tap { |results| Cumo.evaluate(*results) } }
    apart.zip(fused) { |expected, actual| assert_true(expected.to_binary == actual.to_binary) }
  end

  test "short sums neither overflow nor round on the way, nor give -0.0" do
    rows = [[HUGE, HUGE, -HUGE], [HUGE, HUGE, -HUGE, -HUGE], [-0.0] * 4, [HUGE, HUGE], [1e-45] * 3, [1e8, 1, -1e8]]
    rows.each do |row|
      exact = Numo::SFloat.cast(Numo::DFloat.cast(Numo::SFloat[row]).sum(axis: 1))
      assert_equal(exact.to_binary.b * 40_000, Cumo::SFloat[row].tile(40_000, 1).evaluate.sum(axis: 1).to_binary)
    end
  end

  ROWS = [[1, 768], [3, 10_000], [2, 16_384], [9000, 8], [3001, 10], [700, 99], [1100, 1024], [301, 4100]].freeze

  def normalise(x, gain, step)
    centred = step.call(x - step.call(x.mean(axis: 1, keepdims: true)))
    spread = step.call(Cumo::NMath.sqrt(step.call(centred.square.mean(axis: 1, keepdims: true)) + 1))
    [(centred / spread * gain) + x]
  end

  data(:shape, ROWS)
  data(:dtype, %i[SFloat DFloat])
  test "rows that go through several reductions keep the bits of separate kernels" do |data|
    x, gain = [data[:shape], data[:shape].last(1)].map { |shape| ragged(*shape, dtype: data[:dtype]) }
    x[0, 0..3] = HUGE
    assert_same_bits_in_steps { |step| normalise(x, gain, step) }
  end

  ROW_PROGRAMS = {
    "a stored step" => lambda { |x, step|
      step.call(x * 3).then { |y| [y, y - step.call(y.sum(axis: 1, keepdims: true))] }
    },
    "a stored step, reversed" => lambda { |x, step|
      step.call(x - step.call(x.sum(axis: 1, keepdims: true))).then { |y| [y, y.reverse(1) * y] }
    },
    "a part of the row" => ->(x, step) { [x[true, 3..-2] / step.call(x.sum(axis: 1, keepdims: true))] },
    "a write" => ->(x, step) { [x.dup.evaluate.then { |y| y.inplace / step.call(y.sum(axis: 1, keepdims: true)) }] },
    "halves" => lambda { |x, step|
      Cumo::BFloat.cast(x).evaluate.then { |y| [y / step.call(y.mean(axis: 1, keepdims: true))] }
    },
    "a variance" => ->(x, step) { [x / step.call(x.stddev(axis: 1, keepdims: true))] },
    "positions" => ->(x, step) { [step.call(x - step.call(x.mean(axis: 1, keepdims: true))).abs.argmax(axis: 1)] }
  }.freeze

  data(:shape, [[600, 120], [37, 2056]])
  data(:program, ROW_PROGRAMS.keys)
  test "what a row's kernels pass on keeps its bits" do |data|
    x = ragged(*data[:shape])
    assert_same_bits_in_steps { |step| ROW_PROGRAMS.fetch(data[:program]).call(x, step) }
  end

  data(:shape, [[301, 500, 3], [40, 2000, 2], [8803, 260, 3], [4401, 20, 256]])
  test "sums down a middle axis share work and keep their bits" do |data|
    count, others, width = data[:shape]
    points, sources = [count, others].map { |rows| ragged(rows, width, seed: rows) }
    assert_same_bits_in_steps do |step|
      offsets = step.call(sources - points[true, :new, true])
      [step.call(offsets * step.call(1 / (offsets[true, true, 0..0].abs + 1))).sum(axis: 1)]
    end
  end

  data(:length, [7, 10, 36])
  test "sums over pairs of rows keep their bits" do |data|
    points, centres = [4403, 250].map { |rows| ragged(rows, data[:length], seed: rows) }
    points[77, 0..1] = -HUGE
    assert_same_bits_in_steps { |step| [step.call(centres - points[true, :new, true]).sum(axis: 2)] }
  end

  data(:plan, PLANS.keys, keep: true)
  test "a sum that fits does not overflow on the way" do |data|
    shape, axis = PLANS.fetch(data[:plan])
    half = Numo::SFloat.new(*shape.dup.tap { |own| own[axis] /= 2 }).fill(HUGE)
    cancelling = convert(Cumo, half.concatenate(-half, axis: axis))
    large = cancelling.abs
    assert_equal([[0], [HUGE], [Float::INFINITY]],
                 [cancelling.sum(axis: axis, keepdims: true), large.mean(axis: axis, keepdims: true),
                  large.sum(axis: axis, keepdims: true)].map { |result| result.to_a.flatten.uniq })
  end

  test "the mean of equal elements is that element, however small" do |data|
    shape, axis = PLANS.fetch(data[:plan])
    Numo::SFloat[0.1, 1e-44].each do |value|
      assert_equal([value], Cumo::SFloat.new(*shape).fill(value).mean(axis: axis, keepdims: true).to_a.flatten.uniq)
    end
  end

  test "a sum is rounded once" do |data|
    shape, axis = PLANS.fetch(data[:plan])
    a = ragged(*shape).abs.evaluate
    exact = Numo::DFloat.cast(convert(Numo, a)).sum(axis: axis, keepdims: true)
    assert_operator(((convert(Numo, a.sum(axis: axis, keepdims: true)) / exact) - 1).abs.max, :<=, 1.001 * (2.0**-24))
  end

  test "a neighbour that overflows or is NaN changes no bit of a sum" do |data|
    shape, axis = PLANS.fetch(data[:plan])
    a = ragged(*shape)
    alone = a.sum(axis: axis, keepdims: true).to_binary
    [HUGE, Float::NAN].each do |value|
      sums = [a, (a * 0) + value].map { |terms| terms.sum(axis: axis, keepdims: true) }
      Cumo.evaluate(*sums)
      assert_equal(alone, sums.first.to_binary)
    end
  end
end
