# frozen_string_literal: true

# Builds with the CUDA Toolkit when there is one. --enable-cuda or CUMO_BUILD_CUDA=1 insists on it, and
# --disable-cuda or CUMO_BUILD_CUDA=0 leaves it out. --enable-sanitizer builds quickly, under ASan and UBSan.
# BLAS and NVIDIA's libraries are opened at run time, so building needs none of them.
# --enable-precompiled builds for other machines: it names no folder of this one, and links only to glibc.

require "etc"
require "mkmf"
require_relative "build/cuda_toolkit"

def find_toolkit
  wanted = enable_config("cuda", CudaToolkit.wanted)
  toolkit = CudaToolkit.find unless wanted == false
  return toolkit if toolkit && !toolkit.defect

  cause = toolkit ? "the CUDA Toolkit in #{toolkit.root} is unusable: #{toolkit.defect}" : "no CUDA Toolkit was found"
  abort "Cannot build with CUDA, because #{cause}. Set CUDA_HOME to CUDA 12 or 13." if wanted
  message "Building for the CPU alone, because %s.\n", wanted == false ? "CUDA was switched off" : cause
  nil
end

def source_files(*patterns) = Dir.glob(patterns, base: __dir__)

supported = RUBY_PLATFORM.include?("linux") && [1].pack("J") == [1].pack("Q<")
abort "Cumo runs on 64-bit little-endian Linux." unless supported

toolkit = find_toolkit
loops = "backend/cpu/kernels/loops"
vector_sets = {
  "#{loops}/isa_avx2" => "-mavx2",
  **source_files("#{loops}/avx2_*.c").to_h { |source| [source.delete_suffix(".c"), "-mavx2"] },
  "#{loops}/isa_avx512" => "-mavx512f -mavx512bw -mavx512dq -mavx512vl"
}
cuda_sources = source_files("backend/cuda/**/*.cu", "backend/cuda/**/*.c")
sources = source_files("#{loops}/isa_*.c", "**/*.c").uniq - cuda_sources - ["embedded_headers.c"]
sources -= vector_sets.keys.map { |name| "#{name}.c" } unless RUBY_PLATFORM.start_with?("x86_64")

sanitized = enable_config("sanitizer", false)
if sanitized
  # The same loops compiled for wider vectors would take most of the build's time.
  sources -= source_files("#{loops}/isa_avx*.c")
  $DLDFLAGS << " -Wl,--defsym=cumo_avx2_loops=cumo_portable_loops,--defsym=cumo_avx512_loops=cumo_portable_loops"
  $DLDFLAGS << " -fsanitize=address,undefined"
  # Ruby's raise jumps past the code that clears a frame's guard zones, so the stack has none.
  $CFLAGS << " -fsanitize=address --param=asan-stack=0 --param=asan-instrumentation-with-call-threshold=0"
  $CFLAGS << " -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all"
end
optimisation = ENV.key?("DEBUG") ? "-O0 -g" : "-O2 -g0"

# These keep every value the same whether or not it was fused or vectorised.
$CFLAGS << " -std=c11 -ffp-contract=off -fno-math-errno -fno-trapping-math"
$CFLAGS << " #{sanitized ? "-O0 -g1" : optimisation} -ftree-vectorize -fvisibility=hidden -MMD -MP"
append_cflags(["-fvect-cost-model=dynamic", "--param=vect-epilogues-nomask=0"])
$warnflags = "-Wall -Wextra -Wno-unused-parameter"
$CPPFLAGS << " -D_GNU_SOURCE"
$DLDFLAGS << " -Wl,--version-script=$(srcdir)/build/exports.map"
$libs << " -lpthread -ldl -lm"

# A call on a small array passes through many short functions, and inlining them across files saves a fifth of its time.
inlines_across_files = !sanitized && !ENV.key?("DEBUG") && try_link(MAIN_DOES_NOTHING, "-flto=auto")
short_call_flags = [
  "-flto=auto", "--param=max-inline-insns-auto=50", "--param=inline-unit-growth=200", "-fno-plt",
  "-mstringop-strategy=libcall" # GCC clears small structs with `rep stos`, which starts slower than memset ends.
].select { |flag| inlines_across_files && try_cflags(flag) }.join(" ")

precompiled = enable_config("precompiled", false)
if precompiled
  # Each distribution has a name of its own for libruby, whose symbols the process has anyway.
  $LIBRUBYARG = $LIBRUBYARG_SHARED = ""
  $DEFLIBPATH = []
  [$LDFLAGS, $DLDFLAGS].each { |flags| flags.gsub!(/-Wl,-(rpath|R)\S*/, "") }
  $DLDFLAGS << " -s -static-libgcc"
end

if toolkit
  message "Building with CUDA %s from %s.\n", toolkit.version, toolkit.root
  sources = cuda_sources + sources - ["backend/cuda/absent.c"] + ["embedded_headers.c"]
  $INCFLAGS << " -idirafter #{toolkit.include_folder.shellescape}"
  $libs << " #{File.join(toolkit.library_folder, "libcudart_static.a").shellescape} -lrt"
  $libs << (precompiled ? " -l:libstdc++.a" : " -lstdc++")
  File.write("build_config.h", "#define CUMO_TOOLKIT_ROOT #{precompiled ? "NULL" : toolkit.root.dump}\n")
else
  # Users can read a kernel's source without CUDA.
  sources += source_files("backend/cuda/{absent,kernels/codegen,kernels/plan*}.c")
end

$srcs = sources
$objs = sources.map { |source| source.sub(/\.cu?\z/, ".o") }
$cleanfiles.push(*$objs, *$objs.map { |object| object.sub(/o\z/, "d") }, "embedded_headers.c")
FileUtils.mkdir_p($objs.map { |object| File.dirname(object) }.uniq)
create_makefile("cumo/cumo")

File.open("Makefile", "a") do |makefile|
  makefile.puts "MAKEFLAGS += -j#{Etc.nprocessors}", "-include $(OBJS:.o=.d)", ".DELETE_ON_ERROR:"
  makefile.puts "$(OBJS): Makefile", "$(TARGET_SO): $(srcdir)/build/exports.map"
  makefile.puts "#{loops}/isa_%.o: CFLAGS += -Wno-unused"
  makefile.puts "backend/cpu/%.o: CFLAGS += -falign-loops=64" # A short loop across two cache lines runs slower.
  vector_sets.each { |name, flags| makefile.puts "#{name}.o: CFLAGS += #{flags}" }
  if inlines_across_files
    # The loops have nothing to gain, and the time in backend/cuda is the driver's.
    makefile.puts "$(filter-out #{loops}/isa_% #{loops}/avx2_% backend/cuda/%,$(OBJS)): CFLAGS += #{short_call_flags}"
    makefile.puts "DLDFLAGS += $(CFLAGS) #{short_call_flags}"
  end
  next unless toolkit

  headers = source_files("backend/cuda/kernels/device/*", "kernel/formulas/*")
  makefile.puts <<~MAKE
    embedded_headers.c: Makefile $(addprefix $(srcdir)/,build/embed_headers.rb #{headers.join(" ")})
    \t$(Q) $(RUBY) $(srcdir)/build/embed_headers.rb $(srcdir) #{headers.join(" ")} > $@
    %.o: %.cu
    \t$(ECHO) compiling $(<)
    \t$(Q) #{toolkit.nvcc.shellescape} -std=c++17 -O2 -fmad=false #{toolkit.generate_code_flags.join(" ")} \\
    \t  -allow-unsupported-compiler -Xcompiler -fPIC,-fvisibility=hidden -MMD -MP -I$(srcdir) -c $< -o $@
  MAKE
end
