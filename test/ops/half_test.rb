# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/half_format"

# HFloat and BFloat as dtypes: promotion, reductions, and the methods that every float has.
class HalfTest < Test::Unit::TestCase
  extend HalfFormat::Tests
  include HalfFormat::Assertions

  each_format "it has every method and constant of SFloat" do
    assert_empty(Cumo::SFloat.public_instance_methods - dtype.public_instance_methods)
    assert_empty(Cumo::SFloat.public_methods - dtype.public_methods)
    assert_empty(Cumo::SFloat.constants - dtype.constants)
    assert_empty(Cumo::SFloat::Math.singleton_methods - dtype::Math.singleton_methods)
  end

  each_format "it outranks integers and yields to wider floats" do
    expected = { Cumo::Int8 => dtype, Cumo::UInt64 => dtype, dtype => dtype,
                 **%i[SFloat DFloat SComplex DComplex RObject].to_h { [Cumo.const_get(_1)] * 2 } }
    expected.each do |other, result|
      assert_equal([result] * 3, [(dtype[1] + other[2]).class, (other[2] + dtype[1]).class, dtype.upcast(other)])
    end
    assert_equal([dtype, dtype, dtype, dtype, Cumo::SComplex], [2, 0.5, 1r, [1], 1i].map { (dtype[1] * _1).class })
    assert_equal([dtype, dtype], [(0.5 * dtype[1]).class, Cumo::NMath.exp(dtype[1]).class])
  end

  test "HFloat with BFloat is SFloat, which holds both" do
    operands = [Cumo::HFloat[2047], Cumo::BFloat[2**20]]
    assert_same_value(Numo::SFloat[2047 + (2**20)], operands.reduce(:+))
    assert_same_value(Numo::SFloat[2047, 2**20], Cumo::NArray.hstack(operands))
    assert_same_value(Numo::SFloat[[2047 * (2**20)]], operands.map { _1.reshape(1, 1) }.reduce(:dot))
  end

  REDUCTIONS = %i[sum mean var stddev rms min max ptp].freeze

  VIEWS = {
    misaligned: ->(a) { a[true, 1..] }, transposed: lambda(&:transpose), reversed: ->(a) { a.reverse(1) },
    stepped: ->(a) { a[true, (0..).step(3)] }, indexed: ->(a) { a[[5, 0, 66], true] }
  }.freeze

  each_format "views are read, written and reduced" do
    VIEWS.each do |name, view|
      numbers = sample(Numo, :DFloat, [67, 130])
      halves = dtype.cast(numbers)
      pending = halves * 2
      assert_rounds(view[numbers].sum(axis: 0), view[halves].sum(axis: 0), name)
      view[halves].inplace + 1
      assert_rounds(numbers * 2, pending, name)
      view[numbers].inplace + 1
      assert_rounds(numbers, halves, name)
    end
  end

  each_format "reductions round only their results" do
    numbers = sample(Numo, :DFloat, [37, 301], range: -20..60)
    halves = dtype.cast(numbers)
    REDUCTIONS.product([0, 1]).each do |name, axis|
      assert_rounds(numbers.send(name, axis: axis), halves.send(name, axis: axis), name)
    end
    %i[argmin argmax min_index max_index].each do |name|
      assert_same_value(numbers.send(name, axis: 1), halves.send(name, axis: 1))
    end
    assert_rounds(numbers.mulsum(numbers, axis: 1), halves.mulsum(halves, axis: 1))
    assert_rounds(numbers.median(axis: 1), halves.median(axis: 1))
  end

  each_format "totals neither stall nor overflow on the way" do
    assert_equal(40_960, dtype.ones(40_960).sum)
    assert_equal([1024, 0], [dtype.new(70_000).fill(1024).mean, dtype.new(70_000).fill(1024).var])
    assert_equal(1024, dtype[1024, 1024, 2.0**-10].prod)
    assert_equal(1024, dtype[1024, 1024, 1].dot(dtype[1024, -1024, 1024]))
    assert_rounds(Numo::DFloat.new(9000).seq(1), dtype.ones(9000).cumsum)
    assert_rounds(Numo::DFloat[1024, 2**20, 1024], dtype[1024, 1024, 2.0**-10].cumprod)
  end

  each_format "NaN is treated as in SFloat" do
    singles = Cumo::SFloat[[1, Float::NAN, -3, 2], [Float::NAN, 0.5, 4, 2]]
    %i[sum min max cumsum median argmax].product([true, false]).each do |name, nan|
      expected, actual = [singles, dtype.cast(singles)].map { Cumo::SFloat.cast(_1.send(name, axis: 1, nan: nan)) }
      assert_same_value(expected, actual, "#{name} #{nan}")
    end
  end

  CALLS = {
    joins: ->(a) { [a.class.vstack([a, a.reverse]), a.tile(2), a.repeat(2, axis: 0), a.insert(1, 5, axis: 1)] },
    masks: ->(a) { [a[a.gt(0)], a.gt(0).where, a.dup.tap { _1[_1.lt(0)] = 7 }, a[[2, 0], true]] },
    order: ->(a) { [a.sort(axis: 0), a.argsort, *a.minmax(axis: 0), a.class.maximum(a, 1), a.clip(-1, 2)] },
    parts: ->(a) { [*a.modf, *a.divmod(2), *Cumo::NMath.frexp(a), Cumo::NMath.ldexp(a, 3), a.sign, a.signbit] },
    shapes: ->(a) { [a.transpose, a.triu, a.diff, a.diagonal, a.rot90, a.kron(a[0, 0..1].sign), a.poly(1, 2)] },
    makers: ->(a) { [a.class.eye(3), a.class.linspace(0, 1, 5), a.class.logspace(0, 2, 3), a.new_narray.seq(-2, 0.5)] }
  }.freeze

  CALLS.each do |name, calls|
    each_format "#{name} give SFloat's values where nothing is rounded" do
      singles = sample(Cumo, :SFloat, [4, 5])
      calls[singles].zip(calls[dtype.cast(singles)]) do |expected, actual|
        next assert_same_value(expected, actual) unless expected.is_a?(Cumo::SFloat)

        assert_same_numbers(Numo::DFloat.cast(expected.to_numo), half.read(actual))
      end
    end
  end

  each_format "composed methods round only their results" do
    numbers = sample(Numo, :DFloat, [3, 70_000], range: 0..63)
    assert_within_a_step(numbers.cov, dtype.cast(numbers).cov)
    assert_instance_of(Cumo::SFloat, dtype[1, 2].cov(Cumo::SFloat[3, 5]))
    assert_in_epsilon(dtype[1, 2, 4].var, dtype[1, 2, 4].cov, Cumo::SFloat::EPSILON)
    assert_rounds([0], dtype[[-49_152], [49_152]].percentile(50, axis: 0))
    degrees = half.round(Numo::DFloat.new(360).seq)
    assert_rounds(degrees.deg2rad, dtype.cast(degrees).deg2rad)
    assert_rounds(degrees.rad2deg, dtype.cast(degrees).tap { _1.inplace.rad2deg })
  end

  each_format "seq counts exactly, and rounds each element" do
    assert_rounds(Numo::DFloat.new(70_000).seq(0.1, 1.1), dtype.new(70_000).seq(0.1, 1.1))
  end

  each_format "rand stays below its bound, and is otherwise SFloat's rounded" do
    [[0, 1], [-3, -2], [-1, 0], [5, 4]].each do |low, high|
      singles, halves = [Cumo::SFloat, dtype].map { |type| Cumo::NArray.srand(1) || type.new(50_000).rand(low, high) }
      assert_equal([0, 0], [halves.eq(high).count_true, ((halves - low).sign * (halves - high).sign).gt(0).count_true])
      assert_within_a_step(singles.to_numo, halves)
    end
    singles, halves = [Cumo::SFloat, dtype].map { |type| Cumo::NArray.srand(1) || type.new(5000).rand_norm(1, 3) }
    assert_rounds(singles.to_numo, halves)
  end

  each_format "elements are read and written, and printed" do
    array = dtype.zeros(2, 2)
    array[0, 1] = 1.5
    array[1, 0] = 1e39
    assert_equal([1.5, Float::INFINITY], [array[0, 1], array[1, 0]])
    assert_equal("#{dtype}#shape=[2,2]\n[[0, 1.5], \n [inf, 0]]", array.inspect)
    assert_equal([%w[0.00 1.50], %w[Inf 0.00]], array.format_to_a("%.2f"))
    assert_equal([[0], [1.5]], [dtype[].shape, dtype.cast(1.5).to_a])
  end

  test "bytes are IEEE's and bfloat16's" do
    assert_equal([0x3C00, 0xC100, 0x7BFF], Cumo::Float16[1, -2.5, 65_504].to_binary.unpack("S*"))
    assert_equal([0x3F80, 0xC020, 0x4780], Cumo::BFloat16[1, -2.5, 65_504].to_network.to_binary.unpack("n*"))
  end

  each_format "copies keep every bit, even of NaN" do
    bits = Numo::UInt16.new(256, 256).seq
    square = half.every.reshape(256, 256)
    assert_true(bits.transpose.to_binary.b == square.transpose.dup.to_binary)
    joined = dtype.hstack([square[true, 9..].reverse(1), square[true, 8.step(1, -1)]])
    assert_true(bits[true, 1..].reverse(1).to_binary.b == joined.to_binary)
    assert_true(bits.to_binary.b == Marshal.load(Marshal.dump(square)).to_binary)
  end

  # It holds Marshal.dump of the two arrays below.
  test "a stored dump still loads" do
    loaded = Marshal.load(File.binread(File.join(__dir__, "../fixtures", "halves.marshal"))) # rubocop:disable Security/MarshalLoad
    assert_equal([[Cumo::HFloat, [[1, -2.5], [65_504, 2.0**-24]]], [Cumo::BFloat, [0.5, 2.0**100]]],
                 loaded.map { [_1.class, _1.to_a] })
  end

  each_format "Numo gets SFloat, and Ruby objects get Floats" do
    assert_equal([Numo::SFloat, [1.5, -2]], dtype[1.5, -2].to_numo.then { [_1.class, _1.to_a] })
    assert_equal([1.5, -2], dtype.cast(Cumo::RObject.cast(dtype[1.5, -2])).to_a)
  end

  test "records have fields of both" do
    record = Cumo::Struct.new do
      hfloat :x
      bfloat :y, [2]
    end
    records = record.cast([[1.5, [2, 3]], [-1, [4, 257]]])
    assert_equal([6, Cumo::HFloat, Cumo::BFloat], [record::ELEMENT_BYTE_SIZE, records.x.class, records.y.class])
    assert_equal([[1.5, -1], [[2, 3], [4, 256]]], [records.x.to_a, records.y.to_a])
  end

  each_format "an expression and its sum are one launch" do
    needs_fusion
    a, b = Array.new(2) { dtype.new(50_000).rand.evaluate }
    assert_stats(launches: 1) { (((a * b) + a) / 3).sum }
  end
end
