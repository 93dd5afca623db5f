# frozen_string_literal: true

require_relative "../test_helper"

# Writes from lists and blocks, and what frozen views forbid.
class AssignmentTest < Test::Unit::TestCase
  def stored(dtype, shape, list) = Cumo.const_get(dtype).ones(shape).tap { _1[false] = list }.to_a

  data(:dtype, %i[Int32 HFloat DComplex RObject])
  test "a list of lower rank broadcasts as an array does" do |data|
    dtype = data[:dtype]
    assert_equal([[1, 2, 3]] * 2, stored(dtype, [2, 3], [1, 2, 3]))
    assert_equal([[1, 2]] * 2, stored(dtype, [2, 2], [1, 2]))
    assert_equal([[7] * 3] * 2, stored(dtype, [2, 3], [7]))
    assert_equal([[[1, 1], [2, 2]]] * 3, stored(dtype, [3, 2, 2], [[1], [2]]))
    assert_equal([[[1, 2], [3, 4]]] * 3, stored(dtype, [3, 2, 2], [1..2, Cumo::Int8[3, 4]]))
  end

  data(:dtype, %i[Int32 RObject])
  test "one that cannot raises, and changes nothing" do |data|
    array = Cumo.const_get(data[:dtype]).ones(2, 3)
    [[1, 2], [1, 2, 3, 4, 5, 6], []].each { |list| assert_raise(Cumo::NArray::ShapeError) { array.store(list) } }
    assert_equal([[1] * 3] * 2, array.to_a)
  end

  data(:dtype, %i[Int32 RObject])
  test "an empty list fills no rows" do |data|
    array = Cumo.const_get(data[:dtype]).ones(2, 3)
    array[[], true] = []
    assert_equal([[1] * 3] * 2, array.to_a)
  end

  data(:dtype, %i[Int32 DFloat RObject])
  test "one of equal rank is padded, and a list of n fills a column" do |data|
    [[[2, 3], [[1, 2]]], [[2, 3], [[1, 2, 3], 4]], [[3], [5]], [[3, 1], [1, 2, 3]], [[2, 1, 1], [1, 2]],
     [[1, 2, 1], [[1, 2]]]].each do |shape, list|
      assert_equal(Numo::Int32.ones(*shape).store(list).to_a, stored(data[:dtype], shape, list))
    end
  end

  test "lists broadcast through masks, index arrays and into bits" do
    array = Cumo::Int32.zeros(3, 2)
    array[Cumo::Bit[1, 0, 1], true] = [4, 5]
    assert_equal([[4, 5], [0, 0], [4, 5]], array.to_a)
    array[Cumo::Int32[[0, 1], [2, 3]]] = 8..9
    assert_equal([[8, 9], [8, 9], [4, 5]], array.to_a)
    assert_equal([[1, 0]] * 2, stored(:Bit, [2, 2], [true, false]))
  end

  data(:dtype, %i[Int32 DFloat DComplex RObject])
  data(:view, %i[view reverse])
  test "each write of an inplace map is seen at once" do |data|
    assert_same_as_numo do |xm|
      base = xm.const_get(data[:dtype]).ones(6)
      array = base.public_send(data[:view])
      array.inplace.map_with_index { |x, i| i.zero? ? x : x + array[i - 1] }
      base[[0, 0, 1]].inplace.map { |x| x * 2 }
      base.to_a
    end
  end

  data(:dtype, %i[Int32 HFloat Bit RObject])
  test "it stays after a break or a raise" do |data|
    array = Cumo.const_get(data[:dtype]).zeros(2, 2)
    array.inplace.map_with_index { |_, row, _| row.zero? ? 1 : break }
    assert_equal([[1, 1], [0, 0]], array.to_a)
    calls = 0
    assert_raise(IOError) { array.transpose.inplace.map { |x| (calls += 1) < 3 ? 1 - x : raise(IOError) } }
    assert_equal([[0, 1], [1, 0]], array.to_a)
  end

  test "it converts results as a plain map does, and pending results keep their values" do
    array = Cumo::DFloat.new(40_000).seq.evaluate
    pending = array + 1
    results = [nil, Cumo::DFloat.cast(2), 1/4r]
    array.inplace.map { |x| results.fetch(x.to_i, -x) }
    assert_equal(%w[NaN 2.0 0.25 -3.0 -39999.0], array[[0, 1, 2, 3, -1]].to_a.map(&:to_s))
    assert_equal([1, 2, 40_000], pending[[0, 1, -1]].to_a)
    assert_equal([5], Cumo::Int32.cast(4).inplace.map { _1 + 1 }.to_a)
  end

  data(:dtype, %i[Int32 Bit RObject])
  test "nothing that is taken from a frozen view can be written" do |data|
    base = Cumo.const_get(data[:dtype]).zeros(4)
    frozen = base[0..2].freeze
    writes = [-> { frozen[[0]] = 1 }, -> { frozen[[0]].store(1) }, -> { frozen[0..0] = 1 },
              -> { frozen[Cumo::Bit[1, 0, 0]] = 1 }, -> { frozen[Cumo::Int32[[0]]] = 1 }, -> { frozen.inplace | 1 },
              -> { frozen.reverse.view[0] = 1 }, -> { frozen.inplace.map { 1 } }]
    writes.each { |write| assert_raise_message(/frozen/, &write) }
    base[3] = 1
    assert_equal([[0, 0, 0, 1], [1, 0, 0]], [base.to_a, frozen.dup.tap { _1[0] = 1 }.to_a])
  end

  test "nor from a frozen view of records" do
    records = Cumo::Struct.new { int32 :id }.new(3)
    frozen = records[0..1].freeze
    [-> { frozen[[0]].store(1) }, -> { frozen[[0]].id = 1 }, -> { frozen[[0]].id.fill(1) }]
      .each { |write| assert_raise_message(/frozen/, &write) }
    assert_equal([0, 0, 0], records.id.to_a)
  end
end
