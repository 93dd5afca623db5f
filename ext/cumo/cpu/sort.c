/* A stable sort of each row: by insertion when it is short, else by its bytes from the lowest up. */
#include <string.h>

#include "cpu/cpu.h"

#define SHORT_ROW 48
#define DIGITS 256

typedef struct {
    const cumo_sort *sort;
    int64_t rows_per_task;
    size_t worker_bytes;
    char *memory;
} sort_job;

/* A row's keys and, if wanted, their origins. */
typedef struct {
    void *keys;
    int64_t *origins;
} row;

#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED uint64_t
key_at(row r, int64_t i, bool wide)
{
    return wide ? ((const uint64_t *)r.keys)[i] : ((const uint32_t *)r.keys)[i];
}

SPECIALISED void
put(row r, int64_t i, uint64_t key, int64_t origin, bool wide)
{
    if (wide) {
        ((uint64_t *)r.keys)[i] = key;
    } else {
        ((uint32_t *)r.keys)[i] = (uint32_t)key;
    }
    if (r.origins) r.origins[i] = origin;
}

SPECIALISED void
insertion_sort(row r, int64_t length, bool wide)
{
    for (int64_t i = 1; i < length; i++) {
        uint64_t key = key_at(r, i, wide);
        int64_t origin = r.origins ? r.origins[i] : 0;
        int64_t at = i;
        for (; at > 0 && key_at(r, at - 1, wide) > key; at--) {
            put(r, at, key_at(r, at - 1, wide), r.origins ? r.origins[at - 1] : 0, wide);
        }
        put(r, at, key, origin, wide);
    }
}

/* Returns false, having moved nothing, when all keys share the digit. */
SPECIALISED bool
distribute(row from, row to, int64_t length, int shift, bool wide)
{
    int64_t next[DIGITS] = {0};
    for (int64_t i = 0; i < length; i++) next[(key_at(from, i, wide) >> shift) % DIGITS]++;
    if (next[(key_at(from, 0, wide) >> shift) % DIGITS] == length) return false;
    for (int64_t digit = 0, start = 0; digit < DIGITS; digit++) {
        int64_t count = next[digit];
        next[digit] = start;
        start += count;
    }
    for (int64_t i = 0; i < length; i++) {
        uint64_t key = key_at(from, i, wide);
        put(to, next[(key >> shift) % DIGITS]++, key, from.origins ? from.origins[i] : 0, wide);
    }
    return true;
}

SPECIALISED void
sort_row(const cumo_sort *sort, int64_t number, row spare, bool wide)
{
    int64_t length = sort->length;
    size_t bytes = (size_t)length * (wide ? 8 : 4);
    row result = {(char *)sort->sorted + (size_t)number * bytes,
                  sort->origins ? sort->origins + number * length : NULL};
    memcpy(result.keys, (const char *)sort->keys + (size_t)number * bytes, bytes);
    for (int64_t i = 0; result.origins && i < length; i++) result.origins[i] = number * length + i;
    if (length <= SHORT_ROW) {
        insertion_sort(result, length, wide);
        return;
    }
    row current = result;
    for (int shift = 0; shift < sort->key_bits; shift += 8) {
        row other = current.keys == result.keys ? spare : result;
        if (distribute(current, other, length, shift, wide)) current = other;
    }
    if (current.keys == result.keys) return;
    memcpy(result.keys, current.keys, bytes);
    if (result.origins && current.origins) memcpy(result.origins, current.origins, (size_t)length * sizeof(int64_t));
}

static void
sort_task(void *argument, int64_t task, int worker)
{
    const sort_job *job = argument;
    const cumo_sort *sort = job->sort;
    int64_t *memory = (int64_t *)(job->memory + (size_t)worker * job->worker_bytes);
    row spare = sort->origins ? (row){memory + sort->length, memory} : (row){memory, NULL};
    for (int64_t i = task * job->rows_per_task; i < cumo_min((task + 1) * job->rows_per_task, sort->rows); i++) {
        if (sort->dtype == CUMO_UINT64) {
            sort_row(sort, i, spare, true);
        } else {
            sort_row(sort, i, spare, false);
        }
    }
}

bool
cumo_cpu_sort(cumo_call *call, int place, const cumo_sort *sort)
{
    size_t element_bytes = cumo_dtype_size(sort->dtype) + (sort->origins ? sizeof(int64_t) : 0);
    sort_job job = {sort, cumo_cpu_rows_per_task(sort->length), cumo_padded((size_t)sort->length * element_bytes),
                    NULL};
    int64_t tasks = cumo_ceil_div(sort->rows, job.rows_per_task);
    job.memory = cumo_cpu_worker_memory(call, job.worker_bytes, tasks);
    if (job.memory) cumo_cpu_run_tasks(call, sort_task, &job, tasks, sort->rows * sort->length);
    return job.memory != NULL;
}
