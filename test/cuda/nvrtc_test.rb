# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"
require "stringio"
require "tmpdir"

class NVRTCTest < Test::Unit::TestCase
  CUDA = Cumo::CUDA
  NVRTC = CUDA::NVRTC
  SOURCE = 'extern "C" __global__ void twice(float *x) { *x *= 2; }'
  BROKEN = "__global__ void broken() {\n  missing = 1;\n}\n"

  setup { needs_nvrtc }

  test "the raw calls compile a program with headers" do
    assert_operator(NVRTC.nvrtcVersion.first, :>=, 12)
    source = "#include \"a.h\"\n#include \"b.h\"\nextern \"C\" __global__ void NAME(int *x) { *x = A + B; }"
    program = NVRTC.nvrtcCreateProgram(source, nil, ["#define A 12000", "#define B 345"], %w[a.h b.h])
    NVRTC.nvrtcCompileProgram(program, %w[-DUNUSED -DNAME=chosen])
    assert_match(/\.entry chosen\(.*12345.*}\s*\z/m, NVRTC.nvrtcGetPTX(program))
    assert_equal("", NVRTC.nvrtcGetProgramLog(program))
    assert_nil(NVRTC.nvrtcDestroyProgram(program))
  end

  test "a handle that is made up or destroyed raises" do
    destroyed = NVRTC.nvrtcCreateProgram(SOURCE, "a.cu", [], []).tap { |program| NVRTC.nvrtcDestroyProgram(program) }
    [0, -1, 4096, destroyed].each do |handle|
      %i[nvrtcGetPTX nvrtcGetCUBIN nvrtcGetProgramLog nvrtcDestroyProgram].each do |name|
        assert_match(/#{handle} is no program/, assert_raise(CUDA::NVRTCError) { NVRTC.send(name, handle) }.message)
      end
      assert_raise(CUDA::NVRTCError) { NVRTC.nvrtcCompileProgram(handle, []) }
    end
  end

  test "a handle of another kind raises" do
    program = NVRTC.nvrtcCreateProgram(SOURCE, "a.cu", [], [])
    assert_match(/is no module/, assert_raise(CUDA::DriverError) { CUDA::Driver.cuModuleUnload(program) }.message)
    NVRTC.nvrtcDestroyProgram(program)
  end

  test "bad arguments raise" do
    assert_raise(ArgumentError) { NVRTC.nvrtcCreateProgram(SOURCE, "a.cu", [""], []) }
    assert_raise(ArgumentError) { NVRTC.nvrtcCreateProgram("a\0b", "a.cu", [], []) }
    assert_raise(ArgumentError) { NVRTC.nvrtcCreateProgram(SOURCE, "a.cu", ["a\0b"], ["a.h"]) }
    assert_raise(TypeError) { NVRTC.nvrtcCreateProgram(SOURCE, "a.cu", [1], [2]) }
    assert_raise(TypeError) { NVRTC.nvrtcGetPTX(1.5) }
  end

  test "a program compiles until it is destroyed" do
    program = CUDA::NVRTCProgram.new(SOURCE, name: "twice.cu")
    assert_include(program.compile, ".entry twice")
    assert_raise(ArgumentError) { program.compile_to_cubin(options: ["-arch=compute_80"]) }
    assert_equal("\x7FELF", program.compile_to_cubin(options: ["-arch=sm_80"])[0, 4])
    2.times { program.destroy }
    assert_raise(CUDA::NVRTCError) { program.compile }
  end

  test "destroying a program waits for the thread that compiles it" do
    program = NVRTC.nvrtcCreateProgram(SOURCE, "a.cu", [], [])
    compiling = Thread.new { NVRTC.nvrtcCompileProgram(program, []) }
    Thread.pass until compiling.stop?
    NVRTC.nvrtcDestroyProgram(program)
    assert_nil(compiling.value)
  end

  test "an expression may be deeper than a thread's usual stack allows" do
    assert_include(in_child(<<~'RUBY'), ".entry deep")
      Cumo::CUDA::NVRTCProgram.new(%(extern "C" __global__ void deep(int a) { a#{"+a" * 60_000}; })).compile
    RUBY
  end

  test "a compile error has the log, and dumps the options and the numbered source" do
    error = assert_raise(CUDA::CompileError) { CUDA::Compiler.new.compile_using_nvrtc(BROKEN, options: ["-DX"]) }
    assert_match(/kernel.cu\(2\).*"missing"/, error.message)
    assert_match(/"missing".*Options: -DX.*^2   missing = 1;$/m, StringIO.new.tap { |io| error.dump(io) }.string)
    assert_raise(CUDA::CompileError) { CUDA::Compiler.new.compile_using_nvrtc(SOURCE, options: ["--unheard-of"]) }
  end

  test "CUMO_DUMP_CUDA_SOURCE_ON_ERROR prints the source" do
    code = "require 'cumo'; Cumo::CUDA::NVRTCProgram.new(#{BROKEN.dump}).compile rescue nil"
    assert_include(run_ruby(code, CUMO_DUMP_CUDA_SOURCE_ON_ERROR: 1)[1], "1 __global__ void broken")
    assert_empty(run_ruby(code, CUMO_DUMP_CUDA_SOURCE_ON_ERROR: nil)[1])
  end

  data(:arch, [80, "80", "compute_80", "sm_80"])
  test "the compiler targets the architecture" do |data|
    assert_include(CUDA::Compiler.new.compile_using_nvrtc(SOURCE, arch: data[:arch]), ".target sm_80")
  end

  test "an architecture among the options wins" do
    assert_include(CUDA::Compiler.new.compile_using_nvrtc(SOURCE, options: ["-arch=sm_86"], arch: 80), ".target sm_86")
  end

  # On the CPU the cubin is cached, and then cannot be loaded.
  def compile_in_child(folder, *keywords)
    in_child(<<~RUBY, **Child::PLAIN_CPU, CUMO_CACHE_DIR: folder, CUMO_CACHE_SAVE_CUDA_SOURCE: nil)
      #{keywords}.each do |more|
        Cumo::CUDA::Compiler.new.compile_with_cache(#{SOURCE.dump}, arch: 80, **more)
      rescue Cumo::CUDA::DriverError
        next
      end
    RUBY
    Dir.glob("#{folder}/*.cubin").map { |path| File.stat(path).ino }
  end

  test "cache_dir takes the place of the usual folder" do
    Dir.mktmpdir do |folder|
      assert_empty(compile_in_child(folder, { cache_dir: "#{folder}/a/b" }))
      assert_equal(1, Dir.glob("#{folder}/a/b/*.cubin").size)
    end
  end

  test "the cache has an entry for each source, architecture and set of options" do
    Dir.mktmpdir do |folder|
      variants = [{}, { arch: 86 }, { options: ["-DX"] }, { extra_source: "x" }]
      entries = compile_in_child(folder, *variants)
      assert_equal(4, entries.size)
      assert_equal(entries, compile_in_child(folder, *variants))
    end
  end
end
