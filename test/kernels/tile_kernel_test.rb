# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/layouts"
%w[layer_norm matmul softmax vector_add].each { |name| require_relative "../../examples/kernels/#{name}" }

class TileKernelTest < Test::Unit::TestCase
  include Layouts

  Problem = Struct.new(:value)

  # The offsets and the mask of a tile at the corner of a matrix.
  def self.window(scope, height, width, rows, columns)
    down = scope.arange(rows)[true, :new]
    across = scope.arange(columns)[:new, true]
    [(down * width) + across, (down < height) & (across < width)]
  end

  MARGINS = Cumo.tile_kernel do |x, sums, peaks, whole, centred, height, width, rows:, columns:|
    offsets, mask = TileKernelTest.window(self, height, width, rows, columns)
    tile = load(x, offsets, mask:)
    store(sums, arange(rows), tile.sum(axis: 1), mask: arange(rows) < height)
    store(peaks, arange(columns), where(mask, tile, -99).max(axis: 0), mask: arange(columns) < width)
    store(whole, 0, tile.sum)
    store(centred, offsets, tile - where(mask, tile, 99).min(axis: -1, keepdims: true) - tile.sum(axis: 0), mask:)
  end

  def matrix(dtype, *shape, seed: 0) = sample(Cumo, dtype, shape, seed:)

  data(:dtype, %i[Int8 UInt16 Int64 SFloat DComplex])
  test "the vector add example equals +" do |data|
    [1, 1023, 2500].each do |size|
      x, y = Array.new(2) { |seed| matrix(data[:dtype], size, seed:) }
      assert_same_value(x + y, Examples.add(x, y))
    end
  end

  data(:dtype, %i[HFloat BFloat])
  test "half precision rounds as it does for arrays" do |data|
    x, y = Array.new(2) { |seed| Cumo.const_get(data[:dtype]).cast(matrix(:SFloat, 1500, seed:) / 3) }
    assert_equal((x + y).to_a, Examples.add(x, y).to_a)
  end

  data(:layout, Layouts::LAYOUTS - [:dense])
  test "views are read and written in the order of their elements" do |data|
    x = laid_out(Cumo, data[:layout], :SFloat, [9, 130])
    target = laid_out(Cumo, data[:layout] == :indexed ? :dense : data[:layout], :SFloat, [9, 130], seed: 1)
    Examples::VECTOR_ADD.call(x, x, target, x.size, grid: 2, block: 1024)
    assert_same_value(x * 2, target)
  end

  data("SFloat" => [:SFloat, 5, 781], "DFloat" => [:DFloat, 3, 4100], "one column" => [:SFloat, 2, 1],
       "whole runs" => [:SFloat, 3, 3000])
  test "the softmax and layer norm examples equal their formulas" do |(dtype, height, width)|
    x = matrix(dtype, height, width)
    weights = Cumo::NMath.exp(x - x.max(axis: 1, keepdims: true))
    assert_same_value(weights / weights.sum(axis: 1, keepdims: true), Examples.softmax(x), "", tolerance_of(dtype))

    gain, bias = [1, 2].map { |seed| matrix(dtype, width, seed:) }
    centred = x - x.mean(axis: 1, keepdims: true)
    expected = (centred / Cumo::NMath.sqrt((centred**2).mean(axis: 1, keepdims: true) + 1e-5) * gain) + bias
    assert_same_value(expected, Examples.layer_norm(x, gain, bias), "", tolerance_of(dtype))
  end

  data("large tiles" => [:SFloat, 128, 128, 16, 8], "oblong" => [:DFloat, 16, 64, 32, 4],
       "tiny" => [:Int32, 8, 4, 2, 2], "complex" => [:SComplex, 32, 32, 8, nil],
       "a row" => [:SFloat, 1, 64, 32, 1], "outer" => [:SFloat, 32, 64, 1, 4])
  test "the matrix product example equals dot" do |(dtype, height, width, depth, warps)|
    m = height + 3
    n = width + 5
    k = (2 * depth) + 1
    [[m, k, n], [m + 1, k + 3, n + 3]].each do |shape|
      a, b = shape.each_cons(2).map { |extents| matrix(dtype, *extents, seed: extents.sum) }
      c = a.class.new(shape[0], shape[2])
      grid = [shape[2].fdiv(width).ceil, shape[0].fdiv(height).ceil]
      Examples::MATMUL.call(a, b, c, *shape.values_at(0, 2, 1), grid:, height:, width:, depth:, warps:)
      assert_same_value(a.dot(b), c)
    end
  end

  data("wide" => [4, 256, 8], "tall" => [256, 2, 4], "square" => [64, 64, 4], "spare threads" => [4, 8, 4],
       "one warp" => [16, 32, 1], "one row" => [1, 64, 2], "one column" => [128, 1, 2])
  test "tiles reduce along each axis and broadcast back" do |(rows, columns, warps)|
    x = matrix(:Int32, [rows - 1, 1].max, [columns - 1, 1].max)
    results = [[x.shape[0]], [x.shape[1]], [1], x.shape].map { |shape| Cumo::Int64.zeros(*shape) }
    MARGINS.call(x, *results, *x.shape, grid: 1, rows:, columns:, warps:)
    expected = [x.sum(axis: 1), x.max(axis: 0), [x.sum], x - x.min(axis: 1, keepdims: true) - x.sum(axis: 0)]
    assert_equal(expected.map(&:to_a), results.map(&:to_a))
  end

  data(:by_offsets, [true, false])
  test "a tile is transposed by its method or by its offsets" do |data|
    kernel = Cumo.tile_kernel do |x, y, height, width, by_offsets:|
      rows = (program_id(1) * 32) + arange(32)[true, :new]
      columns = (program_id(0) * 16) + arange(16)[:new, true]
      mask = (rows < height) & (columns < width)
      tile = load(x, (rows * width) + columns, mask:) + 1
      offsets = (columns * height) + rows
      by_offsets ? store(y, offsets, tile, mask:) : store(y, offsets.transpose, tile.transpose, mask: mask.transpose)
    end
    x = matrix(:Int16, 44, 37)
    y = Cumo::Int16.new(37, 44)
    kernel.call(x, y, 44, 37, grid: [3, 2], by_offsets: data[:by_offsets])
    assert_same_value(x.transpose + 1, y)
  end

  test "products chain, and take a transposed or a repeated factor" do
    kernel = Cumo.tile_kernel do |x, y|
      offsets = (arange(16)[true, :new] * 16) + arange(16)
      tile = load(x, offsets)
      store(y, offsets, dot(tile.dot(tile), tile.transpose, load(x, arange(16))))
    end
    x = matrix(:DFloat, 16, 16)
    y = x.new_zeros
    kernel.call(x, y, grid: 1)
    assert_same_value(x.dot(x).dot(x.transpose) + x[0, true], y)
  end

  data(:dtype, %i[Int32 Int64 UInt64 SFloat DFloat])
  test "atomic_add counts every element, however many meet" do |data|
    kernel = Cumo.tile_kernel do |bins, totals, programs, size|
      offsets = (program_id * 16) + arange(16)
      atomic_add(totals, load(bins, offsets, mask: offsets < size), 2, mask: offsets < size)
      atomic_add(programs, 0, 1)
    end
    bins = sample(Cumo, :UInt8, [70], range: 0..5)
    totals, programs = [6, 1].map { |size| Cumo.const_get(data[:dtype]).ones(size) }
    kernel.call(bins, totals, programs, bins.size, grid: 5, warps: 2)
    assert_equal([((bins.bincount * 2) + 1).to_a, [6]], [totals.to_a, programs.to_a])
  end

  test "loops nest, step, swap their variables and end early" do
    kernel = Cumo.tile_kernel do |y, rows, limit|
      repeat(rows, from: program_id, step: num_programs) do |row|
        low = 0
        high = arange(64)
        row.times do
          break_if high.max > limit
          low, high = high, low + high
        end
        store(y, (row * 64) + arange(64), high - low.sum)
      end
    end
    y = Cumo::Int32.zeros(9, 64)
    kernel.call(y, 9, 300, grid: 4)
    pairs = Enumerator.produce([0, Cumo::Int32.new(64).seq]) do |low, high|
      high.max > 300 ? [low, high] : [high, high + low]
    end
    assert_equal(pairs.first(9).map { |low, high| (high - Cumo::Int32.zeros(64).store(low).sum).to_a }, y.to_a)
  end

  test "a program sees its own earlier stores, and its stores do not disturb its earlier loads" do
    kernel = Cumo.tile_kernel do |x, same|
      offsets = arange(1024)
      repeat(3) { store(same, offsets, load(x, 1023 - offsets) + load(x, 5)) }
    end
    x = Cumo::Int32.new(1024).seq
    expected = 3.times.reduce(x.dup) { |so_far, _| so_far.reverse + so_far[5] }
    kernel.call(x, x, grid: 1)
    assert_same_value(expected, x)
  end

  test "so it is with views of one array that begin at different elements" do
    kernel = Cumo.tile_kernel do |x, later, result|
      offsets = arange(4096)
      store(later, offsets, load(x, offsets) + 1)
      store(result, offsets, load(x, offsets))
    end
    x = Cumo::Int32.new(4096 + 132).seq
    expected = x.dup.tap { |copy| copy[132..] = x[...4096] + 1 }
    result = Cumo::Int32.new(4096)
    kernel.call(x[...4096], x[132..], result, grid: 1, warps: 32)
    assert_same_value([expected, expected[...4096]], [x, result])
  end

  test "a written array that overlaps another is refused if either would be copied" do
    kernel = Cumo.tile_kernel do |x, y|
      store(y, arange(4), 1)
      store(y, arange(4), load(x, arange(4)) + 1)
    end
    grid = Cumo::Int32.new(4, 4).seq
    bits = Cumo::Bit.zeros(8)
    [[grid.transpose, grid], [grid, grid.transpose], [grid[true, 0], grid[0, true]],
     [grid[[1, 0], 0..1], grid[true, 1]], [bits[0..3], bits[2..5]]].each do |x, y|
      assert_match(/arguments x and y overlap/, assert_raise(ArgumentError) { kernel.call(x, y, grid: 1) }.message)
    end
    assert_equal([*0...16], grid.flatten.to_a)

    kernel.call(grid[true, 0], grid[true, 1], grid: 1)
    kernel.call(grid[true, 2], grid[true, 2], grid: 1)
    kernel.call(grid[[0, 0, 0, 0], 0], grid[[3, 2, 1, 0], 3], grid: 1)
    assert_equal([0, 4, 8, 12].map { |first| [first, first + 1, 2, 1] }, grid.to_a)
  end

  test "a written view that repeats an element is refused" do
    kernel = Cumo.tile_kernel { |y| atomic_add(y, arange(2), 1) }
    y = Cumo::Int32.zeros(3)
    [[1, 1], Cumo::Int32[2, 0, 2], [1, -2]].each do |indices|
      error = assert_raise(ArgumentError) { kernel.call(y[indices], grid: 1) }
      assert_match(/y is written, so its indices must not repeat/, error.message)
    end
    kernel.call(y[Cumo::Int32[2, 0]], grid: 1)
    assert_equal([1, 0, 1], y.to_a)
  end

  test "a loop counts in 64 bits if a bound has them" do
    kernel = Cumo.tile_kernel { |limit, y| repeat(load(limit, 0), step: 2**30) { |start| atomic_add(y, 0, start) } }
    y = Cumo::Int64.zeros(1)
    kernel.call(Cumo::Int64[2**33], y, grid: 1)
    assert_equal([28 * (2**30)], y.to_a)
  end

  test "a grid has three axes, may come from the constants, and may be empty" do
    kernel = Cumo.tile_kernel do |y, bias, scale:|
      place = (((program_id(2) * num_programs(1)) + program_id(1)) * num_programs(0)) + program_id(0)
      store(y, place, (place * scale) + (bias ? load(bias, 0) : 0))
    end
    y = Cumo::Int32.zeros(24)
    kernel.call(y, nil, grid: ->(constants) { [2, constants[:scale], 4] }, scale: 3)
    assert_same_value(Cumo::Int32.new(24).seq * 3, y)
    kernel.call(y, Cumo::Int32[7], grid: 2, scale: 1)
    kernel.call(y, nil, grid: [5, 0], scale: 1)
    assert_equal([7, 8, 6], y[0..2].to_a)
  end

  test "Bit arrays are loaded and stored" do
    kernel = Cumo.tile_kernel { |x, y| store(y, arange(64), ~load(x, arange(64), mask: arange(64) < 40)) }
    x = matrix(:Bit, 40)
    y = Cumo::Bit.zeros(70)
    kernel.call(x, y, grid: 1)
    assert_equal((~x).to_a + ([1] * 24) + ([0] * 6), y.to_a)
  end

  test "pending expressions keep the values from before the kernel wrote" do
    x = Cumo::SFloat.new(3000).seq.evaluate
    doubled = x * 2
    Examples::VECTOR_ADD.call(doubled, x + 1, x, x.size, grid: 3, block: 1024)
    later = x.dup
    Examples::VECTOR_ADD.call(x, x, x, x.size, grid: 3, block: 1024)
    assert_same_value([Cumo::SFloat.new(3000).seq * 2, Cumo::SFloat.new(3000).seq(1, 3)], [doubled, later])
  end

  test "a frozen array is read but not written" do
    x = Cumo::SFloat.ones(4).freeze
    assert_raise_message(/frozen/) { Examples::VECTOR_ADD.call(x, x, x, 4, grid: 1, block: 4) }
    assert_equal([2] * 4, Examples.add(x, x).to_a)
  end

  test "a large argument makes the indices 64 bits wide" do
    kernel = Cumo.tile_kernel { |y, far| store(y, arange(4), (arange(4) + 1) * far) }
    y = Cumo::Int64.zeros(4)
    kernel.call(y, 2**40, grid: 1)
    assert_equal([1, 2, 3, 4].map { |count| count * (2**40) }, y.to_a)
  end

  test "offsets reach past 2**31 elements" do
    needs_gpu
    x = Cumo::UInt8.zeros((2**31) + 5)
    x[-1] = 3
    Examples::VECTOR_ADD.call(x, x, x, x.size, grid: x.size.fdiv(4096).ceil, block: 4096)
    assert_equal([6, 6], [x[-1], x.sum])
  end

  test "a cached call is one launch and no compile" do
    needs_gpu
    x = matrix(:SFloat, 50_000).evaluate
    y = Examples.add(x, x)
    assert_stats(launches: 1, compiles: 0, syncs: 0) { Examples::VECTOR_ADD.call(x, x, y, 77, grid: 1, block: 1024) }
  end

  test "the autotuner chooses once for each problem, and its trials leave the arrays alone" do
    grids = 0
    kernel = Cumo.tile_kernel do |y, size, block:|
      offsets = (program_id * block) + arange(block)
      atomic_add(y, offsets, 1, mask: offsets < size)
    end
    configurations = [{ block: 65_536, warps: 1 }, { block: 256 }, { block: 512, warps: 2 }]
    tuned = kernel.autotune(configurations)
    grid = ->(tile) { 300.fdiv(tile[:block]).ceil.tap { grids += 1 } }
    y = Cumo::Int32.zeros(300)
    tuned.call(y, 300, grid:)
    assert_include(configurations.drop(1), tuned.choice(y, 300, grid:))
    grids = 0
    tuned.call(y, 300, grid:)
    assert_equal([1, [2] * 300], [grids, y.to_a])
  end

  test "the autotuner takes the faster configuration, and a new one finds a GPU's choice on disk" do
    kernel = Cumo.tile_kernel { |y, programs:| store(y, program_id, programs, mask: program_id < 1) }
    grids = []
    grid = ->(tile) { tile[:programs].tap { |count| grids << count } }
    configurations = [{ programs: gpu? ? 50_000_000 : 400 }, { programs: 1 }]
    y = Cumo::Int32.zeros(1)
    assert_equal({ programs: 1 }, kernel.autotune(configurations).choice(y, grid:))
    return unless gpu?

    grids.clear
    kernel.autotune(configurations).call(y, grid:)
    assert_equal([1], grids)
  end

  test "the autotuner keeps a bounded number of choices" do
    tuned = Cumo.tile_kernel { |y, value| store(y, 0, value) }.autotune([{}], key: ->(_, value) { Problem.new(value) })
    3000.times { |value| tuned.choice(Cumo::Int32[0], value, grid: 1) }
    GC.start
    assert_operator(ObjectSpace.each_object(Problem).count, :<, 1100)
  end

  test "the tuned matrix product example equals dot" do
    a = matrix(:SFloat, 37, 20)
    b = matrix(:SFloat, 20, 41)
    assert_same_value(a.dot(b), Examples.matmul(a, b))
  end
end
