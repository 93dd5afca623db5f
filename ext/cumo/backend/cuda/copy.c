#include "backend/cuda/copy.h"

#include <pthread.h>

#include "backend/cuda/driver.h"
#include "backend/cuda/wait.h"
#include "base/settings.h"
#include "base/threads/workers.h"
#include "base/thresholds.h"
#include "memory/pool.h"

#define PIECE_BYTES CUMO_MIB(4)
#define QUICK_UPLOAD_BYTES CUMO_KIB(256) /* Not worth leaving the engine lock for. */
#define STAGED_BYTES_LIMIT CUMO_MIB(32)  /* Uploads wait for the stream rather than pin more. */
#define FILE_PIECE_BYTES CUMO_MIB(2)
#define MOST_FILE_READERS 16 /* Enough to fill the bus from the page cache. Each pins two pieces. */

typedef struct {
    const cumo_device *device;
    cumo_error *error;
    char *target;
    const char *source;
    size_t bytes;
} copy_job;

static void *
allocate_pinned(int device, size_t bytes, cumo_error *error)
{
    void *address;
    return cumo_device_enter(device, error) &&
                   CUMO_DRIVER(error, cuMemHostAlloc, &address, bytes, CU_MEMHOSTALLOC_DEVICEMAP)
               ? address
               : NULL;
}

static void
deallocate_pinned(int device, void *address, size_t bytes)
{
    cumo_device_enter_to_release(device);
    cumo_driver.cuMemFreeHost(address);
}

static bool
retire_event(int device, void *event)
{
    if (cumo_driver.cuEventQuery(event) != CUDA_SUCCESS) return false;
    cumo_driver.cuEventDestroy(event);
    return true;
}

/* Copies run outside the engine lock, so these have their own. */
static pthread_mutex_t staging_lock = PTHREAD_MUTEX_INITIALIZER;
static cumo_pool staging_pools[CUMO_MAX_DEVICES];

/* It never waits: in a forked child, the lock's holder may be gone. */
static void
trim_staging(int device)
{
    if (pthread_mutex_trylock(&staging_lock) != 0) return;
    cumo_pool_trim(&staging_pools[device]);
    pthread_mutex_unlock(&staging_lock);
}

const cumo_allocator cumo_pinned_allocator = {.allocate = allocate_pinned,
                                              .deallocate = deallocate_pinned,
                                              .retire_event = retire_event,
                                              .alignment = 256,
                                              .trim = trim_staging};

static size_t
staged_bytes(const cumo_device *device)
{
    pthread_mutex_lock(&staging_lock);
    size_t bytes = staging_pools[device->number].fenced_bytes;
    pthread_mutex_unlock(&staging_lock);
    return bytes;
}

/* A staging block, and the event that follows the stream's use of it. */
typedef struct {
    cumo_block *block;
    CUevent event;
    size_t start, bytes;
} piece;

static bool
start_piece(const copy_job *job, size_t start, piece *out)
{
    *out = (piece){.start = start, .bytes = job->bytes - start < PIECE_BYTES ? job->bytes - start : PIECE_BYTES};
    if (!CUMO_DRIVER(job->error, cuEventCreate, &out->event, CU_EVENT_DISABLE_TIMING)) return false;
    pthread_mutex_lock(&staging_lock);
    cumo_pool *pool = &staging_pools[job->device->number];
    if (!pool->allocator)
        *pool = (cumo_pool){.allocator = &cumo_pinned_allocator, .device = job->device->number, .caching = true};
    out->block = cumo_pool_acquire(pool, out->bytes, job->error);
    pthread_mutex_unlock(&staging_lock);
    if (out->block) return true;
    cumo_driver.cuEventDestroy(out->event);
    return cumo_error_fail(job->error, CUMO_ERROR_HOST_MEMORY, "out of pinned host memory");
}

/* After a failure the event may be missing from the stream while the copy is in it. */
static void
end_piece(const copy_job *job, piece *done)
{
    if (!done->block) return;
    if (job->error->kind != CUMO_OK) cumo_driver.cuEventRecord(done->event, job->device->stream);
    pthread_mutex_lock(&staging_lock);
    cumo_pool_release_after(done->block, done->event);
    pthread_mutex_unlock(&staging_lock);
    done->block = NULL;
}

static void
upload_pieces(void *argument)
{
    const copy_job *job = argument;
    CUstream stream = job->device->stream;
    bool going = cumo_device_enter(job->device->number, job->error);
    for (size_t start = 0; going && start < job->bytes && !cumo_should_stop(); start += PIECE_BYTES) {
        piece next;
        if (staged_bytes(job->device) > STAGED_BYTES_LIMIT && !cumo_await_stream(stream, job->error)) return;
        if (!start_piece(job, start, &next)) return;
        cumo_copy_bytes(next.block->address, job->source + start, next.bytes);
        going = CUMO_DRIVER(job->error, cuMemcpyHtoDAsync, (CUdeviceptr)(job->target + start), next.block->address,
                            next.bytes, stream) &&
                CUMO_DRIVER(job->error, cuEventRecord, next.event, stream);
        end_piece(job, &next);
    }
}

