# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/sparse_samples"
require "cumo/sparse"

# Making sparse matrices, and reading them.
class SparseTest < Test::Unit::TestCase
  include SparseSamples

  # Marshal.dump(stored_matrices), which every later version must load.
  FIXTURE = File.join(__dir__, "../fixtures/sparse.marshal")

  def stored_matrices
    [CSR.from_dense(Cumo::SFloat[[0, 1.5, 0], [0, 0, 0], [-2, 0, 3]]),
     COO.from_dense(Cumo::DComplex[[0, Complex(1, -2)]]), CSR.from_dense(Cumo::DFloat.zeros(2, 3))]
  end

  def parts(matrix) = [matrix.row_indices, matrix.column_indices, matrix.values].map(&:to_a)

  data(:dtype, Samples::INEXACT)
  data(:format, [CSR, COO])
  test "a dense array keeps its elements through either format" do |data|
    expected = dense(data[:dtype], [7, 9])
    matrix = data[:format].from_dense(convert(Cumo, expected))
    assert_equal([data[:format], [7, 9], 2, expected.ne(0).count_true],
                 [matrix.class, matrix.shape, matrix.ndim, matrix.nnz])
    [matrix, matrix.to_csr, matrix.to_coo].each { |form| assert_matrix(expected, form) }
    assert_matrix(expected.transpose, matrix.transpose)
    assert_same_value(expected.diagonal.dup, matrix.diagonal)
  end

  test "views, lists, integers, bits and Numo arrays are dense matrices too" do
    assert_equal([[0, 1], [1, 0], [2, 3]], parts(CSR.from_dense(Cumo::Int8[[0, 3], [2, 0]].transpose)))
    assert_equal([[0], [0], [4]], parts(COO.from_dense(Cumo::DFloat[[1, 2], [0, 4]][[1], true].reverse(1))))
    [[[0, 1]], Cumo::Bit[[0, 1]], Numo::Int16[[0, 1]]].each { assert_matrix(Numo::DFloat[[0, 1]], CSR.from_dense(_1)) }
    assert_equal(2, CSR.from_dense([[Float::NAN, -0.0, Float::INFINITY]]).nnz)
  end

  data(:dtype, Samples::INEXACT)
  test "triplets are sorted, and those in one place are summed" do |data|
    rows, columns = [5, 6].map { |extent| sample(Numo, :Int64, [80], seed: extent, range: 0..(extent - 1)) }
    values = sample(Numo, data[:dtype], [80])
    expected = values.class.zeros(5, 6)
    80.times { |i| expected[rows[i], columns[i]] += values[i] }
    [CSR, COO].each { |format| assert_matrix(expected, format.from_triplets(rows, columns, values, shape: [5, 6])) }
  end

  test "triplets may all be in one place, or each in its own" do
    assert_equal([[1], [2], [6]], parts(COO.new([1, 1, 1], [2, 2, 2], [1, 2, 3], shape: [2, 3])))
    assert_equal([[0, 1, 1], [2, 0, 1], [3, 2, 1]], parts(COO.new([1, 1, 0], [1, 0, 2], [1, 2, 3], shape: [2, 3])))
  end

  test "duplicates are summed in double precision, and keep an infinity" do
    assert_equal([1], COO.new([0] * 3, [0] * 3, Cumo::SFloat[1e8, 1, -1e8], shape: [1, 1]).values.to_a)
    endless = Complex(Float::INFINITY, 1)
    assert_equal([endless + 2], COO.new([0, 0], [0, 0], [endless, 2], shape: [1, 1]).values.to_a)
  end

  test "compressed rows may be empty, unsorted and repeated" do
    matrix = CSR.new([0, 0, 3, 3, 4, 4], [2, 0, 2, 1], [1, 2, 3, 4], shape: [5, 3])
    assert_equal([[1, 1, 3], [0, 2, 1], [2, 4, 4]], parts(matrix))
    assert_equal(Cumo::Int32[0, 0, 2, 2, 3, 3], matrix.row_offsets)
  end

  test "coordinates take no memory for empty rows" do
    last = (2**31) - 3
    matrix = COO.new([last, 0, last], [0, last, 0], [1, 2, 3], shape: [last + 1, last + 1])
    assert_equal([[0, last], [last, 0], [8, 4]], parts(matrix.transpose * 2))
  end

  data(:shape, [[0, 0], [0, 3], [3, 0], [1, 1], [2, 3]])
  test "a matrix may have no entries" do |data|
    shape = data[:shape]
    [COO.new([], [], [], shape:), CSR.new([0] * (shape[0] + 1), [], [], shape:),
     CSR.from_dense(Cumo::DFloat.zeros(*shape))].each do |matrix|
      assert_matrix(Numo::DFloat.zeros(*shape), matrix)
      assert_equal([shape.reverse, [0] * shape.min], [matrix.transpose.shape, matrix.diagonal.to_a])
      assert_equal(matrix, Marshal.load(Marshal.dump(matrix.drop_zeros)))
    end
  end

  test "eye is the identity" do
    assert_matrix(Numo::SComplex.eye(3), CSR.eye(3, dtype: Cumo::SComplex))
    assert_matrix(Numo::DFloat[[1]], COO.eye(1))
    assert_equal([0, 0], CSR.eye(0).shape)
  end

  test "bad triplets are refused" do
    { [[2], [0], [1]] => [IndexError, /row indices must be in 0...2, and 2 is not/],
      [[0], [-1], [1]] => [IndexError, /column indices .* -1 is not/],
      [Cumo::Int64[2**32], [0], [1]] => [IndexError, /4294967296/],
      [Cumo::UInt64[(2**64) - 1], [0], [1]] => [IndexError, /18446744073709551615/],
      [[0.5], [0], [1]] => [TypeError, /must be integers/], [[0], [0], ["1"]] => [TypeError, /must hold numbers/],
      [[0, 1], [0], [1]] => [Cumo::NArray::ShapeError, /must be 1 row indices, not 2/],
      [[0], [], [1]] => [Cumo::NArray::ShapeError, /column indices, not 0/],
      [[[0]], [0], [1]] => [Cumo::NArray::ShapeError, /one axis/] }.each do |triplets, (error, message)|
      assert_match(message, assert_raise(error) { CSR.from_triplets(*triplets, shape: [2, 3]) }.message)
    end
    assert_raise(RuntimeError) { COO.new(Cumo::Int32.new(1), [0], [1], shape: [2, 3]) }
    assert_raise(RuntimeError) { COO.new([0], [0], Cumo::DFloat[1].tap(&:free), shape: [2, 3]) }
  end

  test "bad offsets, shapes and dtypes are refused" do
    { [0, 2] => Cumo::NArray::ShapeError, [0, 1, 2, 3] => IndexError, [1, 1, 1, 2] => ArgumentError,
      [0, 1, 1, 1] => ArgumentError, [0, 2, 1, 2] => ArgumentError }.each do |offsets, error|
      assert_raise(error) { CSR.new(offsets, [0, 1], [1, 2], shape: [3, 2]) }
    end
    [nil, [2], [2, -1], [2, 2.0]].each { |shape| assert_raise(ArgumentError) { COO.new([], [], [], shape:) } }
    assert_raise(RangeError) { COO.new([], [], [], shape: [1, 2**31]) }
    assert_raise(ArgumentError) { CSR.from_dense([1, 2]) }
    assert_raise(TypeError) { CSR.eye(2).cast_to(Cumo::Int32) }
    assert_raise(TypeError) { Cumo::Sparse::Matrix.eye(2) }
  end

  test "nothing that a matrix was given or has handed out can change it" do
    given = [Cumo::Int32[0, 1, 2], Cumo::Int32[1, 0], Cumo::DFloat[3, 4]].map(&:inplace)
    matrices = [CSR.new(*given, shape: [2, 2]), COO.new(given[1], given[1], given[2], shape: [2, 2])]
    taken = matrices.flat_map { [_1.row_indices, _1.column_indices, _1.values, *_1.marshal_dump.drop(2)] }
    (given + taken).each { |array| array.fill(10**9).free }
    matrices.each { |matrix| matrix.shape.fill(9) }
    assert_raise(FrozenError) { matrices[0].marshal_load(CSR.eye(3).marshal_dump) }
    assert_equal([[6, 4], [4, 6]], matrices.map { |matrix| matrix.dot([1, 2]).to_a })
  end

  test "a matrix that is frozen all the way down still works" do
    matrix = Ractor.make_shareable(COO.new([0, 1], [1, 1], [2, 3], shape: [2, 2]))
    assert_equal([[2, 3], [0, 5]], [matrix.dot([1, 1]).to_a, matrix.transpose.dot([1, 1]).to_a])
  end

  test "matrices are equal when their elements are" do
    padded = COO.new([0, 0, 1], [0, 1, 1], [1, 0, 1], shape: [2, 2])
    assert_equal([3, 2, CSR.eye(2, dtype: Cumo::SFloat)], [padded.nnz, padded.drop_zeros.nnz, padded])
    [CSR.eye(3), padded * 2, padded * 0, CSR.from_dense([[0, 1], [1, 0]]), nil].each { assert_not_equal(padded, _1) }
  end

  test "inspect lists the first entries" do
    assert_equal(["Cumo::Sparse::CSR(Cumo::SFloat)#shape=[3,3],nnz=3\n (0, 1) 1.5\n (2, 0) -2\n (2, 2) 3",
                  "Cumo::Sparse::COO(Cumo::DComplex)#shape=[1,2],nnz=1\n (0, 1) 1-2i",
                  "Cumo::Sparse::CSR(Cumo::DFloat)#shape=[2,3],nnz=0"], stored_matrices.map(&:inspect))
    assert_match(/\(9, 9\) 1\n \.\.\.\z/, CSR.eye(11).inspect)
  end

  test "stored matrices load in a new process, and are still written the same" do
    loaded = in_child("require 'cumo/sparse'; Marshal.load(File.binread(#{FIXTURE.dump})).map(&:inspect)")
    assert_equal(stored_matrices.map(&:inspect), loaded)
    assert_equal(File.binread(FIXTURE), Marshal.dump(stored_matrices))
  end

  test "marshal data is checked" do
    assert_raise(IndexError) { CSR.allocate.marshal_load([1, [1, 1], [0, 1], [1], [1.0]]) }
    [nil, [1], [2, [1, 1], [0], [0], [1.0]]].each do |dump|
      assert_raise(ArgumentError) { COO.allocate.marshal_load(dump) }
    end
  end
end
