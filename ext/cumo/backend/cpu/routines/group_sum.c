/* Sums of groups of rows. */
#include "backend/cpu/cpu.h"

typedef struct {
    const cumo_group_sum *job;
    int64_t chunks_per_task;
} chunk_list;

/* Sets a row of totals to the sum of the rows from place `begin` in the order, up to `end`. */
typedef void (*sum_loop)(const cumo_group_sum *job, int64_t begin, int64_t end, void *totals);

#define DEFINE_SUM(name, Value, Total)                                                      \
    static void name(const cumo_group_sum *job, int64_t begin, int64_t end, void *memory)   \
    {                                                                                       \
        typedef Value value;                                                                \
        typedef Total total;                                                                \
        const int64_t width = job->width;                                                   \
        const value *restrict row = (const value *)job->values + job->order[begin] * width; \
        total *restrict totals = memory;                                                    \
        for (int64_t i = 0; i < width; i++) totals[i] = row[i];                             \
        for (int64_t at = begin + 1; at < end; at++) {                                      \
            row = (const value *)job->values + job->order[at] * width;                      \
            for (int64_t i = 0; i < width; i++) totals[i] += row[i];                        \
        }                                                                                   \
    }

DEFINE_SUM(sum_uint32, uint32_t, uint64_t)
DEFINE_SUM(sum_uint64, uint64_t, uint64_t)
DEFINE_SUM(sum_sfloat, float, double)
DEFINE_SUM(sum_dfloat, double, double)

static sum_loop
loop_for(cumo_dtype dtype)
{
    if (cumo_dtype_is_integer(dtype)) return cumo_dtype_size(dtype) == 4 ? sum_uint32 : sum_uint64;
    return dtype == CUMO_SFLOAT ? sum_sfloat : sum_dfloat;
}

static void
sum_chunks(void *argument, int64_t task, int worker)
{
    const chunk_list *list = argument;
    const cumo_group_sum *job = list->job;
    sum_loop sum = loop_for(job->dtype);
    int64_t begin = task * list->chunks_per_task * job->chunk_rows;
    int64_t end = cumo_min(begin + list->chunks_per_task * job->chunk_rows, job->rows);
    for (int64_t at = begin, group = cumo_group_at(job, begin), stop; at < end; at = stop) {
        int64_t chunk = at / job->chunk_rows;
        stop = cumo_min(job->ends[group] + 1, (chunk + 1) * job->chunk_rows);
        sum(job, at, stop,
            at == cumo_group_start(job, group) ? (uint64_t *)job->totals + group * job->width
                                               : (uint64_t *)job->carries + chunk * job->width);
        group += stop > job->ends[group];
    }
}

static void
add_carries(void *argument, int64_t task, int worker)
{
    const cumo_group_sum *job = argument;
    for (int64_t chunk = 1; chunk * job->chunk_rows < job->rows; chunk++) {
        int64_t group = cumo_group_at(job, chunk * job->chunk_rows);
        if (cumo_group_start(job, group) == chunk * job->chunk_rows) continue;
        for (int64_t to = group * job->width, from = chunk * job->width; from < (chunk + 1) * job->width;
             to++, from++) {
            if (cumo_dtype_is_integer(job->dtype)) {
                ((uint64_t *)job->totals)[to] += ((const uint64_t *)job->carries)[from];
            } else {
                ((double *)job->totals)[to] += ((const double *)job->carries)[from];
            }
        }
    }
}

bool
cumo_cpu_group_sum(cumo_call *call, int place, const cumo_group_sum *given)
{
    cumo_group_sum own = *given;
    const cumo_group_sum *job = &own;
    if (place == CUMO_HOST && own.is_one_chunk_on_host) own.chunk_rows = own.rows;
    chunk_list list = {job, cumo_cpu_rows_per_task(job->chunk_rows * job->width)};
    int64_t chunks = cumo_ceil_div(job->rows, job->chunk_rows);
    return cumo_cpu_try_tasks(call, sum_chunks, &list, cumo_ceil_div(chunks, list.chunks_per_task),
                              job->rows * job->width) &&
           cumo_cpu_try_tasks(call, add_carries, (void *)job, 1, chunks * job->width);
}
