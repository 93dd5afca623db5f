# frozen_string_literal: true

require_relative "../test_helper"
require "cumo/random"

class RandomSamplingTest < Test::Unit::TestCase
  def setup = @rng = Cumo::Random::Generator.new(seed: 7)

  # `chances` has the probability of every outcome.
  def assert_frequencies(chances, outcomes)
    tally = outcomes.tally
    assert_equal(chances.keys.sort, tally.keys.sort)
    chances.each do |outcome, chance|
      assert_in_delta(chance * outcomes.size, tally[outcome], 4.5 * Math.sqrt(chance * outcomes.size), outcome.to_s)
    end
  end

  test "every order is as likely" do
    assert_frequencies([0, 1, 2].permutation.to_h { [_1, 1 / 6.0] }, Array.new(900) { @rng.permutation(3).to_a })
  end

  test "a long permutation has each index once, and no trend" do
    order = @rng.permutation(50_000)
    assert_equal([Cumo::Int32, [*0...50_000]], [order.class, order.to_a.sort])
    assert_in_delta(0.5, (order[1..] > order[0..-2]).count_true / 50_000.0, 0.007)
  end

  data(:dtype, DTYPES)
  test "a permutation of an array is a copy, with its slices in the order that their number gives" do |data|
    view = sample(Cumo, data[:dtype], [5, 8]).transpose.freeze
    rows = @rng.dup.permutation(8).to_a
    shuffled = @rng.dup.permutation(view)
    assert_equal([view.class, view.to_a.values_at(*rows)], [shuffled.class, shuffled.to_a])
    columns = @rng.dup.permutation(5).to_a
    assert_equal(view.to_a.map { _1.values_at(*columns) }, @rng.permutation(view, axis: -1).to_a)
    assert_equal(0, shuffled.fill(0).to_a.flatten.uniq.first)
  end

  test "a population may be a list, a range, a Numo array or objects" do
    order = @rng.dup.permutation(4).to_a
    [[5, 6, 7, 8], 5..8, Numo::Int16[5, 6, 7, 8], Cumo::RObject["a", :b, 3, nil]].each do |population|
      assert_equal(population.to_a.values_at(*order), @rng.dup.permutation(population).to_a)
    end
  end

  test "true, false and nil stay themselves" do
    [[true, false], [1, nil], [[true], [false]]].each do |list|
      assert_equal(list.values_at(*@rng.dup.permutation(2).to_a), @rng.permutation(list).to_a)
    end
  end

  test "a range of integers is never listed, and its members take the dtype that holds them" do
    { -5..5 => Cumo::Int32, (-2**31)...(2**31) => Cumo::Int32, -1..(2**31) => Cumo::Int64,
      (-2**62)...(2**61) => Cumo::Int64 }.each do |range, dtype|
      expected = @rng.dup.choice(range.size, shape: 9, replace: false).to_a.map { _1 + range.begin }
      chosen = @rng.choice(range, shape: 9, replace: false)
      assert_equal([dtype, expected], [chosen.class, chosen.to_a])
    end
    assert_equal([[], %w[a]], [@rng.permutation(3..1).to_a, @rng.permutation("a".."a").to_a])
  end

  test "empty and single populations and samples" do
    assert_equal([[], [0]], [@rng.permutation(0).to_a, @rng.permutation(1).to_a])
    [[0, 3], [3, 0], [1, 1]].each { assert_equal(_1, @rng.permutation(Cumo::SFloat.zeros(_1)).shape) }
    [0, 5].product([true, false]) do |size, replace|
      assert_equal([2, 0], @rng.choice(size, shape: [2, 0], replace:).shape)
    end
    assert_equal([0], @rng.choice(2, shape: 0, weight: [1, 2]).shape)
  end

  test "the shape of a choice takes the place of the axis, and without one it is a member" do
    array = Cumo::Int32.new(2, 5, 3).seq
    indices = @rng.dup.choice(5, shape: 8)
    assert_equal(array[true, indices, true].reshape(2, 4, 2, 3), @rng.choice(array, shape: [4, 2], axis: 1))
    assert_equal([2, 9.5, [1, 2]], [@rng.choice(3, weight: [0, 0, 1]), @rng.choice([9.5]), @rng.choice([[1, 2]]).to_a])
  end

  test "with replacement, members come by their weights" do
    assert_frequencies({ 0 => 1 / 3.0, 1 => 1 / 3.0, 2 => 1 / 3.0 }, @rng.choice(3, shape: 40_000).to_a)
    assert_frequencies({ 7 => 0.25, 9 => 0.75 }, @rng.choice([7, 8, 9], shape: 40_000, weight: [1, 0, 3]).to_a)
  end

  test "without replacement, each draw goes by the weights that are left" do
    weight = [5, 3, 2, 0]
    chances = [0, 1, 2].permutation(2).to_h { |i, j| [[i, j], weight[i] / 10.0 * weight[j] / (10 - weight[i])] }
    assert_frequencies(chances, Array.new(900) { @rng.choice(4, shape: 2, replace: false, weight:).to_a })
  end

  data(dense: [40_000, 50_000], sparse: [40_000, 320_000], vast: [40_000, (2**63) - 1])
  test "a sample without replacement has no repeats, and is even from start to end" do |(count, size)|
    chosen = @rng.choice(size, shape: count, replace: false)
    assert_equal([size > 2**31 ? Cumo::Int64 : Cumo::Int32, count], [chosen.class, chosen.to_a.uniq.size])
    chosen.to_a.each_slice(count / 2) do |half|
      assert_frequencies((0..3).to_h { [_1, 0.25] }, half.map { |index| 4 * index / size })
    end
  end

  test "shuffling and choosing do not wait for a device" do
    array = Cumo::SFloat.new(40_000, 2).seq.evaluate
    assert_stats({ syncs: 0 }) { [@rng.permutation(array), @rng.choice(array, shape: 40_000)].each(&:evaluate) }
  end

  test "a request that cannot be met says why" do
    assert_raise_message(/empty population/) { @rng.choice([]) }
    assert_raise_message(/4 of 3 without replacement/) { @rng.choice(3, shape: 4, replace: false) }
    assert_raise_message(/2 of 1 with a weight > 0/) { @rng.choice(2, shape: 2, replace: false, weight: [0, 1]) }
    assert_raise_message(/3 members cannot have 2 weights/) { @rng.choice(3, weight: [1, 1]) }
    assert_raise_message(/has no axis 1/) { @rng.permutation([1, 2], axis: 1) }
    assert_raise_message(/has no axis 0/) { @rng.permutation(Cumo::DFloat.cast(1)) }
    assert_raise(ArgumentError) { @rng.permutation(-1) }
    assert_raise(TypeError) { @rng.permutation(2.5) }
    assert_raise(RuntimeError) { @rng.permutation(Cumo::DFloat.new(3)) }
    assert_raise(RuntimeError) { @rng.choice(Cumo::DFloat[1, 2].tap(&:free)) }
  end
end
