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

  data(:dtype, %i[Int16 SFloat DFloat DComplex])
  test "short rows are picked, repeated and moved whole" do |data|
    [1, 2, 3, 4, 5, 6, 8, 16].product([7, 8, 9, 1100]) do |columns, rows|
      assert_same_as_numo do |xm|
        a = xm.const_get(data[:dtype]).new(rows, columns + 1).seq
        part = a[true, 1..]
        moved = a.new_zeros.tap { |target| target[true, 0..-2] = part }
        [a[true, 0].dup, a[(rows - 1).step(0, -1).to_a, 1..].dup, moved, part + a[true, 0].dup[true, :new],
         part + a[0, 1..]]
      end
    end
  end

  test "blocks cross several short axes, wherever they start" do
    [[700, 4, 3], [2, 3, 2, 1500], [3, 400, 2, 5], [5, 7, 11, 13, 3]].each do |shape|
      assert_same_as_numo do |xm|
        a = xm::Int32.new(*shape).seq
        Array.new(shape.size) do |axis|
          first = a[*Array.new(shape.size) { _1 == axis ? 0..0 : true }].dup
          a.reverse(axis).dup.tap { |target| target.reverse(-1).store(a - first) }
        end
      end
    end
  end

  test "gathered rows are read through a reshape" do
    assert_same_as_numo do |xm|
      table = xm::SFloat.new(50, 3).seq
      rows = table[(xm::Int32.new(4800).seq * 7) % 50, true].reshape(400, 3, 4, 3)
      [rows[true, true, true, 1] + 1, rows[true, 1.., true, 1] + 1, rows * table[0, true], rows.sum(axis: 2)]
    end
  end

  data(:shape, [[5, 700, 3], [2, 30_000, 2], [3, 20, 127], [2, 3, 300, 2, 2]])
  test "a stack of narrow matrices is reduced in one order, whatever is fused in" do |data|
    shape = data[:shape]
    axis = shape.size / 2
    terms = lambda do |xm|
      others = sample(xm, :DFloat, shape.each_with_index.map { |extent, own| own == axis ? 1 : extent }, range: 1..9)
      others / (xm::DFloat.new(shape[axis], *[1] * axis).seq + 1)
    end
    stored = terms.call(Cumo).evaluate
    assert_equal(stored.sum(axis:).to_a, terms.call(Cumo).sum(axis:).to_a)
    assert_same_as_numo { |xm| [xm::Int64.cast(terms.call(xm) * 1000).sum(axis:), terms.call(xm).max_index(axis:)] }
  end

  data(:dtype, %i[SFloat DComplex])
  test "a long vector times a matrix takes every block" do |data|
    assert_same_as_numo do |xm|
      matrix, vectors = [3, 2].map { |width| xm.const_get(data[:dtype]).cast(xm::Int32.new(5000, width).seq % 7) }
      [vectors[true, 1].dot(matrix), matrix.transpose.dot(vectors[true, 0].dup)]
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
