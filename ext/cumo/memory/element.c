#include "memory/element.h"

#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "base/threads/fork.h"
#include "base/thresholds.h"
#include "memory/pin.h"
#include "memory/transport.h"

typedef struct {
    int64_t position;
    _Alignas(16) cumo_value value;
} logged_write;

typedef struct cumo_write_log {
    int64_t count, capacity;
    logged_write writes[];
} cumo_write_log;

static bool
window_holds(const cumo_window *window, int64_t position)
{
    return window && position >= window->first && position < window->first + window->count;
}

static bool
prefers_whole_copy(const cumo_storage *storage)
{
    size_t bytes = cumo_storage_bytes(storage);
    if (bytes <= CUMO_WINDOW_BYTES) return true;
    return storage->window && storage->window->fetches * CUMO_WINDOW_BYTES * CUMO_WINDOW_MISS_SHARE >= bytes;
}

static bool
move_window(cumo_call *call, cumo_storage *storage, int64_t position)
{
    if (!storage->window) {
        storage->window = malloc(sizeof *storage->window);
        if (!storage->window) return cumo_fail(call, CUMO_ERROR_HOST_MEMORY, "out of host memory");
        storage->window->fetches = 0;
    }
    cumo_window *window = storage->window;
    int64_t span = (int64_t)CUMO_WINDOW_BYTES * 8 / cumo_dtypes[storage->dtype].stored_bits;
    int64_t first = position / span * span;
    int64_t count = storage->count - first < span ? storage->count - first : span;
    window->first = window->count = 0;
    if (!cumo_storage_copy_out(call, storage, cumo_dtype_bytes(storage->dtype, first),
                               cumo_dtype_bytes(storage->dtype, count), window->bytes)) {
        return false;
    }
    window->first = first;
    window->count = count;
    window->fetches++;
    return true;
}

bool
cumo_element_read(cumo_call *call, cumo_storage *storage, int64_t position, cumo_scalar *value)
{
    if (!cumo_call_claim(call, &storage->claim)) return false;
    if (storage->pin && !storage->host_current) {
        size_t size = cumo_dtype_size(storage->dtype);
        *value = (cumo_scalar){.dtype = storage->dtype};
        return cumo_storage_download(call, storage, (size_t)position * size, size, &value->as);
    }
    if (!storage->host_current && !window_holds(storage->window, position)) {
        bool fetched = prefers_whole_copy(storage) ? cumo_storage_read(call, storage, CUMO_HOST) != NULL
                                                   : move_window(call, storage, position);
        if (!fetched) return false;
    }
    *value = storage->host_current
                 ? cumo_scalar_load(storage->dtype, storage->host, position)
                 : cumo_scalar_load(storage->dtype, storage->window->bytes, position - storage->window->first);
    return true;
}

static bool
make_room_in_log(cumo_call *call, cumo_storage *storage)
{
    if (storage->log && storage->log->count == CUMO_WRITE_LOG_LENGTH && !cumo_element_flush(call, storage))
        return false;
    cumo_write_log *log = storage->log;
    if (log && log->count < log->capacity) return true;
    int64_t count = log ? log->count : 0;
    int64_t capacity = log ? 16 * log->capacity : 16;
    log = realloc(log, sizeof *log + (size_t)capacity * sizeof(logged_write));
    if (!log) return cumo_fail(call, CUMO_ERROR_HOST_MEMORY, "out of host memory");
    log->count = count;
    log->capacity = capacity;
    storage->log = log;
    return true;
}

/* A loop that has kept on writing, with no kernel in between, will go on. In a forked child a log could never be
 * applied, so the write goes to the host copy, or fails at once for want of one. */
static bool
prefers_host(const cumo_storage *storage)
{
    if (cumo_devices_are_lost) return true;
    if (storage->host_current && (!storage->device_current || cumo_is_small(storage->count))) return true;
    return storage->logged_writes >= CUMO_WRITE_LOG_LENGTH &&
           (size_t)storage->logged_writes * CUMO_LOGGED_WRITE_BYTES >= cumo_storage_bytes(storage);
}

