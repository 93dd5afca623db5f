# frozen_string_literal: true

require_relative "../test_helper"

# An inplace op applies once for each repeat of an index, on any axis but the last.
class RepeatedIndicesTest < Test::Unit::TestCase
  IDS = [4, 0, 4, 2, 4, 0, 1].freeze
  VIEWS = {
    "rows" => ->(a) { a[IDS, true, true] },
    "the middle axis" => ->(a) { a[true, [1, 1, 0, 1], true] },
    "two axes" => ->(a) { a[IDS, [2, 2, 0], true] },
    "every axis" => ->(a) { a[IDS, [2, 0, 2], [3, 1, 3]] },
    "the last axis alone" => ->(a) { a[true, true, [3, 1, 3]] },
    "one column" => ->(a) { a[IDS, 1, 2..2] },
    "a reversed and transposed view" => ->(a) { a[true, true, [3, 1, 3]].reverse(0).transpose(2, 0, 1) },
    "an index of an index" => ->(a) { a[IDS, true, true][[0, 1, 2, 6], true, true] },
    "a permutation" => ->(a) { a[[3, 1, 0, 4, 2], true, true] }
  }.freeze

  def updated(xm, dtype, view)
    array = sample(xm, dtype, [5, 3, 4], range: 1..4)
    target = VIEWS.fetch(view).call(array).inplace
    assert_same(target, yield(target, sample(xm, dtype, target.shape, seed: 1, range: 1..3)))
    array
  end

  test "the gradients of an embedding add up" do
    w = Cumo::DFloat.zeros(3, 2)
    w[[0, 0, 0, 2], true].inplace + Cumo::DFloat.ones(4, 2) # rubocop:disable Lint/Void
    assert_equal([[3, 3], [0, 0], [1, 1]], w.to_a)
  end

  data(:view, VIEWS.keys)
  data(:dtype, %i[Int8 UInt32 Int64 SFloat DFloat SComplex DComplex])
  test "arithmetic gives Numo's answers" do |data|
    assert_same_as_numo(tolerance: tolerance_of(data[:dtype])) do |xm|
      operations = [->(w, g) { w + g }, ->(w, g) { g + w }, ->(w, g) { w - g }, ->(w, g) { g - w }, ->(w, _) { w + 1 },
                    ->(w, g) { w * g }, ->(w, g) { w - g[0, false] }, ->(w, _) { w + w }]
      operations.map { |operation| updated(xm, data[:dtype], data[:view], &operation) }
    end
  end

  # Numo's functions of one operand are applied for each repeat along the last axis as well.
  data(:view, VIEWS.keys - ["every axis", "the last axis alone"])
  test "so do functions of one operand" do |data|
    assert_same_as_numo(tolerance: 1e-11) do |xm|
      [updated(xm, :DFloat, data[:view]) { |w, _| xm::NMath.sqrt(w) }, updated(xm, :Int8, data[:view]) { |w, _| -w }]
    end
  end

  data(:view, VIEWS.keys)
  test "and logic, division and objects" do |data|
    assert_same_as_numo do |xm|
      objects = xm::RObject.cast(sample(xm, :Int32, [5, 3, 4]))
      target = VIEWS.fetch(data[:view]).call(objects)
      result = (target.inplace * 2) + xm::RObject.new(target.shape).seq
      [result.to_a, objects.to_a, *%i[^ /].map { |operator| updated(xm, :Int32, data[:view], &operator) }]
    end
  end

  data(:dtype, %i[UInt8 Int16 SFloat DFloat SComplex])
  test "sums over long rows, and of an operand that is part of the target" do |data|
    assert_same_as_numo do |xm|
      w = xm.const_get(data[:dtype]).cast(xm::Int32.new(6, 700).seq % 5)
      gradients = xm.const_get(data[:dtype]).cast(xm::Int32.new(7, 600).seq % 3)
      w[IDS, 50...650].reverse(0).inplace - gradients # rubocop:disable Lint/Void
      w[[0, 1, 0], true].inplace + (xm == Numo ? w[0..2, true].dup : w[0..2, true]) # rubocop:disable Lint/Void
      w
    end
  end

  test "bits flip once for each repeat" do
    bits = Cumo::Bit.zeros(3, 70)
    bits[[0, 2, 0, 2, 2], true].inplace ^ 1
    assert_equal([0, 0, 70], bits.count_true(axis: 1).to_a)
  end

  test "other operands are read first" do
    w = Cumo::Int32[[1], [10]]
    rows = w[[0, 0, 1], true]
    pending = w * 1 # rubocop:disable Lint/UselessNumericOperation
    rows.inplace + rows # rubocop:disable Lint/Void
    assert_equal([[[3], [20]], [[1], [10]]], [w.to_a, pending.to_a])
    w[[0, 0], true].inplace * w[0..0, true] # rubocop:disable Lint/Void
    assert_equal([[27], [20]], w.to_a)
  end

  test "an error at a later repeat changes nothing" do
    w = Cumo::Int32[[5], [1]]
    assert_raise(ZeroDivisionError) { 3 / w[[1, 0, 0], true].inplace }
    objects = Cumo::RObject.cast(w)
    assert_raise(ZeroDivisionError) { 3 / objects[[1, 0, 0], true].inplace }
    assert_equal([[[5], [1]]] * 2, [w.to_a, objects.to_a])
  end

  data(:dtype, %i[HFloat BFloat SFloat])
  test "a sum does not stall, since it is rounded once" do |data|
    w = Cumo.const_get(data[:dtype]).zeros(2, 3)
    w[Cumo::Int32.zeros(2**15), true].inplace + 1 # rubocop:disable Lint/Void
    assert_equal([[2**15] * 3, [0] * 3], w.to_a)
  end

  test "a million repeats take few launches, and give the same bits each time" do
    count = 1_000_000
    ids = Cumo::Int32.cast((Cumo::DFloat.new(count).rand**8) * 1000).evaluate
    gradients = Cumo::SFloat.new(count, 3).rand.evaluate
    first, second = Array.new(2) { Cumo::SFloat.zeros(1000, 3) }
    first[ids, true].inplace - gradients # rubocop:disable Lint/Void
    assert_operator(stats_during { second[ids, true].inplace - gradients }[:launches], :<, 40)
    assert_equal(first.to_binary, second.to_binary)
    expected = -ids.bincount(Cumo::DFloat.cast(gradients[true, 2]), minlength: 1000)
    assert_same_value(Cumo::SFloat.cast(expected), first[true, 2].dup, "", 2e-7)
  end

  test "a running total in place is Numo's, also through repeats along its axis" do
    assert_same_as_numo do |xm|
      [[true, 0], [true, 1], [[0, 0, 1], 0], [[0, 0, 1], nil]].map do |rows, axis|
        xm::DFloat.new(2, 2).seq(1).tap { |a| a[rows, true].inplace.cumsum(axis:) }
      end
    end
  end

  # Numo applies these once for each repeat, and the ops of two operands once in all.
  test "a repeat does not apply a scan twice, nor on the last axis an op of one operand" do
    rows = Cumo::DFloat[[1, 2]].tap { |a| a[[0, 0], true].inplace.cumsum(axis: 1) }
    numbers = Cumo::DFloat[1, 2]
    _ = -numbers[[0, 0]].inplace
    assert_equal([[[1, 3]], [-1, 2]], [rows.to_a, numbers.to_a])
  end

  test "an op that goes one by one takes few launches too" do
    w = Cumo::UInt32.ones(2, 600)
    ids = Cumo::Int32.ones(1001)
    assert_operator(stats_during { w[ids, true].inplace * 3 }[:launches], :<, 40)
    assert_equal([[1] * 600, [3.pow(1001, 2**32)] * 600], w.to_a)
  end
end
