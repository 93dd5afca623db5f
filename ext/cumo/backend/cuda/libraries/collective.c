/* Collectives through NCCL 2, on the device's own stream, so that they are ordered with kernels and the pool. */
#include <dlfcn.h>
#include <string.h>

#include "backend/backend.h"
#include "backend/cuda/driver.h"
#include "backend/cuda/library.h"
#include "backend/profile.h"

#define NCCL_MAJOR 2

typedef struct nccl_communicator *communicator;

typedef struct {
    char bytes[CUMO_MEETING_BYTES];
} unique_id;

enum { NCCL_UINT8 = 1, NCCL_INT32 = 2, NCCL_INT64 = 4, NCCL_FLOAT32 = 7, NCCL_FLOAT64 = 8 };

/* clang-format off */
#define EACH_NCCL_FUNCTION(X) \
    X(GetUniqueId,       unique_id *) \
    X(CommInitRank,      communicator *, int, unique_id, int) \
    X(CommDestroy,       communicator) \
    X(CommGetAsyncError, communicator, int *) \
    X(GroupStart,        void) \
    X(GroupEnd,          void) \
    X(Broadcast,         const void *, void *, size_t, int, int, communicator, CUstream) \
    X(AllReduce,         const void *, void *, size_t, int, int, communicator, CUstream) \
    X(ReduceScatter,     const void *, void *, size_t, int, int, communicator, CUstream) \
    X(AllGather,         const void *, void *, size_t, int, communicator, CUstream) \
    X(Send,              const void *, size_t, int, int, communicator, CUstream) \
    X(Recv,              void *, size_t, int, int, communicator, CUstream)
/* clang-format on */

static struct {
#define POINTER(name, ...) int (*(name))(__VA_ARGS__);
    EACH_NCCL_FUNCTION(POINTER)
    const char *(*GetErrorString)(int);
} nccl;

static communicator ranks;

typedef struct {
    const cumo_collective_job *job;
    CUstream stream;
    cumo_error *error;
} errand;

static bool
check(int status, const char *function, cumo_error *error)
{
    return status == 0 || cumo_error_fail(error, CUMO_ERROR_DISTRIBUTED,
                                          "nccl%s failed: %s. NCCL_DEBUG=WARN says more, and CUMO_NCCL=off avoids NCCL",
                                          function, nccl.GetErrorString(status));
}

#define NCCL(error, function, ...) check(nccl.function(__VA_ARGS__), #function, error)

static bool
load(const char *path, cumo_error *error)
{
#define SYMBOL(name, ...) {"nccl" #name, (void *)&nccl.name},
    const cumo_symbol symbols[] = {SYMBOL(GetErrorString, int) EACH_NCCL_FUNCTION(SYMBOL)};
    cumo_error cause = {0};
    void *library =
        path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : cumo_library_open("nccl", NCCL_MAJOR, NCCL_MAJOR, "NCCL", &cause);
    if (!library && path) return cumo_error_fail(error, CUMO_ERROR_DISTRIBUTED, "%s", dlerror());
    return cumo_library_bind(library, "nccl", symbols, sizeof symbols / sizeof *symbols, &cause) ||
           cumo_error_fail(error, CUMO_ERROR_DISTRIBUTED, "%s", cause.message);
}

static void
manage_link(void *argument)
{
    const errand *work = argument;
    const cumo_collective_job *job = work->job;
    unique_id id;
    switch (job->routine) {
    case CUMO_COLLECTIVE_LOAD: (void)load(job->library, work->error); break;
    case CUMO_COLLECTIVE_INVITE:
        if (NCCL(work->error, GetUniqueId, &id)) memcpy(job->meeting, id.bytes, sizeof id);
        break;
    case CUMO_COLLECTIVE_CONNECT:
        memcpy(id.bytes, job->meeting, sizeof id);
        (void)NCCL(work->error, CommInitRank, &ranks, job->size, id, job->rank);
        break;
    default: (void)NCCL(work->error, CommDestroy, ranks); ranks = NULL;
    }
}

/* In a group, so that a ring in which every rank sends first does not wait for itself. */
static bool
exchange(const cumo_collective_job *job, CUstream stream, cumo_error *error)
{
    if (!check(nccl.GroupStart(), "GroupStart", error)) return false;
    bool is_queued =
        (!job->source || NCCL(error, Send, job->source, job->source_bytes, NCCL_UINT8, job->to, ranks, stream)) &&
        (!job->target || NCCL(error, Recv, job->target, job->target_bytes, NCCL_UINT8, job->from, ranks, stream));
    return check(nccl.GroupEnd(), "GroupEnd", error) && is_queued;
}

static bool
reduce(const cumo_collective_job *job, CUstream stream, cumo_error *error)
{
    static const int types[CUMO_DTYPE_COUNT] = {[CUMO_INT32] = NCCL_INT32,
                                                [CUMO_INT64] = NCCL_INT64,
                                                [CUMO_SFLOAT] = NCCL_FLOAT32,
                                                [CUMO_DFLOAT] = NCCL_FLOAT64};
    size_t count = job->target_bytes / cumo_dtype_size(job->dtype);
    int type = types[job->dtype];
    return job->routine == CUMO_COLLECTIVE_ALL_REDUCE
               ? NCCL(error, AllReduce, job->source, job->target, count, type, (int)job->fold, ranks, stream)
               : NCCL(error, ReduceScatter, job->source, job->target, count, type, (int)job->fold, ranks, stream);
}

static bool
queue(const cumo_collective_job *job, CUstream stream, cumo_error *error)
{
    switch (job->routine) {
    case CUMO_COLLECTIVE_BROADCAST:
        return NCCL(error, Broadcast, job->source ? job->source : job->target, job->target, job->target_bytes,
                    NCCL_UINT8, job->from, ranks, stream);
    case CUMO_COLLECTIVE_ALL_GATHER:
        return NCCL(error, AllGather, job->source, job->target, job->source_bytes, NCCL_UINT8, ranks, stream);
    case CUMO_COLLECTIVE_EXCHANGE: return exchange(job, stream, error);
    default: return reduce(job, stream, error);
    }
}

static void
queue_if_sound(void *argument)
{
    const errand *work = argument;
    int earlier = 0;
    if (NCCL(work->error, CommGetAsyncError, ranks, &earlier) && check(earlier, "CommGetAsyncError", work->error))
        (void)queue(work->job, work->stream, work->error);
}

/* Even queueing leaves the lock: the first use of a route waits while the ranks connect it. */
bool
cumo_cuda_collective(cumo_call *call, int place, const cumo_collective_job *job)
{
    const cumo_device *device = cumo_device_enter(place, &call->error);
    if (!device) return false;
    errand work = {job, device->stream, &call->error};
    if (job->routine < CUMO_COLLECTIVE_LOAD) {
        cumo_call_unlocked(call, queue_if_sound, &work);
    } else {
        double began = cumo_now();
        cumo_call_unlocked(call, manage_link, &work);
        cumo_profile_note(call, CUMO_ACTIVITY_LOAD, began);
    }
    return call->error.kind == CUMO_OK;
}