bool
cumo_element_try_write(cumo_storage *storage, int64_t position, const cumo_scalar *value)
{
    cumo_write_log *log = storage->log;
    if (!storage->node) cumo_storage_forget(storage);
    if (storage->device_current) {
        if (!log || log->count == log->capacity || cumo_devices_are_lost) return false;
        log->writes[log->count++] = (logged_write){position, value->as};
        storage->logged_writes++;
        if (window_holds(storage->window, position))
            cumo_scalar_store(*value, storage->window->bytes, position - storage->window->first);
    }
    if (storage->host_current) cumo_scalar_store(*value, storage->host, position);
    return storage->host_current || storage->device_current;
}

bool
cumo_element_write(cumo_call *call, cumo_storage *storage, int64_t position, cumo_scalar value)
{
    if (!cumo_call_claim(call, &storage->claim)) return false;
    if (storage->pin) {
        size_t size = cumo_dtype_size(storage->dtype);
        return cumo_upload(call, storage->pin->place, storage->pin->address + (size_t)position * size, &value.as, size);
    }
    if (prefers_host(storage)) {
        if (!cumo_storage_read(call, storage, CUMO_HOST)) return false;
        cumo_storage_wrote(storage, CUMO_HOST);
    } else if (!make_room_in_log(call, storage)) {
        return false;
    }
    return cumo_element_try_write(storage, position, &value);
}

/* The scatter's threads run in any order, so only the last write to each element may go up. */
static void
drop_overwritten(cumo_write_log *log)
{
    _Static_assert(CUMO_WRITE_LOG_LENGTH == 16 * 16 * 16,
                   "the log grows to exactly its limit, whose entries 16 bits can number");
    uint16_t numbers[2 * CUMO_WRITE_LOG_LENGTH]; /* A hash table of the kept writes, counted from 1. */
    uint64_t mask = 2 * (uint64_t)log->capacity - 1;
    memset(numbers, 0, (mask + 1) * sizeof *numbers);
    int64_t kept = 0;
    for (int64_t i = 0; i < log->count; i++) {
        int64_t position = log->writes[i].position;
        uint64_t slot = (uint64_t)position * UINT64_C(0x9E3779B97F4A7C15) >> 40 & mask;
        while (numbers[slot] && log->writes[numbers[slot] - 1].position != position) slot = (slot + 1) & mask;
        if (!numbers[slot]) numbers[slot] = (uint16_t)++kept;
        log->writes[numbers[slot] - 1] = log->writes[i];
    }
    log->count = kept;
}

static bool
scatter(cumo_call *call, cumo_storage *storage, const logged_write *uploaded)
{
    cumo_scatter job = {storage->dtype,      storage->block->address, storage->count,  storage->log->count,
                        &uploaded->position, &uploaded->value,        sizeof *uploaded};
    return cumo_transport->scatter(call, cumo_storage_device(storage), &job);
}

bool
cumo_element_flush(cumo_call *call, cumo_storage *storage)
{
    cumo_write_log *log = storage->log;
    if (!log) return true;
    drop_overwritten(log);

    int device = cumo_storage_device(storage);
    size_t bytes = (size_t)log->count * sizeof(logged_write);
    cumo_block *uploaded = cumo_memory_acquire(call, device, bytes);
    bool applied = uploaded && cumo_upload(call, device, uploaded->address, log->writes, bytes) &&
                   scatter(call, storage, (const logged_write *)uploaded->address);
    cumo_pool_release(uploaded);
    if (!applied) return false;
    free(log);
    storage->log = NULL;
    return true;
}

void
cumo_element_forget(cumo_storage *storage)
{
    free(storage->window);
    free(storage->log);
    storage->window = NULL;
    storage->log = NULL;
    storage->logged_writes = 0;
}
