#include "ops/host_sums.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/thresholds.h"
#include "ops/apply.h"
#include "ops/view.h"
#include "ops/write.h"

#define COLUMNS_AT_ONCE 256
#define NO_ROW (-1)

typedef struct {
    bool subtracts;
    int64_t rows, width;
    const void *values; /* Dense [rows][width]. */

    /* Row i goes to target + stride * entries[i * entry_step]. */
    void *target;
    const int64_t *entries;
    int64_t stride, entry_step;

    /* A hash table of each destination's first row, and for each row the next with the same destination. */
    int64_t slots;
    int64_t *first_rows, *next_rows;
} sums;

/* Leaves the first rows at the start of the table, and returns how many there are. */
static int64_t
chain_rows(const sums *job)
{
    int shift = 64 - __builtin_ctzll((uint64_t)job->slots);
    memset(job->first_rows, NO_ROW, (size_t)job->slots * sizeof *job->first_rows);
    for (int64_t row = job->rows - 1; row >= 0; row--) {
        int64_t entry = job->entries[row * job->entry_step];
        int64_t slot = (int64_t)((uint64_t)entry * UINT64_C(0x9E3779B97F4A7C15) >> shift);
        while (job->first_rows[slot] != NO_ROW && job->entries[job->first_rows[slot] * job->entry_step] != entry)
            slot = (slot + 1) & (job->slots - 1);
        job->next_rows[row] = job->first_rows[slot];
        job->first_rows[slot] = row;
    }
    int64_t count = 0;
    for (int64_t slot = 0; slot < job->slots; slot++) {
        job->first_rows[count] = job->first_rows[slot];
        count += job->first_rows[slot] != NO_ROW;
    }
    return count;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#define DEFINE_ADD_ROW(name, Value, Addend)                                                                    \
    static inline void name(Value *restrict target, const Addend *restrict row, int64_t count, bool subtracts) \
    {                                                                                                          \
        if (subtracts) {                                                                                       \
            for (int64_t i = 0; i < count; i++) target[i] = (Value)(target[i] - row[i]);                       \
        } else {                                                                                               \
            for (int64_t i = 0; i < count; i++) target[i] = (Value)(target[i] + row[i]);                       \
        }                                                                                                      \
    }

#define DESTINATION(Value, row) ((Value *)job->target + job->stride * job->entries[(row)*job->entry_step])

/* Integers wrap, so their order changes nothing. */
#define DEFINE_INTEGER_SUMS(name, Value)                                                                   \
    DEFINE_ADD_ROW(name##_row, Value, Value)                                                               \
    static void name(void *argument)                                                                       \
    {                                                                                                      \
        const sums *job = argument;                                                                        \
        for (int64_t row = 0; row < job->rows; row++)                                                      \
            name##_row(DESTINATION(Value, row), (const Value *)job->values + row * job->width, job->width, \
                       job->subtracts);                                                                    \
    }

/* A lone row needs no total: one addition in a double, rounded again, gives what the dtype's own does. */
#define DEFINE_FLOAT_SUMS(name, Value)                                                                         \
    DEFINE_ADD_ROW(name##_row, Value, Value)                                                                   \
    DEFINE_ADD_ROW(name##_totals, Value, double)                                                               \
    static void name##_chain(const sums *job, int64_t first)                                                   \
    {                                                                                                          \
        double totals[COLUMNS_AT_ONCE];                                                                        \
        for (int64_t column = 0; column < job->width; column += COLUMNS_AT_ONCE) {                             \
            int64_t count = cumo_min(job->width - column, COLUMNS_AT_ONCE);                                    \
            const Value *values = (const Value *)job->values + column;                                         \
            int64_t row = job->next_rows[first];                                                               \
            for (int64_t i = 0; i < count; i++)                                                                \
                totals[i] = (double)values[first * job->width + i] + values[row * job->width + i];             \
            while ((row = job->next_rows[row]) != NO_ROW) {                                                    \
                for (int64_t i = 0; i < count; i++) totals[i] += values[row * job->width + i];                 \
            }                                                                                                  \
            name##_totals(DESTINATION(Value, first) + column, totals, count, job->subtracts);                  \
        }                                                                                                      \
    }                                                                                                          \
    static void name(void *argument)                                                                           \
    {                                                                                                          \
        const sums *job = argument;                                                                            \
        for (int64_t i = 0, count = chain_rows(job); i < count; i++) {                                         \
            int64_t row = job->first_rows[i];                                                                  \
            if (job->next_rows[row] != NO_ROW) {                                                               \
                name##_chain(job, row);                                                                        \
            } else {                                                                                           \
                name##_row(DESTINATION(Value, row), (const Value *)job->values + row * job->width, job->width, \
                           job->subtracts);                                                                    \
            }                                                                                                  \
        }                                                                                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_INTEGER_SUMS(sum_uint8, uint8_t)
DEFINE_INTEGER_SUMS(sum_uint16, uint16_t)
DEFINE_INTEGER_SUMS(sum_uint32, uint32_t)
DEFINE_INTEGER_SUMS(sum_uint64, uint64_t)
DEFINE_FLOAT_SUMS(sum_sfloat, float)
DEFINE_FLOAT_SUMS(sum_dfloat, double)

static const cumo_work loops[CUMO_DTYPE_COUNT] = {
    [CUMO_INT8] = sum_uint8,    [CUMO_UINT8] = sum_uint8,   [CUMO_INT16] = sum_uint16, [CUMO_UINT16] = sum_uint16,
    [CUMO_INT32] = sum_uint32,  [CUMO_UINT32] = sum_uint32, [CUMO_INT64] = sum_uint64, [CUMO_UINT64] = sum_uint64,
    [CUMO_SFLOAT] = sum_sfloat, [CUMO_DFLOAT] = sum_dfloat,
};

bool
cumo_suits_host_sums(const cumo_array *rows)
{
    cumo_axis row;
    const cumo_storage *storage = rows->buffer->storage;
    return storage && !storage->pin && loops[cumo_dtype_part(rows->dtype)] &&
           cumo_layout_as_one_axis(rows->layout->axes + 1, rows->layout->rank - 1, &row) && !row.index &&
           row.stride == 1;
}

static bool
make_room_for_chains(cumo_call *call, sums *job)
{
    for (job->slots = 2; job->slots < 2 * job->rows;) job->slots *= 2;
    job->first_rows = cumo_scratch(call, (size_t)(job->slots + job->rows) * sizeof *job->first_rows);
    job->next_rows = job->first_rows ? job->first_rows + job->slots : NULL;
    return job->first_rows != NULL;
}

bool
cumo_sum_on_host(cumo_call *call, cumo_array *rows, const cumo_array *values, bool subtracts)
{
    const cumo_layout *layout = rows->layout;
    const cumo_axis *axis = &layout->axes[0];
    int64_t parts = cumo_dtype_kind(rows->dtype) == CUMO_KIND_COMPLEX ? 2 : 1;
    sums job = {.subtracts = subtracts,
                .rows = axis->extent,
                .width = layout->size / axis->extent * parts,
                .values = cumo_address_at(call, values, CUMO_HOST),
                .stride = axis->stride * parts,
                .entry_step = axis->index->step};
    job.entries = job.values ? cumo_address_at(call, cumo_index_entries(call, axis), CUMO_HOST) : NULL;
    if (!job.entries || (cumo_dtype_is_inexact(rows->dtype) && !make_room_for_chains(call, &job))) return false;

    cumo_array *all = cumo_array_view(call, rows, cumo_layout_dense(call, &(cumo_shape){1, {rows->buffer->count}}, 0));
    char *memory = cumo_job_target_start(call, all, CUMO_HOST);
    if (!memory) return false;
    job.target = memory + layout->offset * (int64_t)cumo_dtype_size(rows->dtype);
    cumo_work loop = loops[cumo_dtype_part(rows->dtype)];
    if (layout->size < CUMO_LONG_WORK_ELEMENTS) {
        loop(&job);
    } else {
        cumo_call_unlocked(call, loop, &job);
    }
    cumo_job_target_finish(all, CUMO_HOST);
    return true;
}
