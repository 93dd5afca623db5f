# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/half_format"

# Matrix products of halves, and of SFloat with TF32.
class LowPrecisionProductTest < Test::Unit::TestCase
  extend HalfFormat::Tests
  include HalfFormat::Assertions

  # Sums of their products are exact in float32, in any order, but not in 16 bits.
  def factors(*shapes) = shapes.map.with_index { |shape, seed| sample(Numo, :DFloat, shape, seed: seed, range: -6..9) }

  def assert_product(left, right, label = "")
    expected = yield(left, right)
    assert_rounds(expected, yield(dtype.cast(left), dtype.cast(right)), label)
  end

  each_format "sums are kept in float32, and rounded once" do
    [[[1, 1], [1, 1]], [[64, 256], [256, 48]], [[33, 1001], [1001, 7]], [[16, 32_768], [32_768, 16]],
     [[1, 999], [999, 5]], [[40, 999], [999]], [[999], [999, 40]],
     [[3, 8, 512], [3, 512, 8]], [[3, 5, 77], [77, 9]]].each do |shapes|
      assert_product(*factors(*shapes), shapes) { |left, right| left.dot(right) }
    end
  end

  each_format "views are multiplied" do
    left, right = factors([72, 72], [72, 72])
    assert_product(left, right) { |a, b| a.transpose.dot(b.transpose) }
    assert_product(left, right) { |a, b| a[1.., 1..].dot(b[1.., 3..]) }
    assert_product(left, right) { |a, b| a.reverse.dot(b[true, [5, 1, 1]]) }
  end

  each_format "products too large for a kept plan are as exact" do
    needs_gpu
    [[128, 131_072], [1100, 1100]].each do |rows, inner|
      left, right = factors([rows, inner], [inner, rows]).map { convert(Cumo, _1 - 0.25) }
      assert_rounds(left.dot(right).to_numo, dtype.cast(left).dot(dtype.cast(right)))
    end
  end

  each_format "large products with odd sides or odd starts are padded, which changes no value" do
    needs_gpu
    left, right = factors([2, 1001, 8403], [8403, 1005]).map { convert(Cumo, _1) }
    [->(a, b) { a[0, false].dot(b) }, ->(a, b) { a[true, 1.., 3..].dot(b[3.., 5..]) },
     ->(a, b) { b[0...8400, true].transpose.dot(a[1, 1.., 3..].transpose.dup) }].each do |product|
      expected = product[left, right]
      assert_rounds(expected.to_numo, product[dtype.cast(left), dtype.cast(right)])
      singles = Cumo.with_tf32 { product[Cumo::SFloat.cast(left), Cumo::SFloat.cast(right)] }
      assert_true(singles.eq(expected).all?)
    end
    assert_rounds((left.dot(right) / 4).to_numo, dtype.cast(left).gemm(right, alpha: 0.25))
  end

  each_format "an integer factor keeps its value" do
    assert_rounds([[1, 1]] * 2, Cumo::Int32[[4097, -4096], [4097, -4096]].dot(dtype.ones(2, 2)))
  end

  each_format "gemm scales and adds before it rounds" do
    [[[9, 640], [640, 12]], [[9, 640], [640, 1]], [[2, 9, 640], [2, 640, 12]]].each do |shapes|
      left, right = factors(*shapes).map { _1 * 64 }
      addend = half.round(left.dot(right) / 1024)
      expected = (left.dot(right) / 4096) - (addend * 0.5)
      target = dtype.cast(addend)
      assert_rounds(expected, dtype.cast(left).gemm(right, target, alpha: 2.0**-12, beta: -0.5))
      dtype.cast(left).gemm(right, target.inplace, alpha: 2.0**-12, beta: -0.5)
      assert_rounds(expected, target)
    end
  end

  each_format "wrong shapes are refused" do
    assert_raise(Cumo::NArray::ShapeError) { dtype.ones(2, 3).dot(dtype.ones(2, 3)) }
    assert_raise(Cumo::NArray::ShapeError) { dtype.ones(2, 3).gemm(dtype.ones(2, 3), alpha: 2) }
    assert_raise(Cumo::NArray::ShapeError) { dtype.ones(2, 2).gemm(dtype.ones(2, 2), dtype.ones(3), beta: 1) }
  end

  each_format "the GPU multiplies them as they are" do
    needs_gpu
    left = dtype.ones(512, 512).evaluate
    assert_stats(launches: 1, syncs: 0) { left.dot(left.transpose).evaluate }
  end

  test "TF32 is off unless it is asked for" do
    assert_equal([false, false, true], [nil, "false", 1].map { |value| in_child("Cumo.tf32?", CUMO_TF32: value) })
    assert_raise(TypeError) { Cumo.tf32 = 0 }
  end

  test "with_tf32 restores the switch, however its block ends" do
    assert_equal([true, false, true], Cumo.with_tf32 { [Cumo.tf32?, Cumo.with_tf32(false) { Cumo.tf32? }, Cumo.tf32?] })
    assert_raise(IOError) { Cumo.with_tf32 { raise IOError } }
    assert_false(Cumo.tf32?)
  end

  # TF32 cannot tell this from 1.
  FINE = 1 + (2.0**-13)

  def fine_products(type, *shape)
    left = type.new(*shape).fill(FINE)
    [false, true, false].map { |allowed| Cumo.with_tf32(allowed) { left.dot(type.eye(shape.last)) }.abs.max }
  end

  data("planned" => [512, 512], "large" => [2048, 2048], "batched" => [4, 256, 256])
  test "TF32 rounds the factors of SFloat products, and only while it is on" do |shape|
    needs_gpu
    omit_if(Cumo::CUDA::Device.new(0).compute_capability.to_i < 80, "needs a card with TF32")
    assert_equal([FINE, 1, FINE], fine_products(Cumo::SFloat, *shape))
    [Cumo::DFloat, Cumo::SComplex].each { |type| assert_equal([FINE] * 3, fine_products(type, *shape)) }
  end

  test "the CPU ignores TF32" do
    omit_if(gpu?, "needs the CPU back end")
    assert_equal([FINE] * 3, fine_products(Cumo::SFloat, 64, 64))
  end
end
