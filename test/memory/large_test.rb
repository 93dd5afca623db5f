# frozen_string_literal: true

require_relative "../test_helper"

# Arrays whose positions do not fit in 32 bits.
class LargeTest < Test::Unit::TestCase
  SIZE = (2**31) + 1

  test "a constant is summed without being stored" do
    needs_fusion
    assert_equal(SIZE, Cumo::UInt8.ones(SIZE).sum)
  end

  test "a stored array is computed, read, written and searched to its end" do
    needs_gpu
    a = Cumo::UInt8.ones(SIZE + 100).evaluate
    a.store(a + 1)
    a[-1] = 9
    assert_equal([2, 9, (2 * (SIZE + 100)) + 7, SIZE + 99], [a[-2], a[-1], a.sum, a.max_index])
    assert_equal([[9, 2], [SIZE + 99]], [a[[-1, 0]].to_a, a.gt(2).where.to_a])
  ensure
    a&.free
  end

  test "a stored matrix is reduced and viewed to its end" do
    needs_gpu
    a = Cumo::UInt8.ones(32_769, 65_536).evaluate
    a[-1, true] = 3
    assert_equal([[32_771] * 2, 3 * 65_536, 32_771], [a.sum(axis: 0).minmax, a.sum(axis: 1)[-1], a[true, -1].sum])
  ensure
    a&.free
  end
end
