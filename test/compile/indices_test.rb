# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/compiling"

# Indices, and starts of slices, that differ from call to call.
class MovingIndicesTest < Test::Unit::TestCase
  include Compiling

  VIEWS = { dense: ->(x) { x }, transposed: :transpose.to_proc, reversed: :reverse.to_proc,
            gathered: ->(x) { x[[5, 0, 3, 1, 2, 4], true, [4, 1, 0, 2, 3]] } }.freeze
  SUBSCRIPTS = [->(t) { [t, true, true] }, ->(t) { [true, t, 1..2] }, ->(t) { [false, t] }, ->(t) { [t, 1, t + 1] },
                ->(t) { [t] }, ->(t) { [:new, 2, t, false] }, ->(t) { [t...(t + 2), false] }, ->(t) { [t..(t + 40)] },
                ->(t) { [t, (t..(t + 2)).step(2), [0, 2]] }, ->(t) { [((t + 2)..t).step(-1), t, true] },
                ->(t) { [(t * 8)...((t + 1) * 8)] }].freeze

  def block = Cumo::SFloat.new(6, 7, 5).seq

  data(:view, VIEWS.keys)
  data(:source, %i[argument element])
  test "a subscript reads and writes where the plain one would" do |data|
    view = VIEWS.fetch(data[:view])
    calls = [1, 0, 2].map { |t| [block, data[:source] == :argument ? t : Cumo::Int32[t]] }
    SUBSCRIPTS.each do |subscripts|
      assert_compiles(*calls, traces: 1) do |x, t|
        indices = subscripts.call(t.is_a?(Numeric) ? t : t[0])
        read = [view.call(x)[*indices] * 1, view.call(x).slice(*indices) * 1]
        view.call(x)[*indices] = (read.first * -2) - 1
        read
      end
    end
  end

  test "a row is a view" do
    assert_compiles([block, 1], [block, 4], traces: 1) do |x, t|
      row = x[t, true, true]
      row.store(row * 2)
      x.store(x + 1)
      row[0, true] = [1, 2, 3, 4, 5]
      row[1, 2] = row[2, 3]
      row[3, 3] = 8
      x[1, t, true] = [9, 8]
      x[2, true, t] = Cumo::SFloat[6]
      row.sum(axis: 0)
    end
  end

  test "a negative index counts from the end" do
    assert_compiles(*[1, -1, -6, 5, -3].map { [block, _1] }, traces: 2) { |x, t| x[t, 0, true] + 0 }
    assert_compiles(*[0, -3, -2, -6, 4].map { [block, _1] }) { |x, t| x[t...(t + 2), 0, 0].dup }
  end

  test "marked axes and Float indices keep their meaning" do
    assert_compiles([block, 1.5], [block, 3.9], traces: 1) { |x, t| x[t, :sum, true].sum }
  end

  test "an index from argmax needs no Ruby" do
    assert_compiles([block], [-block], traces: 1) { |x| x[x[true, 0, 0].argmax, 1, true] * 2 }
  end

  test "an index that is out of range raises before anything is written" do
    x = Cumo::Int32.zeros(4)
    mark = Cumo.compile { |i, j| [x.inplace + 1, x[i] = 7, x[j...(j + 2)] = 9] }
    mark.call(0, 2)
    assert_raise_message("index 4 is out of range for size 4") { mark.call(4, 2) }
    assert_raise_message("3...5 is out of range for size 4") { mark.call(0, 3) }
    assert_equal([7, 1, 9, 9], x.to_a)
  end

  test "an index from an array that is out of range raises" do
    pick = Cumo.compile { |x, i| x[i[0]] + i[1].then { x[_1..(_1 + 1)] } }
    assert_equal([3, 4], pick.call(Cumo::Int32[0, 1, 2], Cumo::Int32[-1, 1]).to_a)
    { [3, 0] => IndexError, [0, 2] => RangeError }.each do |indices, error|
      assert_raise(error) { pick.call(Cumo::Int32[0, 1, 2], Cumo::Int32.cast(indices)).to_a }
    end
  end

  test "computed indices are checked once, and again for a shorter axis" do
    x = Cumo::Int32.new(50_000).seq
    thrice = Cumo.compile { |i| (i * 2).then { |j| x[j] + x[j] + x[0..9][j] } }
    assert_equal([6, 49_998 + 49_998 + 8], thrice.call(Cumo::Int32[1, -1]).to_a)
    [5, 25_000].each { |index| assert_raise(IndexError) { thrice.call(Cumo::Int32[1, index]) } }
    indices = Cumo::Int32[2, 3]
    assert_operator(stats_during { thrice.call(indices) }[:syncs], :<=, 2)
  end

  test "a number is stored through masks" do
    assert_compiles([block, 1], [block.reverse, 4], traces: 1) do |x, t|
      x[x.gt(200)] = t
      x[true, x[0, true, 0].lt(12), 1..2] = -1
      x[x[true, 1, 1].gt(90), t, x[0, 0, true].ne(3)] = x.max
    end
    assert_refused(/size of x\[mask\]/, block) { |x| x[x.gt(1)] }
  end

  test "an Integer picks from a gathered axis" do
    outside = block[[4, 2], true, true]
    assert_compiles([block, Cumo::Int32[3, 1]], [block, Cumo::Int32[0, 5]], traces: 1) do |x, rows|
      x[rows, true, true][1, 2, 3] = 0.5
      [x[rows, true, true][0, true, 1] + 1, outside[1, 1, 1], Cumo::Int32.new(6).seq[rows] * 2]
    end
  end

  test "a slice whose length would vary is refused" do
    assert_refused(/fixed length/, block, 1) { |x, t| x[0..t] }
    assert_refused(/fixed length/, block, 1) { |x, t| x[t..(t * 2)] }
    assert_refused(/same length/, block, 1) { |x, t| x[t..] }
    assert_refused(/same length/, block, 1) { |x, t| x[..t] }
  end
end
