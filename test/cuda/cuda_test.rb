# frozen_string_literal: true

require_relative "../test_helper"
require "cumo/linalg"

class CUDATest < Test::Unit::TestCase
  CUDA = Cumo::CUDA

  data(:name, %i[RuntimeError DriverError NVRTCError CublasError CUDNNError OutOfMemoryError CompileError])
  test "each error is a StandardError" do |data|
    assert_equal(StandardError, CUDA.const_get(data[:name], false).superclass)
  end

  test "CUDNN has the first Cumo's other name" do
    assert_same(Cumo::CUDA::CUDNN, Cumo::Cuda::Cudnn)
    assert_kind_of(Module, CUDA::Cublas)
  end

  test "a kernel's name is a C identifier" do
    assert_equal(%w[a _b2], ["a", "_b2", "2b", "a-b", "", "a\n"].select { CUDA::Compiler.valid_kernel_name?(_1) })
  end

  test "Blas.gemm is gemm" do
    a = Cumo::DFloat[[1, 2], [3, 4]]
    assert_equal([[7, 10], [15, 22]], Cumo::Blas.gemm(a, a).to_a)
    assert_equal([[17, 26], [39, 56]], Cumo::Blas.gemm(a, a, a, alpha: 2, beta: 3).to_a)
  end

  test "Device#with puts the earlier device back" do
    needs_devices(2)
    assert_equal([1, 1], CUDA::Device.new(1).with { [CUDA::Device.get_currend_id, CUDA::Device.new.id] })
    assert_raise(IOError) { CUDA::Device.new(1).with { raise IOError } }
    assert_equal(0, CUDA::Device.get_currend_id)
  end

  test "device 0 can always be used, and a missing device raises" do
    assert_equal([nil, nil], [CUDA::Device.new(0).use, CUDA::Device.new.synchronize])
    assert_raise(CUDA::RuntimeError) { CUDA::Device.new(99).with { flunk } }
  end

  test "on the CPU, what needs a GPU says so" do
    errors = in_child(<<~RUBY, **Child::PLAIN_CPU)
      include Cumo::CUDA
      [-> { Runtime.cudaDriverGetVersion }, -> { Device.new.compute_capability }, -> { Driver.cuCtxCreate(0, 0) },
       -> { LinkState.new }, -> { Cumo::CUDA::Module.new.load("") }].map { |call| call.call rescue $! }
    RUBY
    assert_equal(([CUDA::RuntimeError] * 2) + ([CUDA::DriverError] * 3), errors.map(&:class))
    errors.each { |error| assert_match(/a GPU is needed|built without CUDA/, error.message) }
  end

  def lines_warned_of(**variables)
    _, errors, = run_ruby(<<~RUBY, CUMO_BACKEND: "cpu", CUMO_TEST_DEVICES: 1, CUMO_HOST_LIMIT: 0, **variables)
      require "cumo"
      a = (Cumo::SFloat.new(9).seq * 2).evaluate
      2.times { a.sum }
      (a + 1).to_a
    RUBY
    errors.scan(/^-e:(\d+): warning: Cumo waits/).flatten.map(&:to_i)
  end

  test "CUMO_SHOW_WARNING names the lines that wait for the device" do
    assert_equal([], lines_warned_of(CUMO_SHOW_WARNING: nil))
    assert_equal([3, 4], lines_warned_of(CUMO_SHOW_WARNING: "ON", CUMO_SHOW_WARNING_ONCE: nil))
    assert_equal([3, 3, 4], lines_warned_of(CUMO_SHOW_WARNING: "ON", CUMO_SHOW_WARNING_ONCE: "OFF"))
  end

  test "made-up handles and missing files raise" do
    { cuLinkAddData: [1, "", "a"], cuLinkComplete: [], cuLinkDestroy: [], cuModuleGetFunction: ["a"],
      cuModuleGetGlobal: ["a"], cuModuleUnload: [] }.each do |name, rest|
      assert_raise(CUDA::DriverError) { CUDA::Driver.send(name, 4096, *rest) }
    end
    assert_raise(CUDA::DriverError) { CUDA::Module.new.load_file("#{__dir__}/../missing.cubin") }
    assert_raise(CUDA::DriverError) { CUDA::Module.new.get_function("a") }
  end
end
