#include "backend/cuda/libraries/cusparse.h"

#include <pthread.h>

#include "backend/cuda/libraries/handle.h"
#include "backend/cuda/library.h"

#define SONAME 12 /* In CUDA 12 and in CUDA 13. */

enum { REAL_32 = 0, REAL_64 = 1, COMPLEX_32 = 4, COMPLEX_64 = 5 };

cumo_cusparse_functions cumo_cusparse;
static const char *(*describe_status)(int status);

bool
cumo_cusparse_check(int status, const char *function, cumo_error *error)
{
    return status == 0 ||
           cumo_error_fail(error, status == CUMO_CUSPARSE_ALLOC_FAILED ? CUMO_ERROR_DEVICE_MEMORY : CUMO_ERROR_CUSPARSE,
                           "cusparse%s failed: %s", function, describe_status(status));
}

/* Both sets of handles ask for this, one at a time. */
static bool
bind_library(cumo_error *error)
{
    static bool is_bound;
    if (is_bound) return true;
#define SYMBOL(name, ...) {"cusparse" #name, &cumo_cusparse.name},
    const cumo_symbol symbols[] = {{"cusparseGetErrorString", &describe_status}, CUMO_EACH_CUSPARSE_FUNCTION(SYMBOL)};
    void *library =
        cumo_library_open("cusparse", SONAME, SONAME, "cuSPARSE (the packages libcusparse and libnvjitlink)", error);
    is_bound = cumo_library_bind(library, "cusparse", symbols, sizeof symbols / sizeof *symbols, error);
    const cumo_symbol newer = {"cusparseSpMV_preprocess", &cumo_cusparse.SpMV_preprocess};
    cumo_library_bind(library, "cusparse", &newer, 1, &(cumo_error){0});
    return is_bound;
}

static void *
create_handle(const cumo_device *device, cumo_error *error)
{
    void *handle = NULL;
    if (!cumo_cusparse_check(cumo_cusparse.Create(&handle), "Create", error)) return NULL;
    if (cumo_cusparse_check(cumo_cusparse.SetStream(handle, device->stream), "SetStream", error)) return handle;
    cumo_cusparse.Destroy(handle);
    return NULL;
}

void *
cumo_cusparse_handle(cumo_call *call, int place)
{
    static cumo_handles handles = {.bind = bind_library, .create = create_handle};
    return cumo_handle_for(call, &handles, place);
}

void *
cumo_cusparse_waiting_handle(cumo_call *call, int place)
{
    static cumo_handles handles = {.bind = bind_library, .create = create_handle};
    return cumo_handle_for(call, &handles, place);
}

typedef struct {
    int (*step)(void *argument);
    void *argument;
    int place, status;
} waiting_step;

static void
run_in_turn(void *argument)
{
    static pthread_mutex_t turns[CUMO_MAX_DEVICES] = {[0 ... CUMO_MAX_DEVICES - 1] = PTHREAD_MUTEX_INITIALIZER};
    waiting_step *job = argument;
    if (!cumo_lock_unless_stopped(&turns[job->place])) return;
    job->status = job->step(job->argument);
    pthread_mutex_unlock(&turns[job->place]);
}

bool
cumo_cusparse_unlocked(cumo_call *call, int place, int (*step)(void *argument), void *argument, int *status)
{
    waiting_step job = {.step = step, .argument = argument, .place = place};
    bool ran = cumo_call_stoppable(call, run_in_turn, &job);
    *status = job.status;
    return ran;
}

int
cumo_cusparse_type(cumo_dtype dtype)
{
    switch (dtype) {
    case CUMO_SFLOAT: return REAL_32;
    case CUMO_DFLOAT: return REAL_64;
    case CUMO_SCOMPLEX: return COMPLEX_32;
    default: return COMPLEX_64;
    }
}

bool
cumo_cusparse_describe(cumo_call *call, const cumo_csr *matrix, cumo_dtype dtype, void **descriptor)
{
    return CUMO_CUSPARSE(call, CreateCsr, descriptor, matrix->rows, matrix->columns, matrix->count, matrix->offsets,
                         matrix->indices, matrix->values, CUMO_CUSPARSE_INDEX_32, CUMO_CUSPARSE_INDEX_32,
                         CUMO_CUSPARSE_FROM_ZERO, cumo_cusparse_type(dtype));
}
