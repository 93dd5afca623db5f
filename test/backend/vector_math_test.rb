# frozen_string_literal: true

require "tmpdir"
require_relative "../test_helper"

# The CPU's math functions, most of which come from a vector library. Numo's come from libm.
class VectorMathTest < Test::Unit::TestCase
  UNARY = %i[exp exp2 exp10 expm1 log log2 log10 log1p cbrt sin cos tan asin acos atan
             sinh cosh tanh asinh acosh atanh erf erfc].freeze
  FUNCTIONS = [*UNARY, :atan2, :hypot, :**].freeze
  EDGES = [0.0, 1.0, 2.0, 0.5, 5e-324, 1e-310, 1e-45, 1e-40, 87.5, 88.8, 103.9, 104.1, 708.5, 709.9, 745.1, 746.1,
           1e22, 3.4e38, 1.7e308, Float::INFINITY, Float::NAN].flat_map { |x| [x, -x] }.freeze
  EPSILON = { SFloat: 2.0**-23, DFloat: 2.0**-52 }.freeze
  SMALLEST = { SFloat: 2.0**-149, DFloat: 2.0**-1074 }.freeze

  setup { omit_if(gpu?, "a GPU has its own math library") }

  def apply(xm, function, x, y)
    return x**y if function == :**

    UNARY.include?(function) ? xm::NMath.send(function, x) : xm::NMath.send(function, x, y)
  end

  # Every pair of edges, then arguments of ordinary size, then arbitrary bits.
  def arguments(dtype)
    type = Numo.const_get(dtype)
    EDGES.product(EDGES).transpose.each_with_index.map do |edges, seed|
      random = Random.new(seed)
      ordinary = Array.new(3000) { random.rand(-1.0..1.0) * (2**random.rand(-12..7)) }
      type.cast(edges + ordinary).concatenate(type.from_binary(random.bytes(2000 * type::ELEMENT_BYTE_SIZE)))
    end
  end

  def close?(expected, actual, dtype)
    return actual.nan? if expected.nan?
    return expected.to_s == actual.to_s if expected.infinite? || (expected.zero? && actual.zero?)

    (expected - actual).abs <= [5 * EPSILON[dtype] * expected.abs, SMALLEST[dtype]].max
  end

  def bits(array) = array.to_a.map(&:to_s)

  data(:dtype, FLOATS)
  data(:function, FUNCTIONS)
  test "a function is within a few ulp of libm's, and has its NaN, infinities and signed zeros" do |data|
    x, y = arguments(data[:dtype])
    expected = x.class.cast(apply(Numo, data[:function], Numo::DFloat.cast(x), Numo::DFloat.cast(y))).to_a
    actual = apply(Cumo, data[:function], convert(Cumo, x), convert(Cumo, y)).to_a
    wrong = x.to_a.zip(y.to_a, expected, actual).reject { |*, want, got| close?(want, got, data[:dtype]) }
    assert_equal([], wrong.first(5))
  end

  data(:dtype, FLOATS)
  data(:function, FUNCTIONS)
  test "an element's result does not depend on its neighbours, its place or the stride" do |data|
    x, y = arguments(data[:dtype]).map { |array| convert(Cumo, array) }
    whole = bits(apply(Cumo, data[:function], x, y))
    parts = [(1..).step(3), (x.size - 1).step(0, -1), *(1..17).map { |size| (size * 301)...(size * 302) }]
    parts.each do |part|
      picked = part.take_while { |i| i < x.size }
      assert_equal(whole.values_at(*picked), bits(apply(Cumo, data[:function], x[part], y[part])), part.inspect)
    end
  end

  data(:dtype, FLOATS)
  test "results that programs count on are exact" do |data|
    type = Cumo.const_get(data[:dtype])
    powers = [*0..10]
    { exp2: [powers, powers.map { |n| 2**n }], log2: [powers.map { |n| 2**n }, powers],
      exp10: [powers, powers.map { |n| 10**n }], log10: [powers.map { |n| 10**n }, powers],
      cbrt: [[-8, 0, 1, 64, 1000], [-2, 0, 1, 4, 10]], exp: [[0], [1]], log: [[1], [0]], tanh: [[-50, 50], [-1, 1]],
      sin: [[Math::PI / 2], [1]], cos: [[0, 1e-10, Math::PI], [1, 1, -1]], cosh: [[0], [1]], erfc: [[0], [1]],
      acos: [[1, 0, -1], [0, Math::PI / 2, Math::PI]], asin: [[1], [Math::PI / 2]], atan: [[1], [Math::PI / 4]] }
      .each { |name, (x, y)| assert_equal(type.cast(y).to_a, Cumo::NMath.send(name, type.cast(x)).to_a, name) }
    assert_equal([5, 13, 7], Cumo::NMath.hypot(type[3, 5, 7], type[4, 12, 0]).to_a)
    assert_equal([9, 3, 1000], (type[3, 9, 10]**type[2, 0.5, 3]).to_a)
  end

  data(:dtype, FLOATS)
  data(:function, %i[sin cos tanh erf])
  test "a bounded function stays within its bounds" do |data|
    type = Cumo.const_get(data[:dtype])
    peaks = type.new(1100, 1).seq * (Math::PI / 2)
    x = peaks + (type.new(201).seq(-100) * Math.sqrt(EPSILON[data[:dtype]]) / 100)
    assert_operator(Cumo::NMath.send(data[:function], x).abs.max, :<=, 1)
  end

  test "without the vector library, libm gives the results" do
    x = Array.new(100) { |i| i / 7.0 }
    Dir.mktmpdir do |folder|
      File.write(File.join(folder, "libmvec.so.1"), "")
      path = [folder, *ENV.fetch("LD_LIBRARY_PATH", nil)].join(":")
      actual = in_child("Cumo::NMath.exp(Cumo::DFloat.cast(#{x})).to_a", **PLAIN_CPU, LD_LIBRARY_PATH: path)
      assert_equal(x.map { |value| Math.exp(value) }, actual)
    end
  end
end
