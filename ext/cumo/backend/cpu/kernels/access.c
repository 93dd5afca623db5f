#include "backend/cpu/kernels/access.h"

#include <string.h>

#include "base/arithmetic.h"

static void
survey(cumo_walk *walk, const cumo_program *program, int rank)
{
    walk->program = program;
    walk->rank = rank;
    walk->all_dense = true;
    for (int i = 0; i < rank; i++) walk->extents[i] = program->extents[walk->axes[i]];
    for (int pattern = 0; pattern < program->pattern_count; pattern++) {
        int64_t stride = 1;
        bool dense = true;
        for (int i = rank - 1; i >= 0; i--) {
            const cumo_step *step = &program->patterns[pattern][walk->axes[i]];
            if (step->table || (walk->extents[i] != 1 && step->stride != stride)) dense = false;
            stride *= walk->extents[i];
        }
        walk->dense[pattern] = dense;
        walk->all_dense &= dense;
    }
}

void
cumo_walk_start(cumo_walk *walk, const cumo_program *program, int first_axis, int rank)
{
    for (int i = 0, axis = first_axis; i < rank; i++, axis++)
        walk->axes[i] = axis < program->rank ? axis : axis - program->rank;
    survey(walk, program, rank);
}

void
cumo_walk_start_tiled(cumo_walk *walk, const cumo_program *program, int axis)
{
    int inner = program->rank - 1;
    for (int i = 0; i < inner - 1; i++) walk->axes[i] = i < axis ? i : i + 1;
    walk->axes[inner - 1] = axis;
    walk->axes[inner] = inner;
    survey(walk, program, program->rank);
}

void
cumo_span_start(cumo_block_span *span, const cumo_walk *walk, int64_t first, int count)
{
    span->walk = walk;
    span->first = first;
    span->count = count;
    span->tile_columns = 0;
    if (walk->all_dense) return;
    for (int i = walk->rank - 1; i > 0; i--) {
        int64_t outer = first < walk->extents[i] ? 0 : first / walk->extents[i];
        span->coordinates[i] = first - outer * walk->extents[i];
        first = outer;
    }
    span->coordinates[0] = first;
}

static const cumo_step *
step_of(const cumo_walk *walk, const cumo_access *access, int axis)
{
    return &walk->program->patterns[access->pattern][walk->axes[axis]];
}

static bool
is_joint(const cumo_walk *walk, const cumo_access *access)
{
    return walk->program->joint_patterns >> access->pattern & 1;
}

/* How far the coordinates have moved through a joint pattern's table. */
static int64_t
joint_entry(const cumo_walk *walk, const cumo_access *access, const int64_t *coordinates)
{
    int64_t entry = 0;
    for (int i = 0; i < walk->rank; i++) {
        const cumo_step *step = step_of(walk, access, i);
        entry += step->table ? coordinates[i] * step->table_step : 0;
    }
    return entry;
}

static int64_t
position_at(const cumo_walk *walk, const cumo_access *access, const int64_t *coordinates, int rank)
{
    int64_t position = access->offset;
    const cumo_step *joint = NULL;
    for (int i = 0; i < rank; i++) {
        const cumo_step *step = step_of(walk, access, i);
        if (step->table && is_joint(walk, access)) {
            joint = step;
        } else {
            position += cumo_step_offset(step, coordinates[i]);
        }
    }
    return joint ? position + joint->stride * joint->table[joint_entry(walk, access, coordinates)] : position;
}

int64_t
cumo_span_position(const cumo_block_span *span, const cumo_access *access)
{
    if (span->walk->dense[access->pattern]) return access->offset + span->first;
    return position_at(span->walk, access, span->coordinates, span->walk->rank);
}

static bool
is_contiguous(const cumo_block_span *span, const cumo_access *access)
{
    const cumo_walk *walk = span->walk;
    int inner = walk->rank - 1;
    if (span->tile_columns != 0) return false;
    return walk->dense[access->pattern] || (cumo_step_is_contiguous(step_of(walk, access, inner)) &&
                                            span->coordinates[inner] + span->count <= walk->extents[inner]);
}

void *
cumo_span_address(const cumo_block_span *span, const cumo_access *access)
{
    if (!access->data || access->dtype == CUMO_BIT || !is_contiguous(span, access)) return NULL;
    return (char *)access->data + cumo_span_position(span, access) * (int64_t)cumo_dtype_size(access->dtype);
}

