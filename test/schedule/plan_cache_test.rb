# frozen_string_literal: true

require_relative "../test_helper"

# A window that recurs is scheduled once, and its plan never rests on what has changed since.
class PlanCacheTest < Test::Unit::TestCase
  SIZE = 70_000
  ROUNDS = 8

  def ready(value) = value.respond_to?(:evaluate) ? value.evaluate : value

  def values_of(result) = result.respond_to?(:to_a) ? result.to_a : result

  def ramp(xm, *shape) = ready(xm::DFloat.new(*shape).seq % 101)

  # The block makes the state, and gives a lambda for one round.
  def assert_settles(settles: true, &program)
    expected, actual = [Numo, Cumo].map { program.call(_1) }
    counts = Array.new(ROUNDS) do |round|
      result = nil
      count = stats_during { result = ready(actual.call(round)) }[:schedules]
      assert_true(values_of(expected.call(round)) == values_of(result), "round #{round}")
      count
    end
    assert_equal([0] * 3, counts.last(3)) if settles
  end

  test "scalars may change" do
    assert_settles do |xm|
      x = ramp(xm, SIZE)
      ->(round) { ((x * round) + (0.5 * round)).clip(round, 99) - x.max(axis: 0, keepdims: true) }
    end
  end

  test "a number that a kernel converts may change" do
    mix = Cumo.kernel { |x, a, b| where(x > a, x * b, x - a) }
    x = ready(Cumo::Int32.new(SIZE).seq(-9))
    ROUNDS.times { |a| assert_equal(Cumo.where(x > a, x * -a, x - a), mix.call(x, a, -a)) }
  end

  test "slices may move" do
    assert_settles do |xm|
      x = ramp(xm, 2 * SIZE)
      ->(round) { x[(3 * round)...((3 * round) + SIZE)] - x[((3 * round) + 1)..((3 * round) + SIZE)] }
    end
  end

  test "slices that move apart, or come to coincide, are told apart" do
    assert_settles(settles: false) do |xm|
      x = ramp(xm, 2 * SIZE)
      ->(round) { x[0...SIZE] * x[(round / 3)...((round / 3) + SIZE)] }
    end
  end

  test "operands may become the same array, or stop being that" do
    assert_settles(settles: false) do |xm|
      x, y = [1, 2].map { |step| ready(ramp(xm, SIZE) * step) }
      ->(round) { (x * 2) - (round.between?(3, 5) ? x : y) }
    end
  end

  test "index arrays may change" do
    assert_settles do |xm|
      x = ramp(xm, 300, 300)
      ->(round) { x[Array.new(250) { |i| ((i * 7) + round) % 300 }, true] + 1 }
    end
  end

  test "a write may move through an array" do
    assert_settles do |xm|
      rows = ramp(xm, ROUNDS + 1, SIZE)
      ->(round) { rows.tap { rows[round + 1, true] = rows[round, true] + round } }
    end
  end

  test "a reduction to a number is kept too" do
    assert_settles { |xm| ramp(xm, SIZE).then { |x| ->(round) { (x + round).sum } } }
  end

  test "logic on bits follows its scalars and its offsets" do
    assert_settles(settles: false) do |xm|
      bits = ready(ramp(xm, 2 * SIZE) > 50)
      ->(round) { bits[(32 * (round / 4))...((32 * (round / 4)) + SIZE)] ^ (round % 4 == 3 ? 1 : 0) }
    end
  end

  test "draws are fresh in a plan that is kept" do
    Cumo::NArray.srand(5)
    whole = Cumo::DFloat.new(ROUNDS * SIZE).rand.to_a
    Cumo::NArray.srand(5)
    assert_equal(whole, Array.new(ROUNDS) { Cumo::DFloat.new(SIZE).rand.to_a }.flatten)
  end
end
