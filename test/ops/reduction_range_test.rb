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
