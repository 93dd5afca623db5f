# frozen_string_literal: true

require_relative "../test_helper"

# each and map read an element just before they yield it, whatever the block has done to the array.
class IterationTest < Test::Unit::TestCase
  DTYPES = %i[Int8 UInt16 Int32 UInt32 Int64 SFloat DFloat DComplex RObject].freeze
  VIEWS = {
    whole: :itself.to_proc, transposed: :transpose.to_proc, stepped: ->(a) { a.reverse(0)[true, (1..) % 2, true] },
    picked: ->(a) { a[[4, 0, 4], true, [6, 1, 1, 0]] }, masked: ->(a) { a[a.ne(3)] }
  }.freeze
  WRITES = {
    "an element" => ->(a, i) { a[i] = 7 }, "a slice" => ->(a, i) { a[i..i] = 7 },
    "everything" => ->(a, _) { a.fill(7) },
    "an element after a pending reader" => ->(a, i) { (a + 1).then { a[i] = 7 } },
    "from another thread" => ->(a, i) { Thread.new { a[i] = 7 }.join },
    "an inner map" => ->(a, i) { a[i..i].inplace.map { 7 } },
    "after freeing" => ->(a, i) { a.tap(&:free)[i] = 7 }
  }.freeze

  data(:dtype, DTYPES)
  data(:view, VIEWS.keys)
  test "elements and coordinates come in Numo's order" do |data|
    assert_same_as_numo do |xm|
      base = xm.const_get(data[:dtype]).cast(xm::Int32.new(5, 9, 7).seq % 50)
      view = VIEWS.fetch(data[:view]).call(base)
      seen = []
      view.each_with_index { |x, *coordinates| seen << [x, coordinates] }
      mapped = view.map_with_index { |x, *coordinates| x + coordinates.sum }
      view.inplace.map { |x| x + 1 }
      [seen, mapped.to_a, base.to_a]
    end
  end

  data(:dtype, %i[Int32 HFloat RObject])
  data(:write, WRITES.keys)
  data(:walked, %i[array frozen_view array_with_reader])
  test "a block's write to the next element is seen" do |data|
    array = Cumo.const_get(data[:dtype]).zeros(300).evaluate
    reader = array * 2 if data[:walked] == :array_with_reader
    seen = (data[:walked] == :frozen_view ? array.view.freeze : array).map_with_index do |x, i|
      WRITES.fetch(data[:write]).call(array, i + 1) if i == 200
      break x if i == 201

      x
    end
    assert_equal(7, seen)
    assert_equal([0] * 300, reader.to_a) if reader
  end

  test "an inplace map does not reach into a result that its block has deferred" do
    array = Cumo::Int32.zeros(2000).evaluate
    copies = []
    array.inplace.map_with_index { |_, i| 1.tap { copies << (array + 0) if i % 500 == 3 } } # rubocop:disable Lint/UselessNumericOperation
    assert_equal([3, 503, 1003, 1503], copies.map(&:sum))
  end

  data(:dtype, %i[DFloat Bit RObject])
  test "a block that frees or freezes the array ends the walk" do |data|
    freed, frozen = Array.new(2) { Cumo.const_get(data[:dtype]).zeros(9).evaluate }
    assert_raise_message(/freed/) { freed.each { freed.free } }
    assert_raise_message(/frozen/) { frozen.inplace.map_with_index { |_, i| 1.tap { frozen.freeze if i == 2 } } }
    assert_equal([1, 1, 0, 0], frozen[0..3].to_a)
  end

  test "a result's conversion may free the array" do
    array = Cumo::DFloat.ones(3).evaluate
    number = Class.new(Numeric) { define_method(:to_f) { 5.0.tap { array.free } } }.new
    array.inplace.map_with_index { |x, i| i.zero? ? number : x + 2 }
    assert_equal([5, 2, 2], array.to_a)
  end

  test "a subclass maps to itself" do
    subclass = Class.new(Cumo::Int16)
    mapped = subclass.new(3).seq.map { |x| x * 2 }
    assert_equal([subclass, [0, 2, 4]], [mapped.class, mapped.to_a])
  end

  test "records are walked too" do
    records = Cumo::Struct.new { int32 :id }.cast([[[1], [2]], [[3], [4]]])
    assert_equal([[1, 0, 0], [3, 0, 1], [2, 1, 0], [4, 1, 1]],
                 records.transpose.each_with_index.map { |record, *coordinates| [record.id, *coordinates] })
    assert_equal([[2, 4], [6, 8]], records.map { |record| [record.id * 2] }.id.to_a)
    records.transpose.inplace.map_with_index { |record, row, _| [record.id + row] }
    assert_equal([[1, 3], [3, 5]], records.id.to_a)
  end
end
