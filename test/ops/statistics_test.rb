# frozen_string_literal: true

require_relative "../test_helper"

# Medians, percentiles and covariances at the edges of their dtypes.
class StatisticsTest < Test::Unit::TestCase
  INF = Float::INFINITY
  NAN = Float::NAN
  FLOATS = %i[HFloat BFloat SFloat DFloat].freeze

  def assert_numbers(dtype, expected, actual)
    assert_instance_of(dtype, actual)
    assert_same_value(Cumo::DFloat.cast(expected), Cumo::DFloat.cast(actual))
  end

  data(:dtype, %i[Int8 Int16 Int32 Int64 UInt8 UInt16 UInt32 UInt64])
  test "the median of integers does not wrap, and is cut towards zero" do |data|
    dtype = Cumo.const_get(data[:dtype])
    edges = [0, 1, 2].flat_map { [dtype::MIN + _1, dtype::MAX - _1, _1, -_1] }.grep(dtype::MIN..).uniq
    pairs = edges.product(edges)
    medians = dtype.cast(pairs).median(axis: 1)
    assert_equal([dtype, pairs.map { Rational(_1.sum, 2).truncate }], [medians.class, medians.to_a])
    assert_equal(dtype::MAX - 1, dtype[dtype::MAX - 2, dtype::MAX].median)
  end

  data(:dtype, FLOATS)
  test "the median of floats is right from the smallest numbers to the infinities" do |data|
    dtype = Cumo.const_get(data[:dtype])
    tiny = dtype::MIN * dtype::EPSILON
    rows = dtype[[-INF, INF], [INF, INF], [-INF, 1], [dtype::MAX, dtype::MAX], [tiny, 5 * tiny]]
    assert_numbers(dtype, [NAN, INF, -INF, dtype::MAX, 3 * tiny], rows.median(axis: 1))
    assert_predicate(dtype[INF, -INF].median, :nan?)
  end

  test "a statistic of halves is not rounded as a Ruby number" do
    assert_equal([2048.5, 2**31], [Cumo::HFloat[2048, 2050].percentile(25), Cumo::HFloat[-32_768, 32_768].cov])
    assert_equal([2049, 257], [Cumo::HFloat[2048, 2050].median, Cumo::BFloat[256, 258].median])
  end

  data(:dtype, FLOATS)
  test "a percentile may lie at or beside an infinity" do |data|
    dtype = Cumo.const_get(data[:dtype])
    assert_equal([2, INF, INF], [50, 75, 100].map { dtype[1, 2, INF].percentile(_1) })
    rows = dtype[[-INF, 1], [1, INF], [INF, INF], [-INF, INF], [-dtype::MAX, dtype::MAX]]
    assert_numbers(dtype, [-INF, INF, INF, NAN, 0], rows.percentile(50, axis: 1))
    assert_numbers(dtype, [-INF, 1, INF, -INF, -dtype::MAX], rows.percentile(0, axis: 1))
    assert_equal(7, dtype[*0..7, *[INF] * 93].percentile(7))
  end

  data(:dtype, %i[Int8 UInt64 HFloat SFloat DFloat])
  test "a list of percents adds a first axis" do |data|
    a = Cumo.const_get(data[:dtype])[[1, 5, 3], [9, 7, 11]]
    result = a.respond_to?(:isnan) ? a.class : Cumo::DFloat
    [[25, 100], Cumo::Int32[25, 100], Numo::DFloat[25, 100]].each do |percents|
      assert_numbers(result, [3.5, 11], a.percentile(percents))
      assert_numbers(result, [[2, 8], [5, 11]], a.percentile(percents, axis: 1))
      assert_numbers(result, [[3, 5.5, 5], [9, 7, 11]], a.percentile(percents, axis: 0))
    end
    assert_equal([[1], [0, 3]], [a.percentile([50]).shape, a.percentile([], axis: 0).shape])
    assert_equal(6, a.percentile(Cumo::DFloat.cast(50)))
  end

  data(:dtype, FLOATS)
  test "a percentile takes NaN as the median does" do |data|
    a = Cumo.const_get(data[:dtype])[[1, NAN, 3, 4], [NAN] * 4, [4, 3, 2, 1]]
    [true, false].product([nil, 0, 1]) do |nan, axis|
      assert_same_value(*[a.median(axis:, nan:), a.percentile(50, axis:, nan:)].map { Cumo::DFloat.cast(_1) })
    end
    assert_numbers(a.class, [[1, NAN, 1], [4, NAN, 4]], a.percentile([0, 100], axis: 1))
  end

  data(:dtype, %i[Int64 DFloat])
  test "a single percentile is the one that a list gives" do |data|
    a = Cumo.const_get(data[:dtype]).cast(Cumo::DFloat.new(37).seq.map { Math.sin(_1) * 1e6 })
    percents = [0, 0.1, 1/3r, 25, 62.5, 99.9, 100]
    assert_equal(a.percentile(percents).to_a, percents.map { a.percentile(_1) })
  end

  test "a percentile takes lists and ranges of axes" do
    a = Cumo::DFloat.new(2, 2, 2).seq
    assert_equal([[2.5, 4.5]] * 2, [[0, 2], (0..2) % 2].map { a.percentile(50, axis: _1).to_a })
  end

  test "a percent is a real number from 0 to 100" do
    a = Cumo::DFloat[1, 2]
    [nil, "50", 1i, 25..75, [[50]], [50, nil]].each { |q| assert_raise(TypeError) { a.percentile(q) } }
    [-1, NAN, [50, 101]].each { |q| assert_raise(ArgumentError) { a.percentile(q) } }
  end

  test "argsort without an axis gives the order of all elements" do
    a = Cumo::DFloat[[3, 1, 2], [0, 5, 4]]
    assert_same_value([Cumo::Int32[3, 1, 2, 0, 5, 4]] * 2, [a.argsort(axis: nil), a.argsort(nil)])
    assert_equal([[1, 2, 4, 0, 5, 3], [0]], [a.transpose, Cumo::Int8.cast(7)].map { _1.argsort(axis: nil).to_a })
  end

  data(:dtype, %i[Int8 HFloat SFloat DFloat DComplex RObject])
  test "no weight is too large for a covariance" do |data|
    a = Cumo.const_get(data[:dtype])[1, 2, 4]
    assert_in_delta(1.1389, a.cov(fweights: [100_000, 200_000, 50_000], aweights: [30_000, 10_000, 20_000]).real, 1e-4)
    { Cumo::Int8 => 40, Cumo::Int64 => 2**61, Cumo::HFloat => 2**14, Cumo::SFloat => 2.0**126 }.each do |dtype, scale|
      weights = dtype[1, 2, 3] * scale
      assert_in_epsilon(229 / 196.0, a.cov(fweights: weights, aweights: weights, ddof: 0).real, 1e-6)
    end
  end

  test "a covariance holds integers that the other operand's dtype does not" do
    assert_same_value(Cumo::DFloat[[2, 200], [200, 20_000]], Cumo::Int8[0, 2].cov(Cumo::UInt8[0, 200]))
    assert_numbers(Cumo::HFloat, [[2, 2], [2, 2]], Cumo::Int32[100_000, 100_002].cov(Cumo::HFloat[0, 2]))
  end
end
