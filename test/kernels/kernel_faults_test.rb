# frozen_string_literal: true

require_relative "../test_helper"

# An op that raises on arrays raises in a kernel too, unless the kernel discards what it gives.
# rubocop:disable-next Style/NumericPredicate
class KernelFaultsTest < Test::Unit::TestCase
  INTEGERS = %i[Int8 Int16 Int32 Int64 UInt8 UInt16 UInt32 UInt64].freeze
  QUOTIENT = Cumo.kernel { |x, y| x / y }
  GCD = Cumo.kernel do |x, y|
    repeat(99) do
      break_if y.zero?
      x, y = y, x % y
    end
    x
  end
  LARGE = 40_000

  def run_on_a_zero(block) = Cumo.kernel(&block).call(Cumo::Int32[12, 7, 9], Cumo::Int32[4, 0, 2])

  data(:dtype, INTEGERS)
  test "an integer that is divided by zero raises, with the line" do |data|
    x = Cumo.const_get(data[:dtype]).ones(LARGE)
    y = x.dup.tap { |divisors| divisors[-2] = 0 }
    blocks = [proc { |a, b| a / b }, proc { |a, b| a % b }, proc { |a, b| a.divmod(b) }, proc { |_, b| b.reciprocal }]
    blocks.each do |block|
      kernel = Cumo.kernel(&block)
      [y, y.reverse, x - 1, 0].each do |divisor|
        error = assert_raise(ZeroDivisionError) { kernel.call(x, divisor) }
        assert_match(/\A#{Regexp.escape(block.source_location.join(":"))}: /, error.message)
      end
    end
    assert_equal([LARGE, 0], [QUOTIENT.call(x, x).sum, QUOTIENT.call(x.class.new(0), 0).size])
  end

  test "a constant divisor of zero is like any other" do
    x = Cumo::UInt8[1, 4]
    assert_raise(ZeroDivisionError) { Cumo.kernel { |a, by:| a / by }.call(x, by: 0) }
    assert_raise(ZeroDivisionError) { Cumo.reduction_kernel(combine: :+, identity: 0) { |a| a % 0 }.call(x) }
    assert_raise(ZeroDivisionError) { Cumo.tile_kernel { |y| store(y, 0, load(y, 0) / 0) }.call(x, grid: 1) || x.to_a }
    assert_equal([7, 7], Cumo.kernel { |a, by:| where(a < by, a / by, 7) }.call(Cumo::UInt8[1, 4], by: 0).to_a)
  end

  test "a call that raises leaves out: as it was" do
    out = Cumo::Int32[5, 5]
    assert_raise(ZeroDivisionError) { QUOTIENT.call(Cumo::Int32[4, 4], Cumo::Int32[2, 0], out:) }
    assert_equal([5, 5], out.to_a)
  end

  data("where" => [proc { |x, y| where(y != 0, x / y, -1) }, [3, -1, 4]],
       "its other side" => [proc { |x, y| where(y.zero?, -1, (x % y) + 1) }, [1, -1, 2]],
       "another condition" => [proc { |x, y| (x / y).then { |share| where(x == 7, -1, share * 2) } }, [6, -1, 8]],
       "an outer where" => [proc { |x, y| where(x > 7, where(x > 9, x / y, x % y), -1) }, [3, -1, 1]],
       "&" => [proc { |x, y| where((x > 7) & (x % y).zero?, 1, 0) }, [1, 0, 0]],
       "|" => [proc { |x, y| where((x % y).zero? | (x == 7), 1, 0) }, [1, 1, 0]],
       "a kernel's caller" => [proc { |x, y| where(x > 7, QUOTIENT.call(x, y), -1) }, [3, -1, 4]],
       "break_if" => [proc { |x, y| GCD.call(x, y) }, [4, 7, 1]],
       "a later break_if" => [proc { |x, y| repeat(1) { x = [x / y, break_if(x == 7)].first } || x }, [3, 7, 4]],
       "no rounds" => [proc { |x, y| repeat(y) { x /= y } || x }, [0, 7, 2]],
       "a where after a loop" => [proc { |x, y| repeat(2) { x /= y } || where(y > 1, x, -1) }, [0, -1, 2]],
       "the next round" => [proc { |x, y| repeat(2) { |k| x = 8 / (y + k) } || x }, [1, 8, 2]])
  test "an element that is discarded does not raise" do |(block, expected)|
    assert_equal(expected, run_on_a_zero(block).to_a)
  end

  data("the chosen side" => proc { |x, y| where(x > 0, x / y, -1) },
       "the wrong side of a guard" => proc { |x, y| where(y != 0, -1, x / y) },
       "a condition" => proc { |x, y| where(x / y > 1, 1, 2) },
       "an undecided &" => proc { |x, y| (x > 0) & (x / y > 1) },
       "both sides of &" => proc { |x, y| (x % y > 9) & (x / y > 1) },
       "a second use" => proc { |x, y| [where(y != 0, x / y, 0), x / y] },
       "a float" => proc { |x, y| exp((x / y) * 0.5) },
       "an inner kernel" => proc { |x, y| QUOTIENT.call(x, y) + 1 },
       "an index" => proc { |x, _| x / index },
       "a counter" => proc { |x, _| repeat(3) { |k| x += x / k } || x },
       "a loop's start" => proc { |x, y| (x / y).then { |z| repeat(2) { z += 1 } || z } },
       "a loop's bound" => proc { |x, y| repeat(x / y) { x += 1 } || x },
       "a break's condition" => proc { |x, y| repeat(2) { |k| [break_if(9 / (y + k) > 99), x = k] } || x },
       "a round before the break" => proc { |x, y| repeat(2) { [x /= y, break_if(y.zero?)] } || x },
       "another variable, later" => proc { |x, y| repeat(2) { [x = y, y = 9 / where(y > 3, 1, y)] } || x },
       "an inner loop" => proc { |x, y| repeat(2) { repeat(2) { x += 1 % y } } || x })
  test "an element that is kept raises" do |block|
    assert_raise(ZeroDivisionError) { run_on_a_zero(block) }
  end

  test "the first operand's error is not taken for the second's" do
    kernel = Cumo.kernel { |x, y, low| x.abs.clip(low, 9) / y }
    assert_equal([4], kernel.call(Cumo::Int8[-127], 2, 0).to_a)
    assert_raise(Cumo::NArray::ValueError) { kernel.call(Cumo::Int8[-128], 2, 0) }
    assert_raise(Cumo::NArray::OperationError) { kernel.call(Cumo::Int8[1], 2, Cumo::Int8[0, 10]) }
    assert_raise(ZeroDivisionError) { kernel.call(Cumo::Int8[1], 0, 0) }
  end

  data(:dtype, %i[HFloat SFloat DFloat Int32])
  test "crossed bounds raise" do |data|
    x = Cumo.const_get(data[:dtype])[1, 5]
    kernel = Cumo.kernel { |y, low, high| y.clip(low, high) }
    assert_equal([2, 3], kernel.call(x, 2, 3).to_a)
    assert_raise(Cumo::NArray::OperationError) { kernel.call(x, 3, 2) }
    assert_raise(Cumo::NArray::OperationError) { Cumo.kernel { |y| y.clamp(3..2) }.call(x) }
  end

  data("a constant" => proc { |x, _, _| x / 3 },
       "a number" => proc { |x, _, k| (x % k).clip(-k, k) },
       "a guard" => proc { |x, y, _| where(y > 0, x / y, 0) },
       "a floor" => proc { |x, y, _| x / maximum(y, 1) },
       "a substitute" => proc { |x, y, _| x / where(y == 0, 1, y) },
       "a count" => proc { |x, _, _| repeat(4, from: 1) { |k| x += x / k } || x },
       "a break" => proc { |x, y, _| GCD.call(x, y) },
       "floats" => proc { |x, y, _| (x / (y * 1.0)).abs.clip(0, 1) })
  test "a divisor that cannot be zero costs no pass over the arrays" do |block|
    kernel = Cumo.kernel(&block)
    x = Cumo::Int32.new(LARGE).seq.evaluate
    kernel.call(x, x, 3)
    assert_stats(launches: 1) { kernel.call(x, x, 3).evaluate }
  end

  test "a reduction's map and finish raise" do
    shares = Cumo.reduction_kernel(combine: :+, identity: 0) { |x, y| x / y }
    assert_equal(5, shares.call([4, 9], [2, 3]))
    assert_raise(ZeroDivisionError) { shares.call([4, 9], [2, 0]) }

    add = ->(one, other) { one.zip(other).map { |x, y| x + y } }
    mean = Cumo.reduction_kernel(combine: add, identity: [0, 0], finish: ->((sum, n)) { sum / n }) { |x, w| [x * w, w] }
    assert_equal([3, 5], mean.call([[2, 4], [5, 9]], [[1, 1], [1, 0]], axis: 1).to_a)
    assert_raise(ZeroDivisionError) { mean.call([[2, 4], [5, 9]], [[1, 1], [0, 0]], axis: 1) }
  end

  test "a reduction's combine raises, but not on the identity" do
    weighted = ->((x, n), (y, m)) { [((x * n) + (y * m)) / (n + m), n + m] }
    mean = Cumo.reduction_kernel(combine: weighted, identity: [0, 0]) { |x, n| [x, n] }
    assert_equal([6, LARGE], mean.call(6, Cumo::Int32.ones(LARGE)))
    assert_equal([[6, 6], [3, 3]], mean.call(6, Cumo::Int32.ones(3, 2), axis: 0).map(&:to_a))
    assert_raise(ZeroDivisionError) { mean.call(6, Cumo::Int32.zeros(LARGE)) }
  end

  test "a loop's step may be negative, but not zero" do
    digits = Cumo.kernel do |from, limit, step|
      text = 0
      repeat(limit, from:, step:) { |k| text = (text * 10) + k }
      text
    end
    cases = [0, 3, 8].product([-1, 0, 3, 9], [-4, -1, 1, 2])
    expected = cases.map { |from, limit, step| (from...limit).step(step).reduce(0) { |text, k| (text * 10) + k } }
    assert_equal(expected, digits.call(*cases.transpose).to_a)
    assert_equal(321, digits.call(3, 0, -1).extract)
    assert_equal([7], Cumo.kernel { |x| repeat(0, from: 5, step: -3) { |k| x += k } || x }.call([0]).to_a)
    [0, [1, 0]].each { |step| assert_raise_message(/step is 0/) { digits.call(0, 3, step) } }
  end
end
