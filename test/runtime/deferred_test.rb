# frozen_string_literal: true

require_relative "../test_helper"

class DeferredTest < Test::Unit::TestCase
  WRITES = {
    "element" => ->(a) { a[3, 4] = 9 },
    "row" => ->(a) { a[0, true].inplace + 1 },
    "fill" => ->(a) { a.fill(2) },
    "seq" => :seq.to_proc,
    "inplace" => ->(a) { a.inplace * a },
    "indexed" => ->(a) { a[[5, 1], true] = 0 },
    "mask" => ->(a) { a[a.ne(0)] = 1 },
    "store_binary" => ->(a) { a.store_binary("\0" * a.byte_size) },
    "free" => :free.to_proc
  }.freeze

  data(:write, WRITES.keys)
  data(:dtype, %i[Int32 SFloat DComplex])
  test "results keep their values when an operand is later written" do |data|
    assert_same_as_numo do |xm|
      a = sample(xm, data[:dtype], [70, 80])
      results = [a * 2, a.transpose + 1, a[0..5, true] - a[3, true], a.sum(axis: 0), a.dup]
      WRITES[data[:write]].call(a)
      results
    end
  end

  test "a write to a pending result changes neither its operands nor its consumers" do
    assert_same_as_numo do |xm|
      a = sample(xm, :Int32, [5000])
      b = a + 1
      c = b * 2
      b[7..9] = 0
      [c, b, a]
    end
  end

  test "hundreds of pending readers all keep their values" do
    assert_same_as_numo do |xm|
      a = sample(xm, :Int32, [5000])
      Array.new(200) { |i| a + i }.tap { a[0..9] = 0 }.map { |result| result[5] }
    end
  end

  test "an expression may have more operands than one kernel takes" do
    assert_same_as_numo { |xm| Array.new(40) { |seed| sample(xm, :SFloat, [5000], seed: seed) }.reduce(:+) }
  end

  test "an expression that doubles at each step stays small" do
    assert_same_as_numo { |xm| 200.times.reduce(sample(xm, :DFloat, [5000])) { |x, _| (x + x) * 0.5 } }
  end

  data(:dtype, FLOATS)
  test "each operation rounds on its own, and tiny numbers are not flushed to zero" do |data|
    assert_same_as_numo do |xm|
      a = sample(xm, data[:dtype], [5000]) * 0.1
      [(a * 10) - (a * a), a * 1e-20 * 1e-20 * 1e20]
    end
  end

  test "narrow integers wrap at each operation" do
    assert_same_as_numo { |xm| sample(xm, :UInt8, [5000], range: 0..255).then { |a| (a + a) / 2 } }
  end

  test "a frozen result keeps its value" do
    a = Cumo::Int32[1, 2]
    frozen = (a + 1).freeze
    a.fill(0)
    assert_raise_kind_of(RuntimeError) { frozen.inplace + 1 }
    assert_equal([2, 3], frozen.to_a)
  end
end
