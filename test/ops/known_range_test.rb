# frozen_string_literal: true

require_relative "../test_helper"

# What is known of integers spares indices and divisors their checks.
class KnownRangeTest < Test::Unit::TestCase
  SIZE = 40_000
  ROWS = 50

  setup { @table = Cumo::SFloat.new(ROWS, 2).seq.evaluate }

  # Nothing is known of what comes from bytes.
  def unknown(values, dtype = Cumo::Int32) = dtype.from_binary(dtype.cast(values).to_binary)
  def cycle(range) = unknown(range.cycle.first(SIZE))
  def scores = Cumo::SFloat.new(SIZE, ROWS).rand
  def assert_rows(indices, rows) = assert_equal(indices.to_a.map { 2.0 * (_1 % ROWS) }, rows[true, 0].to_a)

  SOURCES = {
    seq: -> { Cumo::Int32.new(SIZE).seq / 800 },
    remainder: -> { cycle(-999..999) % ROWS },
    clip: -> { cycle(-999..999).clip(0, ROWS - 1) },
    mask: -> { cycle(-999..999) & 31 },
    arithmetic: -> { ((cycle(-999..999) % 5).abs * 10) + 9 },
    cast: -> { Cumo::UInt64.cast(Cumo::Int8.cast(cycle(-999..999).clip(0, 9))) },
    bits: -> { Cumo::Int32.cast(scores[true, 0] > 0.5) },
    argmax: -> { scores.argmax(axis: 1) },
    short_argmin: -> { scores[true, 0..2].argmin(axis: 1) },
    max_index: -> { scores.max_index(axis: 1) / SIZE },
    argsort: -> { scores.argsort(axis: 1)[true, 3] },
    sort_index: -> { scores[true, 0].sort_index / 800 },
    where: -> { (scores[true, 0] < 2).where / 800 },
    rand: -> { Cumo::Int32.new(SIZE).rand(-ROWS, ROWS) },
    rand_again: -> { cycle(0..999).rand(ROWS) },
    permutation: -> { Cumo::Random::Generator.new(seed: 1).permutation(SIZE) / 800 },
    gathered: -> { Cumo::Int32.new(SIZE).rand(ROWS)[cycle(0..999)] }
  }.freeze

  data(:source, SOURCES.keys)
  test "indices of a known range are not checked" do |data|
    indices = instance_exec(&SOURCES[data[:source]]).evaluate
    rows = nil
    assert_stats({ syncs: 0, **(fusion? ? { launches: 1 } : {}) }) { rows = @table[indices, true] }
    assert_rows(indices, rows)
  end

  test "indexing by an argmax never waits" do
    values = scores.evaluate
    assert_stats({ syncs: 0 }) { 3.times { @table[(values * 2).argmax(axis: 1), true].sum(axis: 1).evaluate } }
  end

  test "a few numbers on the host tell their range" do
    omit_if(ENV["CUMO_HOST_LIMIT"] == "0", "needs small arrays on the host")
    grid = Cumo::Int32.new(SIZE, 2).rand(5)
    assert_stats({ syncs: 0 }) { @table[(grid + Cumo::Int32[10, 20]).flatten, true] }
    assert_stats({ syncs: 0 }) { @table[(grid + (Cumo::Int32.new(2).seq * 45)).flatten, true] }
    [Cumo::Int32[10, 46], Cumo::Int32.new(2).seq * 46].each do |offsets|
      assert_raise(IndexError) { @table[(grid + offsets).flatten, true] }
    end
  end

  data(:low, [0, -ROWS])
  data(:dtype, %i[Int8 Int32 Int64])
  test "unchanged indices are checked and copied once" do |data|
    indices = unknown((data[:low]...ROWS).cycle.first(SIZE), Cumo.const_get(data[:dtype]))
    assert_stats({ syncs: [device_count, 1].min }) { @table[indices, true] }
    assert_stats({ syncs: 0, launches: 0 }) { 3.times { @table[indices, true] } }
    assert_rows(indices, @table[indices, true])
  end

  test "one array indexes axes of several sizes" do
    [cycle(0..9), cycle(-10..9)].product([10, 30, 10]) do |indices, size|
      assert_equal(indices.to_a.map { _1 % size }, Cumo::Int32.new(size).seq[indices].to_a)
      error = assert_raise(IndexError) { Cumo::Int32.new(9).seq[indices] }
      assert_match(/\Aindex (9|-10) is out of range for size 9\z/, error.message)
    end
  end

  test "slices of a permutation share one check and one copy" do
    needs_devices
    order = (0...SIZE).to_a.shuffle(random: Random.new(1))
    indices = unknown(order)
    values = Cumo::Int32.new(SIZE).seq.evaluate
    values[indices[0...100]]
    parts = [100...200, 7..7, (5..).step(3), (300..200).step(-2)]
    views = nil
    assert_stats({ syncs: 0, launches: 0 }) { views = parts.map { values[indices[_1]] } }
    assert_equal(parts.map { order[_1] }, views.map(&:to_a))
    assert_equal(order[100...200].map { order[_1] }, values[indices][indices[100...200]].to_a)
  end

  test "a store through new indices waits for nothing" do
    needs_devices
    values = Cumo::Int32.new(SIZE).seq.evaluate
    target = Cumo::Int32.zeros(ROWS).to_device(0)
    assert_stats({ syncs: 0 }) { target[values % ROWS] = values }
    assert_equal([*(SIZE - ROWS)...SIZE], target.to_a)
  end

  test "a permutation is searched for repeats once" do
    indices = unknown((0...SIZE).to_a.reverse)
    values = Cumo::Int32.new(SIZE).seq.evaluate
    target = Cumo::Int32.zeros(SIZE)
    2.times { (target[indices] = values) && target.evaluate }
    assert_stats({ syncs: 0, launches: 1 }) { (target[indices] = values) && target.evaluate }
    indices[0] = 0
    target[indices] = values + 1
    assert_equal([SIZE, 0], [target[0], target[-1]])
  end

  test "a part says nothing of the rest" do
    values = unknown([*[1] * SIZE, 0, ROWS, -2**31])
    part = values[0...SIZE]
    2.times { [@table[part, true], 1 / part, part.abs, part.bincount] }
    assert_raise(IndexError) { @table[values[1..-2], true] }
    assert_raise(ZeroDivisionError) { 1 / values }
    assert_raise(Cumo::NArray::ValueError) { values.abs }
    assert_raise(ArgumentError) { values.bincount }
  end

  test "a divisor and the operand of abs are checked once" do
    values = cycle([-3, 5])
    [values / values, values.abs]
    assert_stats({ syncs: 0 }) { [7 / values, 7 % values, values.reciprocal, values.abs, 7 / values.abs] }
    assert_raise(ZeroDivisionError) { 7 / (values + 3) }
    assert_raise(ZeroDivisionError) { 7 / Cumo::Int8.cast(cycle([256, 1]).tap(&:reciprocal)) }
  end

  test "known ranges spare division, abs, clip and bincount their waits" do
    counts = Cumo::Int32.new(SIZE).seq(1)
    labels = Cumo::Int32.new(SIZE).rand(10)
    assert_stats({ syncs: 0 }) do
      [labels / counts, (labels - counts).abs, counts.clip(labels, labels + 9), labels.bincount(minlength: 10)]
    end
    assert_equal(3, (cycle(0..2) % 10).bincount.size)
  end

  STEPS = [
    *%i[+ - * & | ^ >>].map { |op| ->(x, y) { x.send(op, y) } },
    ->(x, y) { x / (y | 1) }, ->(x, y) { x % (y | 1) }, ->(x, y) { x / ((y & 7) + 1) }, ->(x, y) { x % ((y & 7) + 1) },
    ->(x, y) { x.class.maximum(x, y) }, ->(x, y) { x.class.minimum(x, y) }, ->(x, y) { x.clip(y & 3, (y & 7) + 3) },
    ->(x, y) { x.class.cast(x > y) }, ->(x, _) { -x }, ->(x, _) { x.square }, ->(x, _) { (x | 1).abs },
    ->(x, _) { (x / 2).abs }, ->(x, _) { x.class.cast(Cumo::UInt8.cast(x)) }, ->(x, y) { x.dup.inplace - y }
  ].freeze

  def leaf(dtype, random)
    start = random.rand(-130..130)
    start = [start, start.abs % 9, dtype::MAX - start.abs, dtype::MIN + start.abs].sample(random:)
    dtype.new(1100).seq(start, random.rand(-1..1)).then { random.rand < 0.7 ? _1 % random.rand(1..12) : _1 }
  end

  def expression(dtype, random, depth = 2)
    return leaf(dtype, random) if depth.zero?

    STEPS.sample(random:).call(*Array.new(2) { expression(dtype, random, random.rand(depth)) }).out_of_place!
  end

  data(:dtype, INTEGERS)
  test "no value lies outside the range that is derived for it" do |data|
    random = Random.new(INTEGERS.index(data[:dtype]))
    (device_count.zero? ? 400 : 10).times do
      values = expression(Cumo.const_get(data[:dtype]), random)
      list = values.to_a
      too_short = [list.max, -list.min - 1].max.clamp(..(2**55))
      assert_raise(ZeroDivisionError) { 1 / values } if list.include?(0)
      assert_raise(ArgumentError) { values.dup.bincount(minlength: 300) } if list.min.negative?
      assert_raise(IndexError) { Cumo::Int8.new(too_short)[values] } if too_short.positive?
    end
  end
end
