/* Histograms. A long row with few bins is cut into parts that have totals of their own. The cut depends on the sizes
 * alone, so a float sum is the same with any number of threads. */
#include <string.h>

#include "backend/cpu/cpu.h"
#include "base/thresholds.h"

#define MOST_PARTS 64
#define ELEMENTS_PER_BIN 16 /* In a part, so that clearing and merging its totals cost little. */

/* Folds `count` elements, from `start` on, into one row of totals. Without bins, each element has its own. */
typedef void (*fold_loop)(const cumo_histogram *job, int64_t start, int64_t count, void *totals);

#define ADD(total, weight) ((total) + (weight))
#define LARGER(total, weight) ((total) > (weight) ? (total) : (weight))

#define DEFINE_FOLD(name, Total, combine)                                                   \
    static void name(const cumo_histogram *job, int64_t start, int64_t count, void *memory) \
    {                                                                                       \
        typedef Total total;                                                                \
        const int32_t *narrow = job->bin_dtype == CUMO_INT32 ? job->bins : NULL;            \
        const int64_t *wide = job->bins;                                                    \
        const total *weights = job->weights;                                                \
        const uint64_t bin_count = (uint64_t)job->bin_count;                                \
        total *totals = memory;                                                             \
        for (int64_t i = start; i < start + count; i++) {                                   \
            int64_t bin = narrow ? narrow[i] : wide ? wide[i] : i;                          \
            total weight = weights ? weights[i] : 1;                                        \
            if ((uint64_t)bin < bin_count) totals[bin] = combine(totals[bin], weight);      \
        }                                                                                   \
    }

DEFINE_FOLD(add_uint32, uint32_t, ADD)
DEFINE_FOLD(add_uint64, uint64_t, ADD)
DEFINE_FOLD(add_sfloat, float, ADD)
DEFINE_FOLD(add_dfloat, double, ADD)
DEFINE_FOLD(keep_uint32, uint32_t, LARGER)
DEFINE_FOLD(keep_uint64, uint64_t, LARGER)

static fold_loop
loop_for(const cumo_histogram *job)
{
    switch (job->dtype) {
    case CUMO_UINT32: return job->keeps_largest ? keep_uint32 : add_uint32;
    case CUMO_UINT64: return job->keeps_largest ? keep_uint64 : add_uint64;
    case CUMO_SFLOAT: return add_sfloat;
    default: return add_dfloat;
    }
}

typedef struct {
    const cumo_histogram *job;
    int64_t length, per_task; /* Of the pieces: the rows, or the parts of the only one. */
    int64_t count;
    char *totals;
    size_t pitch;
} pieces;

static void
fold_pieces(void *argument, int64_t task, int worker)
{
    const pieces *all = argument;
    const cumo_histogram *job = all->job;
    for (int64_t piece = task * all->per_task; piece < cumo_min((task + 1) * all->per_task, all->count); piece++) {
        int64_t start = piece * all->length;
        void *totals = memset(all->totals + piece * all->pitch, 0, all->pitch);
        for (int64_t end = cumo_min(start + all->length, job->rows * job->length); start < end;) {
            loop_for(job)(job, start, cumo_min(CUMO_TASK_ELEMENTS, end - start), totals);
            start += CUMO_TASK_ELEMENTS;
            if (start < end && cumo_should_stop()) return;
        }
    }
}

bool
cumo_cpu_histogram(cumo_call *call, int place, const cumo_histogram *job)
{
    size_t bytes = cumo_dtype_bytes(job->dtype, job->bin_count);
    int64_t parts = cumo_min(MOST_PARTS, job->length / cumo_max(CUMO_TASK_ELEMENTS, ELEMENTS_PER_BIN * job->bin_count));
    if (job->rows > 1 || parts < 2) {
        pieces rows = {job, job->length, cumo_cpu_rows_per_task(job->length), job->rows, job->totals, bytes};
        int64_t tasks = cumo_ceil_div(job->rows, rows.per_task);
        return cumo_cpu_try_tasks(call, fold_pieces, &rows, tasks, job->rows * job->length);
    }
    pieces cut = {job, cumo_ceil_div(job->length, parts), 1, parts, .pitch = cumo_padded(bytes) + CUMO_CACHE_LINE};
    cut.totals = cumo_scratch(call, cut.pitch * (size_t)parts);
    if (!cut.totals || !cumo_cpu_try_tasks(call, fold_pieces, &cut, parts, job->length)) return false;
    memcpy(job->totals, cut.totals, bytes);
    for (int64_t part = 1; part < parts; part++) {
        cumo_histogram merge = {.bin_count = job->bin_count, .weights = cut.totals + part * cut.pitch};
        loop_for(job)(&merge, 0, job->bin_count, job->totals);
    }
    return true;
}
