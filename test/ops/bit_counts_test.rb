# frozen_string_literal: true

require_relative "../test_helper"

class BitCountsTest < Test::Unit::TestCase
  data(:mode, %w[ON OFF])
  test "the _cpu counts are Integers in either mode, and arrays along an axis" do |data|
    counts = in_child(<<~RUBY, CUMO_COMPATIBLE_MODE: data[:mode])
      bits = Cumo::Bit[[1, 0, 1], [1, 0, 1]]
      [bits.count_true_cpu, bits.count_cpu, bits.count_1_cpu, bits.count_false_cpu, bits.count_0_cpu,
       bits.count_true_cpu(axis: 0), bits.count_false_cpu(1)]
    RUBY
    assert_same_value([4, 4, 4, 2, 2, Numo::Int64[2, 0, 2], Numo::Int64[1, 1]], counts)
  end
end
