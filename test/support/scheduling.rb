# frozen_string_literal: true

# For tests that count what a plan does.
module Scheduling
  # Large enough for the host to defer a reduction. A GPU neither splits these rows nor launches their phases apart.
  SHAPE = [512, 256].freeze

  def matrix(seed, dtype = :SFloat, shape = SHAPE) = sample(Cumo, dtype, shape, seed: seed)
  def in_numo(*arrays) = arrays.map { |array| Samples.convert(Numo, array) }

  # Counts the computing of the block's arrays, in a second run: the first moves small operands to their device.
  def assert_plan(expected)
    Cumo.evaluate(*[yield].flatten)
    assert_stats(expected) { Cumo.evaluate(*[yield].flatten) }
  end

  # The same, and the results must be Numo's. The block takes the operands, and then their library.
  def assert_plan_of(operands, expected, tolerance: 0)
    assert_plan(expected) { yield(*operands, Cumo) }
    assert_same_value(yield(*in_numo(*operands), Numo), yield(*operands, Cumo), "", tolerance)
  end
end
