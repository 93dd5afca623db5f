# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/frame_samples"

class FrameColumnTest < Test::Unit::TestCase
  include FrameSamples

  def column(*values, **options) = Column.new(values, **options)

  test "every type gives back its values" do
    POOLS.each { |type, pool| assert_values([nil, *pool], column(nil, *pool, type:)) }
    assert_values([Date.new(1969, 12, 31)], column(Date.new(1969, 12, 31), type: :date64))
  end

  test "the type follows the values" do
    { [1, nil] => "int64", [2**63] => "uint64", [1, 0.5r] => "float64", [nil] => "float64", [false] => "bool",
      [:a, "b"] => "string", [Date.today] => "date32", [Time.at(1), DateTime.new(2000)] => "timestamp[us, tz=UTC]",
      [Time.at(0, 1, :nsec)] => "timestamp[ns, tz=UTC]", Cumo::BFloat[1] => "float32", Numo::UInt8[1] => "uint8",
      Cumo::Bit[1] => "bool", Cumo::RObject["a"] => "string", 1..2 => "int64" }
      .each { |values, type| assert_equal(type, Column.new(values).type) }
  end

  test "strings in any encoding are one string" do
    assert_values([true] * 3, column("é", "é".encode("ISO-8859-1"), "é".b).eq(:é))
  end

  test "valid: makes nulls" do
    assert_values([nil, 2, nil], Column.new(Cumo::Int8[1, 2, 3], valid: [false, true, nil]))
    [[1, 2], []].each { |values| assert_raise(Cumo::NArray::ShapeError) { Column.new(values, valid: [true]) } }
  end

  test "a value that does not fit its type raises" do
    [[128, :int8], [-1, :uint64], [2**64, nil], [1.5, :int32], [NAN, :int32], [2.0**63, :int64],
     [Float::INFINITY, :int8], [Time.utc(2300), "timestamp[ns]"]].each do |value, type|
      assert_raise(RangeError, value.to_s) { column(value, type:) }
    end
    assert_raise(RangeError) { Column.new((0..) % 2) }
    assert_refused(RangeError, /300 does not fit uint8/) { column(300).cast(:uint8) }
    assert_raise(RangeError) { column(Date.new(9999)).cast("timestamp[ns]") }
    assert_refused(ArgumentError, /unknown type :decimal/) { column(1, type: :decimal) }
    assert_refused(TypeError, /string cannot be cast to int8/) { column("1", type: :int8) }
  end

  test "what is in a null's slot never raises" do
    hidden = ->(number) { Column.new(Cumo::Int64[number, -7], valid: [false, true]) }
    assert_values([nil, -2], 14 / hidden[0])
    assert_values([nil, -1], hidden[1] % column(0, 2))
    assert_values([nil, 7], hidden[-(2**63)].abs)
    assert_values([nil, -7], hidden[999].cast(:int8))
    assert_raise(ZeroDivisionError) { 1 / column(0) }
  end

  test "operands widen instead of wrapping" do
    assert_values([(2**32) - 2], column((2**32) - 1, type: :uint32) + column(-1, type: :int32))
    assert_values([12_700], column(127, type: :int8) * 100)
    assert_values([2**63], column((2**63) + 1) - 1)
    types = [0.5, column(1, type: :int16), column(1)].map { |other| (column(1, type: :float32) * other).type }
    assert_equal(%w[float32 float32 float64], types)
    assert_values([9, nil], column(3, nil)**2)
    assert_values([nil], column(1) + nil)
  end

  test "comparing with a Ruby value is exact" do
    { column(-128, 0, 127, type: :int8) => [-129, -128, -0.5, 0, 1r / 3, 127, 127.5, 2**70, Float::INFINITY],
      column((2**53) + 1, 0) => [2.0**53], column(0, (2**64) - 1) => [-1, (2**64) - 1],
      column("b", "d") => %w[a b c d e],
      column(Time.at(1), Time.at(2), type: "timestamp[s]") => [Time.at(1), Time.at(1.5), Time.at(10**20)],
      column(Date.new(2000), Date.new(2001)) => [Date.new(2000), Date.new(2000, 6)] }.each do |values, others|
      others.product([%i[eq ==], %i[ne !=], %i[> >], %i[>= >=], %i[< <], %i[<= <=]]) do |other, (ours, theirs)|
        assert_values(values.to_a.map { _1.public_send(theirs, other) }, values.public_send(ours, other))
      end
    end
  end

  test "columns of numbers compare exactly, although no type holds both" do
    near = ->(*bases) { bases.product([-2049, -2048, -1, 0, 1, 1025]).map(&:sum) }
    signed = near[0, 2**53, -(2**53), (2**63) - 1026, 2049 - (2**63)]
    unsigned = near[2049, 2**53, 2**63, (2**64) - 1026]
    floats = [*signed, *unsigned].map(&:to_f).uniq + [-1.0.prev_float, 0.5, -1e300, Float::INFINITY, NAN]
    pools = { int64: signed, uint64: unsigned, float64: floats, int8: [-1, 1] }
    pools.keys.permutation(2) do |types|
      pairs = pools[types[0]].product(pools[types[1]])
      left, right = pairs.transpose.zip(types).map { |values, type| Column.new(values, type:) }
      assert_equal(pairs.map { |x, y| [x == y, x < y] }, left.eq(right).to_a.zip((left < right).to_a), types.inspect)
    end
  end

  test "isin neither rounds nor overflows" do
    assert_values([false, true], column((2**53) + 1, 3).isin([2**53, 0.5, 3.0, NAN, 2**70]))
    [[1, -1], Set[1], Cumo::Int8[1]].each { |set| assert_values([false, true], column((2**64) - 1, 1).isin(set)) }
    assert_refused(RangeError, /round 9007199254740993/) { column((2**53) + 1).isin(Cumo::DFloat[2**53]) }
  end

  test "nulls with no type take that of the other operand" do
    assert_values(%w[a], column(nil).fill_null("a"))
    assert_values([(2**53) + 1], column(nil).fill_null((2**53) + 1))
    assert_values([nil], column(nil) > Date.today)
    assert_raise(TypeError) { column(nil).cast(:float64).fill_null("a") }
  end

  test "a DateTime of the Julian calendar keeps its moment" do
    moment = DateTime.new(1500, 1, 1, 23, 0, 1.5r, "-02:00")
    assert_values([moment.gregorian.to_time.utc], column(moment))
  end

  test "columns compare across dictionaries and units" do
    assert_values([true, false, nil], column("b", "c", "a") < column("bb", "a", nil))
    assert_values([true], column(Time.at(1), type: "timestamp[s, tz=Asia/Tokyo]") < column(Time.at(1.5)))
    assert_values([false, true], column(false, true) > false)
  end

  test "types that do not combine are named" do
    assert_refused(TypeError, /needs numbers, not string/) { column("a") + 1 }
    assert_refused(TypeError, /string and int64/) { column("a") > 1 }
    assert_refused(TypeError, /needs bool values/) { column(1) & true }
    assert_refused(TypeError, /do not combine/) { column(Time.at(0)) > column(Time.at(0), type: "timestamp[us]") }
    assert_refused(TypeError, /date32 \* int64/) { column(Date.today) * 2 }
    assert_raise(Cumo::NArray::ShapeError) { column(1, 2) + column(1) }
  end

  test "dates count in days, and timestamps in seconds" do
    day = Date.new(2024, 2, 28)
    assert_values([day + 2, nil], column(day, nil) + 2)
    assert_values([day - 1], column(day, type: :date64) - 1)
    assert_values([59], column(day + 1) - Date.new(2024))
    assert_values([Time.at(61).utc], 60 + column(Time.at(1)))
    assert_values([-0.25], column(Time.at(1), type: "timestamp[s]") - Time.at(1.25))
    assert_values([Time.at(-1).utc], column(Time.at(-0.5)).cast("timestamp[s]"))
  end

  test "a date or a timestamp that leaves its type raises" do
    assert_refused(RangeError, /2024-01-01 00:00:00 UTC \+ 9467280000 does not fit timestamp\[ns\]/) do
      column(nil, Time.utc(2024), type: "timestamp[ns]") + (300 * 31_557_600)
    end
    { "date32" => 1, "date64" => 86_400_000, "timestamp[s]" => 1, "timestamp[ms]" => 10**3,
      "timestamp[us, tz=UTC]" => 10**6, "timestamp[ns]" => 10**9 }.each do |type, ticks|
      most = type == "date32" ? Cumo::Int32::MAX : Cumo::Int64::MAX
      high, low, zero = [most - ticks, ticks - most - 1, 0].map { column(_1).cast(type) }
      assert_equal([most, -most - 1], [high + 1, low - 1].map { _1.cast(:int64).max })
      [-> { high + 2 }, -> { 2 + high }, -> { low - 2 }, -> { high - column(-2, type: :int8) }, -> { zero + (2**63) },
       -> { zero - -(2**63) }, -> { zero + column((2**64) - 1) }].each { assert_raise(RangeError, type, &_1) }
    end
  end

  test "a shift or an interval may be longer than the type counts" do
    early, late = [1700, 2200].map { column(Time.utc(_1), type: "timestamp[ns]") }
    seconds = (Time.utc(2200) - Time.utc(1700)).to_i
    assert_equal([late, early], [early + seconds, late - seconds])
    assert_values([seconds.to_f], late - early)
    assert_values([-seconds.to_f], early - late)
    assert_values([1e-9], column(Time.utc(2200) + (1r / (10**9)), type: "timestamp[ns]") - late)
    first, last = [-(10**11), 10**11].map { column(_1 * 86_400_000).cast(:date64) }
    assert_values([2 * (10**11)], last - first)
    assert_values([1], column(86_400_000).cast(:date64) - column(1).cast(:date64))
  end

  test "a null takes a date nowhere" do
    hidden = Column.new(Cumo::Int64[Cumo::Int64::MAX, 1], valid: [false, true])
    assert_values([nil, Date.new(1970, 1, 2)], column(Date.new(1970), Date.new(1970)) + hidden)
    assert_values([nil, Time.at(2).utc], Column.new(column(Time.at(2**62), Time.at(1), type: "timestamp[s]"),
                                                    valid: [false, true]) + column(2**62, 1))
    none = column(type: "timestamp[ns]")
    [none + 1, none - none.fill_null(nil), column(type: :date64) - Date.today].each { assert_values([], _1) }
  end

  test "! works row by row" do
    assert_values([true, nil, false], !(column(1, nil, 3) > 1)) # rubocop:disable Style/InverseMethods
    assert_refused(TypeError, /! needs bool values, not int64/) { !column(1) }
  end

  test "the true or false of == is no row's value" do
    whole = column(1, 2) == column(1, 3)
    [true, whole].product(%i[& | ^]) do |value, operator|
      assert_refused(TypeError, /compare with eq/) { column(true, false).public_send(operator, value) }
    end
    assert_refused(TypeError, /compare with eq/) { column(1, 2, valid: whole) }
    assert_refused(TypeError, /compare with eq/) { column(1, 2).apply { |array| array == 1 } }
  end

  test "== compares whole columns, and takes any object" do
    assert_equal([true, false, false], [column(1, nil), column(1, 2), nil].map { column(1, nil) == _1 })
    ["x", :x, 1, 0.5, true, Date.today, Time.now].each do |value|
      own = column(value, nil)
      assert_equal([false, true, false], [own == value, own != value, own == [value, nil]])
      assert_equal([1, 1], [[value, own].index(own), [own, value].index(value)])
    end
  end

  test "a number beside float16 is rounded with the result" do
    half = ->(number) { column(number, nil, type: :float16) }
    assert_equal([half[0.01], half[100], half[97.65625]],
                 [half[1000] / 100_000, 100_000 / half[1000], half[2.0**-10] * 1e5])
    assert_values([true, nil], half[0.1].eq(0.1) & (0.1 <= half[0.1])) # rubocop:disable Style/YodaCondition
  end

  test "a list's integers are not rounded for the floats beside them" do
    assert_refused(RangeError, /would round 9007199254740993/) { column((2**53) + 1, nil, 0.5) }
    assert_values([2.0**60, 0.5], column(2**60, 0.5))
    assert_values([2.0**53, 0.5], column((2**53) + 1, 0.5, type: :float64))
  end

  test "isin and fill_null" do
    assert_values([false, true], column(1, nil).isin([nil]))
    assert_values([false, false], column("a", nil).isin([]))
    assert_values([true, true, true], column(0.1, NAN, -0.0, type: :float32).isin([0.1, NAN, 0]))
    assert_values([true, false], column(Time.at(1), Time.at(2), type: "timestamp[s]").isin([Time.at(1), Time.at(2.5)]))
    assert_equal(column(1, 0, type: :int8), column(1, nil, type: :int8).fill_null(0))
    assert_values([1.0, NAN], column(1, nil).fill_null(NAN))
    assert_values([true, false], column(true, nil).fill_null(false))
  end

  test "apply computes with arrays" do
    assert_values([5.0, nil, nil], column(3, nil, 1).apply(column(4, 1, nil)) { |x, y| Cumo::NMath.hypot(x, y) })
    assert_raise(Cumo::NArray::ShapeError) { column(1, 2).apply { |x| x[0..0] } }
  end

  test "columns with no rows" do
    POOLS.each do |type, pool|
      none = column(type:)
      [none.eq(pool[0]), none.isin(pool), none.fill_null(pool[0])].each { |result| assert_values([], result) }
      assert_equal([0, nil], [none.count, none.min])
    end
    assert_values([], (column(type: :int8) / 2).abs)
    assert_values([], column(type: :int64) > column(type: :float32))
  end
end
