/* Sorts each row. Workers take rows of their own, unless the rows are few and long: then they
 * split each by its top digit together, and take the buckets. */
#include <string.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/routines/radix.h"
#include "base/thresholds.h"

#define BUCKETS (1 << CUMO_RADIX_BITS)
#define MOST_PIECES 64

/* A row shorter than this is not worth sharing. */
#define LONG_ROW (2 * CUMO_LONG_WORK_ELEMENTS)

static cumo_keys
keys_of(const cumo_sort *sort, const void *keys, int64_t *origins, int64_t row)
{
    return cumo_keys_part((cumo_keys){(void *)keys, origins, 0, sort->dtype == CUMO_UINT64}, row * sort->length,
                          sort->length);
}

static size_t
spare_bytes(const cumo_sort *sort, int64_t length)
{
    return cumo_padded((size_t)length * (cumo_dtype_size(sort->dtype) + (sort->origins ? sizeof(int64_t) : 0)));
}

static cumo_keys
spare_in(const cumo_sort *sort, void *memory, int64_t length)
{
    int64_t *origins = sort->origins ? memory : NULL;
    return (cumo_keys){origins ? origins + length : memory, origins, length, sort->dtype == CUMO_UINT64};
}

typedef struct {
    const cumo_sort *sort;
    int64_t rows_per_task;
    size_t count_bytes, worker_bytes;
    char *memory;
} rows_job;

static void
rows_task(void *argument, int64_t task, int worker)
{
    const rows_job *job = argument;
    const cumo_sort *sort = job->sort;
    char *memory = job->memory + (size_t)worker * job->worker_bytes;
    cumo_keys spare = spare_in(sort, memory + job->count_bytes, sort->length);
    int64_t first = task * job->rows_per_task;
    int64_t end = cumo_min(first + job->rows_per_task, sort->rows);

    memcpy(keys_of(sort, sort->sorted, NULL, first).keys, keys_of(sort, sort->keys, NULL, first).keys,
           cumo_dtype_bytes(sort->dtype, (end - first) * sort->length));
    for (int64_t i = first * sort->length; sort->origins && i < end * sort->length; i++) sort->origins[i] = i;
    for (int64_t row = first; row < end; row++)
        cumo_radix_sort(keys_of(sort, sort->sorted, sort->origins, row), spare, (int64_t *)memory);
}

static bool
sort_rows(cumo_call *call, const cumo_sort *sort)
{
    rows_job job = {.sort = sort,
                    .rows_per_task = cumo_cpu_rows_per_task(sort->length),
                    .count_bytes = cumo_padded(cumo_radix_count_bytes(sort->length))};
    job.worker_bytes = job.count_bytes + spare_bytes(sort, sort->length);
    int64_t tasks = cumo_ceil_div(sort->rows, job.rows_per_task);
    cumo_small_memory small;
    job.memory = cumo_cpu_worker_memory(call, job.worker_bytes, tasks, &small);
    return job.memory && cumo_cpu_try_tasks(call, rows_task, &job, tasks, sort->rows * sort->length);
}

typedef struct {
    const cumo_sort *sort;
    int64_t row, pieces, piece_length;
    cumo_key_range ranges[MOST_PIECES];
    cumo_digit digit;
    int64_t (*places)[BUCKETS]; /* By piece: how many keys each bucket gets, then where the next goes. */
    size_t count_bytes;
    char *counts;
    cumo_keys spare;
    int64_t spare_per_worker; /* 0 when each bucket has its own part of the spare. */
} split_job;

static cumo_keys
piece_of(const split_job *job, int64_t piece)
{
    int64_t first = piece * job->piece_length;
    return cumo_keys_part(keys_of(job->sort, job->sort->keys, NULL, job->row), first,
                          cumo_min(job->piece_length, job->sort->length - first));
}

static cumo_keys
result_of(const split_job *job)
{
    return keys_of(job->sort, job->sort->sorted, job->sort->origins, job->row);
}

static void
range_task(void *argument, int64_t piece, int worker)
{
    split_job *job = argument;
    job->ranges[piece] = cumo_radix_range(piece_of(job, piece));
}

