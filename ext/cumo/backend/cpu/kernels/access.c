#include "backend/cpu/kernels/access.h"

#include "base/arithmetic.h"

static void
survey(cumo_walk *walk, const cumo_program *program, int rank)
{
    walk->program = program;
    walk->rank = rank;
    walk->all_dense = true;
    for (int i = rank - 1; i >= 0; i--) {
        walk->extents[i] = program->extents[walk->axes[i]];
        walk->cells[i] = i == rank - 1 ? 1 : walk->cells[i + 1] * walk->extents[i + 1];
    }
    for (int pattern = 0; pattern < program->pattern_count; pattern++) {
        bool dense = true;
        for (int i = 0; i < rank; i++) {
            const cumo_step *step = &program->patterns[pattern][walk->axes[i]];
            if (step->table || (walk->extents[i] != 1 && step->stride != walk->cells[i])) dense = false;
        }
        walk->dense[pattern] = dense;
        walk->all_dense &= dense;
    }
}

void
cumo_walk_start(cumo_walk *walk, const cumo_program *program, int rank)
{
    for (int i = 0; i < rank; i++) walk->axes[i] = i;
    survey(walk, program, rank);
}

void
cumo_walk_start_reduced(cumo_walk *walk, const cumo_program *program, int outer_rank)
{
    int next = 0;
    for (int axis = 0; axis < outer_rank; axis++) walk->axes[next++] = axis;
    for (int axis = program->kept_rank; axis < program->rank; axis++) walk->axes[next++] = axis;
    for (int axis = outer_rank; axis < program->kept_rank; axis++) walk->axes[next++] = axis;
    survey(walk, program, program->rank);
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

static const cumo_step *
step_of(const cumo_walk *walk, int pattern, int axis)
{
    return &walk->program->patterns[pattern][walk->axes[axis]];
}

static bool
is_joint(const cumo_walk *walk, int pattern)
{
    return walk->program->joint_patterns >> pattern & 1;
}

/* How far the coordinates have moved through a joint pattern's table. */
static int64_t
joint_entry(const cumo_walk *walk, int pattern, const int64_t *coordinates)
{
    int64_t entry = 0;
    for (int i = 0; i < walk->rank; i++) {
        const cumo_step *step = step_of(walk, pattern, i);
        entry += step->table ? coordinates[i] * step->table_step : 0;
    }
    return entry;
}

/* From an access's offset. */
static int64_t
position_at(const cumo_walk *walk, int pattern, const int64_t *coordinates)
{
    int64_t position = 0;
    const cumo_step *joint = NULL;
    for (int i = 0; i < walk->rank; i++) {
        const cumo_step *step = step_of(walk, pattern, i);
        if (step->table && is_joint(walk, pattern)) {
            joint = step;
        } else {
            position += cumo_step_offset(step, coordinates[i]);
        }
    }
    return joint ? position + joint->stride * joint->table[joint_entry(walk, pattern, coordinates)] : position;
}

void
cumo_span_start(cumo_block_span *span, const cumo_walk *walk, int64_t first, int count)
{
    const cumo_program *program = walk->program;
    int inner = walk->rank - 1;
    span->walk = walk;
    span->count = count;
    span->tile_columns = 0;
    span->contiguous = 0;
    for (int64_t axis = 0, left = first; !walk->all_dense && axis <= inner; axis++) {
        span->coordinates[axis] = axis == inner ? left : left < walk->cells[axis] ? 0 : left / walk->cells[axis];
        left -= span->coordinates[axis] * walk->cells[axis];
    }
    bool is_in_row = !walk->all_dense && span->coordinates[inner] + count <= walk->extents[inner];
    for (int pattern = 0; pattern < program->pattern_count; pattern++) {
        bool dense = walk->dense[pattern];
        span->positions[pattern] = dense ? first : position_at(walk, pattern, span->coordinates);
        if (dense || (is_in_row && cumo_step_is_contiguous(step_of(walk, pattern, inner))))
            span->contiguous |= 1U << pattern;
    }
}

void
cumo_tile_start(cumo_block_span *tile, const cumo_walk *walk, int64_t first, int rows, int columns)
{
    cumo_span_start(tile, walk, first, rows * columns);
    tile->tile_columns = columns;
    tile->contiguous = 0;
}

/* The step along an axis from the point with these coordinates on, for a patch that starts at that point. */
static cumo_step
step_from(const cumo_walk *walk, int pattern, const int64_t *coordinates, int axis, int64_t *start)
{
    const cumo_step *step = step_of(walk, pattern, axis);
    if (!step->table) return *step;
    const int64_t *table = step->table + (is_joint(walk, pattern) ? joint_entry(walk, pattern, coordinates)
                                                                  : coordinates[axis] * step->table_step);
    *start -= step->stride * table[0];
    return (cumo_step){step->stride, table, step->table_step};
}

/* The rectangle from a point along the last axis, and along `down` unless that is -1. Its size is left open. */
static void
start_patch(cumo_patch *patch, const cumo_walk *walk, const cumo_access *access, const int64_t *coordinates, int down)
{
    patch->start = access->offset + position_at(walk, access->pattern, coordinates);
    patch->across = step_from(walk, access->pattern, coordinates, walk->rank - 1, &patch->start);
    patch->down = down < 0 ? (cumo_step){0} : step_from(walk, access->pattern, coordinates, down, &patch->start);
}

static void
start_tile_patch(cumo_patch *patch, const cumo_block_span *tile, const cumo_access *access)
{
    start_patch(patch, tile->walk, access, tile->coordinates, tile->walk->rank - 2);
    patch->columns = patch->pitch = tile->tile_columns;
    patch->rows = tile->count / tile->tile_columns;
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

/* `count` steps along the axis `outer` from the coordinates, and all of the axes inside it. */
typedef struct {
    int64_t coordinates[CUMO_PROGRAM_RANK];
    int outer, count;
} box;

static int
side_of(const cumo_walk *walk, const box *b, int axis)
{
    return axis == b->outer ? b->count : (int)walk->extents[axis];
}

/* A patch looks its two sides up apart, so they cannot both be in a joint table. */
static int
longest_side(const cumo_walk *walk, int pattern, const box *b)
{
    int inner = walk->rank - 1;
    bool shuns_tables = is_joint(walk, pattern) && step_of(walk, pattern, inner)->table;
    int longest = -1;
    for (int axis = b->outer; axis < inner; axis++) {
        if (shuns_tables && step_of(walk, pattern, axis)->table) continue;
        if (longest < 0 || side_of(walk, b, axis) >= side_of(walk, b, longest)) longest = axis;
    }
    return longest;
}

/* Whether the box's points follow one another through a joint table, as the rows of a gather do after a reshape. */
static bool
is_one_list(const cumo_walk *walk, int pattern, const box *b)
{
    int64_t spacing = step_of(walk, pattern, walk->rank - 1)->table_step;
    for (int axis = b->outer; axis < walk->rank; axis++) {
        const cumo_step *step = step_of(walk, pattern, axis);
        if (!step->table || step->table_step != spacing * walk->cells[axis]) return false;
    }
    return true;
}

/* Moves the box in as few patches as it can, by counting through all its axes but the last and the longest other. */
static void
move_box(const cumo_walk *walk, const cumo_access *access, box *b, char *values, bool stores)
{
    int inner = walk->rank - 1;
    int down = longest_side(walk, access->pattern, b);
    int64_t first = b->coordinates[b->outer];
    int64_t size = (int64_t)cumo_dtype_size(access->dtype);
    cumo_patch patch;
    if (is_joint(walk, access->pattern) && is_one_list(walk, access->pattern, b)) {
        start_patch(&patch, walk, access, b->coordinates, -1);
        patch.rows = 1;
        patch.columns = patch.pitch = b->count * (int)walk->cells[b->outer];
        move_patch(&patch, access, values, stores);
        return;
    }
    patch.columns = side_of(walk, b, inner);
    patch.rows = down < 0 ? 1 : side_of(walk, b, down);
    patch.pitch = down < 0 ? patch.columns : (int)walk->cells[down];
    int axis;
    do {
        start_patch(&patch, walk, access, b->coordinates, down);
        move_patch(&patch, access, values, stores);
        for (axis = inner - 1; axis >= b->outer; axis--) {
            if (axis == down) continue;
            int side = side_of(walk, b, axis);
            values += walk->cells[axis] * size;
            if (++b->coordinates[axis] < (axis == b->outer ? first : 0) + side) break;
            b->coordinates[axis] -= side;
            values -= side * walk->cells[axis] * size;
        }
    } while (axis >= b->outer);
}

/* Cuts the span into boxes, each the largest that starts where the last one ended. */
static void
move_boxes(const cumo_block_span *span, const cumo_access *access, char *values, bool stores)
{
    const cumo_walk *walk = span->walk;
    int inner = walk->rank - 1;
    box b;
    for (int axis = 0; axis <= inner; axis++) b.coordinates[axis] = span->coordinates[axis];
    for (int left = span->count; inner >= 0;) {
        int axis = inner;
        while (axis > 0 && b.coordinates[axis] == 0 && walk->cells[axis - 1] <= left) axis--;
        int cell = (int)walk->cells[axis];
        b.outer = axis;
        b.count = (int)cumo_min(cell == 1 ? left : left / cell, walk->extents[axis] - b.coordinates[axis]);
        move_box(walk, access, &b, values, stores);
        left -= b.count * cell;
        if (left == 0) return;

        values += (size_t)b.count * (size_t)cell * cumo_dtype_size(access->dtype);
        for (b.coordinates[axis] += b.count; axis > 0 && b.coordinates[axis] == walk->extents[axis];) {
            b.coordinates[axis--] = 0;
            b.coordinates[axis]++;
        }
    }
}

static void
move(const cumo_block_span *span, const cumo_access *access, char *values, bool stores)
{
    cumo_patch patch;
    if (span->contiguous >> access->pattern & 1) {
        patch = (cumo_patch){
            .start = cumo_span_position(span, access), .across.stride = 1, .rows = 1, .columns = span->count};
    } else if (span->tile_columns != 0) {
        start_tile_patch(&patch, span, access);
    } else {
        move_boxes(span, access, values, stores);
        return;
    }
    move_patch(&patch, access, values, stores);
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
    cumo_patch patch;
    start_tile_patch(&patch, tile, access);
    cumo_patch_prefetch(&patch, access->dtype, access->data);
}
