#include "ops/libraries/linalg.h"

#include <limits.h>
#include <stddef.h>

#include "backend/backend.h"
#include "base/arithmetic.h"
#include "ops/apply.h"
#include "runtime/job.h"

/* The matrix is M by N, and K is the lesser. W and H are the width and the height among the options. */
typedef enum { NONE, M, N, K, W, H, EXTENTS } extent;

typedef struct {
    size_t offset;
    enum { UNUSED, READ, OVERWRITTEN, MADE } role;
    enum { SAME, REAL, COMPLEX, INTEGER } type;
    extent rows, columns;
} part;

typedef struct {
    bool iterates;
    part parts[CUMO_LINALG_MOST_ARRAYS]; /* Operands first. */
} signature;

/* clang-format off */
#define PART(name, role, type, rows, columns) {offsetof(cumo_linalg_parts, name), role, type, rows, columns}
#define STATUS PART(status, MADE, INTEGER, NONE, NONE)
#define SQUARE(role) PART(matrix, role, SAME, N, N)
#define OBLONG PART(matrix, OVERWRITTEN, SAME, M, N)
#define SIDES PART(sides, OVERWRITTEN, SAME, N, W)

static const signature signatures[CUMO_LINALG_ROUTINE_COUNT] = {
    [CUMO_LINALG_LU] = {false, {OBLONG, PART(pivots, MADE, INTEGER, K, NONE), STATUS}},
    [CUMO_LINALG_LU_SOLVE] = {false, {SQUARE(READ), PART(pivots, READ, INTEGER, N, NONE), SIDES}},
    [CUMO_LINALG_CHOLESKY] = {false, {SQUARE(OVERWRITTEN), STATUS}},
    [CUMO_LINALG_TRIANGULAR_SOLVE] = {false, {SQUARE(READ), SIDES}},
    [CUMO_LINALG_LDL] = {false, {SQUARE(OVERWRITTEN), PART(pivots, MADE, INTEGER, N, NONE)}},
    [CUMO_LINALG_QR] = {false, {OBLONG, PART(scales, MADE, SAME, K, NONE)}},
    [CUMO_LINALG_FORM_Q] = {false, {OBLONG, PART(scales, READ, SAME, W, NONE)}},
    [CUMO_LINALG_SVD] = {true, {OBLONG, PART(values, MADE, REAL, K, NONE), PART(left, MADE, SAME, M, W),
                                PART(right, MADE, SAME, H, N), STATUS}},
    [CUMO_LINALG_EIGEN] = {true, {SQUARE(OVERWRITTEN), PART(values, MADE, COMPLEX, N, NONE),
                                  PART(left, MADE, SAME, N, W), PART(right, MADE, SAME, N, H), STATUS}},
    [CUMO_LINALG_HERMITIAN_EIGEN] = {true, {SQUARE(OVERWRITTEN), PART(values, MADE, REAL, N, NONE), STATUS}},
    [CUMO_LINALG_TRIDIAGONALIZE] = {true, {SQUARE(OVERWRITTEN), PART(scales, MADE, SAME, N, NONE),
                                           PART(diagonal, MADE, REAL, N, NONE),
                                           PART(off_diagonal, MADE, REAL, N, NONE)}},
    [CUMO_LINALG_TRIDIAGONAL_EIGEN] = {true, {PART(diagonal, OVERWRITTEN, SAME, N, NONE),
                                              PART(off_diagonal, OVERWRITTEN, SAME, N, NONE),
                                              PART(values, MADE, SAME, N, NONE), PART(right, MADE, SAME, N, H),
                                              STATUS}},
    /* LAPACK scribbles on the reflectors while it applies them. */
    [CUMO_LINALG_REFLECT] = {false, {SQUARE(OVERWRITTEN), PART(scales, READ, SAME, N, NONE), SIDES}},
};
/* clang-format on */

typedef struct {
    cumo_call *call;
    const signature *signature;
    const cumo_linalg_arrays *operands;
    cumo_linalg_job job;
    int64_t extents[EXTENTS];
    cumo_layout *batch;
    bool shares_factors; /* All that is only read has no batch, so the batch is just more right-hand sides. */
    int part_count;
    cumo_layout *shapes[CUMO_LINALG_MOST_ARRAYS];
} plan;

