# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/loader_samples"

# Which samples come when.
class LoaderTest < Test::Unit::TestCase
  include LoaderSamples

  def ranks_of(source, ranks, **options)
    Array.new(ranks) { |rank| loader(source, rank:, ranks:, seed: 5, **options).map(&:to_a) }
  end

  test "batches hold the sources' rows in order, and the last may be short" do
    batches = loader(Cumo::SFloat.new(5, 2).seq, numbers(5), batch_size: 2)
    assert_equal([[[[0, 1], [2, 3]], [0, 1]], [[[4, 5], [6, 7]], [2, 3]], [[[8, 9]], [4]]],
                 batches.map { |batch| batch.map(&:to_a) })
    assert_equal([3, 3, 5, 2], [batches.size, batches.each.size, batches.sample_count, batches.batch_size])
  end

  test "drop_last leaves out the short batch" do
    assert_equal([[0, 1], [2, 3]], loader(numbers(5), batch_size: 2, drop_last: true).map(&:to_a))
    assert_equal([], loader(npy(numbers(5)), batch_size: 6, drop_last: true, resident: false).to_a)
  end

  data(:count, [1, 2, 63, 64, 65, 1000, 70_001])
  test "every sample comes exactly once an epoch, with its own label" do |data|
    count = data[:count]
    batches = loader(numbers(count), -Cumo::DFloat.new(count).seq, batch_size: 997, shuffle: true)
    2.times do
      samples, labels = batches.to_a.transpose.map { |parts| parts.flat_map(&:to_a) }
      assert_equal((0...count).to_a, samples.sort)
      assert_equal(samples, labels.map { -_1.to_i })
    end
  end

  data(:source, %i[array file object])
  test "across ranks, every sample comes exactly once, in equally many steps of no empty batch" do |data|
    [*4..13, 25, 97].product([2, 3, 4], [2, 3]) do |count, ranks, batch_size|
      source = case data[:source]
               when :array then numbers(count)
               when :file then file("idx", idx_bytes(8, [count], [*0...count].pack("C*")))
               else Lazy.new(count, &:itself)
               end
      shards = ranks_of(source, ranks, batch_size:, shuffle: true, resident: false)
      assert_equal((0...count).to_a, shards.flatten.sort)
      assert_equal([count.fdiv(ranks * batch_size).ceil] * ranks, shards.map(&:size))
      assert_empty(shards.flatten(1).map(&:size) - [*1..batch_size])
    end
  end

  test "a step of all ranks is the batch of one rank with the whole batch size" do
    whole = loader(numbers(103), batch_size: 20, shuffle: true, seed: 5).map(&:to_a)
    assert_equal(whole, ranks_of(numbers(103), 2, batch_size: 10, shuffle: true).transpose.map(&:flatten))
  end

  test "samples_in counts all ranks' samples" do
    [9, 11].each do |count|
      steps = ranks_of(numbers(count), 2, batch_size: 2).transpose.map { _1.flatten.size }
      second = loader(numbers(count), batch_size: 2, rank: 1, ranks: 2)
      assert_equal(steps, Array.new(second.size) { second.samples_in(_1) })
    end
  end

  test "with drop_last, all ranks' batches are full" do
    assert_equal([[[0, 1], [4, 5]], [[2, 3], [6, 7]]], ranks_of(numbers(11), 2, batch_size: 2, drop_last: true))
  end

  test "a seed and an epoch fix the order" do
    first, second, other = [1, 1, 2].map { |seed| loader(numbers(50), batch_size: 50, shuffle: true, seed:) }
    epochs = Array.new(3) { first.first.to_a }
    assert_equal(4, [*epochs, other.first.to_a].uniq.size)
    second.epoch = 2
    assert_equal([epochs[2], 3], [second.first.to_a, second.epoch])
  end

  test "cycle runs new epochs" do
    cycled, stepped = Array.new(2) { loader(numbers(6), batch_size: 4, shuffle: true, seed: 1) }
    assert_equal(Array.new(5) { stepped.to_a }.flatten(1), cycled.cycle(2).to_a + cycled.cycle.take(6))
    assert_equal([4, Float::INFINITY], [cycled.cycle(2).size, cycled.cycle.size])
    assert_equal([], loader(numbers(1), batch_size: 2, drop_last: true).cycle.to_a)
  end

  test "the order of a seed stays the same from version to version, and on every back end" do
    order = loader(numbers(10), batch_size: 10, shuffle: true, seed: 42).first
    assert_equal([8, 0, 4, 3, 2, 1, 7, 6, 9, 5], order.to_a)
  end

  test "all orders are equally likely" do
    batches = loader(Cumo::Int32[1, 4, 16, 64], batch_size: 4, shuffle: true, seed: 0)
    counts = Array.new(2400) { batches.first.to_binary }.tally.values
    assert_equal(24, counts.size)
    assert_operator(counts.sum { (_1 - 100)**2 } / 100.0, :<, 49.7) # Chi-square with 23 degrees, at 0.1%.
  end

  test "neighbours in a large shuffle are unrelated" do
    order = Cumo::DFloat.cast(loader(numbers(100_000), batch_size: 100_000, shuffle: true, seed: 0).first)
    scores = (order - order.mean) / order.stddev
    assert_in_delta(0, (scores[1..] * scores[0..-2]).mean, 0.013) # Four standard errors.
    assert_in_delta(0, (scores * Cumo::DFloat.linspace(-Math.sqrt(3), Math.sqrt(3), 100_000)).mean, 0.013)
  end

  data(:resident, [true, false])
  test "classes: takes just those samples" do |data|
    labels = numbers(30) % 5
    batches = loader(npy(numbers(30)), labels, batch_size: 5, classes: [1, 3], shuffle: true, **data)
    wanted = (0...30).select { [1, 3].include?(_1 % 5) }
    assert_equal(wanted.map { [_1, _1 % 5] }, batches.flat_map { |x, y| x.to_a.zip(y.to_a) }.sort)
    assert_equal(12, batches.sample_count)
  end

  test "labels may be a column, and are not rounded to a class" do
    labels = Cumo::BFloat[[256], [0]]
    assert_equal([[1]], loader(numbers(2), batch_size: 2, classes: [0, 257], labels:).map(&:to_a))
  end

  test "classes: reads no other sample of an object" do
    source = Lazy.new(9, &:itself)
    assert_equal([[2, 5, 8]], loader(source, batch_size: 4, classes: 2, labels: [0, 1, 2] * 3).map(&:to_a))
    assert_equal([2, 5, 8], source.read.uniq)
  end

  data(:resident, [true, false])
  test "classes: reads no other sample of a file" do |data|
    source = Cumo::Data.npy(npy(numbers(100)))
    cut_unnoticed(path("array.npy"), 4 * 97)
    assert_equal([[0, 1, 2]], loader(source, batch_size: 4, classes: 0..2, labels: numbers(100), **data).map(&:to_a))
  end

  test "a batch is a new array on the device, from one launch and no wait" do
    source = numbers(8)
    batches = loader(source, source * 2, batch_size: 2, shuffle: true)
    assert_stats({ launches: 4, device_launches: device_count.zero? ? 0 : 4, syncs: 0 }) { batches.to_a }
    batches.each { |batch| batch.first.fill(-1) }
    assert_equal([*0...8], source.to_a)
  end

  data(:resident, [true, false])
  test "batches come on the current device" do |data|
    needs_devices(2)
    devices = Cumo::CUDA::Device.new(1).with do
      loader(npy(numbers(4)), Lazy.new(4, &:itself), batch_size: 2, **data).flat_map { |batch| batch.map(&:device) }
    end
    assert_equal([1], devices.uniq)
  end

  test "other sources join an array on its device, and the caller's stays current" do
    needs_devices(2)
    array = Cumo::Int32.zeros(40, 2).to_device(1)
    batches = loader(array, [0] * 40, npy(numbers(40)), Lazy.new(40) { [0] * 20 }, batch_size: 20)
    assert_equal([[[1] * 4, 0]] * 2, batches.map { |batch| [batch.map(&:device), Cumo::CUDA::Device.new.id] })
  end

  data(
    "batch size" => [ArgumentError, "batch_size must be at least 1, not 0", { batch_size: 0 }],
    "fraction" => [TypeError, "batch_size must be an Integer, not 2.5", { batch_size: 2.5 }],
    "rank" => [ArgumentError, "rank must be from 0 to 1, not 2", { rank: 2, ranks: 2 }],
    "seed" => [ArgumentError, "seed must be from 0", { seed: -1 }],
    "flag" => [TypeError, "shuffle must be true or false, not 1", { shuffle: 1 }],
    "ranks with no seed" => [ArgumentError, "the same seed", { ranks: 2, shuffle: true }],
    "more ranks than samples" => [ArgumentError, "some of 6 ranks with an empty batch", { ranks: 6 }],
    "batches of one" => [ArgumentError, "with an empty batch", { ranks: 2, batch_size: 1 }],
    "absent class" => [ArgumentError, "no sample is of the classes [7]", { classes: [7] }],
    "no class" => [ArgumentError, "no sample is of the classes []", { classes: [] }],
    "labels alone" => [ArgumentError, "classes:, which is missing", { labels: [0] * 5 }],
    "too few labels" => [ArgumentError, "differ in size: 5 and 4", { classes: 0, labels: [0] * 4 }],
    "one-hot labels" => [ArgumentError, "one number for each sample", { classes: 0, labels: Cumo::Int32.eye(5) }]
  )
  test "a bad option is named" do |(type, message, options)|
    assert_include(assert_raise(type) { loader(numbers(5), batch_size: 2, **options) }.message, message)
  end
end
