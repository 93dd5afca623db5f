# frozen_string_literal: true

require_relative "../test_helper"

# Runs of bits start and end anywhere in a word, in the parts and in the result.
class BitJoinTest < Test::Unit::TestCase
  data(:length, [1, 15, 16, 67, 4099, 100_003])
  data(:axis, [0, 1])
  test "joined bits are those of the same numbers joined" do |data|
    numbers = ((Cumo::Int32.new(3, data[:length] + 5).seq**2) % 7) & 1
    expected, actual = [numbers, Cumo::Bit.cast(numbers).evaluate].map do |a|
      a[true, 5..].concatenate(a[true, 0..-6].reverse(1), a[true, 3..-3], axis: data[:axis])
    end
    assert_equal([expected.shape, expected.sum], [actual.shape, actual.count_true])
    assert_equal(Cumo::Bit.cast(expected).to_binary, actual.to_binary)
  end
end
