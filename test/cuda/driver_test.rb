# frozen_string_literal: true

require_relative "../test_helper"
require "tmpdir"

class DriverTest < Test::Unit::TestCase
  CUDA = Cumo::CUDA
  Driver = CUDA::Driver
  SOURCE = <<~CUDA
    __device__ int table[3] = {7, 8, 9};
    extern "C" __global__ void pick(int *x) { *x = table[*x]++; }
  CUDA

  setup do
    @folder = Dir.mktmpdir
    needs_gpu
  end
  teardown { FileUtils.remove_entry(@folder) }

  def ptx = CUDA::Compiler.new.compile_using_nvrtc(SOURCE)

  def cubin
    linked = nil
    CUDA::LinkState.new do |link|
      link.add_ptr_data(ptx, "pick.ptx")
      linked = link.complete
    end
    linked
  end

  def file(name, bytes) = File.join(@folder, name).tap { |path| File.binwrite(path, bytes) }

  def assert_loaded(code)
    assert_equal([7, 8, 9], code.get_global_var("table").unpack("l*"))
    picked = Cumo::Int32[1]
    code.get_function("pick").call(picked, grid: 1, block: 1)
    assert_equal([[8], [7, 9, 9]], [picked.to_a, code.get_global_var("table").unpack("l*")])
  end

  test "versions and attributes" do
    assert_operator(CUDA::Runtime.cudaDriverGetVersion, :>=, 12_000)
    assert_operator(CUDA::Runtime.cudaRuntimeGetVersion, :>=, 12_000)
    assert_equal(1024, CUDA::Runtime.cudaDeviceGetAttributes(1, 0))
    assert_match(/\A\d{2,3}\z/, CUDA::Device.new.compute_capability)
    assert_raise(CUDA::RuntimeError) { CUDA::Runtime.cudaDeviceGetAttributes(100_000, 0) }
    assert_raise(CUDA::RuntimeError) { CUDA::Device.new(99).compute_capability }
  end

  test "creating a context gives Cumo's own, so arrays go on working" do
    array = Cumo::SFloat.ones(9000).evaluate
    assert_equal(Driver.cuCtxGetCurrent, Driver.cuCtxCreate(0, Driver.cuDeviceGet(0)))
    assert_equal(18_000, (array * 2).sum)
    assert_raise(CUDA::DriverError) { Driver.cuDeviceGet(99) }
  end

  test "a module loads PTX, a linked cubin or a file" do
    CUDA::Module.new do |code|
      [ptx, cubin].each do |image|
        code.load(image)
        assert_loaded(code)
        code.load_file(file("image", image))
        assert_loaded(code)
      end
    end
  end

  test "a module raises on unknown names, and once it is unloaded" do
    code = CUDA::Compiler.new.compile_with_cache(SOURCE, cache_dir: @folder)
    assert_raise(CUDA::DriverError) { code.get_function("missing") }
    assert_raise(CUDA::DriverError) { code.get_global_var("missing") }
    assert_loaded(code)
    2.times { code.unload }
    assert_raise(CUDA::DriverError) { code.get_function("pick") }
  end

  test "a function checks the count and sizes of its arguments, and raises once its module is unloaded" do
    source = 'extern "C" __global__ void set(double *x, int i, double a, float b) { x[i] = a + b; }'
    code = CUDA::Compiler.new.compile_with_cache(source, cache_dir: @folder)
    function = code.get_function("set")
    set = ->(*arguments) { function.call(*arguments, grid: 1, block: 1) }
    x = Cumo::DFloat.zeros(2)
    half = CUDA::Scalar.new(Cumo::SFloat, 0.5)
    set.call(x, 1, 2.0, half)
    set.call(x.freeze, 0, 2.0, half)
    assert_raise(TypeError) { set.call(x, 1, "2", half) }
    if CUDA::Runtime.cudaDriverGetVersion >= 12_040
      assert_match(/given 3, expected 4/, assert_raise(ArgumentError) { set.call(x, 1, 2.0) }.message)
      assert_match(/argument 4 of set takes 4 bytes/, assert_raise(TypeError) { set.call(x, 1, 2.0, 0.5) }.message)
    end
    code.unload
    assert_match(/unloaded/, assert_raise(CUDA::RuntimeError) { set.call(x, 1, 2.0, half) }.message)
    assert_equal([0, 2.5], x.to_a)
  end

  test "a cached cubin loads" do
    2.times { assert_loaded(CUDA::Compiler.new.compile_with_cache(SOURCE, cache_dir: @folder)) }
  end

  test "a function has one handle, and an unloaded module has none" do
    handle = Driver.cuModuleLoadData(cubin)
    assert_equal(1, Array.new(2) { Driver.cuModuleGetFunction(handle, "pick") }.uniq.size)
    Driver.cuModuleUnload(handle)
    assert_raise(CUDA::DriverError) { Driver.cuModuleUnload(handle) }
  end

  test "a link takes files, ends when it is complete, and raises once it is destroyed" do
    state = Driver.cuLinkCreate
    assert_raise(CUDA::DriverError) { Driver.cuLinkAddData(state, 99, ptx, "pick.ptx") }
    Driver.cuLinkAddFile(state, Driver::CU_JIT_INPUT_PTX, file("pick.ptx", ptx))
    assert_equal(["\x7FELF"], Array.new(2) { Driver.cuLinkComplete(state)[0, 4] }.uniq)
    assert_raise(CUDA::DriverError) { Driver.cuLinkAddData(state, Driver::CU_JIT_INPUT_PTX, ptx, "pick.ptx") }
    Driver.cuLinkDestroy(state)
    assert_raise(CUDA::DriverError) { Driver.cuLinkComplete(state) }
  end

  test "a bad image raises and leaves the device usable" do
    whole = cubin
    ["no image", whole[0, 20], whole[0, whole.size / 2]].each do |image|
      assert_raise(CUDA::DriverError) { Driver.cuModuleLoadData(image) }
    end
    assert_equal(9000, Cumo::SFloat.ones(9000).sum)
  end
end
