# frozen_string_literal: true

require_relative "../test_helper"

# Shapes and values on both sides of each choice that the CPU back end makes. The answers hold on any back end.
class CpuPlansTest < Test::Unit::TestCase
  EACH_SIZE = %i[Bit Int8 Int16 SFloat DFloat DComplex].freeze

  data(:dtype, EACH_SIZE)
  test "transposed arrays are read and written in tiles" do |data|
    [[301, 517], [20_001, 4], [4, 20_001], [129, 3, 150], [17, 130, 33]].each do |shape|
      assert_same_as_numo(shape) do |xm|
        a = sample(xm, data[:dtype], shape)
        b = sample(xm, data[:dtype], shape.reverse, seed: 1)
        copy = a.transpose.dup
        [copy, b.eq(copy), b.eq(a.transpose), a.reverse(0).transpose.dup, a.dup.tap { |c| c.transpose.store(b) }]
      end
    end
  end

  data(:dtype, EACH_SIZE)
  test "short rows of views are moved many at a time" do |data|
    assert_same_as_numo do |xm|
      a = sample(xm, data[:dtype], [2500, 7, 5])
      views = [[true, true, 1..], [true, 1..5, [4, 0, 2]], [[9, 3, 2400], true, (0..).step(2)], [1.., [6, 1], 0..0]]
      views.flat_map do |view|
        [a[*view].dup, a.dup.tap { |c| c[*view] = sample(xm, data[:dtype], a[*view].shape, seed: 1) }]
      end
    end
  end

  test "packed bits are combined and counted from any offset" do
    [31, 32, 63, 64, 65, 4095, 4096, 4097, 70_001].product([0, 1, 7, 8, 61]).each do |size, offset|
      a, b, c = Array.new(3) { |seed| sample(Cumo, :Bit, [size + 70], seed: seed) }
      part = offset...(offset + size)
      x = a.to_a[part]
      y = b.to_a[3, size]
      shifted = b[3...(3 + size)]
      expected = x.zip(y).map { |p, q| (p & ~q) ^ (p == q ? 1 : 0) }
      assert_equal(expected, ((a[part] & ~shifted) ^ a[part].eq(shifted)).to_a)
      assert_equal(x.sum, a[part].count_true)
      assert_equal(c.to_a.tap { |bits| bits[part] = y }, c.tap { c[part] = shifted }.to_a)
    end
  end

  test "any? and all? find a lone bit anywhere" do
    [0, 63, 4096, 300_000, 600_002].each do |position|
      bits = Cumo::Bit.zeros(600_003).tap { |zeros| zeros[position] = 1 }
      inverse = (~bits).evaluate
      assert_equal([true, false], [bits.any?, inverse.all?])
      assert_equal([position != 0, position.zero?], [bits[1..].any?, inverse[1..].all?])
    end
  end

  test "threads that store bits side by side lose none" do
    assert_same_as_numo do |xm|
      target = xm::Bit.zeros(600_003)
      target[3..] = sample(xm, :Int8, [600_000]).gt(0)
      mask = sample(xm, :Int8, [1001, 301]).gt(0)
      inverse = ~mask
      [target, mask.count_true(axis: 1), mask.count_true(axis: 0), inverse, mask]
    end
  end

  data(:dtype, %i[Int8 UInt32 SFloat DFloat])
  test "rows and columns of every length are reduced" do |data|
    [[1, 3], [700, 2], [300, 33], [70, 128], [70, 129], [19, 513], [300, 1025], [140, 4097]].each do |shape|
      assert_same_as_numo(shape) do |xm|
        a = sample(xm, data[:dtype], shape)
        %i[sum max minmax max_index].product([0, 1]).map { |name, axis| a.send(name, axis: axis) }
      end
    end
  end

  data(:dtype, %i[Int8 Int32 UInt64 SFloat DFloat])
  test "keys of any spread are sorted, and equal ones keep their order" do |data|
    type = Numo.const_get(data[:dtype])
    [24, 25, 300, 5000, 140_000, 300_000].each do |size|
      arbitrary = type.from_binary(Random.new(size).bytes(size * type::ELEMENT_BYTE_SIZE))
      arbitrary[arbitrary.isnan] = 1 if FLOATS.include?(data[:dtype])
      clustered = sample(Numo, data[:dtype], [size], range: 1..30_000).tap { |keys| keys[0..9] = arbitrary[0..9] }
      [arbitrary, clustered, sample(Numo, data[:dtype], [size], range: 1..3), type.ones(size)].each do |keys|
        assert_sorts(keys)
      end
    end
  end

  def assert_sorts(keys)
    order = convert(Numo, convert(Cumo, keys).sort_index)
    sorted = keys[order]
    assert_same_value(sorted, convert(Cumo, keys).sort)
    assert((sorted[0..-2].lt(sorted[1..]) | (sorted[0..-2].eq(sorted[1..]) & order[0..-2].lt(order[1..]))).all?)
  end

  test "several long rows are sorted apart" do
    assert_same_as_numo do |xm|
      a = sample(xm, :Int32, [2, 140_000], range: -30_000..30_000)
      [a.sort(axis: 1), a[a.sort_index(axis: 1)]]
    end
  end

  data(:dtype, %i[Int8 UInt8 Int16 UInt16 Int32])
  test "integer quotients are exact up to the dtype's limits" do |data|
    type = Cumo.const_get(data[:dtype])
    edges = [type::MIN, type::MAX, type::MAX / 2, type::MAX / 3, 0, 7].flat_map { |x| [x - 1, x, x + 1, -x] }
    pairs = edges.grep(type::MIN..type::MAX).repeated_permutation(2).reject { |_, y| y.zero? }
    x, y = pairs.transpose.map { |values| type.cast(values) }
    quotients = pairs.map { |p, q| p.quo(q).truncate }.map { |quotient| quotient > type::MAX ? type::MIN : quotient }
    assert_equal([quotients, pairs.map { |p, q| p.remainder(q) }], [(x / y).to_a, (x % y).to_a])
  end

  data(:dtype, REALS)
  test "one exponent gives what an array of it gives" do |data|
    x = sample(Cumo, data[:dtype], [700])
    [-3, 0, 1, 3, 10, 64, 65].each do |exponent|
      exponents = Cumo::Int32.cast([exponent] * 700)
      assert_same_value(x.class.cast(x**exponents), x**exponent, exponent.to_s)
    end
  end

  test "random numbers drawn by the block are those drawn one by one" do
    draws = <<~RUBY
      require "digest"
      Cumo::NArray.srand(2**40 + 5)
      [1, 7, 257, 40_001].product(%i[Int8 UInt16 Int32 UInt64 SFloat DFloat SComplex]).flat_map do |size, name|
        views = Array.new(2) { Cumo.const_get(name).zeros(size, 3) }.flat_map { |a| [a, a[true, 1..], a.transpose] }
        views.each_with_index.map { |a, i| (i > 2 && a.respond_to?(:rand_norm) ? a.rand_norm : a.rand(99)).to_binary }
      end.map { |bytes| Digest::MD5.hexdigest(bytes) }
    RUBY
    assert_equal(in_child(draws, **PLAIN_CPU, CUMO_CPU_ISA: "portable"), in_child(draws, **PLAIN_CPU))
  end

  data(:dtype, INEXACT)
  test "a matrix and a vector are multiplied however they lie" do |data|
    assert_same_as_numo do |xm|
      matrices = [sample(xm, data[:dtype], [9, 7])[true, 0..4], sample(xm, data[:dtype], [5, 9]).transpose]
      wide = sample(xm, data[:dtype], [5, 5], seed: 1)
      columns = [wide[true, 1..1], wide[1..1, true].transpose]
      matrices.product(columns).flat_map { |m, v| [m.dot(v), v.transpose.dot(m.transpose), v.transpose.dot(v)] }
    end
  end
end
