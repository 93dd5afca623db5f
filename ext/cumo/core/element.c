#include "core/element.h"

#include <stdlib.h>
#include <string.h>

#include "core/backend.h"
#include "core/thresholds.h"

typedef struct cumo_window {
    int64_t first, count; /* In elements. */
    size_t fetches;
    char bytes[CUMO_WINDOW_BYTES];
} cumo_window;

typedef struct {
    int64_t position, order;
    cumo_value value;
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
    if (!storage->host_current && !window_holds(storage->window, position)) {
        bool fetched = prefers_whole_copy(storage) ? cumo_storage_read(call, storage, CUMO_HOST) != NULL
                                                   : move_window(call, storage, position);
        if (!fetched) return false;
    }
    *value = storage->host_current
                 ? cumo_scalar_load(storage->dtype, storage->host->address, position)
                 : cumo_scalar_load(storage->dtype, storage->window->bytes, position - storage->window->first);
    return true;
}

static bool
append_to_log(cumo_call *call, cumo_storage *storage, int64_t position, cumo_scalar value)
{
    if (storage->log && storage->log->count == CUMO_WRITE_LOG_LENGTH && !cumo_element_flush(call, storage))
        return false;
    cumo_write_log *log = storage->log;
    if (!log || log->count == log->capacity) {
        int64_t count = log ? log->count : 0;
        int64_t capacity = log ? 2 * log->capacity : 16;
        log = realloc(log, sizeof *log + (size_t)capacity * sizeof(logged_write));
        if (!log) return cumo_fail(call, CUMO_ERROR_HOST_MEMORY, "out of host memory");
        log->count = count;
        log->capacity = capacity;
        storage->log = log;
    }
    log->writes[log->count] = (logged_write){position, log->count, value.as};
    log->count++;
    return true;
}

bool
cumo_element_write(cumo_call *call, cumo_storage *storage, int64_t position, cumo_scalar value)
{
    if (!cumo_call_claim(call, &storage->claim)) return false;
    if (storage->host_current && (!storage->device_current || cumo_is_small(storage->count))) {
        cumo_storage_wrote(storage, CUMO_HOST);
    } else if (!append_to_log(call, storage, position, value)) {
        return false;
    }
    if (storage->host_current) cumo_scalar_store(value, storage->host->address, position);
    if (window_holds(storage->window, position)) {
        cumo_scalar_store(value, storage->window->bytes, position - storage->window->first);
    }
    return true;
}

static int
compare_writes(const void *left, const void *right)
{
    const logged_write *a = left;
    const logged_write *b = right;
    if (a->position != b->position) return a->position < b->position ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

/* The scatter's threads run in any order, so only the last write to each element may go up. */
static void
drop_overwritten(cumo_write_log *log)
{
    qsort(log->writes, (size_t)log->count, sizeof(logged_write), compare_writes);
    int64_t kept = 0;
    for (int64_t i = 0; i < log->count; i++) {
        if (i + 1 < log->count && log->writes[i + 1].position == log->writes[i].position) continue;
        log->writes[kept] = log->writes[i];
        log->writes[kept].order = kept;
        kept++;
    }
    log->count = kept;
}

/* Reads the positions and the values straight from an uploaded copy of the log. */
static bool
scatter(cumo_call *call, cumo_storage *storage, const logged_write *uploaded)
{
    cumo_dtype logged = storage->dtype == CUMO_BIT ? CUMO_UINT8 : storage->dtype;
    cumo_program program;
    cumo_program_start(&program);
    program.rank = program.kept_rank = 1;
    program.size = program.extents[0] = storage->log->count;
    program.reach = storage->count + program.size * (int64_t)sizeof(logged_write);
    program.pattern_count = program.access_count = 2;
    program.patterns[0][0] = (cumo_step){.stride = (int64_t)(sizeof(logged_write) / cumo_dtype_size(logged))};
    program.patterns[1][0] =
        (cumo_step){.stride = 1, .table = &uploaded->position, .table_step = sizeof(logged_write) / sizeof(int64_t)};
    program.accesses[0] = (cumo_access){.dtype = logged, .pattern = 0, .data = (void *)&uploaded->value};
    program.accesses[1] = (cumo_access){.dtype = storage->dtype, .pattern = 1, .data = storage->block->address};

    cumo_code *code = &program.map;
    cumo_emit_store(code, 1, cumo_emit_cast(code, cumo_emit_load(code, 0, logged), storage->dtype));
    int device = cumo_storage_device(storage);
    return cumo_backend_for_launch(device)->run(call, device, &program);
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
}
