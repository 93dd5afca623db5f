/* Threads that gather an epoch's batches from files into a ring of pinned slots, and send each to the device.
 * They touch neither the engine nor the language. One other thread takes the batches, in order. */
#ifndef CUMO_PREFETCH_H
#define CUMO_PREFETCH_H
#include "backend/jobs/feed_job.h"
#include "base/threads/call.h"

#define CUMO_MOST_ODD_STEPS 2

typedef struct {
    int64_t first, rows;
} cumo_positions;

/* The positions that one rank takes at each step: evenly spaced, but for the last steps. None is larger than `start`.
 */
typedef struct {
    cumo_positions start;
    int64_t stride, even_steps, steps;
    cumo_positions odd[CUMO_MOST_ODD_STEPS];
} cumo_schedule;

static inline cumo_positions
cumo_positions_at(const cumo_schedule *schedule, int64_t step)
{
    if (step >= schedule->even_steps) return schedule->odd[step - schedule->even_steps];
    return (cumo_positions){schedule->start.first + step * schedule->stride, schedule->start.rows};
}

/* The rows of one file. Those of the column's earlier files come before them. */
typedef struct {
    int descriptor;
    int64_t first_row, offset, stride;
} cumo_file_rows;

typedef struct {
    size_t row_bytes;
    int swapped_bytes; /* The width of the words whose bytes are to be reversed, or 1. */
    int segment_count; /* 0 for a column that is not streamed. */
    cumo_file_rows *segments;
} cumo_stored_column;

/* All of it must stay as it is until the prefetcher has stopped. */
typedef struct {
    cumo_epoch epoch;
    cumo_schedule schedule;
    int64_t *members; /* Each sample's row, or NULL when they are the same. */
    int column_count;
    cumo_stored_column columns[CUMO_MOST_COLUMNS];
} cumo_itinerary;

typedef struct {
    int cause; /* 0, an errno or CUMO_FILE_ENDED. */
    int column, segment;
} cumo_read_failure;

typedef struct cumo_prefetcher cumo_prefetcher;

/* The caller owns the result, and must stop it and then free it. */
cumo_prefetcher *cumo_prefetch_start(cumo_call *call, int place, const cumo_itinerary *itinerary);

/* These four need no lock. A wait ends when the next batch is ready or has failed, or when it is interrupted. */
bool cumo_prefetch_is_ready(cumo_prefetcher *prefetcher);
void cumo_prefetch_wait(cumo_prefetcher *prefetcher);
void cumo_prefetch_interrupt(cumo_prefetcher *prefetcher);
cumo_read_failure cumo_prefetch_failure(const cumo_prefetcher *prefetcher);

/* Points the streamed columns at the ready batch, which the kernels queued until the release may read. */
bool cumo_prefetch_receive(cumo_call *call, cumo_prefetcher *prefetcher, cumo_batch *batch);
bool cumo_prefetch_release(cumo_call *call, cumo_prefetcher *prefetcher);

/* A forked child has none of the threads. It may only stop and free its copy. */
bool cumo_prefetch_is_inherited(const cumo_prefetcher *prefetcher);

/* Joins the threads and waits for their copies, so call it without the engine lock. Freeing needs the lock. */
void cumo_prefetch_stop(void *prefetcher);
void cumo_prefetch_free(cumo_prefetcher *prefetcher);

#endif
