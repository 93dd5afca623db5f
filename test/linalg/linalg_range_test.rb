# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/matrix_checks"

# Linalg on matrices that are long, or whose elements differ widely in size.
class LinalgRangeTest < Test::Unit::TestCase
  include MatrixChecks

  E = Math::E

  # 600 rows of three one-hot columns and an intercept, and the number of each row's hot column.
  def one_hot(dtype)
    groups = Cumo::Int32.cast(Random.new(1).then { |random| Array.new(600) { random.rand(3) } })
    [dtype.ones(600, 4).tap { _1[true, 0..2] = groups[true, :new].eq(Cumo::Int32[0, 1, 2]) }, dtype.cast(groups)]
  end

  def assert_elements(expected, actual, tolerance = 1e-13)
    expected.flatten.zip(actual.to_a.flatten) do |exact, found|
      assert_operator((found - exact).abs, :<=, tolerance * exact.abs, "#{expected} against #{actual.to_a}")
    end
  end

  data(:dtype, INEXACT)
  test "dependent columns give the shortest solution" do |data|
    a, b = one_hot(Cumo.const_get(data[:dtype]))
    shortest = [-0.75, 0.25, 1.25, 0.75]
    %w[lsd lss lsy].each do |driver|
      x, _, rank = Linalg.lstsq(a, b, driver:)
      assert_equal([a.class, 3], [x.class, rank])
      [x, Linalg.pinv(a, driver:).dot(b)].each { assert_elements(shortest, _1, 1e-4) }
    end
    x, _, ranks, values = Linalg.lstsq(a * a.class[[[1]], [[2]]], b)
    assert_equal([[3, 3], a.abs.class], [ranks.to_a, values.class])
    assert_elements([shortest, shortest.map { _1 / 2 }], x, 1e-6)
    assert_equal([3, [600, 3], [4, 1]], [Linalg.matrix_rank(a), Linalg.orth(a).shape, Linalg.null_space(a).shape])
  end

  data(:dtype, %i[SFloat SComplex])
  test "a long matrix in single precision keeps its rank" do |data|
    a = Cumo.const_get(data[:dtype]).ones(100_000, 2)
    a[true, 0] = 50 + ((Cumo::Int32.new(100_000).seq % 64) / 64.0)
    b = a.dot([2, 3])
    x, residual, rank = Linalg.lstsq(a, b)
    assert_equal([2, 2], [rank, Linalg.matrix_rank(a)])
    assert_equal([[100_000, 2], [2, 0]], [Linalg.orth(a).shape, Linalg.null_space(a).shape])
    assert_elements([2, 3], x, 1e-6)
    assert_operator(residual.to_f, :<, 1e-12)
    assert_elements([2, 3], Cumo::DComplex.cast(Linalg.pinv(a)).dot(b), 1e-2)
  end

  test "the rounding of single precision adds nothing to the rank" do
    a = converted(Cumo, Numo::SFloat.cast(product(random_matrix(:DFloat, 500, 2) / 3, random_matrix(:DFloat, 2, 5))))
    assert_equal([2, [500, 2], [5, 3]], [Linalg.matrix_rank(a), Linalg.orth(a).shape, Linalg.null_space(a).shape])
    assert_operator(Linalg.pinv(a).abs.max, :<, 1)
  end

  data(:corner, [1, 1e16, 1e300])
  test "a large corner does not wear away the diagonal of an exponential" do |data|
    a = Cumo::DFloat[[-1, data[:corner]], [0, -2]]
    expected = [[1 / E, data[:corner] * ((1 / E) - (E**-2))], [0, E**-2]]
    assert_elements(expected, Linalg.expm(a))
    assert_elements(expected.transpose, Linalg.expm(a.transpose))
    assert_elements(expected.flatten.map { _1 * (E**1i) }, Linalg.expm(a + (Cumo::DFloat.eye(2) * 1i)))
  end

  test "each matrix of a batch is scaled as its own exponential needs" do
    cases = { [[-1e18, 1e18], [0, -1]] => [[0, 1 / E], [0, 1 / E]], [[0, 0], [0, 0]] => [[1, 0], [0, 1]],
              [[2, 0], [1e9, 2 + 1e-15]] => [[E**2, 0], [1e9 * (E**2), E**2]],
              [[0, 1e16], [1e-16, 0]] => [[Math.cosh(1), 1e16 * Math.sinh(1)], [1e-16 * Math.sinh(1), Math.cosh(1)]],
              [[-49, 24], [-64, 31]] => [-2, 1.5, -4, 3].zip([3, -1.5, 4, -2]).map { |x, y| (x / E) + (y * (E**-17)) } }
    assert_elements(cases.values, Linalg.expm(cases.keys), 1e-12)
    cases.each { |a, expected| assert_elements(expected, Linalg.expm(a, 1), 1e-12) }
    assert_elements([E**3], Linalg.expm([[3]]))
  end

  data(:dtype, INEXACT)
  test "a determinant does not overflow or underflow on the way" do |data|
    dtype = Cumo.const_get(data[:dtype])
    large = [128] * 200
    small = [2.0**-7] * 200
    matrices = [[*large, *large.drop(1), 0], large + small, small + large].map { dtype.cast(_1).diag }
    assert_equal([0, 1, 1], matrices.map { Linalg.det(_1) })
    assert_equal([0, 1, 1], Linalg.det(dtype.cast(matrices)).to_a)
    assert_equal([0, -Float::INFINITY], Linalg.slogdet(matrices.first))
  end

  data("single" => [Cumo::SComplex, 2.0**100], "double" => [Cumo::DComplex, 2.0**800])
  test "a complex batch keeps a column that is tiny beside another" do |(dtype, size)|
    a = dtype[[size, 1 / size], [size, 3 / size]].tile(40, 1, 1)
    assert_elements([2] * 40, Linalg.det(a), 1e-6)
    assert_elements([1.5 / size, -0.5 / size, -0.5 * size, 0.5 * size] * 40, Linalg.inv(a), 1e-6)
  end

  test "a norm of low order does not overflow on the way" do
    assert_in_epsilon(2.0**100, Linalg.norm(Cumo::SFloat[2.0**-100, 2.0**-100], 0.005), 1e-3)
    assert_in_epsilon(2.0**250, Linalg.norm([2.0**-1000] * 2, 0.0008), 1e-9)
  end

  test "a condition number does not depend on the matrix's scale" do
    [1e-310, 1.5e308].each do |scale|
      assert_elements([2, 1], [1, 2].map { Linalg.cond(Cumo::DFloat[[1, 1], [-1, 1]] * scale, _1) })
    end
  end
end
