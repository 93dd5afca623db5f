# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/missing_library"
require_relative "../support/sparse_samples"

# Sums, scaling and products of sparse matrices.
class SparseArithmeticTest < Test::Unit::TestCase
  include MissingLibrary
  include SparseSamples

  # Plain loops, whatever BLAS there is.
  def product(a, b) = b.ndim == 1 ? a.mulsum(b, axis: -1) : a.expand_dims(-1).mulsum(b, axis: -2)

  def band(size, offsets, dtype = Cumo::DFloat)
    rows = Cumo::Int32.new(size, 1).seq + Cumo::Int32.zeros(offsets.size)
    columns = (rows + offsets) % size
    CSR.from_triplets(rows.flatten, columns.flatten, dtype.ones(rows.size), shape: [size, size])
  end

  data(:dtype, Samples::INEXACT)
  data(:format, [CSR, COO])
  test "products are those of the dense matrices" do |data|
    dtype, format = data.values_at(:dtype, :format)
    a = dense(dtype, [9, 7])
    matrix = sparse(a, format)
    [[7], [7, 1], [7, 5], [7, 300]].map { |shape| sample(Numo, dtype, shape, seed: 1) }.each do |x|
      assert_same_value(product(a, x), matrix.dot(convert(Cumo, x)))
    end
    [[9], [1, 9], [4, 9]].map { |shape| sample(Numo, dtype, shape, seed: 2) }.each do |x|
      assert_same_value(product(x, a), convert(Cumo, x).dot(matrix))
    end
    b = dense(dtype, [7, 50], seed: 3)
    assert_matrix(product(a, b), matrix.dot(sparse(b)).tap { |result| assert_instance_of(format, result) })
  end

  data(:dtype, Samples::INEXACT)
  test "sums and scalings are those of the dense matrices" do |data|
    a, b = [0, 1].map { |seed| dense(data[:dtype], [6, 8], seed:) }
    left = sparse(a)
    right = sparse(b, COO)
    { a + b => left + right, b - a => right - left, a * 3 => left + (2 * left), -a => -left, a / 4 => left / 4,
      a.conj => left.conj, a * Complex(0, 2) => left * Complex(0, 2) }.each { |pair| assert_matrix(*pair) }
    [[8], [1, 8], [6, 1], [6, 8], [1, 1]].map { |shape| sample(Numo, data[:dtype], shape, seed: 2) }.each do |factor|
      assert_matrix(a * factor, left * convert(Cumo, factor))
    end
    [{}, { axis: 0 }, { axis: -1 }, { axis: [0, 1] }].product([true, false]) do |axes, keepdims|
      [left, left.to_coo].each { |matrix| assert_same_value(a.sum(**axes, keepdims:), matrix.sum(**axes, keepdims:)) }
    end
  end

  test "dtypes promote as those of arrays do" do
    a = dense(:SFloat, [3, 3])
    matrix = sparse(a)
    %i[Int32 DFloat SComplex].each do |dtype|
      b = dense(dtype, [3, 3], seed: 1)
      assert_same_value([product(a, b), product(b, a)], [matrix.dot(convert(Cumo, b)), convert(Cumo, b).dot(matrix)])
      next if dtype == :Int32

      { product(a, b) => matrix.dot(sparse(b)), a + b => matrix + sparse(b) }.each { |pair| assert_matrix(*pair) }
    end
    assert_same_value(product(a, Numo::SFloat[1, 2, 3]), matrix.dot([1.0, 2, 3]))
    assert_matrix(Numo::DComplex.cast(a), matrix.cast_to(Cumo::DComplex))
  end

  data(:dtype, %i[HFloat BFloat])
  test "16-bit floats count as SFloat" do |data|
    halves = Cumo.const_get(data[:dtype])[[0, 1.5], [2, 0]]
    matrix = CSR.from_dense(halves)
    assert_same_value([Numo::SFloat[[3, 0], [0, 3]]] * 2, [matrix.dot(halves), halves.dot(matrix)])
    assert_matrix(Numo::SFloat[[0, 2.25], [4, 0]], matrix * halves)
  end

  data(:dtype, %i[SFloat DComplex])
  test "a factor may be a view, pending, frozen or marked inplace" do |data|
    a = dense(data[:dtype], [5, 6])
    [->(x) { x[1, true] }, ->(x) { x.flatten[1..6] }, ->(x) { x.flatten[1..].reshape(7, 5)[1.., true] },
     ->(x) { x[true, 2] }, :transpose.to_proc, ->(x) { x[true, [3, 0, 3]].reverse(0) }, ->(x) { (x * 2) + 1 },
     :freeze.to_proc, :inplace.to_proc].each do |take|
      x = sample(Numo, data[:dtype], [6, 6])
      assert_same_value(product(a, take.call(x.dup).dup), sparse(a).dot(take.call(convert(Cumo, x))))
    end
    factor = Cumo::DFloat[2].inplace
    assert_equal([[2], [2]], [(CSR.eye(1) * factor).values.to_a, factor.to_a])
  end

  test "a result may have no entries, or no elements" do
    none = CSR.from_triplets([], [], [], shape: [2, 2])
    corner = CSR.from_dense([[0, 1], [0, 0]])
    [corner.dot(corner), none.dot(corner), corner.dot(none), none + none, -none, none.conj, none * 2, none / [1, 2],
     corner - corner].each { |matrix| assert_matrix(Numo::DFloat.zeros(2, 2), matrix) }
    assert_equal([corner, corner, Cumo::DComplex], [none + corner, corner - none, (none * 1i).dtype])
    assert_equal([[0, 0], 0, [0, 0]], [none.dot([1, 2]).to_a, none.sum, none.sum(axis: 0).to_a])
    assert_equal([2, 0], corner.dot(Cumo::DFloat.zeros(2, 0)).shape)
    assert_equal([0, 2], Cumo::DFloat.zeros(0, 2).dot(corner).shape)
    assert_equal([0, 0], COO.new([], [], [], shape: [2, 0]).dot(Cumo::DFloat.zeros(0)).to_a)
  end

  test "a 1 x 1 matrix is a number" do
    three = CSR.from_dense([[3]])
    assert_equal([[6], [3]], [three.dot([2]).to_a, three.sum(1).to_a])
    assert_equal([[9], [4]], [three.dot(three), three + CSR.eye(1)].map { |matrix| matrix.values.to_a })
  end

  test "NaN and infinity reach only the elements that an entry ties them to" do
    matrix = CSR.from_dense([[2, 0], [0, 0], [0, 3]])
    assert_same_value(Numo::DFloat[Float::NAN, 0, 3], matrix.dot([Float::NAN, 1]))
    assert_same_value(Numo::DFloat[[Float::INFINITY, 2], [0, 0], [3, 3]], matrix.dot([[Float::INFINITY, 1], [1, 1]]))
    assert_equal([[Float::INFINITY, 0], [0, 0], [0, Float::INFINITY]], (matrix / 0).to_dense.to_a)
    endless = Complex(1, Float::INFINITY)
    assert_equal([endless + 1, 1], (CSR.from_dense([[endless, 0], [0, 0]]) + CSR.eye(2)).values.to_a)
  end

  data(:dtype, %i[SFloat DComplex])
  test "a NaN in a factor stays out of rows that do not refer to it, at any width" do |data|
    a = dense(data[:dtype], [70, 40]).tap { |matrix| matrix[true, [0, -1]] = 0 }
    [1, 2, 7, 16, 33, 130].each do |width|
      x = sample(Numo, data[:dtype], [40, width])
      assert_same_value(product(a, x), sparse(a).dot(convert(Cumo, x).tap { |copy| copy[[0, -1], true] = Float::NAN }))
    end
  end

  test "a product does not read what its memory held before" do
    matrix = CSR.from_triplets([500], [0], [2], shape: [1000, 1])
    [[1], [1, 3]].each do |shape|
      factor = Cumo::DFloat.ones(*shape).evaluate
      Array.new(4) { Cumo::DFloat.new(1000 * shape.last).fill(Float::NAN).evaluate }.each(&:free)
      assert_equal(2 * shape.last, matrix.dot(factor).sum)
    end
  end

  test "operands that do not fit are refused" do
    matrix = CSR.from_dense(Cumo::DFloat.ones(2, 3))
    [[1, 2], 2, Cumo::DFloat.ones(3, 1, 1), matrix].each { |x| assert_raise(Cumo::NArray::ShapeError) { matrix.dot(x) } }
    assert_raise(Cumo::NArray::ShapeError) { Cumo::DFloat.ones(3).dot(matrix) }
    assert_raise(Cumo::NArray::ShapeError) { matrix + matrix.transpose }
    assert_raise(Cumo::NArray::ShapeError) { matrix * [1, 2] }
    assert_raise(Cumo::NArray::DimensionError) { matrix.sum(axis: 2) }
    [-> { matrix + 1 }, -> { 1 - matrix }, -> { 1 / matrix }, -> { matrix * matrix }, -> { matrix - matrix.to_dense },
     -> { matrix.dot(Cumo::RObject[1, 2, 3]) }].each { |misuse| assert_raise(TypeError, &misuse) }
    [Cumo::DFloat.new(3), Cumo::DFloat[1, 2, 3].tap(&:free)].each { |x| assert_raise(RuntimeError) { matrix.dot(x) } }
  end

  test "without compatible mode a sum is a 0-d array, which scales" do
    Cumo.disable_compatible_mode
    matrix = CSR.new([0, 3], [1, 0, 1], [1, 1, 2], shape: [1, 2])
    assert_equal([[], [0.25, 0.75]], [matrix.sum.shape, (matrix / matrix.sum).values.to_a])
  ensure
    Cumo.enable_compatible_mode
  end

  test "a product with a vector is one launch, with no wait and no copy" do
    matrix = sparse(dense(:SFloat, [40, 40]), COO)
    x = Cumo::SFloat.ones(40).evaluate
    [-> { matrix.dot(x).evaluate }, -> { x.dot(matrix).evaluate }].each(&:call).each do |work|
      assert_stats({ launches: 1, syncs: 0, bytes_to_host: 0, bytes_to_device: 0 }, &work)
    end
  end

  test "large matrices, which threads share, obey the identities of products" do
    size = gpu? ? 1_000_000 : 20_000
    a = band(size, [0, 1, 7, 1024, 4096]) * sample(Cumo, :DFloat, [size])
    b = band(size, [0, 2, 1024])
    x = sample(Cumo, :DFloat, [size, 3], seed: 1)
    assert_equal(a.dot(b.dot(x)), a.dot(b).dot(x))
    assert_equal(a.dot(x) + b.dot(x), (a + b).dot(x))
    assert_equal(a.dot(x)[true, 1], a.dot(x[true, 1]))
    assert_equal(x[true, 0].dot(a.dot(x[true, 1])), x[true, 0].dot(a).dot(x[true, 1]))
    assert_equal(a.dot(b).transpose, b.transpose.dot(a.transpose))
  end

  data(:dtype, Samples::INEXACT)
  data(:length, [31, 127, 5000])
  test "sums and products with vectors repeat to the last bit, from any thread" do |data|
    needs_gpu
    rows = 2_000_000 / data[:length]
    values = Cumo.const_get(data[:dtype]).new(rows * data[:length]).rand
    columns = Cumo::Int32.new(values.size).seq % 5000
    matrix = CSR.new(Cumo::Int32.new(rows + 1).seq(0, data[:length]), columns, values, shape: [rows, 5000])
    x = values[0...5000].dup
    work = -> { [matrix.dot(x), matrix.sum(axis: 1), (matrix + matrix.transpose.transpose).values] }
    assert_equal(1, Array.new(4) { Thread.new { work.call.map(&:to_binary) } }.map(&:value).uniq.size)
  end

  test "many matrices take turns, and new ones take the memory of old ones" do
    x = Cumo::DFloat.new(50).seq
    3.times do |round|
      matrices = Array.new(20) { |i| band(50, [i + round]) * (i + 1) }
      2.times do
        matrices.each_with_index { |matrix, i| assert_equal(((x + i + round) % 50) * (i + 1), matrix.dot(x)) }
      end
      GC.start(full_mark: false)
    end
  end

  test "a factor may be very wide" do
    needs_gpu
    [(2**19) + 1, 20_000_001].each do |width|
      x = Cumo::DFloat.new(2, width).seq
      assert_equal(x.reverse(0), CSR.from_dense([[0, 1], [1, 0]]).dot(x))
    end
  end

  test "a sparse product may have more terms than fit in memory at once" do
    needs_gpu
    square = band(20_000, Array(0...400), Cumo::SFloat).then { |matrix| matrix.dot(matrix) }
    assert_equal([20_000 * 799, [400**2] * 2], [square.nnz, square.sum(axis: 1).minmax])
  end

  test "without cuSPARSE, a product raises and the rest works" do
    message, sum = without_library("libcusparse.so.12", code: <<~RUBY)
      a = Cumo::Sparse::CSR.eye(100_000)
      [begin; a.dot(a.values); rescue Cumo::CUDA::RuntimeError; $!.message; end, (a * 2).sum]
    RUBY
    assert_equal(["libcusparse", 200_000], [message[/libcusparse/], sum])
  end

  test "the example solves its Poisson problem" do
    output, errors, status = run_ruby("ARGV << '32'; load #{File.join(ROOT, "examples/conjugate_gradient.rb").dump}")
    assert_predicate(status, :success?, errors)
    assert_operator(Float(output[/residual (\S+)/, 1]), :<, 1e-8)
    assert_operator(Float(output[/error (\S+)/, 1]), :<, 1.0 / (33**2))
  end
end
