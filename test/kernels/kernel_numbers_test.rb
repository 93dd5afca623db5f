# frozen_string_literal: true

require_relative "../test_helper"

# Inside a kernel, numbers keep their values where a dtype cannot hold them.
class KernelNumbersTest < Test::Unit::TestCase
  INTEGERS = %i[Int8 Int16 Int32 Int64 UInt8 UInt16 UInt32 UInt64].freeze
  NUMBERS = [-(2**63), -(2**40), -300, -1, 44, 256, 300, 2**31, 2**40, (2**64) - 1].freeze
  COMPARISONS = %i[< <= > >= == !=].freeze
  COMPARED = Cumo.kernel { |x, y| COMPARISONS.map { |name| x.public_send(name, y) } }
  DIVIDED = Cumo.kernel { |x, y| [x / y, x % y] }
  LARGE = 70_000

  def edges(dtype) = [dtype::MIN, -1, 1, 44, 200, dtype::MAX].grep(dtype::MIN..dtype::MAX) - [0]
  def compared(pairs) = COMPARISONS.map { |name| pairs.map { |x, y| x.public_send(name, y) ? 1 : 0 } }

  def divided(pairs) = pairs.map { |x, y| Rational(x, y).truncate.then { |whole| [whole, x - (y * whole)] } }

  def assert_arrays(expected, actual)
    assert_equal(*[expected, actual].map { |arrays| [arrays].flatten.map { |array| [array.class, array.to_a] } })
  end

  # The block gives the quotient and the remainder of one pair. As with arrays, MIN / -1 wraps.
  def assert_divided(pairs, dtype)
    pairs.zip(divided(pairs)) do |pair, expected|
      expected[0] = dtype::MIN if pair == [dtype::MIN, -1] && dtype::MIN.negative?
      next assert_raise(RangeError) { yield(*pair) } unless expected.all?(dtype::MIN..dtype::MAX)

      assert_equal([pair, expected], [pair, yield(*pair).map { |array| array[0] }])
    end
  end

  data(:dtype, INTEGERS)
  test "integers compare and divide by value with a Ruby number, as an argument or a constant" do |data|
    dtype = Cumo.const_get(data[:dtype])
    x = dtype.cast(edges(dtype))
    fixed = Cumo.kernel { |y, kernel:, number:| kernel.call(y, number) }
    NUMBERS.each do |number|
      pairs = x.to_a.product([number])
      assert_equal(compared(pairs), COMPARED.call(x, number).map(&:to_a))
      assert_equal(compared(pairs), fixed.call(x, kernel: COMPARED, number:).map(&:to_a))
      assert_equal(compared(pairs.map(&:reverse)), COMPARED.call(number, x).map(&:to_a))
      assert_divided(pairs, dtype) { |y, _| DIVIDED.call(dtype[y], number) }
      assert_divided(pairs, dtype) { |y, _| fixed.call(dtype[y], kernel: DIVIDED, number:) }
      assert_divided(pairs.map(&:reverse), dtype) { |_, y| DIVIDED.call(number, dtype[y]) }
    end
  end

  data(:signed, INTEGERS.first(4))
  test "signed and unsigned integers compare and divide by value" do |data|
    INTEGERS.last(4).each do |unsigned|
      [data[:signed], unsigned].map { Cumo.const_get(_1) }.permutation do |left, right|
        pairs = edges(left).product(edges(right))
        results = COMPARED.call(left.cast(pairs.map(&:first)), right.cast(pairs.map(&:last)))
        assert_equal(compared(pairs), results.map(&:to_a))
        assert_divided(pairs, left::UPCAST[right]) { |x, y| DIVIDED.call(left[x], right[y]) }
      end
    end
  end

  test "a count that the dtype cannot hold shifts every bit out" do
    kernel = Cumo.kernel { |x, count| [x << count, x >> count, x << 256] }
    assert_equal([[0]] * 3, kernel.call(Cumo::UInt8[200], 257).map(&:to_a))
  end

  test "a bound that the dtype cannot hold limits nothing, and one that would be the result raises" do
    x = Cumo::UInt8[0, 200]
    loose = proc { |y, low, high|
      [y.clip(low, high), y.clip(low, nil), y.clip(nil, high), maximum(y, low), minimum(high, y)]
    }
    assert_arrays([x] * 5, Cumo.kernel(&loose).call(x, -5, 300))
    assert_arrays([x] * 5, Cumo.kernel { |y| instance_exec(y, -5, 300, &loose) }.call(x))
    [proc { |y, k| maximum(y, k) }, proc { |y, k| minimum(y, -k) }, proc { |y, k| y.clip(k, nil) },
     proc { |y, k| y.clip(k, 400) }, proc { |y, _| maximum(y, 300) }].each do |block|
      assert_raise(RangeError) { Cumo.kernel(&block).call(x, 300) }
    end
    assert_equal([1], Cumo.kernel { |a, b| minimum(a, b) }.call(Cumo::Int8[1], Cumo::UInt8[200]).to_a)
    assert_raise(RangeError) { Cumo.kernel { |a, b| maximum(a, b) }.call(Cumo::Int8[1], Cumo::UInt8[200]) }
  end

  test "a tile kernel keeps its numbers' values too" do
    kernel = Cumo.tile_kernel do |bytes, floats, number, factor|
      store(bytes, 0, where(load(bytes, 0) > number, 1, load(bytes, 0) % number))
      store(floats, 0, load(floats, 0) * factor)
    end
    arrays = [Cumo::UInt8[200], Cumo::SFloat[1e-10]]
    kernel.call(*arrays, 300, 1e40, grid: 1)
    assert_arrays([Cumo::UInt8[200], Cumo::SFloat[1e30]], arrays)
  end

  test "sums and products still wrap" do
    kernel = Cumo.kernel { |x, k| [x + k, x - 300, x * k] }
    assert_equal([[244], [156], [96]], kernel.call(Cumo::UInt8[200], 300).map(&:to_a))
  end

  test "half arithmetic keeps a number in single precision, and a comparison does not" do
    kernel = Cumo.kernel { |x, y, k| [x / k, x / 100_000, y * k, y * 100_000.0] }
    expected = Cumo::HFloat[0.01, 0.01, 100.0625, 100.0625].to_a
    [100_000, 1e5, Cumo::Int32[100_000]].each do |number|
      assert_equal(expected, kernel.call(Cumo::HFloat[1000], Cumo::HFloat[0.001], number).flat_map(&:to_a))
    end
    assert_equal([[1], [1]], Cumo.kernel { |x, k| [x.eq(k), x.eq(0.1)] }.call(Cumo::HFloat[0.1], 0.1).map(&:to_a))
  end

  test "a Float past single precision's range keeps its value, as does an integer array beside a half" do
    scaled = Cumo.kernel { |x, k| [x * k, x * 1e40] }
    x = Cumo::SFloat[1e-10]
    assert_arrays([x * 2, x * 1e40], scaled.call(x, 2.0))
    assert_arrays([Cumo::SFloat[1e30]] * 2, scaled.call(x, 1e40))
    assert_equal([1], Cumo.kernel { |a, b| a < b }.call(Cumo::HFloat[2048], Cumo::Int32[2049]).to_a)
  end

  data(:dtype, %i[Int32 HFloat SFloat DFloat])
  test "divmod gives a whole quotient that agrees with the remainder" do |data|
    x = Cumo.const_get(data[:dtype])[7, -7, 8]
    assert_arrays([x.class[3, -3, 4], x.class[1, -1, 0]], Cumo.kernel { |y| y.divmod(2) }.call(x))
  end

  data(:dtype, %i[HFloat SFloat DFloat])
  test "the two zeros are different constants" do |data|
    x = Cumo.const_get(data[:dtype])[1]
    assert_equal([Float::INFINITY, -Float::INFINITY], Cumo.kernel { |y| [y / 0.0, y / -0.0] }.call(x).map { _1[0] })
    signs = Cumo.kernel { |y| [Complex(1, 0.0), Complex(1, -0.0)].map { |z| y.copysign(cast(z, Cumo::DComplex).imag) } }
    assert_equal([1, -1], signs.call(x).map { _1[0] })
  end

  data(:dtype, INTEGERS + %i[HFloat BFloat SFloat SComplex])
  test "a sum and a product widen as the arrays' own do" do |data|
    x = Cumo.const_get(data[:dtype]).cast([[100, 120, 3]] * 2)
    { sum: [:+, 0], prod: [:*, 1] }.each do |name, (operator, identity)|
      [operator, ->(one, other) { other.public_send(operator, one) }].each do |combine|
        kernel = Cumo.reduction_kernel(combine:, identity:)
        assert_arrays(x.public_send(name, axis: 1), kernel.call(x, axis: 1))
      end
    end
  end

  test "a partial product does not overflow where the whole does not" do
    product = Cumo.reduction_kernel(combine: :*, identity: 1, finish: ->(total) { total + 1 })
    assert_equal(1, product.call(Cumo::DFloat.new(400).seq.reverse))
    [Cumo::DFloat, Cumo::DComplex].each do |dtype|
      assert_equal(2, product.call(dtype.cast(([2.0**900] * 40) + ([2.0**-900] * 40))))
    end
  end

  test "a partial sum does not overflow where the whole does not" do
    total = Cumo.reduction_kernel(combine: :+, identity: 0)
    large = 2.0**1023
    sums = [[large, large, -large], [large, -large] * LARGE, [large, large]].map { total.call(Cumo::DFloat.cast(_1)) }
    assert_equal([large, 0, Float::INFINITY], sums)
  end

  test "a long sum loses nothing to a narrow total" do
    total = Cumo.reduction_kernel(combine: :+, identity: 0)
    [Cumo::UInt8, Cumo::HFloat, Cumo::BFloat].each { |dtype| assert_equal(LARGE + 1, total.call(dtype.ones(LARGE + 1))) }
    assert_arrays(Cumo::Int64[LARGE], total.call(Cumo::Bit.ones(1, LARGE), axis: 1))
    assert_equal(1, total.call(Cumo::SFloat[1e8, 1, -1e8, 0]))
  end

  test "finish sees the wide total, and other totals keep their dtypes" do
    norm = Cumo.reduction_kernel(combine: :+, identity: 0, finish: ->(total) { sqrt(total) }) { |x| x * x }
    assert_arrays(Cumo::HFloat[400], norm.call(Cumo::HFloat.ones(1, 40_000) * 2, axis: 1))
    combine = ->((top, sum), (other_top, more)) { [maximum(top, other_top), minimum(sum + more, 1000)] }
    both = Cumo.reduction_kernel(combine:, identity: [0, 0]) { |x| [x, x] }
    assert_arrays([Cumo::UInt8[200], Cumo::UInt64[300]], both.call(Cumo::UInt8[[200, 100]], axis: 1))
  end
end
