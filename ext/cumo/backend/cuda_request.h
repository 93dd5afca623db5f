/* The calls of Cumo::CUDA, with which users compile and load CUDA code of their own. Needs no CUDA header. */
#ifndef CUMO_CUDA_REQUEST_H
#define CUMO_CUDA_REQUEST_H
#include "base/blob.h"
#include "base/threads/call.h"

#define CUMO_MAX_REQUEST_ARGUMENTS 4

/* A letter an argument: i an int, h a handle, s a string without NUL, b any bytes, l a list of strings. */
/* clang-format off */
#define CUMO_EACH_REQUEST(X) \
    /* owner    name                     arguments result */ \
    X(RUNTIME,  cudaDriverGetVersion,    "",       NUMBER)  \
    X(RUNTIME,  cudaRuntimeGetVersion,   "",       NUMBER)  \
    X(RUNTIME,  cudaDeviceGetAttributes, "ii",     NUMBER)  \
    X(DRIVER,   cuDeviceGet,             "i",      NUMBER)  \
    X(DRIVER,   cuCtxGetCurrent,         "",       NUMBER)  \
    X(DRIVER,   cuLinkCreate,            "",       NUMBER)  \
    X(DRIVER,   cuLinkAddData,           "hibs",   NOTHING) \
    X(DRIVER,   cuLinkComplete,          "h",      BYTES)   \
    X(DRIVER,   cuLinkDestroy,           "h",      NOTHING) \
    X(DRIVER,   cuModuleLoadData,        "b",      NUMBER)  \
    X(DRIVER,   cuModuleGetFunction,     "hs",     NUMBER)  \
    X(DRIVER,   cuModuleGetGlobal,       "hs",     BYTES)   \
    X(DRIVER,   cuModuleUnload,          "h",      NOTHING) \
    X(NVRTC,    nvrtcVersion,            "",       PAIR)    \
    X(NVRTC,    nvrtcCreateProgram,      "ssll",   NUMBER)  \
    X(NVRTC,    nvrtcCompileProgram,     "hl",     NOTHING) \
    X(NVRTC,    nvrtcGetPTX,             "h",      TEXT)    \
    X(NVRTC,    nvrtcGetCUBIN,           "h",      BYTES)   \
    X(NVRTC,    nvrtcGetProgramLog,      "h",      TEXT)    \
    X(NVRTC,    nvrtcDestroyProgram,     "h",      NOTHING) \
    X(COMPILER, load_cached,             "ss",     BYTES)   \
    X(COMPILER, store_cached,            "ssb",    NOTHING)
/* clang-format on */

typedef enum {
#define CUMO_REQUEST_NAME(owner, name, arguments, result) CUMO_REQUEST_##name,
    CUMO_EACH_REQUEST(CUMO_REQUEST_NAME)
#undef CUMO_REQUEST_NAME
} cumo_request_name;

typedef struct {
    int64_t number; /* An int, a handle, or how many strings a list has. */
    char *bytes;    /* Followed by a NUL. So is each string of a list. */
    size_t size;
} cumo_request_argument;

typedef struct {
    cumo_request_name name;
    cumo_request_argument arguments[CUMO_MAX_REQUEST_ARGUMENTS];
    int64_t numbers[2]; /* The result is here, */
    cumo_blob bytes;    /* or here, for the caller to free. */
} cumo_request;

/* Fails with CUMO_ERROR_CUDA when CUDA refuses or is absent, and on a handle that is not alive. */
bool cumo_cuda_serve(cumo_call *call, cumo_request *request);

/* Its two halves. The first needs no GPU. */
bool cumo_cuda_serve_nvrtc(cumo_call *call, cumo_request *request);
bool cumo_cuda_serve_driver(cumo_call *call, cumo_request *request);

#endif
