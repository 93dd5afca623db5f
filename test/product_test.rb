# frozen_string_literal: true

require_relative "test_helper"
require_relative "support/layouts"

class ProductTest < Test::Unit::TestCase
  include Layouts

  SHAPES = [[[5000], [5000]], [[70, 65], [65]], [[65], [65, 70]], [[70, 65], [65, 33]], [[1, 65], [65, 1]],
            [[70, 1], [1, 70]], [[4, 33, 35], [4, 35, 34]], [[4, 33, 35], [35, 34]], [[33, 35], [4, 35, 34]],
            [[2, 1, 17, 18], [3, 18, 19]]].freeze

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

  test "dot casts a Ruby number to the array's dtype" do
    assert_same_as_numo { |xm| [xm::Int32[4, 3].dot(1.5), xm::UInt8[[4, 4]].dot(1.5)] }
  end
end
