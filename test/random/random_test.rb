# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/philox"

class RandomTest < Test::Unit::TestCase
  SEED = 0x0123_4567_89ab_cdef
  COUNT = 400_000

  def seeded(seed = SEED)
    Cumo::NArray.srand(seed)
    yield
  end

  def blocks(count) = Array.new(count) { |i| Philox.block_at((2**62) + i, SEED) }
  def join(words) = words.reverse.reduce { |high, low| (high << 32) | low }

  data(:dtype, %i[BFloat SFloat DFloat SComplex DComplex])
  test "rand spans more than its dtype holds" do |data|
    dtype = Cumo.const_get(data[:dtype])
    largest = dtype[0].abs.class::MAX
    shares = Cumo::DComplex.cast(dtype.new(1000).rand(-largest, largest)).real / largest
    [-1, 1].zip(shares.minmax(nan: true)) { |bound, share| assert_in_delta(bound, share, 0.05) }
  end

  test "the reference generator gives the published known answers" do
    assert_equal([0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8], Philox.block([0] * 4, [0] * 2))
    assert_equal([0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
                 Philox.block([0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344], [0xa4093822, 0x299f31d0]))
  end

  test "uniform floats are the leading bits of the Philox stream" do
    words = blocks(2500).flatten
    assert_equal(words.map { |word| (word >> 8) / (2.0**24) }, seeded { Cumo::SFloat.new(10_000).rand.to_a })
    assert_equal(words.each_slice(2).map { |pair| (join(pair) >> 11) / (2.0**53) },
                 seeded { Cumo::DFloat.new(5000).rand.to_a })
  end

  test "a random integer is a Philox block scaled to the range" do
    expected = blocks(4500).map { |words| ((join(words) * 1007) >> 128) - 7 }
    assert_equal(expected, seeded { Cumo::Int32.new(4500).rand(-7, 1000).to_a })
  end

  data(:method, %i[rand rand_norm])
  data(:dtype, INEXACT)
  test "the numbers do not depend on the shape, the size or the view" do |data|
    dtype = Cumo.const_get(data[:dtype])
    expected = seeded { dtype.new(100_001).send(data[:method]) }[0...70_000].to_binary
    [dtype.new(700, 100), dtype.zeros(100, 700).transpose, dtype.zeros(140_001)[(1..).step(2)]].each do |target|
      assert_true(expected == seeded { target.send(data[:method]).to_binary }, target.shape.to_s)
    end
  end

  PARTS = [1, 2, 0, 1, 5, 40_000, 2, 40_002, 40_001, 2049, 7].freeze

  def assert_splits(dtype, method, *bounds)
    whole = seeded { dtype.new(PARTS.sum).send(method, *bounds) }
    parts = seeded { PARTS.map { |size| dtype.new(size).send(method, *bounds) } }
    PARTS.each_with_index do |size, i|
      # A small part stays on the host, whose normal deviates may differ from a GPU's in the last bits.
      next if size.zero? || (gpu? && method == :rand_norm && size < 40_000)

      first = PARTS.take(i).sum
      assert_true(whole[first...(first + size)].to_a == parts[i].to_a, "#{method} from #{first}")
    end
  end

  data(:dtype, [*INTEGERS, *INEXACT, :HFloat, :BFloat, :RObject])
  test "the numbers do not depend on how a draw is split" do |data|
    dtype = Cumo.const_get(data[:dtype])
    assert_splits(dtype, :rand, 3, 100)
    assert_splits(dtype, :rand_norm, 1, 2) if dtype.method_defined?(:rand_norm)
  end

  data(:dtype, %i[HFloat SFloat DFloat SComplex Int16])
  test "an array filled view by view has the numbers of one draw" do |data|
    dtype = Cumo.const_get(data[:dtype])
    expected = seeded { dtype.new(5, 9001).rand(50) }
    by_rows = dtype.zeros(5, 9001)
    by_columns = dtype.zeros(9001, 5)
    seeded { 5.times { |row| by_rows[row, true].rand(50) } }
    seeded { 5.times { |column| by_columns[true, column].rand(50) } }
    assert_true(expected == by_rows)
    assert_true(expected == by_columns.transpose)
  end

  test "a draw of another kind starts at a fresh block, and one that is refused or empty takes nothing" do
    words = blocks(5).map(&:first).map { |word| (word >> 8) / (2.0**24) }
    [[Cumo::SFloat, :rand_norm], [Cumo::DFloat, :rand]].each do |dtype, method|
      assert_equal(words[3], seeded { dtype.new(3).send(method) && Cumo::SFloat.new(1).rand[0] })
    end
    second = seeded do
      Cumo::SFloat.new(1).rand
      assert_raise(RuntimeError) { Cumo::SFloat.zeros(3).freeze.rand }
      Cumo::DFloat.new(0).rand_norm
      Cumo::SFloat.new(1).rand[0]
    end
    assert_equal(seeded { Cumo::SFloat.new(2).rand[1] }, second)
  end

  test "forked children draw different numbers only if srand took its seed from the system" do
    counts = in_child(<<~RUBY, **PLAIN_CPU)
      require "support/forking"
      include Forking
      draw = -> { Cumo::DFloat.new(1).rand[0] }
      [-> {}, -> { Cumo::NArray.srand }, -> { Cumo::NArray.srand(1) }].map do |seeding|
        seeding.call
        [in_fork(&draw), in_fork(&draw), draw.call].uniq.size
      end
    RUBY
    assert_equal([1, 3, 1], counts)
  end

  test "one seed gives the same bits on every back end" do
    draws = <<~RUBY
      require "digest"
      Cumo::NArray.srand(5)
      arrays = %i[SFloat DFloat DComplex UInt8 Int64].map { |name| Cumo.const_get(name).new(100_001).rand(3, 77) }
      arrays.map { |a| Digest::MD5.hexdigest(a.to_binary) }
    RUBY
    assert_equal(in_child(draws, **PLAIN_CPU, CUMO_NUM_THREADS: 1), in_child(draws, CUMO_NUM_THREADS: 3))
  end

  data(:dtype, FLOATS)
  test "one seed gives the same normal deviates on every back end, up to rounding" do |data|
    draw = "Cumo::NArray.srand(5); Cumo::#{data[:dtype]}.new(5001).rand_norm.to_a"
    expected = Numo.const_get(data[:dtype]).cast(in_child(draw, **PLAIN_CPU))
    actual = seeded(5) { Cumo.const_get(data[:dtype]).new(5001).rand_norm }
    assert_same_value(expected, actual, "", tolerance_of(data[:dtype]))
  end

  test "the order of the calls decides the numbers, not the order of evaluation" do
    forwards = seeded { Array.new(2) { Cumo::DFloat.new(5).rand.to_a } }
    backwards = seeded { Array.new(2) { Cumo::DFloat.new(5).rand } }.reverse.map(&:to_a)
    assert_equal(forwards, backwards.reverse)
    assert_not_equal(*forwards)
    assert_not_equal(forwards.first, seeded(SEED + 1) { Cumo::DFloat.new(5).rand.to_a })
  end

  data(:dtype, FLOATS)
  test "uniform numbers have the right bounds and moments" do |data|
    a = seeded { Cumo.const_get(data[:dtype]).new(COUNT).rand(2, 5) }
    assert_equal([2, 4], a.minmax.map(&:floor))
    assert_in_delta(3.5, a.mean, 0.01)
    assert_in_delta(0.75, a.var, 0.01)
  end

  data(:dtype, FLOATS)
  test "normal numbers have the right moments, and neighbours are independent" do |data|
    z = (seeded { Cumo.const_get(data[:dtype]).new(COUNT).rand_norm(3, 2) } - 3) / 2
    [0, 1, 0, 3].each.with_index(1) { |moment, power| assert_in_delta(moment, (z**power).mean, 0.01 * power * power) }
    assert_in_delta(0, (z[1..] * z[0..-2]).mean, 0.01)
  end

  data(:dtype, INTEGERS)
  test "random integers cover their range evenly" do |data|
    tally = seeded { Cumo.const_get(data[:dtype]).new(50_000).rand(3, 8) }.to_a.tally
    assert_equal([*3..7], tally.keys.sort)
    tally.each_value { |count| assert_in_delta(10_000, count, 500) }
  end
end
