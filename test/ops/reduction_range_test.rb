# frozen_string_literal: true

require_relative "../test_helper"

# A partial result does not overflow, or vanish, where the whole does not.
class ReductionRangeTest < Test::Unit::TestCase
  # Each lane of a parallel reduction meets only large factors, or only small ones.
  def seesaw(dtype, count, large = 2.0**100) = dtype.cast([large, 1 / large] * count)

  data(:dtype, %i[HFloat BFloat SFloat DFloat SComplex DComplex])
  data(:count, [400, 50_000])
  test "a zero among finite factors makes the product zero" do |data|
    factors = Cumo.const_get(data[:dtype]).new(data[:count]).seq
    assert_equal([0, 0], [factors.prod, factors.reverse.prod])
    assert_equal([0, 0], factors.tile(2, 1).prod(axis: 1).to_a)
    assert_equal([0, 0], factors.expand_dims(1).tile(1, 2).prod(axis: 0).to_a)
    assert_true(factors.cumprod.eq(0).all?)
  end

  data(:dtype, %i[BFloat SFloat DFloat SComplex DComplex])
  test "large and small factors cancel" do |data|
    dtype = Cumo.const_get(data[:dtype])
    factors = seesaw(dtype, 20_000)
    sorted = dtype.cast(([2.0**-100] * 20_000) + ([2.0**100] * 20_000))
    assert_equal([1, 1, 1], [factors.prod, sorted.prod, sorted.append([Float::NAN]).prod(nan: true)])
    assert_equal([2.0**-100, 0, 2.0**-100, 1], sorted.cumprod[[0, 19_999, -2, -1]].to_a)
    assert_equal([1, 1], sorted.reverse.tile(2, 1).cumprod(axis: 1)[true, -1].to_a)
  end

  test "many columns run their products in the wider range too" do
    columns = Cumo::DFloat.cast(([2.0**900] * 20) + ([2.0**-900] * 20)).expand_dims(1).tile(1, 5000)
    assert_equal([[Float::INFINITY], [2.0**900], [1]], columns.cumprod(axis: 0)[[1, -2, -1], true].to_a.map(&:uniq))
  end

  test "a product that is out of range says so" do
    lists = [[1e300, 1e300], [-1e-300, 1e-300], [Float::INFINITY, *[1e-300] * 9], [2.0**-1074, 2.0**1023, 2.0**51],
             [2.0**-1000, 2.0**-70]]
    assert_equal(%w[Infinity -0.0 Infinity 1.0 8.0e-323], lists.map { Cumo::DFloat.cast(_1).prod.to_s })
    assert_predicate(Cumo::DFloat[0, Float::INFINITY].prod, :nan?)
  end

  data(:scale, [1e200, 1e-200, 1.0, 1e153])
  data(:dtype, %i[DFloat DComplex])
  test "squares do not leave the range" do |data|
    scale = data[:scale]
    values = Cumo.const_get(data[:dtype]).cast([-scale, scale] * 500)
    rows = values.append([Float::NAN]).tile(2, 1)
    unbiased = 1000 / 999.0
    [values.rms, rows.rms(axis: 1, nan: true)[1]].each { assert_in_epsilon(scale, _1, 1e-13) }
    [values.stddev, rows.stddev(axis: 1, nan: true)[1]].each { assert_in_epsilon(scale * (unbiased**0.5), _1, 1e-13) }
    assert_same_value(scale * scale * unbiased, values.var, "", 1e-13)
  end

  LARGE = 2.0**1023

  # Its halves overflow, and so does each lane of a parallel sum. A complex one has small imaginary parts.
  def cancelling(dtype, count)
    values = dtype.cast([LARGE, -LARGE] * count)
    dtype == Cumo::DComplex ? values + Complex(0, 2.0**-900) : values
  end

  data(:dtype, %i[DFloat DComplex])
  data(:count, [2, 300, 50_000])
  test "partial sums do not overflow" do |data|
    values = cancelling(Cumo.const_get(data[:dtype]), data[:count])
    small = values[0] - LARGE
    sorted = values.reshape(nil, 2).transpose.flatten
    [values, sorted].each do |terms|
      totals = [terms.sum, terms.kahan_sum, terms.dot([1] * terms.size), terms.append([Float::NAN]).sum(nan: true)]
      assert_equal([small * terms.size] * 4, totals)
    end
    assert_equal([LARGE, 0], [values.abs.mean, sorted.mean.real])
  end

  data(:dtype, %i[DFloat DComplex])
  data(:shape, [[3, 6], [40_000, 4], [20_000, 6], [400, 300], [3, 60_000]])
  data(:axis, [0, 1])
  test "along an axis, only the results that overflowed change" do |data|
    count, length = data[:shape]
    lines = Cumo.const_get(data[:dtype]).new(count, length).fill(2.0**-1070)
    lines[1, true] = LARGE
    lines[2, true] = [LARGE, LARGE, -LARGE, -LARGE] + ([0] * (length - 4))
    axis = data[:axis]
    lines = lines.transpose.dup if axis.zero?
    results = [lines.sum(axis:), lines.mean(axis:), lines.stddev(axis:)[1..1]].each(&:evaluate)
    assert_equal([[length * (2.0**-1070), Float::INFINITY, 0], [2.0**-1070, LARGE, 0], [0]],
                 results.map { |result| result.to_a.first(3) })
  end

  test "a mean that overflowed is right for the step of the row that reads it" do
    rows = Cumo::DFloat.cast([[LARGE], [3.0]] * 200).tile(1, 256).evaluate
    assert_true((rows - rows.mean(axis: 1, keepdims: true)).eq(0).all?)
  end

  test "a sum along an axis waits for nothing" do
    rows = Cumo::DFloat.new(400, 400).fill(LARGE).evaluate
    Cumo.synchronize
    means = nil
    assert_stats(syncs: 0) { means = rows.mean(axis: 0).evaluate }
    assert_equal([LARGE], means.to_a.uniq)
  end

  test "a sum that is out of range says so" do
    lists = [[LARGE] * 3, [-LARGE] * 3, [LARGE, LARGE, -Float::INFINITY], [LARGE, LARGE, Float::NAN]]
    assert_equal(%w[Infinity -Infinity -Infinity NaN], lists.map { Cumo::DFloat.cast(_1).sum.to_s })
  end

  data(:dtype, %i[DFloat DComplex])
  data(:count, [2, 3, 7, 1001])
  test "a constant near the end of the range has no spread" do |data|
    values = Cumo.const_get(data[:dtype]).new(data[:count]).fill(1.1e308)
    assert_equal([0] * 4, [values.var, values.stddev, values.cov, values.cov(fweights: [3] * values.size)])
    [values.mean.real, values.rms].each { assert_in_epsilon(1.1e308, _1, 1e-13) }
  end

  test "a deviation may be out of range where the standard deviation is not" do
    assert_in_epsilon(3e307, Cumo::DFloat.cast([1.5e308] + ([-1.5e308] * 99)).stddev, 1e-13)
  end

  data(SFloat: [:SFloat, 1e18], SComplex: [:SComplex, 1e18], BFloat: [:BFloat, 2.0**60], DFloat: [:DFloat, 1e153])
  test "a covariance's sum of products does not overflow" do |(name, scale)|
    values = Cumo.const_get(name).cast([scale, -scale] * 500)
    expected = scale * scale * 1000 / 999
    [values.cov, values.cov(-values)[0, 0], -values.cov(-values)[0, 1], values.cov(aweights: [1] * 1000)]
      .each { assert_in_epsilon(expected, _1.real, name == :BFloat ? 4e-3 : 1e-4) }
  end

  test "a compensated sum may be infinite" do
    assert_equal(Float::INFINITY, Cumo::DFloat[1, Float::INFINITY, 2].kahan_sum)
  end

  test "a Ruby number comes from the wide total of halves" do
    ones = Cumo::HFloat.ones(70_000)
    assert_equal([70_000] * 4, [ones.sum, ones.mulsum(ones), ones.dot(ones), ones.inner(ones)])
    assert_equal([1001, 90_000, 120_000, 7.2e9],
                 [Cumo::BFloat.ones(1001).sum, Cumo::HFloat[300, 300].prod, Cumo::HFloat[-60_000, 60_000].ptp,
                  Cumo::HFloat[-60_000, 60_000].var])
    rounded = Cumo::BFloat.ones(1001).sum(keepdims: true)
    assert_equal([Cumo::BFloat, [1000]], [rounded.class, rounded.to_a])
  end
end