static cumo_dtype
dtype_of(const plan *p, const part *part)
{
    cumo_dtype real = cumo_dtype_part(p->job.dtype);
    switch (part->type) {
    case REAL: return real;
    case COMPLEX: return real == CUMO_SFLOAT ? CUMO_SCOMPLEX : CUMO_DCOMPLEX;
    case INTEGER: return CUMO_INT32;
    default: return p->job.dtype;
    }
}

static bool
agrees(plan *p, extent which, int64_t found)
{
    if (p->extents[which] < 0) p->extents[which] = found;
    return p->extents[which] == found;
}

static bool
measure_operand(plan *p, const part *part, const cumo_layout *layout)
{
    int leading = layout->rank - (part->columns == NONE ? 1 : 2);
    if (leading < 0 || !agrees(p, part->rows, layout->axes[layout->rank - 1].extent) ||
        (part->columns != NONE && !agrees(p, part->columns, layout->axes[leading].extent))) {
        return cumo_fail(p->call, CUMO_ERROR_SHAPE, "an operand of shape %s does not fit the matrix",
                         cumo_layout_describe(layout).text);
    }
    if (part->role == READ && leading > 0) p->shares_factors = false;
    p->batch = cumo_layout_broadcast(p->call, p->batch, cumo_layout_new(p->call, layout->axes, leading, 0));
    return p->batch != NULL;
}

static cumo_layout *
shape_of(const plan *p, const part *part)
{
    cumo_shape shape = cumo_layout_shape(p->batch);
    if (part->role == READ && p->shares_factors) shape.rank = 0;
    if (shape.rank + 2 > CUMO_MAX_RANK) return cumo_fail_null(p->call, CUMO_ERROR_DIMENSION, "too many dimensions");
    if (part->columns != NONE) shape.extents[shape.rank++] = p->extents[part->columns];
    if (part->rows != NONE) shape.extents[shape.rank++] = p->extents[part->rows];
    return cumo_layout_dense(p->call, &shape, 0);
}

static bool
measure(plan *p)
{
    const part *parts = p->signature->parts;
    for (; p->part_count < CUMO_LINALG_MOST_ARRAYS && parts[p->part_count].role != UNUSED; p->part_count++) {
        int i = p->part_count;
        if ((parts[i].role != MADE) != (i < p->operands->count))
            return cumo_fail(p->call, CUMO_ERROR_ARGUMENT, "wrong number of operands");
        if (parts[i].role != MADE && !measure_operand(p, &parts[i], p->operands->items[i]->layout)) return false;
    }
    agrees(p, M, p->extents[N]);
    agrees(p, K, cumo_min(p->extents[M], p->extents[N]));
    agrees(p, W, p->job.options.width);
    agrees(p, H, p->job.options.height);
    for (int i = 0; i < p->part_count; i++) {
        p->shapes[i] = shape_of(p, &parts[i]);
        if (!p->shapes[i]) return false;
    }
    return true;
}

static bool
describe_job(plan *p)
{
    int64_t batch = p->shares_factors ? 1 : p->batch->size;
    int64_t largest = batch;
    for (int i = 0; i < p->part_count; i++) {
        const part *part = &p->signature->parts[i];
        size_t bytes = cumo_dtype_bytes(dtype_of(p, part), p->shapes[i]->size);
        p->job.steps[part->offset / sizeof(void *)] = bytes / (size_t)batch;
        p->job.bytes += (double)bytes * (part->role == OVERWRITTEN ? 2 : 1);
        largest = cumo_max(largest, p->shapes[i]->size / batch);
    }
    if (largest > INT_MAX) {
        return cumo_fail(p->call, CUMO_ERROR_RANGE,
                         "LAPACK and cuSOLVER take at most %d elements in a matrix, or matrices in a batch, not %lld",
                         INT_MAX, (long long)largest);
    }
    p->job.rows = (int)p->extents[M];
    p->job.columns = (int)p->extents[N];
    p->job.batch = (int)batch;
    p->job.options.width = (int)(p->extents[W] * (p->batch->size / batch));
    return true;
}

