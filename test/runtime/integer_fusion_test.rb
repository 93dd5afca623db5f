# frozen_string_literal: true

require_relative "../test_helper"

# GPU compilers merge neighbouring integer instructions, and have merged these wrongly.
class IntegerFusionTest < Test::Unit::TestCase
  PRODUCERS = {
    negation: ->(a, _) { -a }, complement: ->(a, _) { ~a }, sign: ->(a, _) { -a.sign }, square: ->(a, _) { a.square },
    difference: ->(a, b) { a - b }, sum: ->(a, b) { a + b }, shift: ->(a, _) { a >> 1 }, quotient: ->(a, _) { a / 3 }
  }.freeze

  CONSUMERS = {
    rows: ->(x, _) { x.minmax(axis: 1) },
    columns: ->(x, _) { x.max(axis: 0) },
    chain: ->(x, b) { b.class.minimum(b.class.minimum(b, x), -b) },
    widened: ->(x, b) { x.clip(2, 90).lt(b) }
  }.freeze

  data(:dtype, %i[Int8 UInt8 Int16 UInt16 Int32 UInt32 Int64])
  data(:producer, PRODUCERS.keys)
  test "an op keeps its value when it is fused into a minimum or a maximum" do |data|
    random = Random.new(7)
    bytes = Array.new(2) { random.bytes(64 * 80 * 8) }
    assert_same_as_numo do |xm|
      a, b = bytes.map { |string| xm.const_get(data[:dtype]).from_binary(string, [64, 80]) }
      CONSUMERS.transform_values { |consumer| consumer.call(PRODUCERS.fetch(data[:producer]).call(a, b), b) }
    end
  end

  data(:dtype, %i[Int8 UInt8 Int16 UInt16 Int32 UInt32 Int64 UInt64])
  test "a chain of quotients and remainders keeps its value" do |data|
    bytes = Random.new(7).bytes(5000 * 8)
    assert_same_as_numo do |xm|
      a = xm.const_get(data[:dtype]).from_binary(bytes, [5000])
      xm::SFloat.cast(4.times.inject(a) { |x, round| ((x * a) % (101 - round) / 3) - 1 })
    end
  end

  data(:dtype, %i[Int8 UInt8 Int16 UInt16 Int32 UInt32 Int64 UInt64])
  test "a kernel's discarded division by 0 does not trap, and the least integer over -1 wraps" do |data|
    dtype = Cumo.const_get(data[:dtype])
    divisors = dtype::MIN.negative? ? [0, -1, 2] : [0, 1, 2]
    kernel = Cumo.kernel { |x, y| [x / y, x % y].map { |result| where(y.zero?, 0, result) } }
    results = kernel.call(dtype[dtype::MIN, 7][true, :new], dtype.cast(divisors))
    assert_equal([[[0, dtype::MIN, dtype::MIN / 2], [0, 7 * divisors[1], 3]], [[0, 0, 0], [0, 0, 1]]],
                 results.map(&:to_a))
  end
end
