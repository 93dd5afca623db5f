# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/matrix_checks"

class LinalgSpectraTest < Test::Unit::TestCase
  include MatrixChecks

  def scaled_columns(vectors, values) = vectors * values.expand_dims(-2)

  def low_rank_matrix(dtype, rows, columns, rank)
    left = random_matrix(dtype, rows, rank)
    left.class.cast(product(left, random_matrix(dtype, rank, columns, seed: 1)))
  end

  data(:dtype, INEXACT, keep: true)

  test "QR gives orthonormal columns and a triangle" do |data|
    [*oblong_shapes, [2, 5, 3]].product(%w[reduce economic]) do |shape, mode|
      a = random_matrix(data[:dtype], *shape)
      q, r = linalg(:qr, a, mode:)
      assert_equal(mode == "reduce" ? shape[-2] : shape.last(2).min, q.shape[-1])
      assert_orthonormal(q, data[:dtype])
      assert_close(a, product(q, r), data[:dtype])
      assert_equal(r.triu, r) if r.shape[-2] > 1
    end
  end

  test "singular vectors are orthonormal, and with the values give the matrix" do |data|
    dtype = data[:dtype]
    matrices = [*oblong_shapes, [2, 3, 5]].map { |shape| random_matrix(dtype, *shape) }
    matrices += oblong_shapes.last(3).flat_map { [low_rank_matrix(dtype, *_1, 2), random_matrix(dtype, *_1) * 0] }
    matrices.product([%w[A svd], %w[S sdd]]) do |a, (job, driver)|
      s, u, vt = linalg(:svd, a, job:, driver:)
      count = s.shape[-1]
      assert_equal(job == "A" ? a.shape.last(2) : [count] * 2, [u.shape[-1], vt.shape[-2]])
      [u, adjoint(vt)].each { |vectors| assert_orthonormal(vectors, dtype, a.shape.inspect) }
      assert_close(a, product(scaled_columns(u[false, 0...count], s), vt[false, 0...count, true]), dtype)
      assert_close(s.sort(axis: -1).reverse(-1), linalg(:svdvals, a, driver:), dtype)
    end
  end

  test "values scale with the matrix over the dtype's whole range" do |data|
    dtype = data[:dtype]
    a = hermitian_matrix(dtype, gpu? ? 200 : 7)
    spectra = [proc { linalg(:svd, _1).first }, proc { linalg(:svdvals, _1) }, proc { linalg(:eigh, _1).first },
               proc { linalg(:eigh, _1, vals_range: 0..1).first }, proc { linalg(:eigvals, _1).real.sort },
               proc { linalg(:qr, _1, mode: "r").diagonal }]
    (dtype.start_with?("S") ? [-100, 100] : [-900, 900]).product(spectra) do |exponent, spectrum|
      assert_close(spectrum[a], spectrum[a * (2.0**exponent)] * (2.0**-exponent), dtype, spectrum.inspect)
    end
  end

  test "small singular values are right to the rounding of the largest" do |data|
    dtype = data[:dtype]
    size = gpu? ? 200 : 7
    u, v = [0, 1].map { |seed| linalg(:qr, random_matrix(dtype, size, size, seed:)).first }
    [-4, -9, -13, -20].each do |least|
      values = Numo::DFloat.logspace(0, least, size)
      a = u.class.cast(product(scaled_columns(u, values), v))
      s, left, right = linalg(:svd, a)
      [s, linalg(:svdvals, a)].each { |found| assert_close(values, found, dtype, least.to_s) }
      assert_close(a, product(scaled_columns(left, s), right), dtype, least.to_s)
    end
  end

  test "rank, range and null space agree" do |data|
    dtype = data[:dtype]
    oblong_shapes.select { _1.min > 3 }.each do |rows, columns|
      a = low_rank_matrix(dtype, rows, columns, 3)
      range = linalg(:orth, a)
      null = linalg(:null_space, a)
      assert_equal([3, [rows, 3], [columns, columns - 3]], [linalg(:matrix_rank, a), range.shape, null.shape])
      assert_close(a, product(range, adjoint(range), a), dtype)
      assert_close(a, a + product(a, null, adjoint(null)), dtype)
      assert_orthonormal(null, dtype)
    end
  end

  test "pinv meets Penrose's conditions" do |data|
    dtype = data[:dtype]
    [random_matrix(dtype, 2, 9, 4), random_matrix(dtype, 4, 9), low_rank_matrix(dtype, 7, 6, 3)].each do |a|
      inverse = linalg(:pinv, a)
      assert_close(a, product(a, inverse, a), dtype)
      assert_close(inverse, product(inverse, a, inverse), dtype)
      [product(a, inverse), product(inverse, a)].each { assert_close(adjoint(_1), _1, dtype) }
    end
  end

  test "lstsq gives the shortest of the closest solutions" do |data|
    dtype = data[:dtype]
    { random_matrix(dtype, 9, 4) => 4, random_matrix(dtype, 4, 9) => 4, low_rank_matrix(dtype, 9, 4, 2) => 2 }
      .each do |a, true_rank|
      b = random_matrix(dtype, a.shape[0], 2, seed: 2)
      x, residuals, rank, = linalg(:lstsq, a, b, rcond: 1e-5)
      assert_equal([true_rank, a.shape[1] != true_rank], [rank, residuals.nil?])
      assert_close(product(linalg(:pinv, a), b), x, dtype)
      assert_close(((b - product(a, x)).abs**2).sum(axis: 0), residuals, dtype) if residuals
    end
  end

  test "eigh reads one triangle, and gives ascending values and orthonormal vectors" do |data|
    dtype = data[:dtype]
    [*matrix_sizes.zip, [3, 5]].product([["U", false], ["L", true]]) do |shape, (uplo, turbo)|
      a = hermitian_matrix(dtype, *shape)
      w, v = linalg(:eigh, only_triangle(a, uplo), uplo:, turbo:)
      assert_orthonormal(v, dtype)
      assert_close(scaled_columns(v, w), product(a, v), dtype)
      assert_close(w.sort(axis: -1), linalg(:eigvalsh, a), dtype)
    end
  end

  test "vals_range picks some pairs" do |data|
    dtype = data[:dtype]
    cases = [[[2], 1..1], [[9], 0...3], [[9], 7..], [[2, 5], 1..2], *([[[150], 140...150], [[260], 60...260]] if gpu?)]
    cases.product(%w[U L]) do |(shape, vals_range), uplo|
      a = hermitian_matrix(dtype, *shape)
      w, v = linalg(:eigh, only_triangle(a, uplo), vals_range:, uplo:)
      assert_close(linalg(:eigvalsh, a)[false, vals_range], w, dtype)
      assert_orthonormal(v, dtype)
      assert_close(scaled_columns(v, w), product(a, v), dtype)
    end
  end

  test "eigh solves the generalized problem" do |data|
    dtype = data[:dtype]
    [[1, nil], [7, nil], [7, 2..4]].product(%w[U L]) do |(size, vals_range), uplo|
      a = hermitian_matrix(dtype, size)
      b = positive_matrix(dtype, size)
      w, v = linalg(:eigh, only_triangle(a, uplo), only_triangle(b, uplo), vals_range:, uplo:)
      assert_close(scaled_columns(product(b, v), w), product(a, v), dtype)
      assert_close(a.class.eye(w.size), product(adjoint(v), b, v), dtype)
    end
  end

  test "eig gives left and right unit vectors" do |data|
    dtype = data[:dtype]
    [*matrix_sizes.map { [_1, _1] }, [2, 5, 5]].product([true, false]) do |shape, left|
      a = random_matrix(dtype, *shape)
      w, vl, vr = linalg(:eig, a, left:)
      assert_close(scaled_columns(vr, w), product(a, vr), dtype)
      assert_close(w.new_ones, (vr.abs**2).sum(axis: -2, keepdims: true).reshape(*w.shape), dtype)
      assert_close(scaled_columns(vl, w.conj), product(adjoint(a), vl), dtype) if left
      assert_close(w.abs.sort(axis: -1), linalg(:eigvals, a).abs.sort(axis: -1), dtype)
    end
  end
end