static bool
request_piece(const copy_job *job, size_t start, piece *out)
{
    CUstream stream = job->device->stream;
    return start_piece(job, start, out) &&
           CUMO_DRIVER(job->error, cuMemcpyDtoHAsync, out->block->address, (CUdeviceptr)(job->source + start),
                       out->bytes, stream) &&
           CUMO_DRIVER(job->error, cuEventRecord, out->event, stream);
}

/* The next piece crosses the bus while the host unpacks this one. */
static void
download_pieces(void *argument)
{
    const copy_job *job = argument;
    piece current = {0};
    piece next = {0};
    bool going = cumo_device_enter(job->device->number, job->error) && request_piece(job, 0, &current);
    while (going && current.block && !cumo_should_stop()) {
        size_t next_start = current.start + current.bytes;
        going = (next_start == job->bytes || request_piece(job, next_start, &next)) &&
                cumo_await_event(current.event, job->error);
        if (going) cumo_copy_bytes(job->target + current.start, current.block->address, current.bytes);
        end_piece(job, &current);
        current = next;
        next.block = NULL;
    }
    end_piece(job, &current);
}

typedef struct {
    const cumo_device *device;
    const cumo_file_read *file;
    atomic_size_t next_start;
    cumo_error errors[MOST_FILE_READERS];
} file_job;

/* A reader fills one of its two blocks while the other crosses the bus. */
static void
upload_from_file(void *argument, int64_t reader, int worker)
{
    file_job *job = argument;
    const cumo_file_read *file = job->file;
    cumo_error *error = &job->errors[reader];
    copy_job block = {job->device, error, .bytes = file->bytes < FILE_PIECE_BYTES ? file->bytes : FILE_PIECE_BYTES};
    CUstream stream = job->device->stream;
    piece pair[2] = {0};
    bool going = cumo_device_enter(job->device->number, error);
    for (int turn = 0; going && !cumo_should_stop(); turn ^= 1) {
        size_t start = atomic_fetch_add(&job->next_start, block.bytes);
        if (start >= file->bytes) break;
        size_t bytes = file->bytes - start < block.bytes ? file->bytes - start : block.bytes;
        piece *own = &pair[turn];
        going = (own->block ? cumo_await_event(own->event, error) : start_piece(&block, 0, own)) &&
                cumo_file_read_piece(file, start, bytes, own->block->address) &&
                CUMO_DRIVER(error, cuMemcpyHtoDAsync, (CUdeviceptr)(file->target + start), own->block->address, bytes,
                            stream) &&
                CUMO_DRIVER(error, cuEventRecord, own->event, stream);
    }
    end_piece(&block, &pair[0]);
    end_piece(&block, &pair[1]);
}

static void
run_file_readers(void *argument)
{
    file_job *job = argument;
    size_t pieces = (job->file->bytes + FILE_PIECE_BYTES - 1) / FILE_PIECE_BYTES;
    /* Many small reads behind a long kernel would otherwise each pin blocks of their own. */
    if (staged_bytes(job->device) > 2 * FILE_PIECE_BYTES * MOST_FILE_READERS &&
        !cumo_await_stream(job->device->stream, &job->errors[0]))
        return;
    cumo_run_tasks(upload_from_file, job, pieces < MOST_FILE_READERS ? (int64_t)pieces : MOST_FILE_READERS);
}

bool
cumo_cuda_read_file(cumo_call *call, int place, const cumo_file_read *file)
{
    file_job job = {.device = cumo_device_enter(place, &call->error), .file = file};
    if (!job.device) return false;
    if (!cumo_call_stoppable(call, run_file_readers, &job)) return false;
    for (int i = 0; i < MOST_FILE_READERS; i++) {
        if (job.errors[i].kind != CUMO_OK) return cumo_fail(call, job.errors[i].kind, "%s", job.errors[i].message);
    }
    return true;
}

bool
cumo_cuda_upload(cumo_call *call, int place, void *target, const void *source, size_t bytes)
{
    copy_job job = {cumo_device_enter(place, &call->error), &call->error, target, source, bytes};
    if (!job.device) return false;
    if (bytes <= QUICK_UPLOAD_BYTES && staged_bytes(job.device) <= STAGED_BYTES_LIMIT) {
        upload_pieces(&job);
    } else {
        cumo_call_stoppable(call, upload_pieces, &job);
    }
    return call->error.kind == CUMO_OK;
}

bool
cumo_cuda_download(cumo_call *call, int place, void *target, const void *source, size_t bytes)
{
    copy_job job = {cumo_device_enter(place, &call->error), &call->error, target, source, bytes};
    if (job.device) cumo_call_stoppable(call, download_pieces, &job);
    return call->error.kind == CUMO_OK;
}
