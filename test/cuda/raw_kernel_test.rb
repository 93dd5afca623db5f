# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/cuda_source"
require "tmpdir"

class RawKernelTest < Test::Unit::TestCase
  include CudaSource

  RawKernel = Cumo::CUDA::RawKernel
  Scalar = Cumo::CUDA::Scalar
  SAXPY = RawKernel.new(<<~CUDA, "saxpy").freeze
    extern "C" __global__ void saxpy(float a, const float *__restrict__ x, float *y, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] += x ? a * x[i] : a;
    }
  CUDA

  def kernel(parameters, body = "", **options)
    RawKernel.new("extern \"C\" __global__ void k(#{parameters}) { #{body} }", "k", **options)
  end

  def saxpy(*arguments) = SAXPY.call(*arguments, grid: 4, block: 256)
  def signature(kernel) = needs_nvrtc.then { Kernels::Signature.new(kernel.name, compile(kernel.source)) }
  def floats(*shape) = Cumo::SFloat.new(*shape).seq

  test "the compiler tells each parameter's type" do
    values = { "bool" => :Bit, "char" => :Int8, "unsigned short" => :UInt16, "long" => :Int64, "size_t" => :UInt64,
               "T" => :DFloat, "cumo::half" => :HFloat, "cumo::bfloat16" => :BFloat,
               "cumo::complex<float>" => :SComplex }
    dtypes = values.values.map { |name| Cumo.const_get(name) }
    pointers = values.keys.map { |type| "const volatile #{type} *const" }
    found = signature(kernel([*values.keys, *pointers, "float4 *, void *"].join(", "), options: %w[-DT=double -DM]))
    assert_equal([*dtypes, *dtypes, nil, nil], found.slots.map { |slot| slot.type&.dtype })
    assert_equal(([false] * 18) + [true, true], found.writes)
  end

  test "arguments that do not fit the signature are refused" do
    found = signature(SAXPY)
    x = floats(3)
    { [1, x, x] => /given 3, expected 4/, [1, 2, x, 3] => /argument 2 of saxpy must be a Cumo::SFloat, not 2/,
      [1, x, Cumo::DFloat[1], 3] => /not a Cumo::DFloat/, [1, x, x, 1.5] => /for its int, not 1.5/,
      [x, x, x, 3] => /argument 1/, [1i, x, x, 3] => /argument 1/, [1, [1], x, 3] => /Array/,
      [Scalar.new(Cumo::DFloat, 1), x, x, 3] => /Scalar/ }.each do |arguments, message|
      assert_match(message, assert_raise(ArgumentError, TypeError) { found.convert(arguments.dup) }.message)
    end
  end

  test "other types take any array that is aligned, and a Scalar of their size" do
    found = signature(kernel("const float4 *, float2, float **"))
    pair = Scalar.new(Cumo::SComplex, 1i)
    assert_equal([nil, Cumo::SComplex, Cumo::UInt64], found.convert([floats(9)[4..], pair, nil]))
    [[floats(9)[1..], pair, nil], [nil, 1, nil], [nil, Scalar.new(Cumo::Int32, 1), nil], [nil, pair, floats(2)]]
      .each { |arguments| assert_raise(TypeError) { found.convert(arguments) } }
  end

  test "names and texts are checked when the kernel is made" do
    ["k) {} void x(", "k\n", "1k", ""].each do |name|
      assert_mistake(ArgumentError, /C identifier/) { RawKernel.new("", name) }
    end
    assert_mistake(TypeError, /source must be a String/) { RawKernel.new(nil, "k") }
    assert_mistake(ArgumentError, /NUL/) { RawKernel.new("\0", "k") }
    assert_mistake(TypeError, /options must be an Array/) { RawKernel.new("", "k", options: "-G") }
    assert_raise(TypeError) { Scalar.new(Cumo::Int32, 1.5) }
    assert_raise(TypeError) { Scalar.new(Cumo::RObject, 1) }
  end

  test "on the CPU a call points to Cumo.kernel" do
    omit_if(gpu?, "needs the CPU back end")
    assert_mistake(Cumo::CUDA::RuntimeError, /needs a GPU.*Cumo\.kernel/) { saxpy(1, floats(3), floats(3), 3) }
  end

  test "numbers take their parameters' types, and const pointers may be frozen or null" do
    needs_gpu
    y = floats(1000)
    [2, 0.5, 1/4r, Cumo::SFloat.cast(2), Scalar.new(Cumo::SFloat, 3)].each do |a|
      assert_nil(saxpy(a, floats(1000).freeze, y, 1000))
    end
    saxpy(1, nil, y, 1000)
    assert_equal((floats(1000) * 8.75) + 1, y)
    assert_mistake(RuntimeError, /frozen/) { saxpy(1, y, y.freeze, 1000) }
    assert_mistake(RangeError, /too big/) { saxpy(1, y, y.dup, 2**40) }
    assert_mistake(ArgumentError, /given 0/) { saxpy }
  end

  test "a number that does not fit raises, and so does a written view that repeats an element" do
    needs_gpu
    narrow = kernel("unsigned char small, unsigned count, float scale, const float *x, float *y")
    y = floats(4)
    [[256, 1, 1], [1, -1, 1], [1, 1, 1e39]].each do |numbers|
      assert_mistake(RangeError, /does not fit/) { narrow.call(*numbers, y, y, grid: 1, block: 1) }
    end
    assert_mistake(ArgumentError, /element twice/) { narrow.call(1, 1, 1, nil, y[[0, 0]], grid: 1, block: 1) }
    narrow.call(255, (2**32) - 1, 1, y[[0, 0]], y[[3, 1]], grid: 1, block: 1)
    assert_equal(floats(4), y)
  end

  test "complex numbers and halves have operators" do
    needs_gpu
    parameters = "cumo::complex<double> *z, cumo::complex<double> by, cumo::half *h, cumo::bfloat16 b, bool *seen"
    arguments = [Cumo::DComplex[1 + 2i], 2i, Cumo::HFloat[1.5], 3, Cumo::Bit[0]]
    kernel(parameters, "*z = conj(*z) * by + 1; *h *= b; *seen = true;").call(*arguments, grid: 1, block: 1)
    assert_equal([[5 + 2i], [4.5], [1]], arguments.values_at(0, 2, 4).map(&:to_a))
  end

  test "a compile error names the line of Ruby and the line of C" do
    needs_gpu
    broken = RawKernel.new("extern \"C\" __global__ void k() {\n  missing = 1;\n}", "k")
    message = /k, defined at .*raw_kernel_test.rb:#{__LINE__ - 1}, .*source\(2\): error.*missing = 1;/m
    2.times { assert_mistake(Cumo::CUDA::CompileError, message) { broken.call(grid: 1, block: 1) } }
    assert_mistake(Cumo::CUDA::CompileError, /extern "C"/) do
      RawKernel.new("__global__ void k() {}", "k").call(grid: 1, block: 1)
    end
  end

  test "options override the engine's, and a file that they include is never cached" do
    needs_nvrtc
    older = Launcher.new("static_assert(__cplusplus == 201402);", "", %w[-std=c++14 --use_fast_math])
    assert_equal("", older.compile(90))
    assert_raise(Cumo::CUDA::CompileError) { Launcher.new("", "", ["-arch=compute_90"]).compile(90) }
    Dir.mktmpdir do |folder|
      Dir.mkdir("#{folder}/inner")
      File.write("#{folder}/inner/outer.h", '#include "text.h"')
      launcher = Launcher.new('#include "inner/outer.h"', "", ["-I#{folder}"])
      %w[first second].each do |word|
        File.write("#{folder}/inner/text.h", "__device__ char text[] = \"cumo signature:#{word}\";")
        assert_equal(word, launcher.compile(90))
      end
    end
  end

  test "a call is one launch, which the profiler charges to its line" do
    needs_gpu
    y = floats(1000).tap { |own| saxpy(1, own, own, 1000) }
    assert_stats({ launches: 1, kernel_loads: 0, syncs: 0, allocations: 0 }) { saxpy(1, y, y, 1000) }
    report = Cumo.profile { SAXPY.call(1, y, y, 1000, grid: 4, block: 256) }
    assert_include(report.to_s, "raw_kernel_test.rb:#{__LINE__ - 1}")
  end
end
