#include "cuda/compiler.h"

#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/settings.h"
#include "cuda/codegen.h"
#include "cuda/library.h"

#define EACH_FUNCTION(X)         \
    X(nvrtcVersion)              \
    X(nvrtcGetErrorString)       \
    X(nvrtcGetNumSupportedArchs) \
    X(nvrtcGetSupportedArchs)    \
    X(nvrtcCreateProgram)        \
    X(nvrtcCompileProgram)       \
    X(nvrtcGetProgramLogSize)    \
    X(nvrtcGetProgramLog)        \
    X(nvrtcGetCUBINSize)         \
    X(nvrtcGetCUBIN)             \
    X(nvrtcDestroyProgram)

#define FUNCTION_POINTER(name) __typeof__(name) *(name);
static struct {
    EACH_FUNCTION(FUNCTION_POINTER)
} nvrtc;

/* Fusing must not change a value: no contraction to FMA, no flushing to zero, exact division and square root. */
#define FIXED_OPTIONS \
    "--std=c++17", "--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true", "--disable-warnings"
#define MAX_ARCHITECTURES 128

static int major_version, minor_version;
static uint64_t headers_checksum;

bool
cumo_compiler_start(int newest_major, cumo_error *error)
{
#define SYMBOL(name) {#name, &nvrtc.name},
    const cumo_symbol symbols[] = {EACH_FUNCTION(SYMBOL)};
    void *library = cumo_toolkit_open("nvrtc", newest_major, "NVRTC (the package cuda-nvrtc)", error);
    if (!cumo_library_bind(library, "nvrtc", symbols, sizeof symbols / sizeof *symbols, error)) return false;
    nvrtc.nvrtcVersion(&major_version, &minor_version);
    headers_checksum = 0;
    for (int i = 0; i < cumo_header_count; i++) {
        headers_checksum = cumo_checksum(headers_checksum, cumo_header_texts[i], strlen(cumo_header_texts[i]));
    }
    return true;
}

bool
cumo_compiler_supports(int architecture)
{
    int architectures[MAX_ARCHITECTURES];
    int count = 0;
    if (nvrtc.nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS || count > MAX_ARCHITECTURES ||
        nvrtc.nvrtcGetSupportedArchs(architectures) != NVRTC_SUCCESS) {
        return false;
    }
    while (count > 0 && architectures[count - 1] != architecture) count--;
    return count > 0;
}

/* Everything that the cubin depends on, as text that is itself valid source. NULL when memory runs out. */
static char *
cache_key(const char *source, int architecture)
{
    char *key;
    int length = asprintf(&key, "// NVRTC %d.%d, sm_%d, headers %016llx, options %s %s %s %s %s %s\n%s", major_version,
                          minor_version, architecture, (unsigned long long)headers_checksum, FIXED_OPTIONS, source);
    return length < 0 ? NULL : key;
}

cumo_blob
cumo_compiler_look_up(const char *source, int architecture)
{
    char *key = cache_key(source, architecture);
    cumo_blob cubin = key ? cumo_disk_cache_load(cumo_setting.cache_directory, key) : (cumo_blob){0};
    free(key);
    return cubin;
}

static void
report_failure(nvrtcProgram program, nvrtcResult status, const char *source, cumo_error *error)
{
    size_t size = 0;
    char *log = program && nvrtc.nvrtcGetProgramLogSize(program, &size) == NVRTC_SUCCESS ? calloc(size + 1, 1) : NULL;
    if (log) nvrtc.nvrtcGetProgramLog(program, log);
    cumo_error_set(error, CUMO_ERROR_COMPILE, "%s: %s", nvrtc.nvrtcGetErrorString(status), log ? log : "");
    if (cumo_setting.dump_source_on_error) fprintf(stderr, "%s\n%s\n", source, log ? log : "");
    free(log);
}

cumo_blob
cumo_compile(const char *source, int architecture, cumo_error *error)
{
    char target[32];
    snprintf(target, sizeof target, "--gpu-architecture=sm_%d", architecture);
    const char *options[] = {target, FIXED_OPTIONS};
    cumo_blob cubin = {0};
    nvrtcProgram program = NULL;

    nvrtcResult status = nvrtc.nvrtcCreateProgram(&program, source, "kernel.cu", cumo_header_count, cumo_header_texts,
                                                  cumo_header_names);
    if (!status) status = nvrtc.nvrtcCompileProgram(program, sizeof options / sizeof *options, options);
    if (!status) status = nvrtc.nvrtcGetCUBINSize(program, &cubin.size);
    if (!status) {
        cubin.bytes = malloc(cubin.size);
        status = cubin.bytes ? nvrtc.nvrtcGetCUBIN(program, cubin.bytes) : NVRTC_ERROR_OUT_OF_MEMORY;
    }
    if (status) {
        report_failure(program, status, source, error);
        free(cubin.bytes);
        cubin = (cumo_blob){0};
    }
    if (program) nvrtc.nvrtcDestroyProgram(&program);

    char *key = cubin.bytes ? cache_key(source, architecture) : NULL;
    if (key) cumo_disk_cache_store(cumo_setting.cache_directory, key, cubin);
    free(key);
    return cubin;
}