static void
count_task(void *argument, int64_t piece, int worker)
{
    const split_job *job = argument;
    cumo_radix_count(piece_of(job, piece), job->digit, job->places[piece]);
}

static void
distribute_task(void *argument, int64_t piece, int worker)
{
    const split_job *job = argument;
    cumo_radix_distribute(piece_of(job, piece), result_of(job), job->digit, job->places[piece],
                          job->row * job->sort->length + piece * job->piece_length);
}

static void
bucket_task(void *argument, int64_t bucket, int worker)
{
    const split_job *job = argument;
    const int64_t *ends = job->places[job->pieces - 1];
    int64_t start = bucket == 0 ? 0 : ends[bucket - 1];
    int64_t length = ends[bucket] - start;
    int64_t spare_start = job->spare_per_worker != 0 ? worker * job->spare_per_worker : start;
    cumo_radix_sort(cumo_keys_part(result_of(job), start, length), cumo_keys_part(job->spare, spare_start, length),
                    (int64_t *)(job->counts + (size_t)worker * job->count_bytes));
}

static cumo_key_range
whole_range(const split_job *job)
{
    cumo_key_range range = job->ranges[0];
    for (int64_t piece = 1; piece < job->pieces; piece++) {
        if (job->ranges[piece].lowest < range.lowest) range.lowest = job->ranges[piece].lowest;
        if (job->ranges[piece].highest > range.highest) range.highest = job->ranges[piece].highest;
    }
    return range;
}

/* Turns the counts into places, and returns the length of the longest bucket. */
static int64_t
assign_places(const split_job *job)
{
    int64_t longest = 0;
    for (int64_t bucket = 0, place = 0; bucket < (int64_t)1 << job->digit.bits; bucket++) {
        int64_t start = place;
        for (int64_t piece = 0; piece < job->pieces; piece++) {
            int64_t count = job->places[piece][bucket];
            job->places[piece][bucket] = place;
            place += count;
        }
        if (place - start > longest) longest = place - start;
    }
    return longest;
}

static bool
split_row(cumo_call *call, split_job *job)
{
    int64_t length = job->sort->length;
    if (!cumo_cpu_try_tasks(call, range_task, job, job->pieces, length)) return false;
    job->digit = cumo_radix_top_digit(whole_range(job), CUMO_RADIX_BITS);
    if (!cumo_cpu_try_tasks(call, count_task, job, job->pieces, length)) return false;
    int64_t longest = assign_places(job);
    if (!cumo_cpu_try_tasks(call, distribute_task, job, job->pieces, length)) return false;
    if (job->digit.shift == 0) return true;

    /* A spare that a worker uses again stays in its cache. */
    int64_t spare_length = cumo_min(longest * cumo_worker_count(), length);
    void *memory = cumo_scratch(call, spare_bytes(job->sort, spare_length));
    if (!memory) return false;
    job->spare = spare_in(job->sort, memory, spare_length);
    job->spare_per_worker = spare_length < length ? longest : 0;
    return cumo_cpu_try_tasks(call, bucket_task, job, BUCKETS, length);
}

static bool
split_rows(cumo_call *call, const cumo_sort *sort)
{
    split_job job = {.sort = sort, .count_bytes = cumo_padded(cumo_radix_count_bytes(sort->length))};
    int64_t pieces = cumo_min(sort->length / CUMO_TASK_ELEMENTS, cumo_min(4 * cumo_worker_count(), MOST_PIECES));
    job.piece_length = cumo_ceil_div(sort->length, pieces);
    job.pieces = cumo_ceil_div(sort->length, job.piece_length);
    job.places = cumo_scratch(call, (size_t)job.pieces * sizeof *job.places);
    job.counts = job.places ? cumo_cpu_worker_memory(call, job.count_bytes, BUCKETS, NULL) : NULL;
    if (!job.counts) return false;
    for (job.row = 0; job.row < sort->rows; job.row++) {
        if (!split_row(call, &job)) return false;
    }
    return true;
}

bool
cumo_cpu_sort(cumo_call *call, int place, const cumo_sort *sort)
{
    bool splits = sort->length >= LONG_ROW && sort->rows <= cumo_worker_count();
    return splits ? split_rows(call, sort) : sort_rows(call, sort);
}