/* The step with its coordinates counted from `coordinate`, for which `start` is moved. */
static cumo_step
step_from(cumo_step step, int64_t coordinate, int64_t *start)
{
    if (step.table) {
        step.table += coordinate * step.table_step;
    } else {
        *start += coordinate * step.stride;
    }
    return step;
}

/* The step from the span's point on, for a patch that starts at that point's position. */
static cumo_step
joint_step(const cumo_walk *walk, const cumo_access *access, const int64_t *coordinates, int axis, int64_t *start)
{
    cumo_step step = *step_of(walk, access, axis);
    if (!step.table) return step;
    step.table += joint_entry(walk, access, coordinates);
    *start -= cumo_step_offset(&step, 0);
    return step;
}

/* A patch looks its two sides up apart, so it has one row where both are in the table. */
static cumo_patch
joint_patch_at(const cumo_walk *walk, const cumo_access *access, const int64_t *coordinates, int wanted)
{
    int inner = walk->rank - 1;
    cumo_patch patch = {.start = position_at(walk, access, coordinates, walk->rank), .rows = 1};
    patch.across = joint_step(walk, access, coordinates, inner, &patch.start);
    patch.columns = (int)cumo_min(wanted, walk->extents[inner] - coordinates[inner]);
    if (coordinates[inner] != 0 || (patch.across.table && step_of(walk, access, inner - 1)->table)) return patch;
    patch.down = joint_step(walk, access, coordinates, inner - 1, &patch.start);
    patch.rows = (int)cumo_min(wanted / patch.columns, walk->extents[inner - 1] - coordinates[inner - 1]);
    return patch;
}

/* The largest rectangle of at most `wanted` points that the span has at these coordinates. */
static cumo_patch
patch_at(const cumo_block_span *span, const cumo_access *access, const int64_t *coordinates, int wanted)
{
    const cumo_walk *walk = span->walk;
    if (is_joint(walk, access)) return joint_patch_at(walk, access, coordinates, wanted);
    int inner = walk->rank - 1;
    cumo_patch patch = {.start = position_at(walk, access, coordinates, inner - 1), .rows = 1};
    patch.across = step_from(*step_of(walk, access, inner), coordinates[inner], &patch.start);
    patch.columns = (int)cumo_min(wanted, walk->extents[inner] - coordinates[inner]);
    if (inner == 0) return patch;

    patch.down = step_from(*step_of(walk, access, inner - 1), coordinates[inner - 1], &patch.start);
    if (span->tile_columns != 0) patch.columns = span->tile_columns;
    if (span->tile_columns != 0 || coordinates[inner] == 0)
        patch.rows = (int)cumo_min(wanted / patch.columns, walk->extents[inner - 1] - coordinates[inner - 1]);
    return patch;
}

static void
move_patch(const cumo_patch *patch, const cumo_access *access, char *values, bool stores)
{
    if (stores) {
        cumo_patch_scatter(patch, access->dtype, access->data, values);
    } else {
        cumo_patch_gather(patch, access->dtype, access->data, values);
    }
}

static void
move(const cumo_block_span *span, const cumo_access *access, char *values, bool stores)
{
    const cumo_walk *walk = span->walk;
    if (is_contiguous(span, access)) {
        cumo_patch row = {
            .start = cumo_span_position(span, access), .across.stride = 1, .rows = 1, .columns = span->count};
        move_patch(&row, access, values, stores);
        return;
    }

    int64_t coordinates[CUMO_PROGRAM_RANK];
    memcpy(coordinates, span->coordinates, (size_t)walk->rank * sizeof *coordinates);
    for (int done = 0;;) {
        cumo_patch patch = patch_at(span, access, coordinates, span->count - done);
        move_patch(&patch, access, values + (size_t)done * cumo_dtype_size(access->dtype), stores);
        done += patch.rows * patch.columns;
        if (done == span->count || walk->rank < 2) return;

        int axis = walk->rank - 2;
        coordinates[axis + 1] = 0;
        for (coordinates[axis] += patch.rows; axis > 0 && coordinates[axis] == walk->extents[axis];) {
            coordinates[axis--] = 0;
            coordinates[axis]++;
        }
    }
}

void
cumo_span_gather(const cumo_block_span *span, const cumo_access *access, void *values)
{
    move(span, access, values, false);
}

void
cumo_span_scatter(const cumo_block_span *span, const cumo_access *access, const void *values)
{
    move(span, access, (char *)values, true);
}

void
cumo_tile_prefetch(const cumo_block_span *tile, const cumo_access *access)
{
    cumo_patch patch = patch_at(tile, access, tile->coordinates, tile->count);
    cumo_patch_prefetch(&patch, access->dtype, access->data);
}