/* An iteration on a small matrix is faster on the host, wherever the matrix is, and gives Numo's signs there. */
static bool
choose_place(plan *p, int *place)
{
    int64_t size = 0;
    for (int i = 0; i < p->part_count; i++) {
        if (p->signature->parts[i].role != MADE) size = cumo_max(size, p->shapes[i]->size);
    }
    if (!cumo_node_place(p->call, p->operands->items, p->operands->count, size, place)) return false;
    p->job.prefers_host = p->signature->iterates && cumo_is_small(size) && cumo_cpu_has_lapack();
    if (p->job.prefers_host && *place != CUMO_TRACED) *place = CUMO_HOST;
    return *place != CUMO_HOST || cumo_cpu_has_lapack() || cumo_place_for(p->call, INT64_MAX, place);
}

static cumo_array *
prepare(plan *p, cumo_job *job, int i)
{
    const part *part = &p->signature->parts[i];
    void **address = &p->job.addresses[part->offset / sizeof(void *)];
    cumo_dtype dtype = dtype_of(p, part);
    if (part->role == MADE) {
        return p->shapes[i]->size == 0 ? cumo_array_new(p->call, dtype, p->shapes[i])
                                       : cumo_job_makes(job, (void *)address, dtype, p->shapes[i]);
    }
    cumo_array *array = p->operands->items[i];
    array = part->role == READ && array->layout->size == p->shapes[i]->size
                ? cumo_as_dense(p->call, array, dtype)
                : cumo_defer(p->call, cumo_operation_of(CUMO_OP_CAST, dtype), &array, p->shapes[i]);
    cumo_job_uses(job, (void *)address, array, part->role == READ ? CUMO_PORT_READS : CUMO_PORT_REUSES);
    return array;
}

static bool
run_at(plan *p, int place, cumo_linalg_arrays *results)
{
    cumo_job job;
    cumo_job_start(&job, p->call, CUMO_PRIMITIVE_LINALG, &p->job, place);
    job.cannot_wait = true;
    results->count = 0;
    for (int i = 0; i < p->part_count; i++) {
        cumo_array *array = prepare(p, &job, i);
        if (!array) return false;
        if (p->signature->parts[i].role != READ) results->items[results->count++] = array;
    }
    return cumo_job_run(&job);
}

static bool
give_zeros(const plan *p, cumo_linalg_arrays *results)
{
    results->count = 0;
    for (int i = 0; i < p->part_count; i++) {
        if (p->signature->parts[i].role == READ) continue;
        cumo_dtype dtype = dtype_of(p, &p->signature->parts[i]);
        cumo_array *zero = cumo_array_of_integer(p->call, dtype, 0);
        cumo_array *zeros =
            zero ? cumo_defer(p->call, cumo_operation_of(CUMO_OP_CAST, dtype), &zero, p->shapes[i]) : NULL;
        if (!zeros) return false;
        results->items[results->count++] = zeros;
    }
    return true;
}

bool
cumo_linalg(cumo_call *call, cumo_linalg_routine routine, cumo_linalg_options options,
            const cumo_linalg_arrays *operands, cumo_linalg_arrays *results)
{
    bool declined = false;
    plan p = {
        .call = call,
        .signature = &signatures[routine],
        .operands = operands,
        .job = {.routine = routine, .dtype = operands->items[0]->dtype, .options = options, .declined = &declined},
        .extents = {[M] = -1, [N] = -1, [K] = -1, [W] = -1, [H] = -1},
        .batch = cumo_layout_point(),
        .shares_factors = signatures[routine].parts[0].role == READ};
    if (p.job.dtype < CUMO_SFLOAT || p.job.dtype > CUMO_DCOMPLEX)
        return cumo_fail(call, CUMO_ERROR_TYPE, "LAPACK has no routines for %s", cumo_dtypes[p.job.dtype].name);
    if (!measure(&p)) return false;
    for (int i = 0; i < p.part_count; i++) {
        if (i < operands->count && p.shapes[i]->size == 0) return give_zeros(&p, results);
    }
    int place;
    return describe_job(&p) && choose_place(&p, &place) && run_at(&p, place, results) &&
           (!declined || run_at(&p, CUMO_HOST, results));
}
