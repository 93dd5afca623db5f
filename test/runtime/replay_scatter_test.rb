# frozen_string_literal: true

require_relative "../test_helper"

# Writes through indices that may repeat, whose values only a replay knows.
class ReplayScatterTest < Test::Unit::TestCase
  Replay = Cumo.const_get(:Replay)

  def traced(*arrays) = Replay.new.tap { |replay| replay.trace(arrays) { |inner| [yield(*inner)] } }

  def noise(dtype, *shape)
    values = Cumo::DFloat.new(*shape).rand(-50, 50)
    return values + (values.reverse * 1i) if dtype == Cumo::DComplex

    dtype == Cumo::Bit ? values.gt(0) : dtype.cast(values)
  end

  # All one, few, any, and as many different ones as there can be.
  def index_lists(count, extent)
    [Cumo::Int32.new(count).fill(-1), Cumo::Int32.new(count).rand(3), Cumo::Int32.new(count).rand(-extent, extent),
     Cumo::Int32.new(count).seq.reverse % extent]
  end

  # The plain op is given indices on a device too, where sums have another order than on the host.
  def assert_replays(target, lists, values, &)
    replay = traced(target, lists.first, values, &)
    lists.each do |list|
      replayed = placed(target.dup)
      plain = yield(placed(target.dup), placed(list), placed(values))
      replay.run([replayed, list, values], [])
      assert_equal(plain.to_binary, replayed.to_binary)
    end
  end

  def placed(array) = device_count.zero? ? array : array.to_device(0)

  data(:dtype, %i[Bit Int8 SFloat DComplex])
  data(:sizes, [[300, 40], [40, 300], [50, 1_100_000]])
  test "in a store the last value wins" do |data|
    dtype = Cumo.const_get(data[:dtype])
    count, extent = data[:sizes]
    lists = index_lists(count, extent)
    assert_replays(noise(dtype, extent), lists, noise(dtype, count)) { |x, i, v| x.tap { x[i] = v } }
  end

  test "a store reads its operands first, on every axis that repeats" do
    assert_replays(noise(Cumo::DFloat, 30, 30), index_lists(50, 30), noise(Cumo::DFloat, 50, 50)) do |x, i, v|
      x[i, i.reverse] += v
      (x[true, i].inplace * v[0, true]) && x
    end
  end

  data(:dtype, %i[Int16 SFloat DFloat DComplex])
  data(:sizes, [[900, 40], [100, 900]])
  test "sums apply once for each repeat, with the bits of plain code" do |data|
    dtype = Cumo.const_get(data[:dtype])
    count, extent = data[:sizes]
    target = noise(dtype, extent, 400)
    assert_replays(target, index_lists(count, extent), noise(dtype, count, 400)) do |x, i, v|
      (x[i, true].inplace + v) && (x[i.reverse, true].inplace - (v * 3)) && x
    end
  end

  test "sums go through several indexed axes, and the last one's last repeat wins" do
    assert_replays(noise(Cumo::Int32, 6, 6, 6), index_lists(9, 6), noise(Cumo::Int32, 9, 9, 9)) do |x, i, v|
      (x[i, i.reverse, i].inplace + v) && (x[[1, 1, 2], true, i].inplace - v[0..2, 0..5, true]) && x
    end
  end

  test "a row that no index names keeps its sign of zero" do
    x = Cumo::SFloat.new(4, 2).fill(-0.0)
    traced(x, Cumo::Int32[0, 0, 0]) { |own, i| own[i, true].inplace + 1 }.run([x, Cumo::Int32[2, 2, 2]], [])
    assert_equal("[[-0.0, -0.0], [-0.0, -0.0], [3.0, 3.0], [-0.0, -0.0]]", x.to_a.inspect)
  end

  test "a replay of sums waits for nothing once its indices are checked" do
    x, v = Array.new(2) { noise(Cumo::SFloat, 300, 200).evaluate }
    rows = (Cumo::Int32.new(300).seq % 7).evaluate
    replay = traced(x, rows, v) { |own, i, addend| (own[i, true].inplace + addend) && own }
    assert_stats(syncs: 0) { replay.run([x, rows, v], []) }
  end

  test "other ops work through rows that do not repeat, and raise if they do" do
    x = Cumo::Int32.new(3, 2).seq
    replay = traced(x, Cumo::Int32[0, 1]) { |own, i| (own[i, true].inplace * 10) && own }
    replay.run([x, Cumo::Int32[2, 0]], [])
    error = assert_raise(Cumo::TraceError) { replay.run([x, Cumo::Int32[1, 1]], []) }
    assert_match(/only \+ and - can work in place through a row index that repeats, at #{__FILE__}/o, error.message)
    assert_equal([[0, 10], [2, 3], [40, 50]], x.to_a)
  end

  test "bincount has the length that it is given" do
    weights = Cumo::DFloat[1, 2, 4]
    replay = traced(Cumo::Int32[0, 0, 0]) { |i| i.bincount(weights, minlength: 4) + i.bincount(minlength: 4) }
    assert_equal([Cumo::DFloat[0, 3, 0, 7]], replay.run([Cumo::Int32[3, 1, 3]], []))
    [4, -1].each do |stray|
      error = assert_raise(Cumo::TraceError) { replay.run([Cumo::Int32[3, stray, 3]], []) }
      assert_match(/takes values from 0 to 3/, error.message)
    end
    assert_match(/minlength/, assert_raise(Cumo::TraceError) { traced(Cumo::Int32[0], &:bincount) }.message)
  end
end
