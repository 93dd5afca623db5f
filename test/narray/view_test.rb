# frozen_string_literal: true

require_relative "../test_helper"

class ViewTest < Test::Unit::TestCase
  VIEWS = {
    "row" => ->(a) { a[2, true, true] },
    "ranges" => ->(a) { a[1..-2, 3...60, 1..] },
    "steps" => ->(a) { a[true, (1..60).step(3), 17.step(2, -2)] },
    "rubber" => ->(a) { a[false, -1] },
    "new axis" => ->(a) { a[true, :new, true, 3] },
    "flat range" => ->(a) { a[7..5000] },
    "flat list" => ->(a) { a[[5000, -1, 0, 33]] },
    "lists" => ->(a) { a[[3, 0], true, [19, 2, 7]] },
    "view of a view" => ->(a) { a.reverse(1)[true, [60, 2, 31, 9], true][1..3, 1..2, (0..).step(2)] },
    "slice" => ->(a) { a.slice(1, true, 4) },
    "at" => ->(a) { a.at([0, 4, 2], [63, 1, 5], [2, 2, 19]) },
    "transpose" => ->(a) { a.transpose(2, 0, 1) },
    "swapaxes" => ->(a) { a.swapaxes(0, 1) },
    "flattened transpose" => ->(a) { a.transpose.flatten },
    "reverse" => :reverse.to_proc,
    "diagonal" => ->(a) { a.diagonal(2) },
    "expand_dims" => ->(a) { a.expand_dims(1) }
  }.freeze

  data(:view, VIEWS.keys)
  data(:dtype, %i[Int8 SFloat DComplex])
  test "a view reads and writes the elements that Numo's does" do |data|
    assert_same_as_numo do |xm|
      a = sample(xm, data[:dtype], [5, 64, 20])
      view = VIEWS[data[:view]].call(a)
      before = view + 1
      view.store(sample(xm, data[:dtype], view.shape, seed: 1))
      [before, a]
    end
  end

  data(:dtype, NUMERIC)
  test "a mask selects and assigns" do |data|
    assert_same_as_numo do |xm|
      a = sample(xm, data[:dtype], [90, 101])
      mask = sample(xm, :Bit, a.shape, seed: 1)
      chosen = a[mask].dup
      a[mask] = 7
      [chosen, a]
    end
  end

  data(:dtype, %i[Int32 Int64])
  test "an index array selects rows, with repeats" do |data|
    assert_same_as_numo { |xm| sample(xm, :SFloat, [50, 96])[sample(xm, data[:dtype], [200], range: 0..49), true] }
  end

  test "a view keeps its indices when the index array changes" do
    indices = Cumo::Int32.new(5000).seq
    view = Cumo::Int32.new(5000).seq(10)[indices]
    indices.fill(0)
    assert_equal([*10...5010], view.to_a)
  end

  test "through repeated indices the last store wins" do
    a = Cumo::Int32.zeros(3)
    a[Cumo::Int32.new(90_000).seq % 3] = Cumo::Int32.new(90_000).seq
    assert_equal([89_997, 89_998, 89_999], a.to_a)
  end

  data(:dtype, %i[UInt8 Int16 SFloat DFloat DComplex])
  data(:shape, [[16, 16], [64, 96], [33, 130], [257, 17], [3, 47, 65]])
  test "a transposed operand is copied whole, ragged edges included" do |data|
    assert_same_as_numo do |xm|
      turned = sample(xm, data[:dtype], data[:shape], range: -120..120).swapaxes(-1, -2)
      [turned.dup, turned - sample(xm, data[:dtype], turned.shape, seed: 1)]
    end
  end

  test "many transposed operands combine in one expression" do
    assert_same_as_numo { |xm| Array.new(7) { |seed| sample(xm, :DFloat, [70, 67], seed: seed).transpose }.reduce(:+) }
  end

  data(:dtype, %i[UInt8 SFloat])
  test "a slice is right at every alignment" do |data|
    assert_same_as_numo do |xm|
      a, b = [0, 1].map { |seed| sample(xm, data[:dtype], [9000], seed: seed) }
      [0, 1, 2, 4, 8, 16].repeated_permutation(2) { |to, from| a[to..(to + 8200)].inplace + b[from..(from + 8200)] }
      a
    end
  end

  data(:size, [5, 100_001])
  test "an overlapping store reads its source first" do |data|
    a = Cumo::Int32.new(data[:size]).seq.evaluate
    a[1..] = a[0..-2]
    a.store(a.reverse)
    assert_equal([0, *0...(data[:size] - 1)].reverse, a.to_a)
  end

  test "the enumerator of a range indexes as the range does" do
    assert_same_as_numo do |xm|
      a = sample(xm, :Int32, [3, 3])
      *indices, cut = [0..-1, 1.., 0...-1, -2..1, 0..-2].map { |range| xm == Cumo ? range.each : range }
      indices.map { |index| [a[index], a[index, 0], a.at(index, index)] } << a.delete(cut)
    end
    assert_raise(RangeError) { Cumo::Int32[5, 6, 7][(0..5).each] }
    assert_equal([7, 6, 5], Cumo::Int32[5, 6, 7][(0..2).reverse_each].to_a)
  end

  data(:range, [0..-1, (1..), (..1), -2...-1, (0..-1) % 2, (-1..0).step(-1)])
  test "a lazy range indexes as the range does" do |data|
    range = data[:range]
    a = Cumo::Int32[5, 6, 7]
    assert_equal(a[range].to_a, a[range.lazy].to_a)
    assert_equal([7, 5], a[(0..1).lazy.map { 2 - (2 * _1) }].to_a)
  end

  data(:axes, [(0..2) % 2, (0..-1) % 2, (1..) % 2, (0...3) % 2, 2.step(0, -2), (3...0) % -2])
  test "a stepped range names axes" do |data|
    axes = data[:axes]
    listed = Cumo::Int32.new(4).seq[axes].to_a
    a = sample(Cumo, :DFloat, [2, 3, 2, 3])
    %i[reverse sum max cumsum sort median argmax].each do |name|
      assert_same_value([a.public_send(name, *listed)] * 3,
                        [a.public_send(name, axes), a.public_send(name, axis: axes), a.public_send(name, axis: [axes])])
    end
    assert_equal(a.reverse(*listed).to_a, Cumo::RObject.cast(a).reverse(axes).to_a)
  end

  test "a bad subscript raises what Numo raises" do
    assert_same_as_numo do |xm|
      a = sample(xm, :Int32, [3, 4])
      [[12], [3, 0], [0, -5], [0..3, 0], [[0, 3], true], [0, 0, 0], [xm::Int32[12]], [xm::Bit[1, 0]]]
        .map { |subscripts| outcome { a[*subscripts] } }
    end
  end
end
