#include "backend/cuda/libraries/cusolver.h"

#include <stdio.h>
#include <stdlib.h>

#include "backend/cuda/libraries/cublas.h"
#include "backend/cuda/libraries/handle.h"
#include "backend/cuda/library.h"

/* The library's own number is one less than the toolkit's. */
#define OLDEST_FILE 11
#define NEWEST_FILE 12

enum { STATUS_ALLOC_FAILED = 2 };

cumo_cusolver_functions cumo_cusolver;

static struct {
    int (*create)(void **handle);
    int (*create_parameters)(void **parameters);
    int (*set_stream)(void *handle, CUstream stream);
    int (*create_blas)(void **handle);
    int (*set_blas_stream)(void *handle, CUstream stream);
} setup;

bool
cumo_cusolver_check(int status, const char *function, cumo_error *error)
{
    static const char *const causes[] = {
        "success",       "not initialised",  "out of memory",  "invalid value",           "unsupported card",
        "mapping error", "execution failed", "internal error", "unsupported matrix type", "not supported"};
    bool is_known = status >= 0 && (size_t)status < sizeof causes / sizeof *causes;
    return status == 0 ||
           cumo_error_fail(error, status == STATUS_ALLOC_FAILED ? CUMO_ERROR_DEVICE_MEMORY : CUMO_ERROR_CUSOLVER,
                           "cuSOLVER's %s failed with status %d: %s", function, status,
                           is_known ? causes[status] : "unknown cause");
}

int
cumo_cusolver_type(cumo_dtype dtype)
{
    static const int types[] = {0, 1, 4, 5};
    return types[dtype - CUMO_SFLOAT];
}

static bool
bind_typed(void *library, const char *stem, const char *prefix, const char *real, const char *complex, void *targets,
           cumo_error *error)
{
    for (size_t type = 0; type < 4; type++) {
        char name[64];
        snprintf(name, sizeof name, "%s%c%s", prefix, "SDCZ"[type], type < 2 ? real : complex);
        cumo_symbol symbol = {name, (void **)targets + type};
        if (!cumo_library_bind(library, stem, &symbol, 1, error)) return false;
    }
    return true;
}

#define GENERIC_SYMBOLS(name, ...) \
    {"cusolverDnX" #name "_bufferSize", &cumo_cusolver.name##_size}, {"cusolverDnX" #name, &cumo_cusolver.name},
#define BIND_SOLVER(name, real, complex, ...) \
    &&bind_typed(library, "cusolver", "cusolverDn", real, complex, cumo_cusolver.name, error)
#define BIND_BLAS(name, real, complex, ...) \
    &&bind_typed(cumo_cublas_library(), "cublas", "cublas", real, complex, cumo_cusolver.name, error)

static bool
bind_library(cumo_error *error)
{
    const cumo_symbol solver[] = {{"cusolverDnCreate", &setup.create},
                                  {"cusolverDnCreateParams", &setup.create_parameters},
                                  {"cusolverDnSetStream", &setup.set_stream},
                                  CUMO_EACH_GENERIC_CUSOLVER(GENERIC_SYMBOLS) GENERIC_SYMBOLS(gesvdp)};
    const cumo_symbol blas[] = {{"cublasCreate_v2", &setup.create_blas},
                                {"cublasSetStream_v2", &setup.set_blas_stream}};
    const cumo_symbol recent[] = {GENERIC_SYMBOLS(geev) GENERIC_SYMBOLS(syevBatched)};
    int newest = cumo_driver_start(error)->major_version > NEWEST_FILE ? NEWEST_FILE : OLDEST_FILE;
    void *library = cumo_library_open("cusolver", newest, OLDEST_FILE, "cuSOLVER (the package libcusolver)", error);
    cumo_library_bind(library, "cusolver", recent, sizeof recent / sizeof *recent, &(cumo_error){0});
    return cumo_library_bind(library, "cusolver", solver, sizeof solver / sizeof *solver, error) &&
           cumo_library_bind(cumo_cublas_library(), "cublas", blas, sizeof blas / sizeof *blas, error)
               CUMO_EACH_TYPED_CUSOLVER(BIND_SOLVER) CUMO_EACH_TYPED_CUBLAS(BIND_BLAS);
}

/* What an earlier attempt made before it ran out of memory is kept for the next. */
static void *
create_handles(const cumo_device *device, cumo_error *error)
{
    static cumo_cusolver_handles all[CUMO_MAX_DEVICES];
    cumo_cusolver_handles *h = &all[device->number];
    bool created = (h->solver || cumo_cusolver_check(setup.create(&h->solver), "Create", error)) &&
                   (h->parameters || cumo_cusolver_check(setup.create_parameters(&h->parameters), "Create", error)) &&
                   (h->blas || cumo_cublas_check(setup.create_blas(&h->blas), "cublasCreate", error)) &&
                   cumo_cusolver_check(setup.set_stream(h->solver, device->stream), "SetStream", error) &&
                   cumo_cublas_check(setup.set_blas_stream(h->blas, device->stream), "cublasSetStream", error);
    if (created) pthread_mutex_init(&h->lock, NULL);
    return created ? h : NULL;
}

cumo_cusolver_handles *
cumo_cusolver_for(cumo_call *call, int place)
{
    static cumo_handles handles = {.bind = bind_library, .create = create_handles};
    return cumo_cublas_handle(call, place) ? cumo_handle_for(call, &handles, place) : NULL;
}
