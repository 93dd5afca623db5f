/* Plans reductions. Who adds what to whom follows from the program's `order` and the card alone;
 * what was fused in decides only how the operands are loaded. */
#include "backend/cuda/kernels/planner.h"

#define BLOCKS_PER_MULTIPROCESSOR 8
#define THREAD_BYTES 64 /* What a thread's loads should have in flight. */
#define SHORT_ROW_BYTES 32
#define SHORT_COLUMN 8
#define MOST_COLUMNS_A_THREAD 4
#define BAND_ROWS 4  /* Twice this where the totals take few registers. */
#define BAND_CODE 40 /* Instructions. Longer code hides its loads. */

static int
column_width(const cumo_program *program)
{
    int width = (int)cumo_min(MOST_COLUMNS_A_THREAD, CUMO_VECTOR_BYTES / program->order.element_size);
    while (program->order.inner_kept % width != 0) width /= 2;
    return width;
}

/* Whether there are so many results, of so few elements each, that a thread should take several. */
static bool
is_short(const cumo_program *program, int64_t reduced, int64_t threads_to_fill)
{
    if (program->order.kept_size < threads_to_fill) return false;
    if (program->order.inner_kept == 1) return reduced * program->order.element_size <= SHORT_ROW_BYTES;
    return reduced <= SHORT_COLUMN && column_width(program) == 1;
}

static int
unroll_for(const cumo_planner *p, int64_t step_bytes)
{
    int streams = 0;
    for (int i = 0; i < p->program->map.length; i++) streams += p->program->map.instructions[i].op == CUMO_OP_LOAD;
    return cumo_plan_unroll(p, THREAD_BYTES / (step_bytes * cumo_max(streams, 1)));
}

static void
plan_by_threads(cumo_planner *p)
{
    const cumo_program *program = p->program;
    int width = program->order.inner_kept == 1 ? CUMO_VECTOR_BYTES / program->order.element_size : 1;
    while (width > 1 && program->extents[program->rank - 1] % width != 0) width /= 2;
    p->form->strategy = CUMO_BY_THREADS;
    cumo_plan_moves(p, width);
    p->form->unroll = (uint8_t)cumo_min(4, unroll_for(p, width * program->order.element_size));
    p->plan->blocks = cumo_ceil_div(program->order.kept_size, CUMO_BLOCK_THREADS * p->form->unroll);
}

/* This and the next return how many results a block would take with the widest loads. */
static int64_t
plan_by_rows(cumo_planner *p, int64_t threads_to_fill)
{
    const cumo_program *program = p->program;
    cumo_launch_header *header = &p->plan->header;
    int64_t spread = cumo_power_of_two_from(program->order.inner_stride) * program->order.element_size;
    int run = spread < CUMO_VECTOR_BYTES ? CUMO_VECTOR_BYTES / (int)spread : 1;
    int64_t runs = cumo_ceil_div(header->reduced, run);

    /* Few lanes make a short tree; more are needed to keep a long row coalesced, or to fill the card. */
    int64_t lanes = cumo_power_of_two_from(cumo_ceil_div(runs, runs > 32 ? 8 : 4));
    if (lanes > CUMO_WARP) {
        int64_t to_fill = cumo_power_of_two_from(4 * threads_to_fill / program->order.kept_size);
        lanes = cumo_max(CUMO_WARP, cumo_min(lanes, to_fill));
    }
    if (program->size / run <= threads_to_fill) lanes = cumo_power_of_two_from(runs);
    header->lanes = cumo_min(lanes, CUMO_BLOCK_THREADS);
    header->lane_spacing = 1;

    p->form->strategy = CUMO_BY_ROWS;
    p->form->run = (uint8_t)run;
    cumo_plan_moves(p, run);
    p->plan->blocks = cumo_ceil_div(program->order.kept_size, CUMO_BLOCK_THREADS / header->lanes);
    return CUMO_BLOCK_THREADS / header->lanes;
}

