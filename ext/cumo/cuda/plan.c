#include "cuda/plan.h"

#include <stdlib.h>
#include <string.h>

#include "core/arithmetic.h"

#define VECTOR_BYTES 16
#define WARP 32
#define BLOCKS_PER_MULTIPROCESSOR 8
#define TILE_BYTES_LIMIT 32 /* Of one point's staged operands, so that the tiles fit in 48 KiB. */
#define NARROW_INDEX_LIMIT (INT32_MAX - (1 << 26)) /* Leaves room for threads that step past the end. */

typedef struct {
    const cumo_program *program;
    cumo_kernel_form *form;
    bool stores[CUMO_MAX_ACCESSES];
} planner;

static int64_t
power_of_two_from(int64_t count)
{
    int64_t power = 1;
    while (power < count) power *= 2;
    return power;
}

static void
note_stores(planner *p, const cumo_code *code)
{
    for (int i = 0; i < code->length; i++) {
        if (code->instructions[i].op == CUMO_OP_STORE) p->stores[code->instructions[i].slot] = true;
    }
}

static const cumo_step *
step_of(const cumo_program *program, int access, int axis)
{
    return &program->patterns[program->accesses[access].pattern][axis];
}

/* Whether every vector of `width` elements along the vector axis is contiguous and aligned. */
static bool
is_vector(const planner *p, int access, int width)
{
    const cumo_access *own = &p->program->accesses[access];
    const cumo_step *step = step_of(p->program, access, p->form->vector_axis);
    if (!own->data || step->table || step->stride != 1 || own->offset % width != 0) return false;
    for (int axis = 0; axis < p->program->rank; axis++) {
        step = step_of(p->program, access, axis);
        bool moves = p->program->extents[axis] > 1 || step->table;
        if (axis != p->form->vector_axis && moves && step->stride % width != 0) return false;
    }
    return (uintptr_t)own->data % VECTOR_BYTES == 0;
}

static void
choose_moves(planner *p)
{
    const cumo_program *program = p->program;
    for (int i = 0; i < program->access_count; i++) {
        const cumo_access *access = &program->accesses[i];
        cumo_move move = CUMO_MOVE_EACH;
        if (access->dtype == CUMO_BIT && p->stores[i]) {
            bool packs = p->form->strategy == CUMO_ELEMENTWISE && access->whole &&
                         cumo_pattern_is_dense(program, access->pattern);
            move = packs ? CUMO_MOVE_PACKED : CUMO_MOVE_EACH;
        } else if (p->form->width > 1 && is_vector(p, i, p->form->width)) {
            move = CUMO_MOVE_VECTOR;
        } else if (p->form->width > 1 && !p->stores[i] && step_of(program, i, p->form->vector_axis)->stride == 0) {
            move = CUMO_MOVE_UNIFORM;
        }
        p->form->moves[i] = move;
    }
}

static int
largest_element(const cumo_program *program)
{
    size_t largest = 1;
    for (int i = 0; i < program->access_count; i++) {
        size_t size = cumo_dtype_size(program->accesses[i].dtype);
        if (program->accesses[i].data && size > largest) largest = size;
    }
    return (int)largest;
}

/* The axis, other than the last, along which a load is contiguous when along the last it is not. */
static int
transposed_axis(const planner *p, int access)
{
    const cumo_program *program = p->program;
    const cumo_step *inner = step_of(program, access, program->rank - 1);
    if (p->stores[access] || !program->accesses[access].data || program->accesses[access].dtype == CUMO_BIT) return -1;
    if (llabs(inner->stride) < CUMO_TILE_SIDE / 2) return -1;
    for (int axis = 0; axis < program->rank - 1; axis++) {
        const cumo_step *step = step_of(program, access, axis);
        if (!step->table && llabs(step->stride) == 1 && program->extents[axis] >= CUMO_TILE_SIDE / 2) return axis;
    }
    return -1;
}

static bool
plan_tiles(planner *p, cumo_plan *plan)
{
    const cumo_program *program = p->program;
    int tile_axis = -1;
    size_t staged_bytes = 0;
    if (program->extents[program->rank - 1] < CUMO_TILE_SIDE / 2) return false;
    for (int i = 0; i < program->access_count; i++) {
        if (p->stores[i] && program->accesses[i].dtype == CUMO_BIT) return false;
    }
    for (int i = 0; i < program->access_count; i++) {
        int axis = transposed_axis(p, i);
        size_t size = cumo_dtype_size(program->accesses[i].dtype);
        if (axis < 0 || (tile_axis >= 0 && axis != tile_axis) || staged_bytes + size > TILE_BYTES_LIMIT) continue;
        tile_axis = axis;
        staged_bytes += size;
        p->form->moves[i] = CUMO_MOVE_TILED;
    }
    if (tile_axis < 0) return false;

    p->form->strategy = CUMO_TILED;
    p->form->tile_axis = (uint8_t)tile_axis;
    plan->blocks = 1;
    for (int axis = 0; axis < program->rank; axis++) {
        bool is_tiled = axis == tile_axis || axis == program->rank - 1;
        plan->blocks *= cumo_ceil_div(program->extents[axis], is_tiled ? CUMO_TILE_SIDE : 1);
    }
    return true;
}

