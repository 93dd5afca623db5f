# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/cuda_source"

class ReductionKernelTest < Test::Unit::TestCase
  include CudaSource

  ReductionKernel = Cumo::CUDA::ReductionKernel
  ADDING = { reduce: "a + b", identity: 0 }.freeze
  SUM = ReductionKernel.new("T x", "T y", map: "x", **ADDING)
  DOT = ReductionKernel.new("T x, T w, T shift", "T y", map: "x * w", post_map: "y = a + shift + _ind.size()", **ADDING)
  LARGEST = ReductionKernel.new(
    "T x", "T top, Int64 at",
    reduce_type: "Total", map: "{x, i}", identity: "{-1, -1}", reduce: "combine(a, b)",
    post_map: "top = a.value; at = a.at", preamble: <<~CUDA
      struct Total { T value; long long at; };
      Total combine(Total a, Total b) { return a.value > b.value || (a.value == b.value && a.at < b.at) ? a : b; }
    CUDA
  )

  def integers(*shape) = digits(Cumo::Int32, *shape)

  test "the source compiles by rows and by columns, and tells the size of a total" do
    needs_nvrtc
    assert_equal("v?00016", compile(LARGEST.source(Cumo::SFloat.new(3, 5, 7), axis: [0, 2])))
    assert_equal("vc00008", compile(DOT.source(Cumo::SComplex.new(4, 6), Cumo::SComplex.new(4, 1), 1i, axis: 0)))
  end

  test "a total of halves is a float" do
    needs_nvrtc
    assert_equal(["vf00004"] * 2, [Cumo::HFloat, Cumo::BFloat].map { |dtype| compile(SUM.source(dtype.new(9))) })
  end

  test "an index outside a raw array raises, in the map and in the post_map" do
    kernel = ReductionKernel.new("Int32 j, raw T x, Int32 k", "T y", map: "x[j]", post_map: "y = a + x[k]", **ADDING)
    x = Cumo::Int32[1, 2]
    assert_compiles(kernel.source(x, x, 0))
    needs_gpu
    [3, 3_000_000].each do |size|
      ones = Cumo::Int32.ones(size)
      assert_equal((2 * size) + 1, kernel.call(ones, x, 0).to_i)
      assert_raise(IndexError) { kernel.call(ones * 2, x, 0).to_i }
      assert_raise(IndexError) { kernel.call(ones, x, -1).to_i }
    end
  end

  test "mistakes raise" do
    assert_mistake(ArgumentError, /named a/) { ReductionKernel.new("T a", "T y", map: "a", **ADDING) }
    assert_mistake(ArgumentError, /cannot be raw/) { ReductionKernel.new("T x", "raw T y", map: "x", **ADDING) }
    assert_mistake(ArgumentError, /needs a post_map/) { ReductionKernel.new("T x", "T y, T z", map: "x", **ADDING) }
    assert_mistake(TypeError, /map must be a String/) { ReductionKernel.new("T x", "T y", map: nil, **ADDING) }
    [2, -3, 0..2, "0"].each do |axis|
      assert_mistake(Cumo::NArray::DimensionError, /axis/) { SUM.call(integers(2, 3), axis:) }
    end
    assert_mistake(Cumo::NArray::ShapeError, /shape \[3\], not \[2\]/) { SUM.call(integers(2, 3), integers(2), axis: 0) }
  end

  test "any large shape fills the card" do
    (0..26).step(2).to_a.product([true, false]) do |power, by_columns|
      plan = Kernels::ReductionGrid.new(2**power, 2**(26 - power), by_columns ? 4.gcd(2**power) : 4, by_columns)
      assert_operator(plan.blocks * plan.splits, :>=, 1024)
    end
  end

  sub_test_case "on a GPU" do
    setup { needs_gpu }

    data(:shape, [[1, 1], [3, 5], [1001, 3], [130, 1028], [2, 70_001], [40_000, 4], [0, 3]])
    test "sums along each axis" do |data|
      x = integers(*data[:shape])
      rows = x.empty? ? [] : x.to_a
      assert_equal(rows.map(&:sum), SUM.call(x, axis: 1).to_a)
      assert_equal(x.empty? ? [0] * 3 : rows.transpose.map(&:sum), SUM.call(x, axis: 0).to_a)
      assert_equal(rows.flatten.sum, SUM.call(x).to_i)
    end

    data(:axis, [[0, 2], 1, 0..1, -1])
    test "several axes, broadcasting and views" do |data|
      x = integers(6, 35, 8).reverse(1)[true, true, 1..]
      w = integers(35, 1)
      options = { axis: data[:axis], keepdims: true }
      expected = (x * w).sum(**options).then { |sum| sum + 5 + (x.size / sum.size) }
      assert_equal(expected, DOT.call(x, w, 5, **options))
    end

    test "a transposed matrix is not copied" do
      x = integers(300, 200).evaluate.transpose
      [0, 1].each do |axis|
        assert_equal(x.sum(axis:), SUM.call(x, axis:))
        assert_stats({ launches: 1 }) { SUM.call(x, axis:) }
      end
      assert_equal(x.sum, SUM.call(x))
    end

    test "a total may be a struct, with the position in it" do
      x = Cumo::SFloat.new(3, 50_001).rand
      assert_equal([x.max(axis: 1), x.argmax(axis: 1)], LARGEST.call(x, axis: 1))
      assert_equal([x.max(axis: 0), x.argmax(axis: 0)], LARGEST.call(x, axis: 0))
    end

    test "a given output may be a view of the input" do
      [4, 40_000].each do |rows|
        x = integers(rows, 4)
        expected = x.sum(axis: 0)
        SUM.call(x, x[0..3, 1], axis: 0)
        assert_equal(expected, x[0..3, 1])
      end
    end

    test "halves add in float, and bits and complex numbers reduce" do
      assert_equal(5000, SUM.call(Cumo::HFloat.ones(5000)).to_f)
      assert_equal([6 + 12i], SUM.call(Cumo::SComplex[[1, 2, 3]] * (1 + 2i), axis: 1).to_a)
      any = ReductionKernel.new("Bit x", "Bit y", map: "x", reduce: "a || b", identity: "false")
      assert_equal([1, 0], any.call(Cumo::Bit[[0, 1], [0, 0]], axis: 1).to_a)
    end

    test "the result is the same on every run" do
      x = Cumo::SFloat.new(300_007).rand
      sums = Array.new(5) { SUM.call(x).to_f }
      assert_equal(1, sums.uniq.size)
      assert_in_epsilon(x.sum.to_f, sums.first, 1e-6)
    end

    test "a compile error names the expression" do
      broken = ReductionKernel.new("T x", "T y", map: "x", reduce: "a + c", identity: 0)
      assert_mistake(Cumo::CUDA::CompileError, /reduce\(1\): error.*a \+ c/m) { broken.call(integers(3)) }
    end
  end
end
