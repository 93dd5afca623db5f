# frozen_string_literal: true

require_relative "../test_helper"

# What holds for the arrays of every kernel that users write.
class LauncherTest < Test::Unit::TestCase
  Launcher = Cumo::CUDA.const_get(:Launcher)
  SOURCE = <<~CUDA
    extern "C" __global__ void scale(const float *x, float *y, float by, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] += by * x[i];
    }
    extern "C" __global__ void flip(unsigned char *bits) { bits[threadIdx.x] = !bits[threadIdx.x]; }
    extern "C" __global__ void mirror(int *x, int last) {
      extern __shared__ __align__(16) char shared[];
      int *held = (int *)shared + last;
      held[-(int)threadIdx.x] = x[threadIdx.x];
      __syncthreads();
      x[threadIdx.x] = held[(int)threadIdx.x + 1 - (int)blockDim.x];
    }
    extern "C" __global__ void number(int *x) {
      int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
      int i = ((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
      x[i] = i;
    }
  CUDA

  setup { needs_gpu }

  def kernel(entry) = Launcher.new(SOURCE, entry, [])
  def floats(*shape) = Cumo::SFloat.new(*shape).seq

  def scale(input, output, grid: (output.size + 63) / 64, block: 64, writes: [false, true])
    types = [nil, nil, Cumo::SFloat, Cumo::Int32]
    kernel("scale").launch([input, output, 2, output.size], types, writes, grid, block, 0)
    output
  end

  test "pending inputs are computed, and what was never filled starts as zeros" do
    assert_equal((floats(1000) + 1) * 2, scale(floats(1000) + 1, Cumo::SFloat.new(1000)))
    assert_equal([[0, 0], [2, 0]], Cumo::SFloat.new(2, 2).tap { |whole| scale(floats(2), whole[true, 0]) }.to_a)
    assert_equal([0, 0], Cumo::SFloat.new(2).then { |both| scale(both, both) }.to_a)
    assert_match(/unallocated/, assert_raise(RuntimeError) { scale(Cumo::SFloat.new(3), floats(3)) }.message)
  end

  test "expressions that are pending keep the old values" do
    target = floats(9000).evaluate
    earlier = target + 1
    scale(earlier, target[100..199])
    assert_equal([floats(9000) + 1, 102, 200], [earlier, target[100], target[200]])
  end

  test "single writes before a launch are seen, and reads after it are fresh" do
    target = floats(90_000).evaluate
    target[5] = target[6]
    assert_equal(16, scale(floats(90_000), target)[5])
  end

  test "views are copied in and back" do
    views = [:transpose.to_proc, :reverse.to_proc, ->(a) { a[[4, 0, 2], 1..] }, ->(a) { a[1..2, true] }]
    views.each do |view|
      expected = floats(5, 7).tap { |whole| view.call(whole).store(view.call(whole) * 3) }
      assert_equal(expected, floats(5, 7).tap { |whole| scale(view.call(floats(5, 7)), view.call(whole)) })
      assert_equal(expected, floats(5, 7).tap { |whole| scale(*[view.call(whole)] * 2, writes: [true, true]) })
    end
  end

  test "written views may interleave, but one that is copied may not overlap another" do
    whole = floats(2, 4)
    scale(whole[true, 0..1], whole[true, 2..3], writes: [true, true])
    error = assert_raise(ArgumentError) { scale(whole, whole[true, 0], writes: [true, true]) }
    assert_match(/arguments 2 and 1, which overlap/, error.message)
    assert_equal([[0, 1, 2, 5], [4, 5, 14, 17]], whole.to_a)
  end

  test "bits are bytes" do
    bits = Cumo::Bit[1, 0, 0, 1, 1]
    kernel("flip").launch([bits[1..3]], [nil], [true], 1, 3, 0)
    assert_equal([1, 1, 1, 0, 1], bits.to_a)
  end

  test "a frozen array may be read, and not written" do
    frozen = floats(2, 2).freeze
    assert_equal(frozen * 3, scale(frozen, floats(2, 2)))
    [frozen, frozen.transpose].each do |target|
      assert_match(/frozen/, assert_raise(RuntimeError) { scale(floats(4), target) }.message)
    end
  end

  test "grids and blocks have up to three axes" do
    numbers = Cumo::Int32.new(720)
    kernel("number").launch([numbers], [nil], [true], [2, 3, 4], [5, 3, 2], 0)
    assert_equal(Cumo::Int32.new(720).seq, numbers)
  end

  test "an empty grid launches nothing, and an impossible one raises" do
    target = floats(4).evaluate
    scale(target, target, grid: 0)
    assert_stats({ launches: 0 }) { scale(target, target, grid: [1, 0]) }
    [{ grid: -1 }, { grid: [1, 65_536] }, { grid: 2**31 }, { grid: [] }, { block: 0 }, { block: [64, 64] }]
      .each { |bad| assert_raise(ArgumentError) { scale(target, target, **bad) } }
    assert_raise(TypeError) { scale(target, target, grid: 1.5) }
    assert_equal(floats(4), target)
    assert_equal([0], scale(Cumo::SFloat.new(0), Cumo::SFloat.new(0), grid: 1).shape)
  end

  test "shared memory goes up to the card's limit" do
    limit = Cumo::CUDA::Runtime.cudaDeviceGetAttributes(97, 0)
    mirror = lambda do |bytes|
      numbers = Cumo::Int32.new(99).seq
      kernel("mirror").launch([numbers, (bytes / 4) - 1], [nil, Cumo::Int32], [true], 1, 99, bytes)
      numbers.to_a
    end
    assert_equal([98.downto(0).to_a] * 2, [396, limit].map(&mirror))
    assert_match(/the card has #{limit}/, assert_raise(ArgumentError) { mirror.call(limit + 1) }.message)
  end

  test "a source is loaded once, and a launch is only a launch" do
    target = scale(floats(9000), floats(9000))
    assert_stats({ launches: 1, compiles: 0, kernel_loads: 0, syncs: 0, allocations: 0 }) { scale(target, target) }
  end

  test "threads may meet in a first launch" do
    shared = Launcher.new("#{SOURCE} // for threads", "number", [])
    results = Array.new(4) { Thread.new { Cumo::Int32.new(8).tap { |x| shared.launch([x], [nil], [true], 1, 8, 0) } } }
    assert_equal([(0..7).to_a] * 4, results.map { |thread| thread.value.to_a })
  end
end
