# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/frame_samples"

class FrameTest < Test::Unit::TestCase
  include FrameSamples

  def sales = Frame.new(city: ["Oslo", "Lima", "Oslo", nil], price: [3.5, nil, 4, NAN], count: Cumo::Int32[1, 2, 3, 4])

  test "a frame tells its shape, names and types" do
    assert_equal([[4, 3], %w[city price count]], [sales.shape, sales.names])
    assert_equal(%w[string float64 int32], sales.types.values)
    assert_equal([[0, 0], true], [Frame.new.shape, Frame.new(a: []).empty?])
  end

  test "a frame does not see writes to what it was made from, or to what it gave out" do
    array = Cumo::Int32[1, 2]
    word = +"a"
    frame = Frame.new(n: array.inplace, s: [word, word])
    array[0] = 9
    word << "b"
    frame[:n].to_narray[1] = 9
    frame[:n].apply { |n| n.inplace + 5 }
    assert_columns({ n: [1, 2], s: %w[a a] }, frame)
  end

  test "bad columns are named" do
    assert_refused(Cumo::NArray::ShapeError, /"b" has 1 rows, but "a" has 2/) { Frame.new(a: [1, 2], b: [1]) }
    assert_refused(Cumo::NArray::ShapeError, /"a".*one axis/) { Frame.new(a: Cumo::Int8[[1]]) }
    assert_refused(TypeError, /"a".*mix Integer and String/) { Frame.new(a: [1, "x"]) }
    assert_refused(TypeError, /"a".*DComplex/) { Frame.new(a: Cumo::DComplex[1]) }
    assert_refused(TypeError, /"a".*not Integer/) { Frame.new(a: 5) }
    assert_refused(ArgumentError, /"a".*UTF-8/) { Frame.new(a: ["\xFF"]) }
    assert_refused(Encoding::UndefinedConversionError, /"a"/) { Frame.new(a: [String.new("\x81", encoding: "CP1252")]) }
    assert_refused(ArgumentError, /two columns are named "a"/) { Frame.new("a" => [1], a: [2]) }
    assert_refused(KeyError, /no column "town" among/) { sales[:town] }
    assert_refused(TypeError, /Hash/) { Frame.new([[1]]) }
    assert_refused(TypeError, /cannot be marshalled/) { Marshal.dump(sales) }
  end

  test "select, drop and rename" do
    assert_equal(%w[count city], sales.select(:count, "city").names)
    assert_equal(%w[price], sales.drop(%i[city count]).names)
    assert_equal(%w[price city count], sales.rename(city: :price, price: :city).names)
    assert_refused(ArgumentError, /filter/) { sales.select { _1[:price] > 1 } }
    assert_raise(KeyError) { sales.drop(:town) }
    assert_raise(KeyError) { sales.rename(town: :place) }
    assert_raise(ArgumentError) { sales.rename(city: :price) }
  end

  test "assign adds and replaces columns in turn" do
    frame = sales.assign(count: sales[:count] * 2, total: -> { _1[:count] * _1[:price] }, kind: "x", gap: nil)
    assert_columns({ count: [2, 4, 6, 8], total: [7.0, nil, 24.0, NAN], kind: %w[x x x x], gap: [nil] * 4 },
                   frame.drop(:city, :price))
    assert_refused(Cumo::NArray::ShapeError, /"x" has 1 rows/) { sales.assign(x: [1]) }
    assert_columns({ x: [1], y: [2] }, Frame.new.assign(x: [1], y: 2))
  end

  test "a computed column is one kernel" do
    needs_fusion
    frame = Frame.new(a: Cumo::DFloat.new(5000).seq + 1, b: Cumo::Int32.new(5000).seq + 1).evaluate
    assert_stats(launches: 1, syncs: 0) { frame.assign(c: ((frame[:a] * 2) + frame[:b]) / 3).evaluate }
  end

  test "filter takes a column, a block, bits or a list" do
    filtered = [sales.filter(sales[:city].eq("Oslo")), sales.filter { _1[:price] > 1 },
                sales.filter(Cumo::Bit[1, 0, 1, 0]), sales.filter([true, nil, true, false])]
    filtered.each { |frame| assert_columns({ city: %w[Oslo Oslo], price: [3.5, 4.0], count: [1, 3] }, frame) }
    assert_refused(TypeError, /compare with eq/) { sales.filter(sales[:city] == "Oslo") }
    assert_refused(TypeError, /needs bool values, not int32/) { sales.filter(sales[:count]) }
    assert_raise(Cumo::NArray::ShapeError) { sales.filter([true]) }
  end

  test "== is not taken for a condition, on either side of an operator" do
    many = sales[:count] > 1
    %i[== !=].each do |operator|
      oslo = sales[:city].public_send(operator, "Oslo")
      [proc { many & oslo }, proc { oslo & many }, proc { many | oslo }, proc { oslo ^ many },
       proc { oslo }].each do |condition|
        assert_refused(TypeError, /compare with eq/) { sales.filter(condition.call) }
        assert_refused(TypeError, /compare with eq/) { sales.assign(chosen: condition) }
      end
    end
    assert_columns({ few: [true, false, false, false], all: [true] * 4 },
                   sales.assign(few: !many, all: true).select(:few, :all))
  end

  test "assign refuses what == of a column and a value gave, and still takes a constant" do
    frame = Cumo::DataFrame.new(c: %w[x y], n: [1, 2])
    assert_refused(TypeError, /compare with eq/) { frame.assign(flag: frame[:c] == "x") }
    assert_refused(TypeError, /compare with eq/) { frame.assign(twice: frame[:n] * 2, flag: frame[:n] != 1) }
    assert_refused(TypeError, /compare with eq/) { frame.assign(odd: frame[:n] - 1 == 2) }
    assert_equal([false, false], frame.assign(flag: false)[:flag].to_a)
    assert_equal([true, true], frame.assign(same: frame[:n] == frame[:n] * 1)[:same].to_a)
  end

  test "sums and means do not overflow on the way" do
    large = 2.0**1023
    frame = Cumo::DataFrame.new(k: [1, 1, 2, 2, 2, 2, 3, 3], v: [*[large] * 4, -large, -large, 1e-300, nil])
    totals = frame.group_by(:k).aggregate(sum: %i[sum v], mean: %i[mean v]).to_h.values_at("sum", "mean")
    assert_equal([[Float::INFINITY, 0, 1e-300], [large, 0, 1e-300]], totals)
    assert_equal(large, frame.head(4)[:v].mean)
  end

  test "take reads a range's enumerator as the range" do
    frame = Cumo::DataFrame.new(n: [1, 2])
    assert_equal([frame] * 2, [frame.take((0..-1).each), frame.take((0..-1).lazy)])
  end

  data(:type, %i[float16 float32 float64])
  test "0.0 and -0.0 are one key" do |data|
    frame = Frame.new(key: Column.new([0.0, 1, nil, -0.0], **data), same: [1] * 4, row: [0, 1, 2, 3])
    assert_columns({ key: [0.0, 1.0, nil], count: [2, 1, 1] }, frame.group_by(:key).count)
    assert_values([2, 1, 1], frame.group_by(:same, :key).count[:count])
    [[0.0], [-0.0], [0]].each do |key|
      assert_values([0, 3], frame.join(Frame.new(key:), on: :key)[:row])
      assert_values([true, false, false, true], frame[:key].isin(key))
    end
    assert_equal([[0, 3, 1, 2], [1, 0, 3, 2]], %i[asc desc].map { frame.sort_by(key: _1)[:row].to_a })
  end

  test "head, tail and take" do
    picked = [sales.head(2), sales.tail(1), sales.tail(9), sales.head(0), sales.take([-1, 0, 0]), sales.take([])]
    assert_equal([[1, 2], [4], [1, 2, 3, 4], [], [4, 1, 1], []], picked.map { _1[:count].to_a })
    assert_raise(IndexError) { sales.take([4]) }
    assert_raise(IndexError) { sales.head(0).take([0]) }
    assert_raise(TypeError) { sales.take([0, nil]) }
    assert_raise(ArgumentError) { sales.head(-1) }
  end

  test "take reads a range as an array does" do
    picked = [1..-1, 2.., ...-3, (0..) % 2, 2...2].map { |range| sales.take(range)[:count].to_a }
    assert_equal([[2, 3, 4], [3, 4], [1], [1, 3], []], picked)
  end

  test "no integer is rounded to be kept or matched" do
    id = (2**53) + 1
    ids = Frame.new(k: [id, nil])
    floats = Frame.new(k: [2.0**53])
    [-> { ids.concat(floats) }, -> { floats.join(ids, on: :k) }, -> { ids[:k].fill_null(0.5) }]
      .each { |work| assert_refused(RangeError, /would round #{id}/, &work) }
    assert_equal(1, Frame.new(k: [2**53]).join(floats, on: :k).size)
    assert_values([nil, id, nil], Frame.new(k: []).concat(Frame.new(k: [nil]), ids)[:k])
    assert_values([1], Frame.new(k: [(2**64) - 1, 1]).join(Frame.new(k: [1]), on: :k)[:k])
  end

  test "concat merges dictionaries and widens types" do
    more = Frame.new(count: [2**40], price: [1], city: ["Bern"])
    assert_columns({ city: [nil, "Bern"], price: [NAN, 1.0], count: [4, 2**40] },
                   sales.tail(1).concat(sales.head(0), more))
    assert_raise(ArgumentError) { sales.concat(more.drop(:city)) }
  end

  test "sort_by takes names and directions" do
    assert_values([2, 3, 1, 4], sales.sort_by(:city, price: :desc)[:count])
    assert_equal(sales.head(0), sales.head(0).sort_by(:city))
    assert_refused(ArgumentError, /:asc or :desc/) { sales.sort_by(city: :down) }
  end

  test "groups are in the keys' order, and the short forms name their columns" do
    groups = sales.group_by(:city)
    assert_columns({ city: ["Lima", "Oslo", nil], count: [1, 2, 1] }, groups.count)
    assert_columns({ price_sum: [nil, 7.5, NAN], count_sum: [2, 4, 4] }, groups.sum.drop(:city))
    assert_values([0, 2, 1], groups.count(:price)[:price_count])
    { mean: [2.0, 2.0, 4.0], min: [2, 1, 4], max: [2, 3, 4] }.each do |function, expected|
      assert_values(expected, groups.public_send(function, :count)["count_#{function}"])
    end
  end

  test "bad aggregates are named" do
    groups = sales.group_by(:count)
    assert_refused(TypeError, /"city_sum".*string has no sum/) { groups.sum(:city) }
    assert_refused(ArgumentError, /unknown aggregate :median/) { groups.aggregate(x: %i[median price]) }
    assert_refused(ArgumentError, /\[function, column\]/) { groups.aggregate(x: :sum) }
    assert_refused(ArgumentError, /two columns/) { groups.count }
  end

  test "integer sums are exact, or raise" do
    frame = Frame.new(key: [0, 0, 0, 1], n: [Cumo::Int64::MAX, 2, -3, (2**53) + 1])
    assert_values([Cumo::Int64::MAX - 1, (2**53) + 1], frame.group_by(:key).sum[:n_sum])
    assert_refused(RangeError, /does not fit int64/) { frame.head(2).group_by(:key).sum }
    assert_raise(RangeError) { Column.new([2**63, 2**63]).sum }
  end

  test "keys at the ends of their types" do
    { int8: [127, -128], int32: [(2**31) - 1, (2**31) - 3], int64: [(2**63) - 1, -(2**63)],
      uint32: [(2**32) - 1, (2**32) - 2], uint64: [(2**64) - 1, (2**64) - 9],
      float16: [2.0, -1.0] }.each do |type, (high, low)|
      frame = Frame.new(key: Column.new([high, nil, low, high], type:))
      assert_columns({ key: [low, high, nil], count: [1, 2, 1] }, frame.group_by(:key).count)
    end
  end

  # These reach the parts that the CPU cuts a column into, and a GPU's cached and uncached bins.
  data("one" => [1, 1], "few" => [7, 1], "thousands" => [5003, 1], "scattered" => [5003, 10**12])
  test "many rows in groups" do |(count, spacing)|
    n = Cumo::Int64.new(count * (200_000 / count)).seq
    result = Frame.new(key: n % count * spacing, n:, x: n * -0.5).group_by(:key)
                  .aggregate(rows: :count, sum: %i[sum n], least: %i[min n], mean: %i[mean x], most: %i[max x])
    grid = n.reshape(nil, count)
    expected = Frame.new(key: grid[0, true] * spacing, rows: Cumo::Int64.new(count).fill(grid.shape[0]),
                         sum: grid.sum(axis: 0), least: grid[0, true], mean: (grid * -0.5).mean(axis: 0),
                         most: grid[0, true] * -0.5)
    assert_equal(expected, result)
  end

  test "a join's keys may differ in name and width" do
    other = Frame.new(id: Column.new([3, 1, 3], type: :uint8), city: %w[c a d])
    assert_columns({ count: [1, 3, 3], city2: %w[a c d] },
                   sales.join(other, on: { count: :id }, suffix: "2").drop(:city, :price))
    assert_values([nil] * 4, sales.join(Frame.new(count: [9], x: ["x"]), on: :count, how: :left)[:x])
  end

  test "bad joins are named" do
    assert_refused(TypeError, /"city".*string and int32/) { sales.join(sales, on: { city: :count }) }
    assert_refused(ArgumentError, /:inner or :left/) { sales.join(sales, on: :city, how: :outer) }
    assert_refused(ArgumentError, /needs a key/) { sales.join(sales, on: []) }
    assert_refused(ArgumentError, /two columns/) { sales.join(sales, on: :city, suffix: "") }
    assert_raise(RangeError) { Frame.new(k: [(2**64) - 1]).join(Frame.new(k: [-1]), on: :k) }
  end

  test "to_narray gives a matrix in a dtype that holds every column" do
    assert_equal([[3.5, 1], [-1, 2], [4, 3]], sales.drop(:city).head(3).to_narray(null: -1).to_a)
    mixed = Frame.new(a: Cumo::UInt8[200], b: Cumo::Int8[-1], c: [true])
    assert_equal([Cumo::Int16, [[200, -1, 1]]], mixed.to_narray.then { [_1.class, _1.to_a] })
    assert_instance_of(Cumo::SFloat, mixed.to_narray(Cumo::SFloat))
    assert_equal([0, 3], mixed.head(0).to_narray.shape)
    assert_refused(ArgumentError, /"price".*nulls/) { sales.drop(:city).to_narray }
    assert_refused(TypeError, /"city".*strings/) { sales.to_narray(null: 0) }
    assert_refused(RangeError, /"a".*200 does not fit int8/) { mixed.to_narray(Cumo::Int8) }
    assert_refused(RangeError, /NaN does not fit/) { Frame.new(a: [1, nil]).to_narray(Cumo::Int32, null: NAN) }
    assert_refused(TypeError, /no dtype/) { mixed.to_narray(:int8) }
  end

  test "frames are equal by names, types and values" do
    assert_equal(sample_frame(20), sample_frame(20))
    [sales.head(3), sales.select(:price, :city, :count), sales.assign(count: [1, 2, 3, 4]),
     sales.assign(city: %w[Oslo Lima Oslo Lima]), sales.assign(price: [3.5, 0, 4, NAN]), nil]
      .each { |other| assert_not_equal(sales, other) }
  end

  test "the table aligns its cells, and leaves out the middle" do
    frame = sales.assign(day: Date.new(2024, 2, 29), city: ["東京", "", "", "null"])
    assert_equal(<<~TEXT.chomp, frame.to_s(rows: 2, columns: 3))
      Cumo::DataFrame#shape=[4,4]
      city      price  ...  day
      string  float64  ...  date32
      東京        3.5  ...  2024-02-29
      ...         ...  ...  ...
      "null"      NaN  ...  2024-02-29
    TEXT
    assert_equal("Cumo::DataFrame#shape=[0,0]", Frame.new.inspect)
  end

  test "the table shows no false digit" do
    assert_equal(%w[1234567.0 -12345.67 0.333333 1.23457e+20],
                 Column.new([1_234_567.0, -12_345.671, 1 / 3.0, 1.234567e20]).to_s.split.last(4))
  end

  test "text in a table stays text" do
    frame = Frame.new("<b>\e[2J" => ["<script>&\"", "a\nb\u202E\u009B", "x" * 99])
    assert_not_match(/[\e\u202E\u009B]|x{40}/, frame.to_s + frame.to_html)
    assert_equal(6, frame.to_s.lines.size)
    assert_equal(%w[table caption thead tr th tbody td], frame.to_html.scan(/<(\w+)/).flatten.uniq)
    assert_include(frame.to_html, "&lt;script&gt;&amp;")
  end

  test "showing a frame fetches only the rows shown" do
    needs_devices
    frame = Frame.new(n: Cumo::Int64.new(100_000).seq * 2).evaluate
    assert_operator(stats_during { frame.inspect }[:bytes_to_host], :<, 1000)
  end
end
