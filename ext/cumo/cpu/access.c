#include "cpu/access.h"

#include <string.h>

void
cumo_walk_start(cumo_walk *walk, const cumo_program *program, int first_axis, int rank)
{
    walk->program = program;
    walk->rank = rank;
    for (int i = 0; i < rank; i++) walk->axes[i] = (first_axis + i) % program->rank;
    for (int pattern = 0; pattern < program->pattern_count; pattern++) {
        int64_t stride = 1;
        walk->dense[pattern] = true;
        for (int i = rank - 1; i >= 0; i--) {
            const cumo_step *step = &program->patterns[pattern][walk->axes[i]];
            int64_t extent = program->extents[walk->axes[i]];
            if (step->table || (extent != 1 && step->stride != stride)) walk->dense[pattern] = false;
            stride *= extent;
        }
    }
}

void
cumo_span_start(cumo_block_span *span, const cumo_walk *walk, int64_t first, int count)
{
    span->walk = walk;
    span->first = first;
    span->count = count;
    for (int i = walk->rank - 1; i > 0; i--) {
        int64_t extent = walk->program->extents[walk->axes[i]];
        span->coordinates[i] = first % extent;
        first /= extent;
    }
    span->coordinates[0] = first;
}

/* Elements along the innermost axis: element i is at start + stride * (table ? table[i * table_step] : i). */
typedef struct {
    int64_t start;
    cumo_step step;
    int count;
} run;

static int64_t
position_in(const run *r, int i)
{
    return r->start + r->step.stride * (r->step.table ? r->step.table[i * r->step.table_step] : i);
}

static run
run_at(const cumo_walk *walk, const cumo_access *access, const int64_t *coordinates, int wanted)
{
    const cumo_step *steps = walk->program->patterns[access->pattern];
    int inner = walk->rank - 1;
    int64_t left = walk->program->extents[walk->axes[inner]] - coordinates[inner];
    run r = {access->offset, steps[walk->axes[inner]], left < wanted ? (int)left : wanted};
    for (int i = 0; i < inner; i++) {
        const cumo_step *step = &steps[walk->axes[i]];
        r.start += step->stride * (step->table ? step->table[coordinates[i] * step->table_step] : coordinates[i]);
    }
    if (r.step.table) {
        r.step.table += coordinates[inner] * r.step.table_step;
    } else {
        r.start += coordinates[inner] * r.step.stride;
    }
    return r;
}

static run
first_run(const cumo_block_span *span, const cumo_access *access)
{
    if (span->walk->dense[access->pattern]) return (run){access->offset + span->first, {.stride = 1}, span->count};
    return run_at(span->walk, access, span->coordinates, span->count);
}

static bool
is_contiguous(const run *r)
{
    return !r->step.table && r->step.stride == 1;
}

void *
cumo_span_address(const cumo_block_span *span, const cumo_access *access)
{
    if (!access->data || access->dtype == CUMO_BIT) return NULL;
    run r = first_run(span, access);
    if (r.count < span->count || !is_contiguous(&r)) return NULL;
    return (char *)access->data + r.start * (int64_t)cumo_dtype_size(access->dtype);
}

/* Each case has a constant size, so that its copies compile to plain moves. */
#define WITH_CONSTANT_SIZE(size, function, ...) \
    switch (size) {                             \
    case 1: function(__VA_ARGS__, 1); break;    \
    case 2: function(__VA_ARGS__, 2); break;    \
    case 4: function(__VA_ARGS__, 4); break;    \
    case 8: function(__VA_ARGS__, 8); break;    \
    default: function(__VA_ARGS__, 16); break;  \
    }

static inline __attribute__((always_inline)) void
fill_sized(char *values, const void *element, int count, size_t size)
{
    cumo_value value;
    memcpy(&value, element, size);
    for (int i = 0; i < count; i++) memcpy(values + (size_t)i * size, &value, size);
}

void
cumo_fill_elements(void *values, const void *element, size_t size, int count)
{
    WITH_CONSTANT_SIZE(size, fill_sized, values, element, count)
}

static inline __attribute__((always_inline)) void
gather_sized(run r, const char *data, char *values, size_t size)
{
    for (int i = 0; i < r.count; i++)
        memcpy(values + (size_t)i * size, data + position_in(&r, i) * (int64_t)size, size);
}

