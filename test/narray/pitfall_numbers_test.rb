# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/layouts"

# The faults of pitfalls_test.rb that concern values, on every dtype that they can affect.
class PitfallNumbersTest < Test::Unit::TestCase
  include Layouts

  def self.for_each(dtypes, name, &body)
    data(:dtype, dtypes)
    test(name) { |data| instance_exec(Cumo.const_get(data[:dtype]), data[:dtype], &body) }
  end

  # Arrays of +values+ that are dense, reversed, strided, indexed and pending.
  def arrangements(dtype, values)
    [dtype.cast(values), dtype.cast(values.reverse).reverse, dtype.cast(values.zip(values))[true, 1],
     dtype.cast(values.rotate)[(0...values.size).to_a.rotate(-1)], dtype.cast(values) * 1]
  end

  for_each INTEGERS, "integer division neither traps nor hangs" do |dtype|
    arrangements(dtype, [dtype::MIN, 2]).product(%i[/ % divmod]).each do |array, name|
      [0, dtype[1, 0]].each { |zero| assert_raise(ZeroDivisionError) { array.public_send(name, zero) } }
      assert_equal([0], (array**-1).to_a.last(1))
      next if dtype::MIN.zero?

      [-1, dtype[-1, -1]].each do |divisor|
        assert_equal([[dtype::MIN, -2], [0, 0]], [(array / divisor).to_a, (array % divisor).to_a])
      end
    end
  end

  for_each INTEGERS, "integers round and wrap as in C" do |dtype|
    assert_equal([dtype::MIN.zero? ? dtype::MAX : -1, 0, 1], dtype.new(3).seq(-1).to_a)
    next if dtype::MIN.zero?

    arrangements(dtype, [-7, 7]).each { |a| assert_equal([[-3, 3], [-1, 1]], [(a / 2).to_a, (a % 2).to_a]) }
  end

  for_each INTEGERS - %i[Int64 UInt64], "sums of narrow integers do not wrap" do |dtype|
    arrangements(dtype, [dtype::MAX] * 5000).each do |a|
      assert_equal([dtype::MAX * 5000] * 2, [a.sum, a.reshape(5000, 1).sum(axis: 0)[0]])
      assert_equal(dtype::MAX, a.mean)
    end
  end

  for_each %i[SFloat SComplex], "single precision sums do not stall" do |dtype|
    arrangements(dtype, [2**24, *[1] * 5000]).each { |a| assert_equal([(2**24) + 5000] * 2, [a.sum, a.mulsum(1)]) }
  end

  for_each INEXACT + %i[Int32 Int64 UInt32 UInt64], "variance survives a large mean" do |dtype, name|
    offset = %i[SFloat SComplex].include?(name) ? 10**6 : 10**9
    arrangements(dtype, [offset + 1, offset + 2, offset + 3]).each do |a|
      assert_equal([1.0, 1.0, [1.0]], [a.var, a.stddev, a.reshape(3, 1).var(axis: 0).to_a])
    end
  end

  for_each FLOATS, "each method has its own rule for NaN" do |dtype|
    arrangements(dtype, [2, Float::NAN, 5]).each do |a|
      assert_equal([5, 2, 7, 3.5, 3.5], [a.max, a.min, a.sum(nan: true), a.mean(nan: true), a.median])
      assert_equal([true], [a.max(nan: true), a.min(nan: true), a.sum, a.mean].map(&:nan?).uniq)
    end
  end

  for_each REALS, "the first of equal extremes wins" do |dtype|
    arrangements(dtype, [4, *[9, 9, 1, 1] * 3000]).each do |a|
      assert_equal([1, 1, 3, 3], [a.max_index, a.argmax, a.min_index, a.argmin])
    end
  end

  for_each NUMERIC, "a product of mixed dtypes keeps the fractions" do |dtype|
    INEXACT.product(arrangements(dtype, [1, 2])).each do |other, a|
      fractions = Cumo.const_get(other)[0.5, 0.25]
      assert_equal([1, 1], [a.dot(fractions), fractions.dot(a)])
      assert_equal([[1]], a.expand_dims(0).dot(fractions.expand_dims(1)).to_a)
    end
  end

  for_each INTEGERS, "an Integer operand keeps every bit" do |dtype|
    arrangements(dtype, [1, 0]).each do |a|
      sum = a + (dtype::MAX - 1)
      assert_equal([dtype, [dtype::MAX, dtype::MAX - 1], [1, 0]], [sum.class, sum.to_a, sum.eq(dtype::MAX).to_a])
    end
  end

  for_each INEXACT, "a Float operand keeps the dtype, and each operation rounds" do |dtype|
    arrangements(dtype, [0.1] * 5000).each do |a|
      assert_equal([dtype] * 2, [(a * 0.1).class, (0.1 * a).class])
      assert_equal([0], ((a * 10) - 1).to_a.uniq)
    end
  end

  for_each REALS, "a single result is a Ruby number, so its comparison can be false" do |dtype|
    arrangements(dtype, [5, 6]).each do |a|
      assert_equal([false], [a[0], a.sum, a.min, a.dot(a), a.median].map { _1 < 1 }.push(a.lt(1).any?).uniq)
    end
  end

  for_each NUMERIC, "a pending result keeps its value in any layout" do |_, name|
    LAYOUTS.each do |layout|
      assert_same_as_numo(layout) do |xm|
        a = laid_out(xm, layout, name, [5, 7])
        [a + 1, a.sum(axis: 0), a.cumsum].tap { a[true, 1..] = 9 }
      end
    end
  end

  for_each %i[Int32 SFloat DComplex], "a chain of 100,000 operations needs no deep stack" do |dtype|
    # A fiber has the smallest stack.
    assert_equal([100_000], Fiber.new { 100_000.times.reduce(dtype[0]) { |a, _| a + 1 }.to_a }.resume)
  end

  for_each %i[Int8 DComplex Bit], "garbage views and results are collected" do |_, name|
    limit = gpu? ? 768 : 256
    assert_operator(in_child(<<~RUBY), :<=, limit * (2**20))
      a = Cumo::#{name}.ones(2**25 / Cumo::#{name}::ELEMENT_BIT_SIZE).evaluate
      Array.new(#{limit * 5 / 16}) { (a = a.dup.evaluate[0..]) && Cumo::CUDA::MemoryPool.total_bytes }.max
    RUBY
  end

  test "a value too large for a bin raises" do
    [Cumo::UInt64[(2**64) - 1], Cumo::Int64[0, (2**63) - 1].reverse].each do |values|
      assert_raise_kind_of(StandardError) { values.bincount }
    end
  end
end
