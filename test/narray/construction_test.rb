# frozen_string_literal: true

require "set"
require_relative "../test_helper"

class ConstructionTest < Test::Unit::TestCase
  data(:dtype, NUMERIC)
  test "constants, sequences and diagonals are Numo's" do |data|
    assert_same_as_numo do |xm|
      dtype = xm.const_get(data[:dtype])
      [dtype.zeros(70, 65), dtype.ones(3), dtype.new(4500).fill(7), dtype.new(5, 6).seq(3, 2), dtype.eye(70),
       dtype.new(3, 5).eye(2, 1), dtype.linspace(0, 8, 5)]
    end
  end

  data(:dtype, %i[Int32 UInt8 HFloat SFloat DFloat DComplex RObject])
  test "linspace ends on its bound" do |data|
    dtype = Cumo.const_get(data[:dtype])
    [[0, 1], [1, 0], [3, 100]].product([2, 50, 99, 5000]) do |(first, last), count|
      values = dtype.linspace(first, last, count)
      assert_equal([dtype, [count], first, last], [values.class, values.shape, values[0], values[-1]])
    end
  end

  test "linspace counts by its step up to the last value, which it does not compute until it is needed" do
    assert_equal(Array.new(49) { _1 * (1 / 49.0) }, Cumo::DFloat.linspace(0, 1, 50).to_a.first(49))
    assert_equal(1 + 3i, Cumo::DComplex.linspace(0, 1 + 3i, 50)[-1])
    needs_fusion
    assert_stats({ launches: 1 }) { assert_equal(0, Cumo::DFloat.linspace(-1, 0, 99_983).max) }
  end

  data(:dtype, %i[DFloat DComplex RObject])
  test "linspace spans more than a Float holds" do |data|
    dtype = Cumo.const_get(data[:dtype])
    assert_equal([-1e308, -5e307, 0, 5e307, 1e308], dtype.linspace(-1e308, 1e308, 5).to_a)
    assert_equal([Float::MAX, -Float::MAX], dtype.linspace(Float::MAX, -Float::MAX, 2).to_a)
  end

  test "linspace of Int64 is exact beyond 2**53" do
    assert_equal([1, 2, 3], (Cumo::Int64.linspace((2**62) + 1, (2**62) + 3, 3) - (2**62)).to_a)
    assert_equal([(2**64) - 1, (2**64) - 3], Cumo::UInt64.linspace((2**64) - 1, (2**64) - 3, 2).to_a)
    assert_equal((2**62) + 1, Cumo::Int64.linspace(0, (2**62) + 1, 3)[-1])
  end

  data(:dtype, %i[DFloat DComplex RObject])
  test "logspace ends on its bound" do |data|
    dtype = Cumo.const_get(data[:dtype])
    assert_equal([10, 256], [dtype.logspace(0, 1, 50)[-1], dtype.logspace(0, 8, 50, 2)[-1]])
  end

  test "the bounds of linspace and logspace are numbers" do
    %i[linspace logspace].product([nil, "1", [1], Cumo::DFloat[1, 2]]) do |name, bound|
      assert_raise(TypeError) { Cumo::DFloat.send(name, 0, bound) }
    end
    assert_equal([0, 1, 2], Cumo::DFloat.linspace(Cumo::DFloat.cast(0), Cumo::Int8[2], 3).to_a)
  end

  test "a sequence in a view counts in the view's order" do
    assert_same_as_numo { |xm| xm::Int32.zeros(70, 80).tap { |a| a.transpose[1..-2, true].seq(5) } }
  end

  test "a sequence of Int64 is exact beyond 2**53" do
    assert_equal([(2**53) + 1, (2**53) + 2], Cumo::Int64.new(2).seq((2**53) + 1).to_a)
  end

  data(:dtype, %i[NArray DFloat Bit RObject])
  test "cast takes whatever has to_a" do |data|
    rows = Object.new.tap { |table| table.define_singleton_method(:to_a) { [[1, 0], [0, 1]] } }
    sources = [rows, Set[1, 0], Struct.new(:a, :b).new(0, 1)]
    assert_same_as_numo { |xm| sources.map { |source| xm.const_get(data[:dtype]).cast(source).to_a } }
  end

  test "bytes that are too few for one element are refused" do
    assert_raise(ArgumentError.new("3 bytes are too few for one DFloat")) { Cumo::DFloat.from_binary("abc") }
  end

  test "a literal takes the dtype of its widest element" do
    assert_same_as_numo do |xm|
      [[1, 2], [1, 2**40], [1, 2.5], [1, Complex(0, 1)], [[1, 2], [3]], [1..4]].map { |rows| xm::NArray[*rows] }
    end
  end

  test "an array knows its shape and size" do
    assert_same_as_numo do |xm|
      a = xm::Int16.zeros(2, 3, 4)
      [a.shape, a.ndim, a.size, a.byte_size, a.empty?, a.contiguous?, a.transpose.contiguous?, a.reshape(4, nil).shape]
    end
  end

  test "a copy does not follow its original" do
    assert_same_as_numo do |xm|
      a = sample(xm, :SFloat, [5000])
      [a.dup, a.reshape(50, 100), a.view, a.class.cast(a)].tap { a[3] = 99 }
    end
  end
end
