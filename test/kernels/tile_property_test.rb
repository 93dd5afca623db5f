# frozen_string_literal: true

require_relative "../test_helper"

# Tiles have the methods of arrays, so random steps must give the same integers on both.
class TilePropertyTest < Test::Unit::TestCase
  # Each keeps the shape of x, which is also that of y.
  STEPS = [
    ->(x, y, _) { (x * 3) - y },
    ->(x, _, axis) { x - x.sum(axis:, keepdims: true) },
    ->(x, y, axis) { x + y.max(axis:, keepdims: true) },
    ->(x, y, _) { x ^ x.min(axis: 0) ^ y.sum(axis: 1)[true, :new] },
    ->(x, y, _) { (x.transpose + y.transpose.max(axis: 1, keepdims: true)).transpose },
    ->(x, y, _) { (x & 7).dot(y.transpose.dot(x & 3)) + x },
    ->(x, y, _) { x + x.sum(axis: 1).max(axis: 0, keepdims: true) + y },
    ->(x, y, _) { -x.clip(-y.abs - 1, 900) }
  ].freeze

  def apply(steps, x, y) = steps.reduce(x) { |so_far, (step, axis)| step.call(so_far, y, axis) }

  def kernel_for(steps, rows, columns)
    Cumo.tile_kernel do |x, turned, result, rounds|
      down = arange(rows)[true, :new]
      offsets = (down * columns) + arange(columns)
      y = load(turned, down + (arange(columns) * rows)).cast_to(Cumo::Int64)
      tile = apply(steps, load(x, offsets + 1), y)
      repeat(rounds) { tile = apply(steps.first(2), tile, y) }
      store(result, offsets, tile)
    end
  end

  data(:seed, 0...Integer(ENV.fetch("TILE_PROGRAMS", Cumo.backend == :cuda ? 24 : 8)))
  test "a random tile program equals the same steps on arrays" do |data|
    random = Random.new(data[:seed])
    rows = 2**random.rand(0..5)
    columns = 2**random.rand(0..5)
    steps = Array.new(4) { [STEPS.sample(random:), random.rand(2)] }
    x = sample(Cumo, :Int64, [(rows * columns) + 1], seed: data[:seed])
    turned = sample(Cumo, %i[Int8 Int32 Int64].sample(random:), [columns, rows])
    result = Cumo::Int64.new(rows, columns)
    kernel_for(steps, rows, columns).call(x, turned, result, 2, grid: 1, warps: 2**random.rand(0..3))

    expected = apply(steps + (steps.first(2) * 2), x[1..].reshape(rows, columns), Cumo::Int64.cast(turned.transpose))
    assert_same_value(expected, result)
  end
end
