# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/layouts"

class ReductionTest < Test::Unit::TestCase
  include Layouts

  REDUCTIONS = %i[sum kahan_sum mean var stddev rms min max minmax ptp min_index max_index argmin argmax].freeze
  PLANS = {
    "whole array" => [[5003], nil],
    "whole array, split" => [[300_000], nil],
    "whole matrix" => [[130, 272], nil],
    "long rows" => [[40, 2048], 1],
    "long odd rows, split" => [[3, 70_001], 1],
    "short rows" => [[5000, 3], 1],
    "rows of one" => [[4200, 1], 1],
    "wide columns" => [[9, 4096], 0],
    "odd columns" => [[130, 67], 0],
    "narrow columns, split" => [[40_000, 4], 0],
    "middle axis" => [[6, 70, 20], 1],
    "outer and inner axes" => [[30, 7, 40], [0, 2]]
  }.freeze

  def supported(dtype, names) = names.select { |name| Numo.const_get(dtype).method_defined?(name) }

  # Numo sums SFloat in order and in single precision, which costs it digits.
  def tolerance_of(dtype) = 10 * super

  data(:dtype, NUMERIC)
  data(:axis, [nil, 0])
  test "every reduction gives Numo's answer" do |data|
    assert_same_as_numo(tolerance: tolerance_of(data[:dtype])) do |xm|
      a = sample(xm, data[:dtype], [66, 64])
      options = data.slice(:axis).compact
      supported(data[:dtype], REDUCTIONS).to_h { |name| [name, a.send(name, **options)] }
    end
  end

  data(:dtype, NUMERIC)
  test "prod and mulsum give Numo's answers" do |data|
    assert_same_as_numo(tolerance: tolerance_of(data[:dtype])) do |xm|
      a, b = [0, 1].map { |seed| sample(xm, data[:dtype], [700, 6], seed: seed, range: -5..5) }
      [a.prod(axis: 1), a.mulsum(b), a.mulsum(b[0, true], axis: 0)]
    end
  end

  data(:plan, PLANS.keys)
  data(:layout, LAYOUTS)
  test "a reduction is right for any shape and layout" do |data|
    shape, axis = PLANS[data[:plan]]
    options = { axis: axis }.compact
    assert_same_as_numo do |xm|
      bytes, singles, doubles = %i[UInt8 SFloat DFloat].map { |dtype| laid_out(xm, data[:layout], dtype, shape) }
      [bytes.sum(**options), singles.sum(**options), doubles.minmax(**options), singles.max_index(**options)]
    end
  end

  data(:axes, (1..4).flat_map { |count| [0, 1, 2, 3].combination(count).to_a })
  test "any set of axes reduces, with and without keepdims" do |data|
    assert_same_as_numo(tolerance: tolerance_of(:DFloat)) do |xm|
      a = sample(xm, :DFloat, [5, 12, 7, 10])
      [true, false].product(%i[sum var min_index]).map { |keep, name| a.send(name, axis: data[:axes], keepdims: keep) }
    end
  end

  test "axes may be positional, negative or a range" do
    assert_same_as_numo do |xm|
      a = sample(xm, :Int32, [3, 4, 5])
      [a.sum(0, 2), a.sum(-1), a.sum(axis: -2), a.sum(0..1), outcome { a.sum(axis: 3) }]
    end
  end

  data(:dtype, INEXACT)
  data(:nan, [true, false])
  test "NaN is skipped or spread as in Numo" do |data|
    source = sample(Numo, data[:dtype], [300, 17], range: 1..5)
    source[(3...source.size).step(29)] = Float::NAN
    assert_same_as_numo(tolerance: tolerance_of(data[:dtype])) do |xm|
      names = supported(data[:dtype], REDUCTIONS + [:prod] - [:kahan_sum])
      names.to_h { |name| [name, convert(xm, source).send(name, axis: 1, nan: data[:nan])] }
    end
  end

  test "the first of equal extremes wins, however the work is split" do
    a = Cumo::SFloat.zeros(500_000)
    a[[499_999, 250_000, 77_777]] = 1
    assert_equal([77_777, 77_777, 0], [a.max_index, a.argmax, a.min_index])
  end

  test "a float sum has the same bits every time" do
    a = Cumo::SFloat.new(1_000_003).rand_norm.evaluate
    assert_equal(1, Array.new(5) { a.sum }.uniq.size)
  end

  test "the maximum of an expression is one of its elements" do
    x = Cumo::NMath.exp(sample(Cumo, :SFloat, [9001]) * 0.37)
    assert_true(x.eq(x.max).any?)
  end

  test "an empty array cannot be reduced" do
    %i[sum max mean argmax sort].each do |name|
      assert_raise(Cumo::NArray::ShapeError, name.to_s) { Cumo::DFloat[].send(name) }
    end
  end
end
