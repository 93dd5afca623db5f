# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/compiling"

# Selections by a mask in a compiled block.
class CompiledMasksTest < Test::Unit::TestCase
  include Compiling

  # Some, none and all of the second's elements are positive.
  def calls(dtype, *shape)
    [-5, -100, 1].map { |first| [dtype.new(*shape).seq(7, 3), dtype.new(*shape).seq(first)] }
  end

  data(:dtype, %i[Int8 Int64 SFloat])
  test "a selection goes through arithmetic and back, and what is left out raises nothing" do |data|
    assert_compiles(*calls(Cumo.const_get(data[:dtype]), 3, 4).map { [*_1, 2] }, traces: 1) do |x, y, factor|
      x[y > 2] *= -1
      mask = y.gt(0)
      x[mask] /= y[mask]
      y[mask] = (factor * x[mask].abs) - (3 - y[mask])
      y[x > 9] = x[x > 9] + 0.5
      [x, y]
    end
  end

  test "a mask selects along one axis" do
    assert_compiles(*calls(Cumo::DFloat, 4, 3), traces: 1) do |x, y|
      rows = y[true, 0].gt(0)
      x[rows, true] += y[rows, true]
      x[rows, 1] = -y[rows, 2]
      y[1..2, y[3, true] > 5] *= 2
      [x, y]
    end
  end

  test "a selection is a view, and its dup is not" do
    assert_compiles(*calls(Cumo::DFloat, 9), traces: 1) do |x, y|
      mask = y.gt(0)
      view = x[mask]
      copy = view.dup
      x.fill(1)
      y.tap { y[mask] = view + copy }
    end
  end

  test "one mask needs no wait" do
    needs_fusion
    x, y = Array.new(2) { Cumo::SFloat.new(50_000).seq.evaluate }
    step = Cumo.compile { |a, b| (b > 5).then { |mask| a[mask] += b[mask] * 2 } && nil }.tap { _1.call(x, y) }
    assert_stats(syncs: 0, launches: 1) { step.call(x, y) }
  end

  test "masks that differ raise, also if one has been written meanwhile" do
    writes = [proc { |mask| mask.store(mask.reverse) }, proc { |mask| mask[0..1] = mask[[1, 0]] }]
    writes.each do |write|
      step = Cumo.compile { |x| x.gt(0).then { |mask| x[mask].then { |old| x[mask.tap(&write)] = old } } && nil }
      error = assert_raise(Cumo::TraceError) { step.call(Cumo::Int32[1, 0, 0]) }
      assert_match(/only if the masks are equal/, error.message)
    end
  end

  test "a number goes through a mask into a slice that moves" do
    assert_compiles(*[0, 2, 1].map { [Cumo::Int32.new(4, 3).seq, _1] }, traces: 1) do |x, t|
      x[t...(t + 2), true].then { |rows| rows[(rows % 2).eq(0)] = -1 }
      x[t, true].then { |row| row[row > 6] = t }
    end
  end

  test "any other use is refused" do
    x = Cumo::DFloat.new(3, 3).seq
    assert_refused(/size of x\[mask\]/, x) { |a| a[a > 1].sum }
    assert_refused(/size of x\[mask\]/, x) { |a| a[0, 0..0] + a[a > 1] }
    assert_refused(/size of x\[mask\]/, x) { |a| a[a > 1] * a }
    assert_refused(/size of x\[mask\]/, x) { |a| Cumo::NMath.exp(a[a > 1]) }
    assert_refused(/size of x\[mask\]/, x) { |a| a[true, 0] = a[a > 1] }
    assert_refused(/size of x\[mask\]/, x) { |a| a[true, 0].gt(1).then { |m| a[m, 0] * a[m, 0..0] } }
    assert_match(/size of x\[mask\]/, assert_raise(Cumo::TraceError) { Cumo.compile { x[x > 1] }.call }.message)
  end
end
