# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/matrix_checks"

class LinalgSolversTest < Test::Unit::TestCase
  include MatrixChecks

  data(:dtype, INEXACT, keep: true)

  test "solve takes a vector or a matrix, and inv gives the inverse" do |data|
    dtype = data[:dtype]
    matrix_sizes.each do |size|
      a = regular_matrix(dtype, size)
      [random_matrix(dtype, size), random_matrix(dtype, size, 3)].each do |b|
        x = linalg(:solve, a, b)
        assert_instance_of(a.class, x)
        assert_close(b, product(a, x), dtype)
      end
      assert_close(a.class.eye(size), product(a, linalg(:inv, a)), dtype)
    end
  end

  test "solutions do not depend on the scale of the system" do |data|
    dtype = data[:dtype]
    scales = (dtype.start_with?("S") ? [-90, 90] : [-900, 900]).map { |exponent| 2.0**exponent }
    [[matrix_sizes.last], [3, 5]].product(%w[gen pos], scales) do |shape, driver, scale|
      a = positive_matrix(dtype, *shape)
      b = random_matrix(dtype, *shape, 2)
      assert_close(b, product(a, linalg(:solve, a * scale, b * scale, driver:)), dtype, [shape, driver, scale].inspect)
    end
  end

  test "a driver for a special matrix reads one triangle" do |data|
    dtype = data[:dtype]
    positive = positive_matrix(dtype, 7)
    symmetric = regular_matrix(dtype, 7).then { _1 + _1.transpose }
    b = random_matrix(dtype, 7, 2)
    { %w[pos potrf] => positive, %w[her hetrf] => positive, %w[sym sytrf] => symmetric }.each do |(solver, inverter), a|
      %w[U L].each do |uplo|
        half = only_triangle(a, uplo)
        assert_close(b, product(a, linalg(:solve, half, b, driver: solver, uplo:)), dtype, solver)
        assert_close(a.class.eye(7), product(a, linalg(:inv, half, driver: inverter, uplo:)), dtype, inverter)
      end
    end
  end

  test "batches broadcast on either side" do |data|
    dtype = data[:dtype]
    [[[2, 3], [2, 3]], [[4], []], [[], [4]], [[2, 1], [3]]].product(gpu? ? [5, 140] : [5]) do |(left, right), size|
      a = regular_matrix(dtype, *left, size)
      b = random_matrix(dtype, *right, size, 2)
      image = product(a, linalg(:solve, a, b))
      assert_close(image.new_zeros + b, image, dtype, [left, right].inspect)
    end
  end

  test "a batch gives what its matrices give one at a time" do |data|
    a = positive_matrix(data[:dtype], 3, 5)
    [[:inv], [:det], [:cholesky], [:cho_fact], [:solve, random_matrix(data[:dtype], 5)]].each do |name, *rest|
      alone = Array.new(3) { |i| linalg(name, a[i, false].dup, *rest) }
      assert_close(a.class.cast(alone), linalg(name, a, *rest), data[:dtype], name.to_s)
    end
  end

  test "LU factors multiply to the matrix" do |data|
    oblong_shapes.each do |shape|
      a = random_matrix(data[:dtype], *shape)
      p, l, u = linalg(:lu, a)
      assert_close(a, product(p, l, u), data[:dtype])
      assert_equal([l.tril, u.triu, [1] * shape.min], [l, u, l.diagonal.to_a]) if shape.min > 1
      assert_close(a, product(*linalg(:lu, a, permute_l: true)), data[:dtype])
    end
  end

  test "packed LU factors solve with the matrix, its transpose and its adjoint" do |data|
    [[], [3]].each do |batch|
      a = regular_matrix(data[:dtype], *batch, 7)
      b = random_matrix(data[:dtype], *batch, 7, 2)
      factors = linalg(:lu_fact, a)
      { "N" => a, "T" => a.swapaxes(-1, -2), "C" => adjoint(a) }.each do |trans, matrix|
        assert_close(b, product(matrix, linalg(:lu_solve, *factors, b, trans:)), data[:dtype], trans)
      end
      assert_close(linalg(:inv, a), linalg(:lu_inv, *factors), data[:dtype])
    end
  end

  test "Cholesky factors multiply to the matrix, and solve with it" do |data|
    dtype = data[:dtype]
    matrix_sizes.product(%w[U L]) do |size, uplo|
      a = positive_matrix(dtype, size)
      b = random_matrix(dtype, size)
      factor = linalg(:cholesky, only_triangle(a, uplo), uplo:)
      assert_close(a, product(*[adjoint(factor), factor].rotate(uplo == "U" ? 0 : 1)), dtype)
      assert_close(b, product(a, linalg(:cho_solve, only_triangle(factor, uplo), b, uplo:)), dtype)
      half = linalg(:cho_inv, factor, uplo:)
      assert_close(a.class.eye(size), product(a, half + adjoint(half) - (half * a.class.eye(size))), dtype)
    end
  end

  test "solve_triangular reads one triangle, with or without its diagonal" do |data|
    dtype = data[:dtype]
    [[], [3]].product([true, false], [true, false]) do |batch, lower, unit_diagonal|
      given = (random_matrix(dtype, *batch, 6, 6) / 4) + (Numo.const_get(dtype).eye(6) * 2)
      a = given * (lower ? given.class.ones(6, 6).tril : given.class.ones(6, 6).triu)
      a.diagonal.fill(1) if unit_diagonal
      b = random_matrix(dtype, *batch, 6, 2)
      { "N" => a, "T" => a.swapaxes(-1, -2), "C" => adjoint(a) }.each do |trans, matrix|
        x = linalg(:solve_triangular, only_triangle(given, lower ? "L" : "U"), b, lower:, trans:, unit_diagonal:)
        assert_close(b, product(matrix, x), dtype)
      end
    end
  end

  test "LDL factors multiply to an indefinite matrix" do |data|
    dtype = data[:dtype]
    matrix_sizes.product(%w[U L], [true, false]) do |size, uplo, hermitian|
      flip = ->(matrix) { hermitian ? adjoint(matrix) : matrix.transpose }
      a = random_matrix(dtype, size, size).then { _1 + flip[_1] }
      lu, d, order = linalg(:ldl, only_triangle(a, uplo), uplo:, hermitian:)
      assert_close(a, product(lu, d, flip[lu]), dtype, [size, uplo, hermitian].inspect)
      triangle = lu[order, true].dup
      assert_equal([uplo == "U" ? triangle.triu : triangle.tril, d.triu(-1).tril(1)], [triangle, d]) if size > 2
    end
  end

  test "the determinant is that of the factors, and its logarithm does not overflow" do |data|
    dtype = data[:dtype]
    diagonal = random_matrix(dtype, 6) + 2
    a = (random_matrix(dtype, 6, 6).triu(1) + diagonal.diag)[[1, 0, 2, 3, 4, 5], true]
    sign, logarithm = linalg(:slogdet, a * 1e30)
    found = [linalg(:det, a), sign * Math.exp(logarithm - (6 * Math.log(1e30)))]
    assert_close(Numo::DComplex[-diagonal.prod, -diagonal.prod], Numo::DComplex[*found], dtype)
    assert_equal([0, [0, -Float::INFINITY]], [linalg(:det, a.new_ones), linalg(:slogdet, a.new_ones)])
  end

  test "powers and the exponential obey their laws" do |data|
    dtype = data[:dtype]
    a = regular_matrix(dtype, 2, 5) / 4
    assert_close(product(*[a] * 5), linalg(:matrix_power, a, 5), dtype)
    assert_close(linalg(:matrix_power, a, 0), product(a, a, linalg(:matrix_power, a, -2)), dtype)
    angles = Numo::DFloat[0.25, 40]
    turns = linalg(:expm, a.class.cast(angles[true, :new, :new] * Numo::DFloat[[0, -1], [1, 0]]))
    assert_close(Numo::NMath.cos(angles), turns[true, 0, 0], dtype)
    assert_close(Numo::NMath.sin(angles), turns[true, 1, 0], dtype)
  end
end