static int64_t
plan_by_columns(cumo_planner *p, int64_t threads_to_fill)
{
    const cumo_program *program = p->program;
    cumo_launch_header *header = &p->plan->header;
    int width = column_width(program);
    int64_t vectors = program->order.kept_size / width;
    int64_t widest = vectors >= 1024 || width == 1 ? CUMO_WARP : 8;
    header->lane_spacing = cumo_min(widest, cumo_power_of_two_from(program->order.inner_kept / width));

    /* Enough lanes for a warp to read on through memory, and to fill the card. */
    int64_t lanes = cumo_max(CUMO_WARP / header->lane_spacing, 2 * threads_to_fill / vectors);
    lanes = cumo_power_of_two_from(cumo_min(lanes, cumo_ceil_div(header->reduced, 4)));
    header->lanes = cumo_min(lanes, CUMO_BLOCK_THREADS / header->lane_spacing);
    int64_t seats = CUMO_BLOCK_THREADS / header->lanes;

    p->form->strategy = CUMO_BY_COLUMNS;
    p->form->vector_axis = (uint8_t)(program->kept_rank - 1);
    cumo_plan_moves(p, program->extents[p->form->vector_axis] % width == 0 ? width : 1);
    p->plan->blocks = cumo_ceil_div(program->order.kept_size, seats * p->form->width);
    return seats * width;
}

/* Whether neighbouring results along the axis load the same rows of some operand, as distances between pairs do. */
static bool
shares_rows(const cumo_planner *p, int axis)
{
    const cumo_program *program = p->program;
    bool shares = false;
    for (const cumo_instruction *i = program->map.instructions; i < program->map.instructions + program->map.length;
         i++) {
        if (i->op == CUMO_OP_STORE) return false;
        shares |= i->op == CUMO_OP_LOAD && cumo_step_of(program, i->slot, axis)->stride == 0 &&
                  cumo_step_of(program, i->slot, axis + 1)->stride != 0 &&
                  cumo_step_of(program, i->slot, program->rank - 1)->stride != 0;
    }
    return shares;
}

static void
plan_band(cumo_planner *p, int64_t blocks_to_fill)
{
    cumo_launch_plan *plan = p->plan;
    int axis = p->program->kept_rank - 2;
    if (p->form->strategy != CUMO_BY_ROWS || plan->blocks < BAND_ROWS * blocks_to_fill || axis < 0 ||
        p->program->extents[axis] < 4 * (int64_t)BAND_ROWS || p->program->map.length > BAND_CODE ||
        !shares_rows(p, axis))
        return;
    cumo_plan_band(p, axis, p->form->yield_count * p->program->order.element_size <= 4 ? 2 * BAND_ROWS : BAND_ROWS);
    p->form->unroll = 1;
    plan->blocks = cumo_ceil_div(plan->header.size, CUMO_BLOCK_THREADS / plan->header.lanes);
}

void
cumo_plan_reduction(cumo_planner *p, int multiprocessors)
{
    const cumo_program *program = p->program;
    cumo_launch_plan *plan = p->plan;
    int64_t kept = plan->header.size = program->order.kept_size;
    int64_t reduced = plan->header.reduced = program->size / kept;
    int64_t blocks_to_fill = (int64_t)multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
    int64_t threads_to_fill = blocks_to_fill * CUMO_BLOCK_THREADS;
    if (is_short(program, reduced, threads_to_fill)) {
        plan_by_threads(p);
        return;
    }
    int64_t results_per_block = (program->order.inner_kept == 1 ? plan_by_rows : plan_by_columns)(p, threads_to_fill);
    p->form->unroll = (uint8_t)unroll_for(p, p->form->width * program->order.element_size);

    /* Splitting pays only while each thread still has several loads to make. Half the blocks that a card
     * can hold keep its memory busy, and all run at once however many registers they need. */
    int64_t useful_splits = reduced / (plan->header.lanes * p->form->run * 8);
    plan->splits = cumo_max(1, cumo_min(blocks_to_fill / 2 / cumo_ceil_div(kept, results_per_block), useful_splits));
    if (plan->splits > 1)
        plan->partial_bytes = (size_t)(plan->splits * kept * p->form->yield_count) * sizeof(cumo_value);
    plan_band(p, blocks_to_fill);
}
