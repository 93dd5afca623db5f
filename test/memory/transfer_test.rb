# frozen_string_literal: true

require_relative "../test_helper"

class TransferTest < Test::Unit::TestCase
  data(:dtype, DTYPES)
  test "nested Arrays go in and come out" do |data|
    rows = sample(Numo, data[:dtype], [3, 40, 41]).to_a
    assert_equal(rows, Cumo.const_get(data[:dtype]).cast(rows).to_a)
  end

  data(:dtype, DTYPES)
  test "any bytes go in and come out" do |data|
    dtype = Cumo.const_get(data[:dtype])
    bytes = Random.new(1).bytes(dtype.new(80, 128).byte_size)
    assert_equal([bytes] * 2, [dtype.from_binary(bytes, [80, 128]).to_binary,
                               dtype.new(80, 128).tap { |a| a.store_binary(bytes) }.to_binary])
  end

  data(:dtype, DTYPES)
  test "single elements are read and written as in Numo" do |data|
    assert_same_as_numo do |xm|
      a = sample(xm, data[:dtype], [70, 65])
      a[3, -1] = 1
      a[4000] = 0
      [a[3, 64], a[4000], a[-1, -1], a]
    end
  end

  data(:dtype, INTEGERS)
  test "the extremes of an integer dtype keep every bit" do |data|
    dtype = Cumo.const_get(data[:dtype])
    assert_equal([dtype::MIN, dtype::MAX], (dtype[dtype::MIN, dtype::MAX] + 0).to_a)
  end

  data(:dtype, DTYPES)
  test "inspect prints what Numo prints" do |data|
    assert_same_as_numo do |xm|
      arrays = [[3], [2, 3], [2, 2, 2], [500], [70, 65]].map { |shape| sample(xm, data[:dtype], shape) }
      [*arrays, arrays[1][true, 1..2], xm.const_get(data[:dtype]).new(2)].map { |a| a.inspect.sub(/\A[CN]umo/, "") }
    end
  end

  test "a view gives its own elements as bytes" do
    assert_same_as_numo { |xm| sample(xm, :Int16, [70, 65]).transpose[1..-2, [3, 1]].to_binary.b }
  end

  test "an array does not follow the String it was made from" do
    bytes = +"abcd" * 2000
    a = Cumo::UInt8.from_binary(bytes)
    bytes.setbyte(0, 0)
    assert_equal(97, a[0])
  end

  test "iterators visit elements in row-major order" do
    assert_same_as_numo do |xm|
      a = sample(xm, :Int32, [3, 4]).transpose
      seen = []
      a.each_with_index { |*item| seen << item }
      [seen, a.map { |x| x * 2 }, a.map_with_index { |x, i, j| x + i - j }]
    end
  end
end
