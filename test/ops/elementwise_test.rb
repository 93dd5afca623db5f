# frozen_string_literal: true

require_relative "../test_helper"

class ElementwiseTest < Test::Unit::TestCase
  SIZE = [4500].freeze # A GPU's largest block, and a tail.
  BINARY = %i[+ - * / % divmod eq ne gt ge lt le nearly_eq & | ^ copysign].freeze
  UNARY = %i[-@ abs sign square floor ceil round trunc rint modf ~ conj im real imag arg
             isnan isinf isposinf isneginf isfinite signbit].freeze
  SPECIAL = [0.0, -0.0, 0.5, -0.5, 1.5, 2.5, -2.5, 1e30, -1e-40, Float::INFINITY, -Float::INFINITY, Float::NAN].freeze

  def supported(dtype, names) = names.select { |name| Numo.const_get(dtype).method_defined?(name) }
  def left(xm, dtype) = sample(xm, dtype, SIZE, range: -100..100)
  def nonzero(xm, dtype) = sample(xm, dtype, SIZE, seed: 1, range: 1..9)
  def complex_tolerance(dtype) = COMPLEXES.include?(dtype) ? tolerance_of(dtype) : 0

  data(:dtype, NUMERIC)
  test "binary operations give Numo's answers" do |data|
    dtype = data[:dtype]
    assert_same_as_numo(tolerance: complex_tolerance(dtype)) do |xm|
      results = supported(dtype, BINARY).to_h { |name| [name, left(xm, dtype).send(name, nonzero(xm, dtype))] }
      results[:divmod].first.inplace.trunc if xm == Numo && results[:divmod] # Its quotient of floats is not whole.
      results
    end
  end

  data(:dtype, NUMERIC)
  test "unary operations give Numo's answers" do |data|
    dtype = data[:dtype]
    assert_same_as_numo(tolerance: complex_tolerance(dtype)) do |xm|
      results = supported(dtype, UNARY).to_h { |name| [name, left(xm, dtype).send(name)] }
      results.merge(reciprocal: nonzero(xm, dtype).reciprocal)
    end
  end

  data(:dtype, NUMERIC)
  test "a Ruby number works on either side" do |data|
    dtype = data[:dtype]
    assert_same_as_numo(tolerance: complex_tolerance(dtype)) do |xm|
      a = nonzero(xm, dtype)
      [a - 3, 3 - a, a / 3, 100 / a, a * 0.5, a + Complex(1, 2), a.eq(4)]
    end
  end

  data(:dtype, NUMERIC)
  test "powers give Numo's answers" do |data|
    dtype = data[:dtype]
    assert_same_as_numo(tolerance: tolerance_of(dtype)) do |xm|
      a = nonzero(xm, dtype)
      [a**0, a**2, a**3, a**sample(xm, dtype, SIZE, range: 0..2)]
    end
  end

  data(:dtype, INTEGERS)
  test "shifts give Numo's answers" do |data|
    assert_same_as_numo do |xm|
      counts = sample(xm, data[:dtype], SIZE, seed: 2, range: 0..7)
      [left(xm, data[:dtype]) << counts, left(xm, data[:dtype]) >> counts]
    end
  end

  data(:dtype, REALS)
  test "maximum, minimum and clip give Numo's answers" do |data|
    assert_same_as_numo do |xm|
      a = left(xm, data[:dtype])
      b = nonzero(xm, data[:dtype])
      [a.class.maximum(a, b), a.class.minimum(a, b), a.clip(2, 20), a.clip(nil, b), a.clip(b, nil)]
    end
  end

  data(:dtype, FLOATS)
  test "zeros, halves, infinities and NaN are treated as Numo treats them" do |data|
    assert_same_as_numo do |xm|
      x, y = SPECIAL.product(SPECIAL).transpose.map { |values| xm.const_get(data[:dtype]).cast(values) }
      { unary: supported(data[:dtype], UNARY).to_h { |name| [name, x.send(name)] },
        binary: %i[+ - * / % eq ne gt ge lt le copysign].to_h { |name| [name, x.send(name, y)] },
        extremes: %i[maximum minimum].map { |name| [x.class.send(name, x, y), x.class.send(name, x, y, nan: true)] } }
    end
  end

  data(:dtype, SIGNED)
  test "integer division and remainder are C's for every pair of signs" do |data|
    assert_same_as_numo { |xm| xm.const_get(data[:dtype])[7, -7, 7, -7].divmod([2, 2, -2, -2]) }
  end

  data(:dtype, INTEGERS)
  test "one zero divisor raises at the call, and nothing is written" do |data|
    a = left(Cumo, data[:dtype])
    divisors = nonzero(Cumo, data[:dtype])
    divisors[-1] = 0
    assert_raise(ZeroDivisionError) { a.inplace / divisors }
    assert_raise(ZeroDivisionError) { a % divisors }
    assert_raise(ZeroDivisionError) { divisors.reciprocal }
    assert_same_value(left(Numo, data[:dtype]), a)
  end

  data(:dtype, SIGNED)
  test "the least integer has no abs, and wraps when divided by -1" do |data|
    dtype = Cumo.const_get(data[:dtype])
    assert_raise(Cumo::NArray::ValueError) { dtype[1, dtype::MIN].abs }
    assert_equal([[dtype::MIN], [0]], dtype[dtype::MIN].divmod(-1).map(&:to_a))
  end

  data(:dtype, NUMERIC)
  test "two dtypes promote as in Numo" do |data|
    assert_same_as_numo do |xm|
      DTYPES.to_h { |other| [other, left(xm, data[:dtype]) + sample(xm, other, SIZE, seed: 3)] }
    end
  end

  data(:dtype, DTYPES)
  test "casts give Numo's answers and errors" do |data|
    assert_same_as_numo do |xm|
      source = sample(xm, data[:dtype], SIZE, range: 0..120)
      NUMERIC.to_h { |target| [target, outcome { xm.const_get(target).cast(source) }] }
    end
  end

  data(:shapes, [[[70, 64], [64]], [[70, 65], [70, 1]], [[70, 1], [1, 64]], [[5, 1, 33], [31, 1]], [[4100], [1]],
                 [[2, 3, 1, 5, 1], [3, 4, 1, 6]]])
  data(:dtype, %i[UInt8 SFloat DComplex])
  test "operands broadcast as in Numo" do |data|
    assert_same_as_numo do |xm|
      a, b = data[:shapes].each_with_index.map { |shape, seed| sample(xm, data[:dtype], shape, seed: seed) }
      [a - b, (b + 1) * a, a.eq(b)]
    end
  end

  test "shapes that do not broadcast raise at the call" do
    assert_raise(Cumo::NArray::ShapeError) { Cumo::SFloat.ones(2, 3) + Cumo::SFloat.ones(2) }
  end

  test "inplace writes into the flagged operand only when the result fits it" do
    assert_same_as_numo do |xm|
      a, b, c = Array.new(3) { |seed| sample(xm, :Int32, SIZE, seed: seed) }
      results = [(a.inplace * 2) + b, b - c.inplace, b.inplace * 0.5, b[0..0].inplace + c]
      [results, results.map(&:inplace?), a, b, c]
    end
  end
end
