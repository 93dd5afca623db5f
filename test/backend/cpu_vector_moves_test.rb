# frozen_string_literal: true

require_relative "../test_helper"

# The CPU's vector forms give what the plain loops do, at sizes on either side of a vector's.
class CpuVectorMovesTest < Test::Unit::TestCase
  data(:dtype, %i[Int16 Int32 Int64])
  test "transposed and reversed views are copied and reduced" do |data|
    [1, 2, 3, 4, 5, 7, 8, 33, 130].repeated_permutation(2) do |rows, columns|
      assert_same_as_numo do |xm|
        a = xm.const_get(data[:dtype]).new(rows + 1, columns + 2).seq[1.., 1..-2]
        [a.transpose.dup, a.reverse(0).transpose.dup, a.reverse(1).dup, a.dup.sum(axis: 1), a.dup.max(axis: 1)]
      end
    end
  end

  data("SFloat" => [Cumo::SFloat, 128], "DFloat" => [Cumo::DFloat, 1024])
  test "ldexp rounds once, also where it underflows or overflows" do |(dtype, limit)|
    values = dtype[1, -1.7, 0.3, 2.0**(4 - limit), 2.0**(limit - 2), 0, Float::INFINITY]
    [-limit - 30, -limit, 2 - limit, 3 - limit, -25, -1.5, 0, 2.9, limit - 1, limit, limit + 30].each do |exponent|
      expected = dtype.cast(values.to_a.map { |x| Math.ldexp(x, exponent.to_i) })
      assert_equal(expected.to_a, dtype::Math.ldexp(values, exponent).to_a, exponent.to_s)
    end
  end
end
