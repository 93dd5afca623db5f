# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/layouts"

class OrderTest < Test::Unit::TestCase
  include Layouts

  SHAPES = [[[100_003], nil], [[70, 65], nil], [[3, 20_001], 1], [[3000, 5], 1], [[300, 33], 0],
            [[6, 50, 17], 1]].freeze

  def distinct(xm, shape) = xm::SFloat.cast([*0...shape.reduce(:*)].shuffle(random: Random.new(1))).reshape(*shape)

  data(:dtype, REALS)
  test "sort and median give Numo's answers" do |data|
    assert_same_as_numo do |xm|
      a = sample(xm, data[:dtype], [66, 65], range: -60..60)
      [a.sort, a.sort(axis: 1), a.median(axis: 0), a.median(axis: 1), a.median]
    end
  end

  data(:dtype, REALS)
  test "sort_index lists every position once, in sorted order" do |data|
    a = sample(Cumo, data[:dtype], [5001], range: -100..100)
    positions = a.sort_index.to_a
    assert_equal([[*0...5001], a.to_a.sort], [positions.sort, a.to_a.values_at(*positions)])
  end

  data(:dtype, NUMERIC)
  test "cumsum and cumprod give Numo's answers" do |data|
    assert_same_as_numo(tolerance: tolerance_of(data[:dtype])) do |xm|
      a = sample(xm, data[:dtype], [900, 5], range: -4..4)
      [a.cumsum, a.cumsum(axis: 0), a.cumprod(axis: 1)]
    end
  end

  data(:case, SHAPES)
  data(:layout, LAYOUTS)
  test "sort and cumsum run along any axis of any view" do |data|
    shape, axis = data[:case]
    assert_same_as_numo do |xm|
      a = laid_out(xm, data[:layout], :Int32, shape, range: -999..999)
      %i[sort cumsum].map { |name| a.send(name, **{ axis: axis }.compact) }
    end
  end

  data(:case, SHAPES)
  test "sort_index gives Numo's flat positions along any axis" do |data|
    shape, axis = data[:case]
    assert_same_as_numo { |xm| distinct(xm, shape).sort_index(**{ axis: axis }.compact) }
  end

  data(:dtype, FLOATS)
  test "NaN of either sign sorts last" do |data|
    values = [2, -Float::NAN, -Float::INFINITY, Float::NAN, Float::INFINITY, -1] * 800
    sorted = Cumo.const_get(data[:dtype]).cast(values).sort.to_a
    assert_equal([values.reject { |x| x.to_f.nan? }.sort, 1600],
                 [sorted.first(3200), sorted.last(1600).count(&:nan?)])
  end

  data(:nan, [true, false])
  test "a scan skips NaN only when asked" do |data|
    assert_same_as_numo do |xm|
      a = xm::DFloat[[1, Float::NAN, 3], [4, 5, Float::NAN]]
      [a.cumsum(axis: 1, nan: data[:nan]), a.cumprod(nan: data[:nan])]
    end
  end

  test "an inplace sort of a view leaves the rest alone" do
    assert_same_as_numo { |xm| sample(xm, :Int32, [9000]).tap { |a| a[100..8000].inplace.sort } }
  end
end
