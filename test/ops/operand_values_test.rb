# frozen_string_literal: true

require_relative "../test_helper"

# An op sees the value of an operand that the result's dtype cannot hold.
class OperandValuesTest < Test::Unit::TestCase
  include Cumo

  COMPARISONS = { eq: :==, ne: :!=, gt: :>, ge: :>=, lt: :<, le: :<=, nearly_eq: :== }.freeze
  NUMBERS = [0, 1, -1, 44, 300, -129, 2**16, 2**31, -(2**31) - 1, 2**40, 2**63, -(2**63), (2**64) - 1, 2**64,
             -(2**200)].freeze

  FORMS = { list: ->(x) { [[x]] }, rational: :to_r.to_proc, complex: :to_c.to_proc, mixed: ->(x) { [x.to_c] } }.freeze

  def edges(dtype) = [dtype::MIN, dtype::MIN + 1, 0, 1, 44, dtype::MAX - 1, dtype::MAX]
  def truths(lefts, rights, operator) = lefts.map { |x| rights.map { |y| x.public_send(operator, y) ? 1 : 0 } }

  data(:dtype, INTEGERS)
  test "integers compare with numbers by value, on either side" do |data|
    dtype = Cumo.const_get(data[:dtype])
    array = dtype.cast(edges(dtype))
    COMPARISONS.each do |name, operator|
      assert_equal(truths(edges(dtype), NUMBERS, operator).transpose, NUMBERS.map { array.public_send(name, _1).to_a })
    end
    numbers = [*NUMBERS, -(2**63) - 1, 10**400]
    assert_equal(truths(numbers, edges(dtype), :>), numbers.map { (_1 > array).to_a })
  end

  data(:left, INTEGERS)
  test "integers compare with arrays and lists by value" do |data|
    left = Cumo.const_get(data[:left])
    column = left.cast(edges(left)).expand_dims(1)
    [Int8, Int64, UInt8, UInt32, UInt64].product(COMPARISONS.to_a).each do |right, (name, operator)|
      expected = truths(edges(left), edges(right), operator)
      assert_equal(expected, column.public_send(name, right.cast(edges(right))).to_a, "#{name} #{right}")
      assert_equal(expected, column.public_send(name, edges(right)).to_a, "#{name} a list of #{right}")
    end
  end

  test "bits and whole arrays compare by value" do
    bits = Bit[0, 1]
    assert_equal([[0, 0], [1, 0], [0, 0], [0, 1]], [2, Int32[0, 2], 0.5, [true, 1]].map { bits.eq(_1).to_a })
    assert_not_equal(Int8[-56], UInt8[200])
    assert_not_equal(Int64[-1], UInt64[(2**64) - 1])
    assert_not_equal(Int32[2], [2.5])
  end

  data(:dtype, %i[HFloat BFloat SFloat DFloat SComplex DComplex])
  test "beside floats, a Ruby number takes their precision in a comparison" do |data|
    dtype = Cumo.const_get(data[:dtype])
    assert_equal([true, true, true, false],
                 [dtype[0.1] == [0.1], dtype.cast(0.1) == 0.1, dtype[[0.1]] == [[1/10r]], dtype[0.1] == [0.11]]) # rubocop:disable Lint/FloatComparison
    assert_equal([[1], [1]], [dtype[0.1].eq(0.1).to_a, dtype[0.1].eq([0.1]).to_a])
    assert_false(dtype[1] == ["1"])
  end

  test "division takes the divisor as it is" do
    bytes = UInt8[200]
    results = [bytes / 300, bytes % 256, bytes / [300], 300 / bytes, 300 % bytes, *bytes.divmod(300), bytes % -7]
    assert_equal([[UInt8] * 8, [0, 200, 0, 1, 100, 0, 200, 4]], [results.map(&:class), results.map { _1[0] }])
    results = [Int8[-128] / 128, Int32[7] / (2**40), bytes / Int8[2], bytes % Int8[7], UInt32[2**31] / Int32[2]]
    assert_equal([-1, 0, 100, 4, 2**30], results.map { _1[0] })
    assert_equal([0], (bytes.inplace / 300).to_a)
  end

  test "a divisor may be past every dtype" do
    results = [UInt64[UInt64::MAX] % (2**64), Int64[-5] % (2**63), Int64[Int64::MIN] % (2**63),
               UInt64[UInt64::MAX] % -7, Int32[-5] / (2**70), *Int64[-5].divmod(-(2**200))]
    assert_equal([UInt64::MAX, -5, 0, 1, 0, 0, -5], results.map { _1[0] })
    assert_equal([UInt64, Int64, Int64, UInt64, Int32, Int64, Int64], results.map(&:class))
  end

  test "an Int64 divides by 2**63" do
    dividends = Int64[5, -5, Int64::MIN, Int64::MAX]
    assert_equal([[0, 0, -1, 0], [5, -5, 0, Int64::MAX]], dividends.divmod(2**63).map(&:to_a))
    assert_equal([Int64, [0, 0, -1, 0]], (dividends / (2**63)).then { [_1.class, _1.to_a] })
    _ = dividends.inplace / (2**63)
    assert_equal([0, 0, -1, 0], dividends.to_a)
  end

  test "an Integer past 64 bits on the left is still no operand of arithmetic" do
    %i[+ - * / % **].product([2**70, -(2**63) - 1]).each do |operator, number|
      assert_raise(RangeError) { number.public_send(operator, Int64[3]) }
    end
  end

  data(:dtype, %i[BFloat SFloat SComplex])
  data(:form, FORMS.keys)
  test "a number past float32's range keeps its value in any form" do |data|
    large, small = [2.0**100, 2.0**-100].map { Cumo.const_get(data[:dtype])[[_1]] }
    huge, tiny = [2.0**200, 2.0**-200].map(&FORMS[data[:form]])
    results = [large / huge, large * tiny, small.dot(huge), large.inner(tiny), small.mulsum(huge, axis: 1),
               Cumo.kernel { |x, y| x * y }.call(small, huge)]
    assert_equal([-100, -100, 100, -100, 100, 100].map { [2.0**_1] }, results.map { _1.to_a.flatten })
    assert_equal([(large * FORMS[data[:form]].call(1.0)).class], results.first(5).map(&:class).uniq)
    assert_equal([[2.0**100]], (huge / large).to_a) if huge.is_a?(Numeric)
  end

  test "a quotient that does not fit raises, and changes nothing" do
    bytes = UInt8[200]
    [-> { bytes.inplace / -1 }, -> { 300 / UInt8[1] }, -> { bytes / Int8[1] }, -> { UInt64[2**63] / Int8[2] },
     -> { UInt64[4] / -2 }].each { |division| assert_raise_message(/does not fit in/, &division) }
    assert_raise(RangeError) { bytes / -1 }
    assert_raise(ZeroDivisionError) { 300 / UInt8[0] }
    assert_equal([200], bytes.to_a)
  end

  test "a bound may lie outside the dtype, unless the result then does" do
    bytes = UInt8[3, 200]
    results = [bytes.clip(0, 300), bytes.clip(-5, 100), bytes.clip(-Float::INFINITY, 2**70), bytes.clip([-1], [300]),
               bytes.clip(Int32[5], Int32[300]), UInt8.minimum(bytes, 300), UInt8.maximum(-1, bytes)]
    assert_equal([[3, 200], [3, 100], [3, 200], [3, 200], [5, 200], [3, 200], [3, 200]], results.map(&:to_a))
    assert_equal([UInt8], results.map(&:class).uniq)
    [-> { UInt8.maximum(bytes, 300) }, -> { UInt8.maximum(bytes, Int32[300]) }, -> { UInt8.minimum(bytes, [-1]) },
     -> { UInt8.maximum(bytes, DFloat[300]) }, -> { bytes.clip(300, 400) }].each { assert_raise(RangeError, &_1) }
  end

  test "an extreme of two operands that are both outside the dtype raises" do
    [[:minimum, Int32[500], 300], [:minimum, 500, 300], [:maximum, -3, Int32[-5]], [:maximum, -Float::INFINITY, [-1]]]
      .each { |call| assert_raise(RangeError) { UInt8.public_send(*call) } }
    assert_equal([[255], [0]], [UInt8.minimum(Int32[255], 300).to_a, UInt8.maximum(-3, Int32[0]).to_a])
  end

  test "a large UInt64 takes signed bounds" do
    large = UInt64[0, UInt64::MAX]
    results = [large.clip(Int32[-1], Int32[5]), large.clip([-1], DFloat[1e30]), UInt64.maximum(large, Int8[-5]),
               UInt64.maximum(Int32[5], large), UInt64.minimum(large, Int32[5]), UInt64.maximum(DFloat[-1, 1e19], 0)]
    assert_equal([[0, 5], large.to_a, large.to_a, [5, UInt64::MAX], [0, 5], [0, 10**19]], results.map(&:to_a))
    [-> { UInt64.minimum(large, Int32[-1]) }, -> { large.clip(0, [-1]) }, -> { UInt64.maximum(Int8[-1], Int8[-2]) }]
      .each { assert_raise(RangeError, &_1) }
  end

  test "a number that is out of range costs no wait" do
    bytes = UInt8.new(100_000).seq.evaluate
    assert_stats({ syncs: 0 }) { [bytes > 300, bytes / 300, bytes % 256, bytes.clip(-1, 300)].each(&:evaluate) }
  end

  test "counts and exponents are not wrapped" do
    results = [UInt8[200] >> 256, UInt8[1] << 256, UInt8[200] >> Int8[1], UInt8[2]**[256], UInt64[2**63] >> Int8[1]]
    assert_equal([0, 0, 100, 0, 2**62], results.map { _1[0] })
    assert_equal([[0], [-1]], [UInt64[7]**Int8[-3], Int8[-1]**UInt64[(2**63) + 1]].map(&:to_a))
  end

  test "sums and products wrap, as in Numo" do
    assert_same_as_numo { |xm| [xm::Int8[1] + 300, 300 - xm::UInt8[200], xm::UInt8[200] * [300], xm::UInt8[1] | 256] }
    assert_raise(RangeError) { (2**40) + Int32[1] }
  end

  data(:operator, %i[+ - * / % ** eq gt mulsum])
  test "a list of Floats promotes as a lone Float does" do |data|
    array = Int32[[10, 1]]
    expected = array.public_send(data[:operator], 0.5)
    [[0.5], [[0.5, 0.5]], [1/2r], [DFloat[0.5]], [0.5..0.5], [[0.5].each]].each do |list|
      assert_same_value(expected, array.public_send(data[:operator], list), list.inspect)
    end
  end

  test "so do a list of Complexes and the coefficients of poly" do
    assert_same_value([SComplex[2i], DFloat[1, 1.5]], [SFloat[2] * [1i], Int32[1, 2].poly(0.5, 0.5)])
    assert_same_value([SFloat[1], Int8[2]], [SFloat[2] * [0.5], Int8[1] + [1]])
  end

  test "arithmetic on halves keeps the other operand in float32, and rounds the result" do
    results = [HFloat[1000] / 100_000, HFloat[0.001] * 100_000, 100_000 / HFloat[1000], 1e5 * HFloat[0.001],
               HFloat[1000] / [100_000], HFloat[1000] / Int32[100_000], HFloat[1000].inplace / 1e5,
               HFloat[[0.001]].mulsum([100_000], axis: 1), HFloat[60_000] - 100_000, BFloat[255] * 0.997]
    assert_equal(([HFloat] * 9) + [BFloat], results.map(&:class))
    [0.01, 100, 100, 100, 0.01, 0.01, 0.01, 100, -40_000, 254].zip(results) { |x, y| assert_in_epsilon(x, y[0], 0.001) }
    assert_equal([0], HFloat[2048].eq(Int32[2049]).to_a)
  end

  test "so do poly and matrix products" do
    small = HFloat[[0.001]]
    results = [small.poly(0, 100_000), small.dot(Int32[[100_000]]), small.dot(Int32[100_000]),
               Int64[[100_000]].dot(small), small.expand_dims(0).dot(UInt32[[100_000]])]
    assert_equal([[HFloat, 100.0625]] * 5, results.map { [_1.class, _1[0]] })
  end

  test "a number past float32's range keeps its value too" do
    large = SFloat[2**100]
    assert_same_value([SFloat[2.0**-30], SFloat[2**30], SFloat[2.0**-100], SComplex[2.0**-30]],
                      [large / (2.0**130), (2**130) / large, large * (2.0**-200), SComplex[2**100] / (2**130)])
  end

  data(:dtype, %i[HFloat BFloat SFloat DFloat])
  test "the quotient of divmod is whole, and agrees with %" do |data|
    dtype = Cumo.const_get(data[:dtype])
    assert_equal([[3, -3, 0], [1, -1, 1.5]], dtype[7, -7, 1.5].divmod(2).map(&:to_a))
    tenth = dtype[0.1]
    assert_equal([(1 / tenth[0].to_r).floor], dtype[1].divmod(tenth).first.to_a)
    assert_equal([Float::INFINITY, 0], dtype[7, 7].divmod(dtype[0, Float::INFINITY]).first.to_a)
  end
end