static inline __attribute__((always_inline)) void
scatter_sized(run r, char *data, const char *values, size_t size)
{
    for (int i = 0; i < r.count; i++)
        memcpy(data + position_in(&r, i) * (int64_t)size, values + (size_t)i * size, size);
}

/* Whether elements i to i + 7 of the run fill one byte. */
static bool
fills_byte(const run *r, int i)
{
    return is_contiguous(r) && (r->start + i) % 8 == 0 && i + 8 <= r->count;
}

static void
gather_bits(run r, const uint8_t *data, uint8_t *values)
{
    for (int i = 0; i < r.count;) {
        int64_t position = position_in(&r, i);
        if (fills_byte(&r, i)) {
            uint64_t picked = (data[position >> 3] * UINT64_C(0x0101010101010101)) & UINT64_C(0x8040201008040201);
            uint64_t spread = ((picked + UINT64_C(0x7F7F7F7F7F7F7F7F)) >> 7) & UINT64_C(0x0101010101010101);
            memcpy(values + i, &spread, 8);
            i += 8;
        } else {
            values[i++] = (__atomic_load_n(&data[position >> 3], __ATOMIC_RELAXED) >> (position & 7)) & 1;
        }
    }
}

/* Another thread may own the other bits of a byte. */
static void
scatter_bits(run r, uint8_t *data, const uint8_t *values)
{
    for (int i = 0; i < r.count;) {
        int64_t position = position_in(&r, i);
        uint8_t mask = 1U << (position & 7);
        if (fills_byte(&r, i)) {
            uint64_t spread;
            memcpy(&spread, values + i, 8);
            data[position >> 3] = (spread * UINT64_C(0x0102040810204080)) >> 56;
            i += 8;
        } else if (values[i++]) {
            __atomic_fetch_or(&data[position >> 3], mask, __ATOMIC_RELAXED);
        } else {
            __atomic_fetch_and(&data[position >> 3], ~mask, __ATOMIC_RELAXED);
        }
    }
}

static void
gather_run(run r, const cumo_access *access, void *values)
{
    size_t size = cumo_dtype_size(access->dtype);
    const char *data = access->data;
    if (!data) {
        for (int i = 0; i < r.count; i++) ((int64_t *)values)[i] = position_in(&r, i);
    } else if (access->dtype == CUMO_BIT) {
        gather_bits(r, access->data, values);
    } else if (is_contiguous(&r)) {
        memcpy(values, data + r.start * (int64_t)size, (size_t)r.count * size);
    } else if (r.step.stride == 0) {
        cumo_fill_elements(values, data + r.start * (int64_t)size, size, r.count);
    } else {
        WITH_CONSTANT_SIZE(size, gather_sized, r, data, values)
    }
}

static void
scatter_run(run r, const cumo_access *access, void *values)
{
    size_t size = cumo_dtype_size(access->dtype);
    if (access->dtype == CUMO_BIT) {
        scatter_bits(r, access->data, values);
    } else if (is_contiguous(&r)) {
        memmove((char *)access->data + r.start * (int64_t)size, values, (size_t)r.count * size);
    } else {
        WITH_CONSTANT_SIZE(size, scatter_sized, r, access->data, values)
    }
}

static void
each_run(const cumo_block_span *span, const cumo_access *access, char *values,
         void (*move)(run, const cumo_access *, void *))
{
    const cumo_walk *walk = span->walk;
    run r = first_run(span, access);
    move(r, access, values);
    if (r.count == span->count) return;

    int64_t coordinates[CUMO_PROGRAM_RANK];
    memcpy(coordinates, span->coordinates, (size_t)walk->rank * sizeof *coordinates);
    for (int done = r.count; done < span->count; done += r.count) {
        int axis = walk->rank - 1;
        do {
            coordinates[axis--] = 0;
        } while (axis >= 0 && ++coordinates[axis] == walk->program->extents[walk->axes[axis]]);
        r = run_at(walk, access, coordinates, span->count - done);
        move(r, access, values + (size_t)done * cumo_dtype_size(access->dtype));
    }
}

void
cumo_span_gather(const cumo_block_span *span, const cumo_access *access, void *values)
{
    each_run(span, access, values, gather_run);
}

void
cumo_span_scatter(const cumo_block_span *span, const cumo_access *access, const void *values)
{
    each_run(span, access, (char *)values, scatter_run);
}