/* Vectors must not straddle two rows, and are no gain unless the stores can use them. */
static int
elementwise_width(const planner *p)
{
    const cumo_program *program = p->program;
    int width = VECTOR_BYTES / largest_element(program);
    while (program->rank > 1 && program->extents[program->rank - 1] % width != 0) width /= 2;
    for (int i = 0; i < program->access_count; i++) {
        if (p->stores[i] && program->accesses[i].dtype != CUMO_BIT && !is_vector(p, i, width)) return 1;
    }
    return width;
}

static void
plan_elementwise(planner *p, cumo_plan *plan)
{
    const cumo_program *program = p->program;
    p->form->strategy = CUMO_ELEMENTWISE;
    p->form->width = (uint8_t)elementwise_width(p);
    p->form->unroll = (uint8_t)cumo_min(4, VECTOR_BYTES / (p->form->width * largest_element(program)));
    choose_moves(p);

    int64_t block_points = (int64_t)CUMO_BLOCK_THREADS * p->form->width * p->form->unroll;
    plan->header.size = program->size;
    plan->header.full_blocks = program->size / block_points;
    plan->blocks = plan->header.full_blocks + cumo_ceil_div(program->size % block_points, CUMO_BLOCK_THREADS);
}

/* Returns how many results a block takes. This and the next look only at the program's `order`. */
static int64_t
choose_row_lanes(const cumo_program *program, cumo_plan *plan, int64_t threads_to_fill)
{
    plan->form.run = (uint8_t)(VECTOR_BYTES / program->order.element_size);
    int64_t runs = cumo_ceil_div(plan->header.reduced, plan->form.run);

    /* Few lanes make a short tree; more are needed to keep a long row coalesced, or to fill the card. */
    int64_t lanes = power_of_two_from(cumo_ceil_div(runs, 4));
    if (lanes > WARP && program->order.kept_size * WARP >= 4 * threads_to_fill) lanes = WARP;
    if (program->size / plan->form.run <= threads_to_fill) lanes = power_of_two_from(runs);
    plan->header.lanes = cumo_min(lanes, CUMO_BLOCK_THREADS);
    plan->header.lane_spacing = 1;
    return CUMO_BLOCK_THREADS / plan->header.lanes;
}

static int64_t
choose_column_lanes(const cumo_program *program, cumo_plan *plan, int *width)
{
    *width = (int)cumo_min(4, VECTOR_BYTES / program->order.element_size);
    if (program->order.inner_kept % *width != 0) *width = 1;
    int64_t widest = program->order.kept_size / *width >= 1024 || *width == 1 ? WARP : 8;
    int64_t seats = cumo_min(widest, power_of_two_from(program->order.inner_kept / *width));
    plan->header.lanes =
        cumo_min(CUMO_BLOCK_THREADS / seats, power_of_two_from(cumo_ceil_div(plan->header.reduced, 4)));
    plan->header.lane_spacing = CUMO_BLOCK_THREADS / plan->header.lanes;
    return plan->header.lane_spacing * *width;
}

static void
plan_reduction(planner *p, cumo_plan *plan, int multiprocessors)
{
    const cumo_program *program = p->program;
    cumo_kernel_form *form = p->form;
    int64_t kept = plan->header.size = program->order.kept_size;
    int64_t blocks_to_fill = (int64_t)multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
    bool by_rows = program->order.inner_kept == 1;
    int width = 1;
    plan->header.reduced = program->size / kept;
    int64_t results_per_block = by_rows ? choose_row_lanes(program, plan, blocks_to_fill * CUMO_BLOCK_THREADS)
                                        : choose_column_lanes(program, plan, &width);

    /* Splitting pays only while each thread still has several loads to make. */
    int64_t useful_splits = plan->header.reduced / (plan->header.lanes * form->run * 8);
    plan->splits = cumo_min(blocks_to_fill / cumo_ceil_div(kept, results_per_block), useful_splits);
    if (plan->splits < 1) plan->splits = 1;
    if (plan->splits > 1) plan->partial_bytes = (size_t)(plan->splits * kept * form->yield_count) * sizeof(cumo_value);

    form->strategy = by_rows ? CUMO_BY_ROWS : CUMO_BY_COLUMNS;
    form->vector_axis = (uint8_t)((by_rows ? program->rank : program->kept_rank) - 1);
    if (by_rows) width = form->run;
    bool has_one_row = by_rows && program->rank == program->kept_rank + 1;
    form->width = (uint8_t)(has_one_row || program->extents[form->vector_axis] % width == 0 ? width : 1);
    form->unroll = program->map.length > 16 || form->width > 4 ? 1 : program->access_count > 2 ? 2 : 4;
    choose_moves(p);
    plan->blocks = cumo_ceil_div(kept, CUMO_BLOCK_THREADS / plan->header.lanes * (by_rows ? 1 : form->width));
}

