#include "backend/cuda/kernels/compiler.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cuda/kernels/codegen.h"
#include "backend/cuda/library.h"
#include "backend/cuda/library_imports.h"
#include "base/settings.h"
#include "base/threads/interrupt.h"

#define MAX_ARCHITECTURES 128
#define TURNS 256
#define COUNT_OF(list) (sizeof(list) / sizeof *(list))

cumo_nvrtc_functions cumo_nvrtc;

/* Fusing must not change a value: no contraction to FMA, no flushing to zero, exact division and square root. */
static const struct {
    const char *text, *other_name;
} fixed_options[] = {
    {"--std=c++17", NULL},
    {"--fmad=false", "use_fast_math"},
    {"--ftz=false", "use_fast_math"},
    {"--prec-div=true", "use_fast_math"},
    {"--prec-sqrt=true", "use_fast_math"},
    {"--disable-warnings", "w"},
};

static bool is_started;
static int major_version, minor_version;
static uint64_t headers_checksum;

/* A forked child has NVRTC's locks as they were, but not the threads that would release them. */
static atomic_int running_compiles;
static bool is_lost;

static void
note_fork(void)
{
    is_lost = running_compiles > 0;
}

/* For the length of its first compile, NVRTC would have SIGINT and SIGTERM end the process at once. No option stops
 * it, and putting the handlers back would leave a gap. */
static sighandler_t
keep_handler(int number, sighandler_t handler)
{
    return SIG_IGN;
}

bool
cumo_compiler_start(int newest_major, cumo_error *error)
{
#define SYMBOL(name) {#name, &cumo_nvrtc.name},
    const cumo_symbol symbols[] = {CUMO_EACH_NVRTC_FUNCTION(SYMBOL)};
    if (is_lost) {
        return cumo_error_fail(error, CUMO_ERROR_CUDA,
                               "NVRTC was compiling when this process was forked, and cannot be used in the child");
    }
    if (is_started) return true;
    void *library = cumo_toolkit_open("nvrtc", newest_major, "NVRTC (the package cuda-nvrtc)", error);
    if (!cumo_library_bind(library, "nvrtc", symbols, COUNT_OF(symbols), error)) return false;
    if (cumo_nvrtc.nvrtcVersion(&major_version, &minor_version) != NVRTC_SUCCESS)
        return cumo_error_fail(error, CUMO_ERROR_CUDA, "NVRTC does not tell its version: install it again");
    is_started = true;
    pthread_atfork(NULL, NULL, note_fork);
    cumo_library_redirect((const void *)cumo_nvrtc.nvrtcCompileProgram, "signal", (void *)keep_handler);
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
    if (cumo_nvrtc.nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS || count > MAX_ARCHITECTURES ||
        cumo_nvrtc.nvrtcGetSupportedArchs(architectures) != NVRTC_SUCCESS) {
        return false;
    }
    while (count > 0 && architectures[count - 1] != architecture) count--;
    return count > 0;
}

char *
cumo_compiler_key(const cumo_cuda_source *source, int architecture)
{
    char *key = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&key, &size);
    if (!stream) return NULL;
    fprintf(stream, "// NVRTC %d.%d, sm_%d, headers %016llx, options", major_version, minor_version, architecture,
            (unsigned long long)headers_checksum);
    for (size_t i = 0; i < COUNT_OF(fixed_options); i++) fprintf(stream, " %s", fixed_options[i].text);
    for (int i = 0; i < source->option_count; i++)
        fprintf(stream, " %zu:%s", strlen(source->options[i]), source->options[i]);
    bool is_whole = fprintf(stream, "\n%s", source->text) > 0 && !ferror(stream);
    if (fclose(stream) == 0 && is_whole) return key;
    free(key);
    return NULL;
}

/* Whether the source has an option of this name, which may have dashes before it and a value after it. */
static bool
has_option(const cumo_cuda_source *source, const char *name)
{
    if (!name) return false;
    name += strspn(name, "-");
    size_t length = strcspn(name, "=");
    for (int i = 0; i < source->option_count; i++) {
        const char *own = source->options[i] + strspn(source->options[i], "-");
        if (strcspn(own, "= ") == length && strncmp(own, name, length) == 0) return true;
    }
    return false;
}

static bool
may_include_files(const cumo_cuda_source *source)
{
    for (int i = 0; i < source->option_count; i++) {
        if (strncmp(source->options[i], "-I", 2) == 0 || strstr(source->options[i], "-include")) return true;
    }
    return false;
}

/* NULL for a source that is not to be cached, since its files could change unseen. */
static char *
disk_key(const cumo_cuda_source *source, int architecture)
{
    return may_include_files(source) ? NULL : cumo_compiler_key(source, architecture);
}

