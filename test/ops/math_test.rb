# frozen_string_literal: true

require_relative "../test_helper"

class MathTest < Test::Unit::TestCase
  SIZE = [4500].freeze
  ANALYTIC = %i[sqrt cbrt exp log sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh sinc].freeze
  OTHER_BASES = %i[exp2 exp10 log2 log10].freeze
  REAL_ONLY = %i[expm1 log1p erf erfc].freeze

  data(:dtype, FLOATS)
  data(:function, ANALYTIC + OTHER_BASES + REAL_ONLY)
  test "a real function gives Numo's answers, inside and outside its domain" do |data|
    assert_same_as_numo(tolerance: tolerance_of(data[:dtype])) do |xm|
      x = sample(Numo, data[:dtype], SIZE, range: -200..200) / 16
      x[x.eq(0)] = 0.01 if data[:function] == :sinc
      xm::NMath.send(data[:function], convert(xm, x))
    end
  end

  data(:dtype, COMPLEXES)
  data(:function, ANALYTIC)
  test "a complex function gives Numo's answers off its branch cuts" do |data|
    assert_same_as_numo(tolerance: 10 * tolerance_of(data[:dtype])) do |xm|
      z = sample(Numo, data[:dtype], SIZE, range: data[:function] == :acosh ? 0..8 : -8..8) + Complex(0.125, 0.125)
      xm::NMath.send(data[:function], convert(xm, z))
    end
  end

  data(:dtype, COMPLEXES)
  data(:base, [2, 10])
  test "complex logarithms and powers in another base follow from the natural ones" do |data|
    z = sample(Numo, data[:dtype], SIZE, range: -8..8) + Complex(0.125, 0.125)
    scale = Math.log(data[:base])
    actual = %w[log exp].map { |name| Cumo::NMath.send("#{name}#{data[:base]}", convert(Cumo, z)) }
    assert_same_value([Numo::NMath.log(z) / scale, Numo::NMath.exp(z * scale)], actual, "", tolerance_of(data[:dtype]))
  end

  data(:dtype, FLOATS)
  test "functions of two arguments or results give Numo's answers" do |data|
    assert_same_as_numo(tolerance: tolerance_of(data[:dtype])) do |xm|
      x, y = [0, 1].map { |seed| sample(xm, data[:dtype], SIZE, seed: seed) }
      [xm::NMath.atan2(x, y), xm::NMath.hypot(x, y), xm::NMath.ldexp(x, y.floor), x.class::Math.frexp(x)]
    end
  end

  data(:dtype, INTEGERS)
  test "integers are computed as DFloat" do |data|
    assert_same_as_numo { |xm| xm::NMath.sqrt(sample(xm, data[:dtype], SIZE, range: 0..99)) }
  end

  test "sinc of zero is one" do
    assert_equal([1.0], Cumo::NMath.sinc(Cumo::DFloat[0]).to_a)
  end

  test "an inplace argument receives the result" do
    assert_same_as_numo { |xm| xm::DFloat[1, 4, 9].tap { |x| xm::NMath.sqrt(x.inplace) } }
  end
end