static void
describe_program(const cumo_program *program, cumo_kernel_form *form)
{
    form->wide = program->size > NARROW_INDEX_LIMIT || program->reach > NARROW_INDEX_LIMIT;
    form->rank = (uint8_t)program->rank;
    form->kept_rank = (uint8_t)program->kept_rank;
    form->vector_axis = (uint8_t)(program->rank - 1);
    form->width = form->unroll = form->run = 1;
    form->pattern_count = (uint8_t)program->pattern_count;
    form->access_count = (uint8_t)program->access_count;
    form->scalar_count = (uint8_t)program->scalar_count;
    form->yield_count = (uint8_t)program->map.yield_count;
    for (int i = 0; i < program->map.yield_count; i++) form->identities[i] = (uint8_t)program->identities[i];
    for (int i = 0; i < program->access_count; i++) form->patterns[i] = (uint8_t)program->accesses[i].pattern;
    for (int i = 0; i < program->scalar_count; i++) form->scalar_dtypes[i] = program->scalars[i].dtype;
    for (int i = 0; i < program->pattern_count; i++) {
        for (int axis = 0; axis < program->rank; axis++)
            form->tables[i] |= (uint64_t)(program->patterns[i][axis].table != NULL) << axis;
    }
}

void
cumo_plan_program(cumo_plan *plan, const cumo_program *program, int multiprocessors)
{
    memset(plan, 0, sizeof *plan);
    planner p = {.program = program, .form = &plan->form};
    plan->splits = 1;
    describe_program(program, &plan->form);
    note_stores(&p, &program->map);
    note_stores(&p, &program->finish);
    if (cumo_program_reduces(program)) {
        plan_reduction(&p, plan, multiprocessors);
    } else if (!plan_tiles(&p, plan)) {
        plan_elementwise(&p, plan);
    }
}

/* Granlund and Montgomery's division by an invariant integer. */
static cumo_launch_axis
divide_by(uint64_t extent, uint64_t divisor, bool wide)
{
    uint64_t shift = divisor > 1 ? 64 - (uint64_t)__builtin_clzll(divisor - 1) : 0;
    uint64_t excess = ((uint64_t)1 << shift) - divisor;
    uint64_t magic = wide ? (uint64_t)(((__uint128_t)excess << 64) / divisor) : (excess << 32) / divisor;
    return (cumo_launch_axis){extent, divisor, magic + 1, shift};
}

static uint64_t *
append(uint64_t *words, const void *part, size_t bytes)
{
    memcpy(words, part, bytes);
    return words + bytes / sizeof *words;
}

void
cumo_plan_pack(const cumo_plan *plan, const cumo_program *program, uint64_t *words)
{
    const cumo_kernel_form *form = &plan->form;
    words = append(words, &plan->header, sizeof plan->header);
    for (int axis = 0; axis < program->rank; axis++) {
        bool is_tiled = form->strategy == CUMO_TILED && (axis == form->tile_axis || axis == program->rank - 1);
        int64_t extent = program->extents[axis];
        cumo_launch_axis packed =
            divide_by(extent, is_tiled ? cumo_ceil_div(extent, CUMO_TILE_SIDE) : extent, form->wide);
        words = append(words, &packed, sizeof packed);
    }
    for (int i = 0; i < program->pattern_count; i++) {
        for (int axis = 0; axis < program->rank; axis++) *words++ = (uint64_t)program->patterns[i][axis].stride;
    }
    for (int i = 0; i < program->access_count; i++) {
        const cumo_access *access = &program->accesses[i];
        cumo_launch_access packed = {access->data, access->offset};
        if (access->data && access->dtype != CUMO_BIT)
            packed.data = (char *)access->data + cumo_dtype_bytes(access->dtype, access->offset);
        words = append(words, &packed, sizeof packed);
    }
    for (int i = 0; i < program->pattern_count; i++) {
        for (int axis = 0; axis < program->rank; axis++) {
            const cumo_step *step = &program->patterns[i][axis];
            cumo_launch_table packed = {(const cumo_int64 *)step->table, step->table_step};
            if (step->table) words = append(words, &packed, sizeof packed);
        }
    }
    words = append(words, &(cumo_launch_table){0}, sizeof(cumo_launch_table));
    for (int i = 0; i < program->scalar_count; i++) {
        words = append(words, &program->scalars[i].as,
                       (size_t)cumo_scalar_words(program->scalars[i].dtype) * sizeof *words);
    }
    *words = 0;
}