cumo_blob
cumo_compiler_look_up(const cumo_cuda_source *source, int architecture)
{
    char *key = disk_key(source, architecture);
    cumo_blob cubin = key ? cumo_disk_cache_load(cumo_setting.cache_directory, key) : (cumo_blob){0};
    free(key);
    return cubin;
}

static void
report_failure(nvrtcProgram program, nvrtcResult status, const char *source, cumo_error *error)
{
    size_t size = 0;
    char *log =
        program && cumo_nvrtc.nvrtcGetProgramLogSize(program, &size) == NVRTC_SUCCESS ? calloc(size + 1, 1) : NULL;
    if (log) cumo_nvrtc.nvrtcGetProgramLog(program, log);
    cumo_error_set(error, CUMO_ERROR_COMPILE, "%s: %s", cumo_nvrtc.nvrtcGetErrorString(status), log ? log : "");
    if (cumo_setting.dump_source_on_error) fprintf(stderr, "%s\n%s\n", source, log ? log : "");
    free(log);
}

nvrtcResult
cumo_compile_program(nvrtcProgram program, int option_count, const char *const *options)
{
    running_compiles++;
    nvrtcResult status = cumo_nvrtc.nvrtcCompileProgram(program, option_count, options);
    running_compiles--;
    return status;
}

static nvrtcResult
run_compiler(nvrtcProgram program, const cumo_cuda_source *source, int architecture)
{
    char target[32];
    snprintf(target, sizeof target, "--gpu-architecture=sm_%d", architecture);
    const char **options =
        (const char **)calloc(2 + COUNT_OF(fixed_options) + (size_t)source->option_count, sizeof *options);
    if (!options) return NVRTC_ERROR_OUT_OF_MEMORY;
    int count = 0;
    if (!has_option(source, target) && !has_option(source, "arch")) options[count++] = target;
    if (!may_include_files(source)) options[count++] = "--no-source-include"; /* Not from the working folder either. */
    for (size_t i = 0; i < COUNT_OF(fixed_options); i++) {
        if (!has_option(source, fixed_options[i].text) && !has_option(source, fixed_options[i].other_name))
            options[count++] = fixed_options[i].text;
    }
    for (int i = 0; i < source->option_count; i++) options[count++] = source->options[i];
    nvrtcResult status = cumo_nvrtc.nvrtcCompileProgram(program, count, options);
    free((void *)options);
    return status;
}

static cumo_blob
compile_and_cache(const cumo_cuda_source *source, int architecture, cumo_error *error)
{
    cumo_blob cubin = {0};
    nvrtcProgram program = NULL;
    nvrtcResult status = cumo_nvrtc.nvrtcCreateProgram(&program, source->text, "kernel.cu", cumo_header_count,
                                                       cumo_header_texts, cumo_header_names);
    if (!status) status = run_compiler(program, source, architecture);
    if (!status) status = cumo_nvrtc.nvrtcGetCUBINSize(program, &cubin.size);
    if (!status && cubin.size == 0) {
        cumo_error_set(error, CUMO_ERROR_COMPILE, "the options give no cubin: name an sm_ architecture, or none");
        status = NVRTC_ERROR_INVALID_OPTION;
    }
    if (!status) {
        cubin.bytes = malloc(cubin.size);
        status = cubin.bytes ? cumo_nvrtc.nvrtcGetCUBIN(program, cubin.bytes) : NVRTC_ERROR_OUT_OF_MEMORY;
    }
    if (status) {
        report_failure(program, status, source->text, error);
        free(cubin.bytes);
        cubin = (cumo_blob){0};
    }
    if (program) cumo_nvrtc.nvrtcDestroyProgram(&program);

    char *key = cubin.bytes ? disk_key(source, architecture) : NULL;
    if (key) cumo_disk_cache_store(cumo_setting.cache_directory, key, cubin);
    free(key);
    return cubin;
}

/* Threads with the same source take turns, and the later ones find it in the cache. */
cumo_blob
cumo_compile(const cumo_cuda_source *source, int architecture, cumo_error *error)
{
    static pthread_mutex_t turns[TURNS] = {[0 ... TURNS - 1] = PTHREAD_MUTEX_INITIALIZER};
    pthread_mutex_t *turn = &turns[cumo_checksum(0, source->text, strlen(source->text)) % TURNS];
    cumo_blob cubin = {0};
    running_compiles++;
    bool is_first = pthread_mutex_trylock(turn) == 0;
    if (is_first || cumo_lock_unless_stopped(turn)) {
        if (!is_first) cubin = cumo_compiler_look_up(source, architecture);
        if (!cubin.bytes) cubin = compile_and_cache(source, architecture, error);
        pthread_mutex_unlock(turn);
    } else {
        cumo_error_set(error, CUMO_ERROR_INTERRUPTED, "interrupted");
    }
    running_compiles--;
    return cubin;
}
