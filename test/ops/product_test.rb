# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/layouts"

class ProductTest < Test::Unit::TestCase
  include Layouts

  SHAPES = [[[5000], [5000]], [[70, 65], [65]], [[65], [65, 70]], [[70, 65], [65, 33]], [[1, 65], [65, 1]],
            [[70, 1], [1, 70]], [[4, 33, 35], [4, 35, 34]], [[4, 33, 35], [35, 34]], [[33, 35], [4, 35, 34]],
            [[2, 1, 17, 18], [3, 18, 19]]].freeze
  MISMATCHES = [[[3, 4], [1, 2]], [[3, 1], [4, 2]], [[4], [1]], [[1], [4]], [[3, 4], [1]], [[1], [4, 2]], [[3, 4], [5]],
                [[2, 3, 4], [1, 2]], [[5], [2, 3, 4]], [[2, 3, 4], [3, 4, 5]]].freeze

  def assert_names_shapes(shapes, &)
    message = assert_raise(Cumo::NArray::ShapeError, &).message
    assert_equal(shapes, message.scan(/\[.*?\]/).map { |shape| shape.scan(/\d+/).map(&:to_i) })
  end

  # Quarters multiply and add exactly, so no order of summation costs anything.
  data(:dtype, %i[Int32 SFloat DComplex])
  data(:shapes, SHAPES)
  test "dot gives Numo's answers for vectors, matrices and batches" do |data|
    assert_same_as_numo do |xm|
      data[:shapes].each_with_index.map { |shape, seed| sample(xm, data[:dtype], shape, seed: seed) }.reduce(:dot)
    end
  end

  data(:dtype, NUMERIC)
  test "dot keeps the dtype" do |data|
    assert_same_as_numo { |xm| sample(xm, data[:dtype], [70, 65]).dot(sample(xm, data[:dtype], [65, 67], seed: 1)) }
  end

  data(:dtype, %i[DFloat SComplex])
  data(:layout, LAYOUTS)
  test "dot takes any view on either side" do |data|
    LAYOUTS.product([[], [3]]) do |other, batch|
      assert_same_as_numo([other, batch]) do |xm|
        a = laid_out(xm, data[:layout], data[:dtype], [*batch, 67, 65])
        b = laid_out(xm, other, data[:dtype], [*batch, 65, 9], seed: 1)
        xm == Numo ? a.dup.dot(b.dup) : a.dot(b)
      end
    end
  end

  # Batch, rows, inner and columns, around the ways in which a GPU's warps and blocks share tiles.
  SIZES = [[1, 2, 1, 2], [1, 33, 7, 31], [1, 64, 64, 64], [1, 100, 259, 36], [1, 700, 12, 650], [1, 450, 40, 610],
           [1, 260, 70, 515], [1, 128, 256, 260], [1, 10, 30_001, 10], [1, 40, 5000, 36], [300, 5, 6, 7],
           [9, 1, 50, 20], [9, 20, 50, 1], [3, 12, 3000, 20], [1, 5, 300, 9001]].freeze

  # The elements around it are NaN, which a product that reads past an edge would show.
  def framed(matrices, dtype, turned:, margin:)
    batch, *sides = matrices.shape
    lines, length = turned ? sides.reverse : sides
    frame = Cumo.const_get(dtype).new(batch, lines + 1, ((length + 8) / 4 * 4) + (margin % 2)).fill(Float::NAN)
    view = frame[true, 0...lines, margin...(margin + length)]
    view = view.transpose(0, 2, 1) if turned
    view.store(matrices)
  end

  def whole_numbers(*shape) = (Cumo::Int32.new(*shape).seq % 1009 * 7919 % 13) - 6

  data(:dtype, %i[SFloat DFloat])
  data(:sizes, SIZES)
  test "products are exact for any transposes, pitches and alignment" do |data|
    batch, rows, inner, columns = data[:sizes]
    factors = [whole_numbers(batch, rows, inner), whole_numbers(batch, inner, columns)]
    expected = factors.reduce(:dot)
    [false, true].repeated_permutation(2).to_a.product([[0, 4], [1, 0], [4, 2]]) do |turns, margins|
      views = factors.zip(turns, margins).map { |whole, turned, margin| framed(whole, data[:dtype], turned:, margin:) }
      assert_equal(expected.size, views.reduce(:dot).eq(expected).count_true, [turns, margins].inspect)
    end
  end

  data(:dtype, %i[SFloat DFloat])
  data(:inner, [9, 20_001])
  test "NaN and infinity reach their own rows and columns, and no others" do |data|
    assert_same_as_numo do |xm|
      left, right = [[35, data[:inner]], [data[:inner], 37]].map { xm.const_get(data[:dtype]).ones(_1) }
      left[34, -1] = right[0, 3] = Float::INFINITY
      left[2, 0] = right[-1, 36] = 0
      right[4, 5] = Float::NAN
      left.dot(right)
    end
  end

  data(:dtype, %i[SFloat DFloat])
  test "a product with a long inner axis is accurate, and the same each time" do |data|
    points = Cumo.const_get(data[:dtype]).cast(Cumo::Random::Generator.new(seed: 1).uniform(shape: [100_000, 10]))
    products = Array.new(8) { points.transpose.dot(points) }
    wide = Cumo::DFloat.cast(points)
    expected = (wide[true, true, :new] * wide[true, :new, true]).sum(axis: 0)
    assert_equal(1, products.map(&:to_binary).uniq.size)
    assert_operator(((products.first / expected) - 1).abs.max, :<, data[:dtype] == :SFloat ? 1e-5 : 1e-13)
  end

  data(:dtype, %i[HFloat SFloat DFloat SComplex])
  data(:sizes, [[1, 24, 40, 32], [1, 12, 200, 12], [6, 24, 40, 32], [16, 256, 64, 256]])
  test "a replay multiplies each run's own arguments" do |data|
    batch, rows, inner, columns = data[:sizes]
    dtype = Cumo.const_get(data[:dtype])
    left = whole_numbers(batch, rows, inner) % 3
    right = whole_numbers(inner, columns) % 2
    fixed = dtype.cast(right).evaluate
    inputs = Array.new(4) { |round| dtype.cast(left + round).evaluate }
    replay = Cumo.const_get(:Replay).new
    replay.trace(inputs.first(1)) { |(x)| [x.dot(fixed), (x + 1).dot(fixed) - 1] }
    inputs.map { replay.run([_1], []) }.each_with_index do |results, round|
      assert_equal([(left + round).dot(right), (left + round + 1).dot(right) - 1].map { dtype.cast(_1) }, results)
    end
  end

  test "small products and the kernels between them are one launch of a graph" do
    needs_gpu
    needs_fusion
    omit_unless(%w[80 90 100].include?(Cumo::CUDA::Device.new(0).compute_capability), "needs a card with fast doubles")
    shift = Cumo::SFloat.eye(192)[[*1..191, 0], true].dup.evaluate
    start = Cumo::SFloat.cast(whole_numbers(192, 192)).evaluate
    rounds = -> { 4.times.reduce(start) { |x, _| x.dot(shift) + 1 }.evaluate }
    5.times { rounds.call }
    result = nil
    assert_stats({ launches: 8, graph_launches: 1 }) { result = rounds.call }
    assert_true(result.eq(start[true, [*188..191, *0..187]] + 4).all?)
  end

  test "mixed dtypes promote" do
    assert_same_as_numo do |xm|
      [%i[Int32 SFloat], %i[SFloat DFloat], %i[DFloat SComplex]].map do |first, second|
        sample(xm, first, [70, 65]).dot(sample(xm, second, [65, 3]))
      end
    end
  end

  data(:dtype, INEXACT)
  test "gemm scales the product and adds to an inplace matrix" do |data|
    assert_same_as_numo do |xm|
      a, b, c = [[70, 65], [65, 66], [70, 66]].map { |shape| sample(xm, data[:dtype], shape) }
      xm == Numo ? c.store((a.dot(b) * 2) + (c * 0.5)) : a.gemm(b, c.inplace, alpha: 2, beta: 0.5)
      c
    end
  end

  test "single precision products keep all their bits" do
    a = Cumo::SFloat.new(128, 128).fill(1 + (2.0**-20))
    assert_equal([1 + (2.0**-20)] * 2, a.dot(Cumo::SFloat.eye(128)).minmax)
  end

  test "inner sizes that differ raise" do
    assert_raise(Cumo::NArray::ShapeError) { Cumo::SFloat.ones(2, 3).dot(Cumo::SFloat.ones(4, 2)) }
  end

  test "products are the same without BLAS" do
    products = <<~RUBY
      require "digest"
      require "numo/narray"
      require "support/layouts"
      include Layouts
      Samples::INEXACT.product(LAYOUTS).map do |dtype, layout|
        a = laid_out(Cumo, layout, dtype, [2, 67, 65])
        Digest::MD5.hexdigest((a.dot(laid_out(Cumo, layout, dtype, [65, 35], seed: 1)) + 0).to_binary)
      end
    RUBY
    assert_equal(in_child(products, **PLAIN_CPU), in_child(products, **PLAIN_CPU, CUMO_BLAS: "OFF"))
  end

  test "Ruby numbers promote as in arithmetic, alone or in a list" do
    vector = Cumo::Int32[4, 3]
    assert_same_value([10.5, 3.5, 3.5], [vector.dot(1.5), vector.dot([0.5, 0.5]), vector.inner([0.5, 0.5])])
    assert_same_value(Cumo::DFloat[[2, 6]], Cumo::UInt8[[4, 4]].dot([[0.5, 0], [0, 1.5]]))
    assert_same_value([11, Cumo::SFloat[2]], [vector.dot([2, 1]), Cumo::SFloat[[4]].dot([0.5])])
    assert_same_value(Cumo::DComplex[4i], Cumo::DFloat[[4]].dot([1i]))
  end

  test "a Ruby number that a half cannot hold is a factor all the same" do
    small = Cumo::HFloat[2.0**-10]
    assert_equal([128] * 3, [small.dot(2**17), small.dot([2**17]), small.inner([2**17])])
    assert_equal([Cumo::HFloat, [128]], small.dot([[2**17]]).then { [_1.class, _1.to_a] })
  end

  test "gemm's beta is a number" do
    assert_raise(TypeError) { Cumo::DFloat[[1]].gemm([[1]], [[1]], beta: nil) }
  end

  data(:dtype, %i[Int8 UInt64 HFloat SFloat DComplex RObject])
  test "shapes that do not go together are named, even where an extent of 1 could broadcast" do |data|
    dtype = Cumo.const_get(data[:dtype])
    MISMATCHES.each { |shapes| assert_names_shapes(shapes) { shapes.map { dtype.ones(_1) }.reduce(:dot) } }
  end

  test "Linalg's products and gemm name the shapes too" do
    require "cumo/linalg"
    [*MISMATCHES, [[2, 0, 3], [3, 3, 1]]].each do |shapes|
      left, right = shapes.map { Cumo::DFloat.ones(_1) }
      calls = [-> { Cumo::Linalg.dot(left, right) }, -> { left.gemm(right) }]
      calls << -> { Cumo::Linalg.matmul(left, right) } if shapes.all? { _1.size > 1 }
      calls.each { assert_names_shapes(shapes, &_1) }
    end
  end

  test "inner and mulsum broadcast along the axis that they sum" do
    assert_same_as_numo { |xm| %i[inner mulsum].map { xm::DFloat[[1, 2], [3, 4]].send(_1, xm::DFloat[3], axis: 1) } }
  end

  data(:dtype, %i[Int32 SFloat DFloat DComplex RObject])
  test "two arrays without axes have a product" do |data|
    two, three = [2, 3].map { Cumo.const_get(data[:dtype]).cast(_1) }
    assert_equal([6] * 4, [two.dot(three), two.dot(3), two.inner(three), two.inner(3)])
  end
end
