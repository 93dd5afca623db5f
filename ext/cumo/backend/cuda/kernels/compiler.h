/* NVRTC, behind the disk cache. Needs no GPU. */
#ifndef CUMO_CUDA_COMPILER_H
#define CUMO_CUDA_COMPILER_H
#include <nvrtc.h>

#include "backend/cuda/kernels/disk_cache.h"
#include "backend/jobs/launch_job.h"

#define CUMO_EACH_NVRTC_FUNCTION(X) \
    X(nvrtcVersion)                 \
    X(nvrtcGetErrorString)          \
    X(nvrtcGetNumSupportedArchs)    \
    X(nvrtcGetSupportedArchs)       \
    X(nvrtcCreateProgram)           \
    X(nvrtcCompileProgram)          \
    X(nvrtcGetProgramLogSize)       \
    X(nvrtcGetProgramLog)           \
    X(nvrtcGetPTXSize)              \
    X(nvrtcGetPTX)                  \
    X(nvrtcGetCUBINSize)            \
    X(nvrtcGetCUBIN)                \
    X(nvrtcDestroyProgram)

typedef struct {
#define CUMO_NVRTC_POINTER(name) __typeof__(name) *(name);
    CUMO_EACH_NVRTC_FUNCTION(CUMO_NVRTC_POINTER)
} cumo_nvrtc_functions;

extern cumo_nvrtc_functions cumo_nvrtc;

/* Loads NVRTC, the first time. The rest needs this to have succeeded. Where no driver has said which CUDA it runs,
 * `newest_major` is the one that Cumo was built with, since Cumo accepts no driver that is older. */
bool cumo_compiler_start(int newest_major, cumo_error *error);

bool cumo_compiler_supports(int architecture);

/* Returns the cubin that the cache has for this source, or no bytes. */
cumo_blob cumo_compiler_look_up(const cumo_cuda_source *source, int architecture);

/* nvrtcCompileProgram. A child that is forked during this or the next is refused by cumo_compiler_start. */
nvrtcResult cumo_compile_program(nvrtcProgram program, int option_count, const char *const *options);

/* Compiles to a cubin and caches it. On failure returns no bytes, and the error holds NVRTC's log. */
cumo_blob cumo_compile(const cumo_cuda_source *source, int architecture, cumo_error *error);

/* Everything that the cubin depends on, as text that is itself valid source. The caller frees it.
 * NULL when memory runs out. */
char *cumo_compiler_key(const cumo_cuda_source *source, int architecture);

#endif
