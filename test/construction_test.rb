# frozen_string_literal: true

require "set"
require_relative "test_helper"

class ConstructionTest < Test::Unit::TestCase
  data(:dtype, NUMERIC)
  test "constants, sequences and diagonals are Numo's" do |data|
    assert_same_as_numo do |xm|
      dtype = xm.const_get(data[:dtype])
      [dtype.zeros(70, 65), dtype.ones(3), dtype.new(4500).fill(7), dtype.new(5, 6).seq(3, 2), dtype.eye(70),
       dtype.new(3, 5).eye(2, 1), dtype.linspace(0, 8, 5)]
    end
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
