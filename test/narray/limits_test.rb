# frozen_string_literal: true

require_relative "../test_helper"

# Input past a limit is refused before it is walked, and input below costs in proportion.
# Runs in one configuration.
class LimitsTest < Test::Unit::TestCase
  include Cumo

  ENDLESS = [0.., (0..).step(-1), (0..2).step(Float::NAN), -Float::INFINITY..4, [1, 2].cycle].freeze
  TAKERS = {
    "DFloat.cast" => ->(list) { DFloat.cast(list) }, "NArray[]" => ->(list) { NArray[list] },
    "RObject.cast" => ->(list) { RObject.cast(list) }, "asarray" => ->(list) { DFloat.asarray(list) },
    "vstack" => ->(list) { DFloat.vstack(list) }, "RObject.concatenate" => ->(list) { RObject.concatenate(list) },
    "repeat" => ->(list) { DFloat[1].repeat(list) }, "sin" => ->(list) { NMath.sin(list) },
    "a column" => ->(list) { Cumo::DataFrame::Column.new(list) }
  }.freeze

  def nested(depth, width = 1) = depth.times.reduce(1) { |inner, _| [inner] * width }

  def record_within(depth)
    (depth - 1).times.reduce(Cumo::Struct.new { int8 :a }) { |inner, _| Cumo::Struct.new { add_type inner, :a } }
  end

  def objects_for
    before = GC.stat(:total_allocated_objects)
    yield
    GC.stat(:total_allocated_objects) - before
  end

  data(TAKERS)
  test "a sequence that never ends, or that nothing could hold, is refused" do |taker|
    ENDLESS.each { |sequence| assert_raise(RangeError) { taker.call(sequence) } }
    assert_raise_message(/2\*\*55/) { taker.call(0..(2**62)) }
    assert_raise(NoMemoryError) { taker.call(0..(2**54)) }
  end

  test "the axes of a norm end with the array's, or are refused" do
    assert_equal(5.0, Cumo::Linalg.norm(DFloat[3, 4], axis: 0..))
    [*ENDLESS.drop(2), 0..(2**54)].each do |axis|
      assert_raise_message(/one or two different axes/) { Cumo::Linalg.norm(DFloat[3, 4], axis:) }
    end
  end

  test "an endless index, and more parts than could be listed, are refused" do
    assert_raise(RangeError) { DFloat[1, 2][[0, 1].cycle] }
    assert_raise(ArgumentError) { DFloat[1, 2].split(2**62) }
  end

  data(TAKERS.slice("DFloat.cast", "NArray[]", "RObject.cast", "sin"))
  test "lists that share their rows are refused without a visit to each" do |taker|
    assert_raise(ArgumentError, NoMemoryError) { taker.call(nested(20, 100)) }
  end

  data(:dtype, [NArray, DFloat, RObject])
  test "lists nest 32 deep and no deeper" do |data|
    assert_equal([1] * 32, data[:dtype].cast(nested(32)).shape)
    [33, 100_000].each { |depth| assert_raise_message(/more than 32 deep/) { data[:dtype].cast(nested(depth)) } }
  end

  test "arrays have 32 axes and 2**55 elements, and no more" do
    assert_equal([32, 2**55], [DFloat.new([1] * 32).ndim, Bit.new(2**55).size])
    assert_raise(ArgumentError) { DFloat.new([1] * 32).expand_dims(0) }
    assert_raise(ArgumentError) { Bit.new((2**55) + 1) }
  end

  test "records nest 16 deep and no deeper, at a cost that does not double with each level" do
    assert_raise_message(/more than 16 deep/) { record_within(17) }
    half, whole = [record_within(8), record_within(16)].map { |record| objects_for { record.new(2).dup.fill(3) } }
    assert_operator(whole, :<, 20 * half)
    assert_equal([3, 3], record_within(16).new(2).fill(3).to_a.flatten)
  end

  test "a field is found without a look at every other" do
    steps = [20, 200].map do |count|
      record = -> { Cumo::Struct.new { count.times { |i| int8 :"f#{i}" } }.cast(1).to_binary }
      blocks = 0
      TracePoint.new(:b_call) { blocks += 1 }.enable { record.call }
      blocks
    end
    assert_operator(steps[1], :<, 12 * steps[0])
  end

  test "a tile kernel chains 512 operations, and no more" do
    adding = Cumo.tile_kernel do |x, count:|
      store(x, arange(2), count.times.reduce(load(x, arange(2))) { |tile, _| tile + 1 })
    end
    array = DFloat[1, 2]
    adding.call(array, grid: 1, count: 500)
    assert_equal([501, 502], array.to_a)
    assert_raise_message(/more than 512 operations/) { adding.call(array, grid: 1, count: 520) }
  end

  test "a kernel's loops nest 8 deep, and no deeper" do
    nesting = Cumo.kernel do |x, depth:|
      enter = ->(left) { left.zero? || repeat(1) { enter.call(left - 1) } }
      enter.call(depth)
      x + 1
    end
    assert_equal([2], nesting.call(Int32[1], depth: 8).to_a)
    assert_raise_message(/nested more than 8 deep/) { nesting.call(Int32[1], depth: 9) }
  end

  test "a trace that runs away is stopped part way" do
    rounds = 0
    chain = lambda do |sum|
      20_000.times do
        rounds += 1
        sum += 1
      end
      sum
    end
    assert_raise_message(/more than 4096 operations/) { Cumo.kernel { |x| chain.call(x) }.call([1]) }
    tiled = Cumo.tile_kernel { |x| store(x, arange(2), chain.call(load(x, arange(2)))) }
    assert_raise_message(/more than 4096 operations/) { tiled.call(DFloat[1, 2], grid: 1) }
    assert_operator(rounds, :<=, 2 * 4096)
  end

  test "unused and repeated operations, and a loop's discarded passes, leave a kernel within its limits" do
    wasteful = Cumo.kernel do |x|
      sum = 0
      repeat(2) do
        3000.times.reduce(x) { |unused, _| unused + x }
        sum += x
      end
      Array.new(5000) { sum * 2 }.last
    end
    assert_equal([6], wasteful.call(DFloat[1.5]).to_a)
  end

  test "a recursion that never ends is refused, and one that ends is not" do
    inlined = Cumo.kernel { |x| inlined.call(x) + 1 }
    nested = Cumo.kernel { |x| nested.call([1]) + x }
    helper = ->(x) { helper.call(x) }
    { inlined => 256, nested => 8, Cumo.kernel { |x| helper.call(x) } => 1024 }.each do |kernel, depth|
      assert_match(/more than #{depth} deep/, assert_raise(KernelError) { kernel.call([1]) }.message)
    end
    counting = Cumo.kernel { |x, left:| left.zero? ? x : counting.call(x, left: left - 1) + 1 }
    assert_equal([201], counting.call(Int32[1], left: 200).to_a)
  end

  test "a huge order of expm costs no more than its terms that are not zero" do
    assert_in_delta(Math::E, Cumo::Linalg.expm(DFloat[[1]], 2**64)[0], 1e-14)
  end

  test "an array that holds itself can be shown, and is no number" do
    array = RObject.new(1)
    array.fill(array)
    assert_equal("Cumo::RObject#shape=[1]\n[Cumo::RObject#shape=[1][...]]", array.inspect)
    [array, record_within(1).new(1)].product(%i[to_i to_f to_c]) do |holder, conversion|
      assert_raise(TypeError) { holder.public_send(conversion) }
    end
  end

  test "a number in an array that is flagged as inplace is not written to" do
    offset = Int32[1].inplace
    assert_equal([[0, 1], [0, 0]], Int32.ones(2, 2).triu(offset).to_a)
    assert_raise(NoMethodError) { Bit.linspace(offset, 5) }
    assert_raise(TypeError) { DFloat[1, 2, 4].cov(ddof: offset) }
    assert_equal([1], offset.to_a)
  end

  test "an inplace array that is given for a list of arrays is not written to" do
    objects = RObject[1, 2].inplace
    [DFloat.column_stack(objects), RObject.hstack(objects)].each { |joined| assert_equal([1, 2], joined.to_a.flatten) }
    assert_equal([Integer] * 2, objects.to_a.map(&:class))
  end

  test "a long chain of results or of views is computed and released without recursion" do
    chained = Fiber.new do
      sum = 20_000.times.reduce(DFloat.zeros(1025)) { |array, _| array + 1 }
      [sum[0], 20_000.times.reduce(Int32[1, 2]) { |view, _| view.reverse }.to_a].tap { GC.start }
    end
    assert_equal([20_000, [1, 2]], chained.resume)
  end
end
