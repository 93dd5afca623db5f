# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/compiling"

# Tile kernels and kernels in CUDA C in a compiled block.
class CompiledUsersKernelsTest < Test::Unit::TestCase
  include Compiling

  SOURCE = <<~CUDA
    extern "C" __global__ void add(float *x, const float *y, float factor, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) x[i] += factor * y[i];
    }
  CUDA

  def ramp(from, size = 256) = Cumo::SFloat.new(size).seq(from)
  def raw_kernel = Cumo::CUDA::RawKernel.new(SOURCE, "add")

  def scaled_copy
    Cumo.tile_kernel do |from, to, factor, shift, size: 64|
      at = (program_id(0) * size) + arange(size)
      store(to, at, load(from, at + shift) * factor)
    end
  end

  test "a tile kernel takes each call's arrays and numbers" do
    kernel = scaled_copy
    assert_compiles(*Array.new(3) { |i| [ramp(i), ramp(0, 128), i + 0.5, i] }, traces: 1) do |x, y, factor, shift|
      kernel.call(x + 1, y, factor, shift, grid: 2)
      y.cumsum
    end
  end

  test "a tile kernel is tuned by the first call" do
    kernel = scaled_copy.autotune([{ size: 32 }, { size: 64 }])
    assert_compiles(*Array.new(3) { |i| [ramp(i), ramp(0), i + 0.5] }) do |x, y, factor|
      kernel.call(x, y, factor, 0, grid: ->(constants) { 256 / constants[:size] })
    end
    step = Cumo.compile { |x, y| kernel.call(x, y, 2, 0, grid: 4) }
    4.times { step.call(ramp(0), ramp(0)) }
    assert_equal(gpu? ? 2 : 1, step.trace_count)
  end

  test "a fault is raised by the read of that call's result, and no call waits" do
    needs_gpu
    kernel = scaled_copy
    step = Cumo.compile { |x, shift| x.new_zeros.tap { |y| kernel.call(x, y, 2.0, shift, grid: 4) } + 1 }
    x = ramp(0).to_device(0)
    step.call(x, 0)
    results = []
    assert_stats(syncs: 0) { [0, 1, 0].each { |shift| results << step.call(x, shift) } }
    assert_equal([(x * 2) + 1] * 2, results.values_at(0, 2))
    assert_raise(IndexError) { results[1].to_a }
  end

  test "a fault that no result depends on is raised by Cumo.synchronize" do
    needs_gpu
    kernel = scaled_copy
    Cumo.compile { |x| kernel.call(x, x.new_zeros, 2.0, 1, grid: 4) }.call(ramp(0))
    assert_raise(IndexError) { Cumo.synchronize }
  end

  test "a raw kernel writes arguments and their views" do
    needs_gpu
    kernel = raw_kernel
    assert_compiles(*Array.new(3) { |i| [ramp(i), ramp(7), i * 2.0, 100 + i] }, traces: 1) do |x, y, factor, count|
      before = x * 2
      kernel.call(x, y + 1, factor, count, grid: 8, block: 32)
      kernel.call(y[(0..) % 2], x, 1.0, 128, grid: 4, block: 32)
      [before, x + y]
    end
  end

  test "elementwise and reduction kernels follow the class of each number" do
    needs_gpu
    shift = Cumo::CUDA::ElementwiseKernel.new("T x, U by", "T y", "y = x + by / 2")
    total = Cumo::CUDA::ReductionKernel.new("T x", "T y", map: "x", reduce: "a + b", identity: "0")
    assert_compiles([ramp(0), 3], [ramp(1), 3.0], [ramp(2), 5], traces: 2) { |x, by| total.call(shift.call(x, by)) }
  end

  test "an argument that overlaps an output from outside is copied first" do
    needs_gpu
    kernel = Cumo::CUDA::ElementwiseKernel.new("T x", "T y", "y = x")
    line = ramp(0, 1 << 20)
    Cumo.compile { |x| kernel.call(x, line) && nil }.call(line.reverse)
    assert_equal(ramp(0, 1 << 20).reverse, line)
  end

  test "users' kernels are part of the one graph, with new numbers and arrays at each call" do
    needs_gpu
    kernels = [raw_kernel, scaled_copy]
    step = assert_compiles(*Array.new(4) { |i| [ramp(i), ramp(-i), i / 2 * 1.0] }, traces: 1) do |x, y, factor|
      kernels.first.call(x, y + 1, factor, 256, grid: 8, block: 32)
      kernels.last.call(x * 2, y, factor, 0, grid: 4)
    end
    operands = Array.new(2) { ramp(0).to_device(0) }
    assert_stats(graph_launches: 1) { step.call(*operands, 1.0) }
  end

  test "a kernel lasts as long as the block that calls it" do
    needs_gpu
    step = Cumo.compile { |x| raw_kernel.call(x, x, 1.0, 256, grid: 8, block: 32) }
    x = ramp(0)
    3.times do
      step.call(x)
      GC.start
    end
    assert_equal([ramp(0) * 8, 1], [x, step.trace_count])
  end

  test "a launch that cannot work raises before anything is written" do
    needs_gpu
    kernel = raw_kernel
    x = ramp(0)
    step = Cumo.compile { |n, block:| kernel.call(x.inplace + 1, x, 1.0, n, grid: 1, block:) }
    assert_raise(ArgumentError) { step.call(1, block: 2048) }
    assert_raise(RangeError) { step.call(1 << 40, block: 32) }
    assert_equal(ramp(0), x)
    assert_refused(/number that comes from an array/) { kernel.call(x, x, x.sum, 1, grid: 1, block: 1) }
  end
end
