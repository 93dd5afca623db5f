# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/layouts"

# Shapes and views on either side of each choice that a kernel's plan makes.
class KernelPlansTest < Test::Unit::TestCase
  include Layouts

  WIDTHS = %i[Int8 Int16 SFloat DComplex].freeze
  MANY = 280_001 # More results than an H100 has threads.

  test "means of gathered rows store nothing else" do
    needs_fusion
    gathered = sample(Cumo, :SFloat, [500, 64])[(Cumo::Int32.new(6000).seq * 7919) % 500, true]
    gathered.dup.evaluate # This brings the table and the indices to the device.
    assert_stats({ launches: 1, allocations: 1 }) { gathered.reshape(1500, 4, 64).mean(axis: [1, 2]).evaluate }
  end

  test "what the results along a short last axis share is not stored" do
    needs_gpu
    needs_fusion
    points = sample(Cumo, :SFloat, [30_000, 3])[0...2000, true].dup.evaluate
    offsets = points - points[true, :new, true]
    weights = 1 / Cumo::NMath.sqrt(offsets.square.sum(axis: 2, keepdims: true) + 1)
    assert_stats({ launches: 1 }) { (offsets * weights).sum(axis: 1).evaluate }
  end

  EDGES = [0.0, -0.0, 1, -3, 1e-45, -1e-45, 1e-38, 2.0**-100, 2.0**126, 3e38, Float::INFINITY, Float::NAN].freeze

  # Every pair of edge cases, then any bits, and then numbers of ordinary size.
  def any_floats(seed)
    bits = Numo::SFloat.from_binary(Random.new(seed).bytes(400_000))
    edges = Numo::SFloat.cast(EDGES.product(EDGES).flat_map { |pair| [pair[seed]] * 4 })
    edges.concatenate(bits, Numo::NMath.frexp(bits).first)
  end

  test "quotients and square roots of floats are correctly rounded" do
    operands = [any_floats(0), any_floats(1)]
    exact, own = [operands.map { Numo::DFloat.cast(_1) }, operands.map { convert(Cumo, _1) }].map do |x, y|
      [x / y, x / 3, 1 / y, (x.is_a?(Numo::NArray) ? Numo : Cumo)::NMath.sqrt(x)]
    end
    exact.zip(own) do |expected, actual|
      expected = Numo::SFloat.cast(expected)
      assert_same_value([expected, expected.signbit & ~expected.isnan], [actual, actual.signbit & ~actual.isnan])
    end
  end

  data(:dtype, FLOATS)
  test "a whole power is the same for one exponent as for an array of them" do |data|
    bases = (sample(Cumo, data[:dtype], [5000]) * 0.37).evaluate
    [0, 1, 3, 12, 64, 65, -1, -5, -70].each do |exponent|
      assert_equal((bases**Cumo::Int32.new(5000).fill(exponent).evaluate).to_binary, (bases**exponent).to_binary)
    end
  end

  data(:dtype, %i[Int8 UInt16 Int32 Bit])
  test "a run that starts anywhere is read forwards and backwards" do |data|
    [0, 1, 2, 3, 17].product([0, 3]) do |first, cut|
      assert_same_as_numo([first, cut]) do |xm|
        run = sample(xm, data[:dtype], [20_000])[first..(-1 - cut)]
        [run.dup, run ^ run.reverse, xm::Int16.cast(run.reverse).sum]
      end
    end
  end

  data(:dtype, WIDTHS, keep: true)
  test "stepped views are copied and summed" do |data|
    [2, 3, 16, -40].each do |step|
      assert_same_as_numo(step) do |xm|
        stepped = sample(xm, data[:dtype], [200_000])[step.positive? ? 1.step(199_999, step) : 199_999.step(0, step)]
        [stepped + 1, stepped.sum]
      end
    end
  end

  data(:columns, [3, 101, 128])
  test "rows of any length broadcast, and are written in part" do |data|
    assert_same_as_numo do |xm|
      m = sample(xm, data[:dtype], [18_000 / data[:columns], data[:columns]])
      m[1.., 1..] = m[0..-2, 0..-2] + m[0..-2, 1..]
      [m + m[0, true], m - m[true, 0, :new], m[1.., 1..].sum, m.eq(m[1, true])]
    end
  end

  data(:shape, [[1031, 1025], [3, 19, 20_003]])
  test "views that are a few rows apart are combined" do |data|
    assert_same_as_numo do |xm|
      m = sample(xm, data[:dtype], data[:shape])
      up, middle, down = [0..-4, 1..-3, 3..-1].map { |rows| m[false, rows, 1..] }
      flipped = m.reverse(-2)
      [up + (middle * 2) - down + m[false, 1..-3, 0..-2] + m[false, 0, :new, 1..],
       flipped[false, 2.., true] - flipped[false, 0..-3, true] + flipped[false, 1..-2, true]]
    end
  end

  data(:columns, [1024, 1026, 1028])
  test "shifted views are written to the inside of a grid" do |data|
    assert_same_as_numo do |xm|
      m, target = Array.new(2) { |seed| sample(xm, data[:dtype], [1037, data[:columns]], seed: seed) }
      views = [[1, 1], [0, 1], [2, 1], [1, 0], [1, 2]].map { |i, j| m[i...(i + 1035), j..(j - 3)] }
      target[1..-2, 1..-2].inplace + (views.reduce(:-) * m[0..-3, 5, :new]) # rubocop:disable Lint/Void
      gathered = m[(xm::Int32.new(1036).seq * 7) % 1037, true]
      [target, m[0..-2, 0..-5] + m[1.., 4..] - m[0, 3..-2] + gathered[true, 1..-4] - gathered[true, 2..-3]]
    end
  end

  test "views that are a few elements apart are combined" do |data|
    assert_same_as_numo do |xm|
      run = sample(xm, data[:dtype], [1_050_011])
      [[3, 0, 1, 2, 6, 9, 40].map { |first| run[first...(first + 1_049_971)] }.reduce(:-),
       run[2..] - run[1..-2] + run[0..-3]]
    end
  end

  test "every pair of rows is reduced" do |data|
    points, centres = [[4099, 36], [250, 36]].map { |shape| sample(Cumo, data[:dtype], shape) }
    pairs = (points[true, :new, true] - centres).sum(axis: 2)
    [0, 2049, 4095, 4096, 4098].each do |row|
      assert_equal((points[row, true] - centres).sum(axis: 1).to_a, pairs.evaluate[row, true].to_a)
    end
  end

  test "columns of a narrow table are broadcast against each other" do |data|
    assert_same_as_numo do |xm|
      x, y = sample(xm, data[:dtype], [1027, 3]).then { |table| [table[true, 0], table[true, 2]] }
      (x[true, :new] - x) + (y[true, :new] * y)
    end
  end

  test "a gathered axis is split by a reshape" do |data|
    assert_same_as_numo do |xm|
      ids = (xm::Int32.new(6000).seq * 7919) % 500
      rows = sample(xm, data[:dtype], [500, 12])[ids, 2..-3].reshape(100, 20, 3, 8)
      cells = sample(xm, data[:dtype], [9, 500])[true, ids].reshape(9, 60, 100)
      [rows.sum(axis: 1), rows.reverse(1).transpose(3, 1, 0, 2) + 1, rows[5.., 7, 1.., true] * 2,
       rows.sum(axis: [2, 3]),
       cells.sum(axis: 1), cells.sum(axis: 0), cells.transpose - cells[0, true, true].transpose[true, true, :new]]
    end
  end

  PERMUTATIONS = {
    "square" => [[130, 131], [1, 0]],
    "short rows" => [[4500, 3], [1, 0]],
    "short columns" => [[17, 700], [1, 0]],
    "a batch" => [[40, 17, 18], [0, 2, 1]],
    "an outer axis" => [[300, 3, 290], [2, 1, 0]],
    "six axes" => [[3, 4, 5, 6, 7, 5], [5, 3, 0, 4, 1, 2]]
  }.freeze

  data(:shape, PERMUTATIONS.keys)
  test "transposed operands meet plain ones" do |data|
    shape, order = PERMUTATIONS.fetch(data[:shape])
    assert_same_as_numo do |xm|
      a, b = Array.new(2) { |seed| sample(xm, data[:dtype], shape, seed: seed).transpose(*order) }
      [a.dup, a - b.reverse + sample(xm, data[:dtype], a.shape, seed: 2)]
    end
  end

  REDUCTIONS = {
    "many rows of 3" => [[MANY, 3], 1],
    "many rows of 4" => [[MANY, 4], 1],
    "many columns of 3" => [[3, MANY], 0],
    "a middle axis" => [[300, 21, 6], 1],
    "long columns of odd rows" => [[9001, 3], 0],
    "long odd rows" => [[5, 9001], 1],
    "the outer and inner axes" => [[30, 7, 101], [0, 2]]
  }.freeze

  data(:shape, REDUCTIONS.keys)
  test "a reduction keeps its shared operand" do |data|
    shape, axis = REDUCTIONS.fetch(data[:shape])
    assert_same_as_numo do |xm|
      dense, shifted = %i[dense misaligned].map { |layout| laid_out(xm, layout, data[:dtype], shape) }
      shared = dense - shifted
      later = shared + 1
      [dense.sum(axis: axis), shared.sum(axis: axis), later]
    end
  end

  data(:shape, [[17, 4099], [70, 4096], [3, 130, 1400], [300, 17, 16], [40, 600]])
  test "columns are scanned where they lie" do |data|
    assert_same_as_numo do |xm|
      a = sample(xm, data[:dtype], data[:shape])
      [a.cumsum(axis: -2), a.cumsum(axis: -1), a.cumsum(axis: [0, -1]), a.sign.cumprod(axis: -2)[false, 0..9, true]]
    end
  end
end

# Logic on contiguous bits runs on whole words.
class WordwiseTest < Test::Unit::TestCase
  data(:size, [1, 31, 32, 33, 1024, 1025, 70_001], keep: true)
  test "the bits around a view do not count" do |data|
    size = data[:size]
    [[0, 1], [1, 0]].product([0, 5, 32, 63]) do |(inside, outside), first|
      view = Cumo::Bit.new(size + 100).fill(outside)[first...(first + size)].fill(inside)
      assert_equal([inside * size, inside == 1, inside == 1, outside * size, inside * size],
                   [view.count_true, view.any?, view.all?, (~view).evaluate.count_true, view.where.size])
    end
  end

  test "logic, counts and positions are Numo's" do |data|
    assert_same_as_numo do |xm|
      a, b, c = Array.new(3) { |seed| sample(xm, :Bit, [data[:size]], seed: seed) }
      c.inplace ^ a
      [(a & ~b) | c, a ^ 1, (a | b).count_true, (a | ~a).all?, (a ^ a.dup).any?, (b | ~c).where.to_a.flatten]
    end
  end
end
