# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/half_format"

# The values of HFloat and BFloat: casts and elementwise ops, over every bit pattern.
class HalfRoundingTest < Test::Unit::TestCase
  extend HalfFormat::Tests
  include HalfFormat::Assertions

  def to_cumo(array) = convert(Cumo, array)

  # Every pattern again, far from its place.
  def shuffle = (Numo::Int32.new(2**16).seq * 30_011) % (2**16)
  def partners = [half.values[shuffle].dup, half.every[to_cumo(shuffle)].dup]

  # The points halfway between neighbours, of both signs. The last leads to infinity.
  def ties
    magnitudes = half.finite_magnitudes
    positive = magnitudes + (half.spacing(magnitudes) / 2)
    positive.append(-positive)
  end

  def beside(numbers, step) = Numo::DFloat.hstack([numbers, numbers * (1 + step), numbers * (1 - step)])

  each_format "the constants describe the format" do
    assert_equal([half.smallest_normal, half.largest, half.epsilon, 16, 2],
                 %i[MIN MAX EPSILON ELEMENT_BIT_SIZE ELEMENT_BYTE_SIZE].map { |name| dtype.const_get(name) })
  end

  each_format "every pattern widens exactly" do
    assert_same_value(half.values, Cumo::DFloat.cast(half.every))
    assert_same_value(Numo::SFloat.cast(half.values), Cumo::SFloat.cast(half.every))
    assert_same_numbers(half.values, Numo::DFloat.cast(half.every.to_a))
  end

  each_format "casts to the other dtypes are those of the same SFloat" do
    singles = to_cumo(Numo::SFloat.cast(half.values))
    [Cumo::Bit, Cumo::UInt8, Cumo::Int32, Cumo::Int64, Cumo::SComplex].each do |other|
      assert_same_value(other.cast(singles), other.cast(half.every), other.name)
    end
    HalfFormat::ALL.each_value do |other|
      assert_same_numbers(other.round(half.values), other.read(other.dtype.cast(half.every)))
    end
  end

  each_format "floats at and beside every tie are rounded once" do
    { Numo::SFloat => 2.0**-23, Numo::DFloat => 2.0**-52 }.each do |source, step|
      numbers = source.cast(Numo::DFloat.hstack([half.values, beside(ties, step), [1e-300, -1e300]]))
      assert_rounds(numbers, dtype.cast(to_cumo(numbers)), source)
    end
  end

  each_format "Ruby's Floats are rounded once" do
    numbers = beside(ties[(0..).step(37)], 1e-15)
    assert_rounds(numbers, dtype.cast(numbers.to_a))
  end

  each_format "integers beside ties are rounded once, although a double cannot hold them" do
    near_ties = (0..130).flat_map do |power|
      half_step = (half.epsilon * (2**power) / 2).to_i
      [1, 3].product([-1, 0, 1]).map { |odd, nudge| (2**power) + (odd * half_step) + nudge }
    end
    integers = [0, *near_ties, *near_ties.map(&:-@), (2**64) - 1, -2**63]
    assert_equal(integers.map { half.round_integer(_1) }, dtype.cast(integers).to_a)
    [Cumo::Int16, Cumo::Int32, Cumo::UInt32, Cumo::Int64, Cumo::UInt64].each do |source|
      held = integers.grep(source::MIN..source::MAX)
      assert_equal(held.map { half.round_integer(_1) }, dtype.cast(source.cast(held)).to_a, source.name)
    end
  end

  each_format "arithmetic is correctly rounded" do
    numbers, halves = partners
    %i[+ - * /].each { |name| assert_rounds(half.values.send(name, numbers), half.every.send(name, halves), name) }
    assert_rounds(Numo::NMath.sqrt(half.values), Cumo::NMath.sqrt(half.every))
    %i[-@ abs square reciprocal floor ceil round trunc rint].each do |name|
      assert_rounds(half.values.send(name), half.every.send(name), name)
    end
  end

  each_format "comparisons and tests see the values" do
    numbers, halves = partners
    %i[eq ne gt ge lt le].each { assert_same_bits(half.values.send(_1, numbers), half.every.send(_1, halves)) }
    %i[isnan isinf isposinf isneginf isfinite].each { assert_same_bits(half.values.send(_1), half.every.send(_1)) }
  end

  def assert_same_bits(expected, actual) = assert_equal(expected.to_binary.b, actual.to_binary.b)

  each_format "math functions are within a step" do
    names = Numo::DFloat::Math.singleton_methods.sort - %i[atan2 hypot ldexp frexp sinc]
    (gpu? ? names : %i[exp log tanh]).each do |name|
      assert_within_a_step(Numo::NMath.send(name, half.values), Cumo::NMath.send(name, half.every), name)
    end
    numbers, halves = partners
    assert_within_a_step(Numo::NMath.hypot(half.values, numbers), dtype::Math.hypot(half.every, halves))
    assert_within_a_step(half.values**3, half.every**3)
  end

  each_format "each step of an expression is rounded, fused or not" do
    numbers, halves = partners
    sums = half.round(half.round(half.values * numbers) + half.values)
    expected = half.round(Numo::SFloat.cast(sums) * (1.0 / 3)) - numbers
    assert_rounds(expected, (((half.every * halves) + half.every) * (1.0 / 3)) - halves)
  end

  each_format "an operand of integers is not rounded to a half before it is used" do
    integers = Numo::Int32.new(5000).seq(2001)
    assert_rounds(integers - 2048, to_cumo(integers) - dtype[2048])
  end

  each_format "the longest expressions fit in a kernel" do
    start = dtype.new(2000).seq.evaluate
    steps = Array.new(70) { |i| start = start.clip(i, 5000) }
    assert_rounds(Numo::DFloat.new(2000).seq.clip(69, nil), steps.last)
    branches = Array.new(4) { (1..7).reduce(dtype.new(2000).seq) { |x, i| x.clip(i, 8).tap { steps << -_1 } } }
    assert_equal(32, branches.reduce(:+).max(nan: true))
  end

  each_format "nearly_eq allows for the dtype's own rounding" do
    others = dtype[1, 1 + half.epsilon, 1 + (4 * half.epsilon), 1 + (5 * half.epsilon), Float::NAN]
    assert_equal([1, 1, 1, 0, 0], dtype[1].nearly_eq(others).to_a)
    assert_equal([0], dtype[half.largest].nearly_eq(half.largest / 2).to_a)
  end

  each_format "every pattern sorts into its place" do
    halves = partners.last
    expected = half.values[~half.values.isnan].sort.append(half.values[half.values.isnan])
    assert_same_numbers(expected, half.read(halves.sort))
    assert_same_numbers(expected, half.read(halves[halves.sort_index]))
  end

  test "each instruction set converts alike" do
    code = <<~RUBY
      words = Cumo::UInt32.new(2**18).seq(0, 2**14).then { Cumo::UInt32.hstack([_1, _1 + 4096, _1 + 4097]) }
      singles = Cumo::SFloat.from_binary(words.to_binary).then { _1[~_1.isnan] }
      [Cumo::HFloat, Cumo::BFloat].map { Cumo::SFloat.cast(_1.cast(singles)).to_binary }
    RUBY
    portable, best = ["portable", nil].map { |isa| in_child(code, **Child::PLAIN_CPU, CUMO_CPU_ISA: isa) }
    assert_true(portable == best)
  end
end
