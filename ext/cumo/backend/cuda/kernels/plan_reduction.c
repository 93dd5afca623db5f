/* Plans reductions. Who adds what to whom follows from the program's `order` and the card alone;
 * what was fused in decides only how the operands are loaded. */
#include "backend/cuda/kernels/planner.h"

#define BLOCKS_PER_MULTIPROCESSOR 8
#define THREAD_BYTES 64 /* What a thread's loads should have in flight. */
#define SHORT_ROW_BYTES 32
#define SHORT_COLUMN 8
#define MOST_COLUMNS_A_THREAD 4
#define SHORT_PASS 4 /* Steps. */
#define LONGEST_HELD_ROW 16384
#define MOST_ROW_STEPS 16    /* A thread takes this many rather than split a row over blocks, */
#define MOST_COLUMN_STEPS 24 /* or a column, */
#define SPLIT_STEPS 8        /* and about this many if it is split. */
#define LARGEST_CLUSTER 8
#define FEW_STEPS 6
#define FEW_LANES 4 /* A band of such short rows is large, to outweigh its start and end. */
#define DEEPEST_PASS 8
#define PASS_INSTRUCTIONS 320 /* More would be slow to compile. */
#define MOST_EVENED_PASSES 3
#define SMALL_BYTES (1 << 24)
#define LONG_CODE 40 /* Instructions. */
#define BAND_ROWS 4  /* Half this by columns, and twice as many where the totals take few registers. */

static bool
is_small(const cumo_program *program)
{
    return program->size * program->order.element_size < SMALL_BYTES;
}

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

/* Rows of odd length start out of line, so their lanes take neighbouring elements instead of vectors. */
static int
run_length(const cumo_program *program, int64_t reduced)
{
    int64_t spread = cumo_power_of_two_from(program->order.inner_stride) * program->order.element_size;
    int run = spread < CUMO_VECTOR_BYTES ? CUMO_VECTOR_BYTES / (int)spread : 1;
    bool may_be_held = reduced <= LONGEST_HELD_ROW && program->order.element_size >= 4;
    while (may_be_held && reduced % run != 0) run /= 2;
    return run;
}

/* This and the next return how many results a block would take with the widest loads. */
static int64_t
plan_by_rows(cumo_planner *p, int64_t threads_to_fill)
{
    const cumo_program *program = p->program;
    cumo_launch_header *header = &p->plan->header;
    int run = run_length(program, header->reduced);
    int64_t runs = cumo_ceil_div(header->reduced, run);
    int64_t spread = cumo_power_of_two_from(program->order.inner_stride) * program->order.element_size;
    int64_t vectors = cumo_min(runs, cumo_ceil_div(header->reduced * spread, CUMO_VECTOR_BYTES));

    /* Few lanes make a short tree; more are needed to keep a long row coalesced, or to fill the card. */
    int64_t lanes = cumo_power_of_two_from(cumo_ceil_div(vectors, vectors > 32 ? 8 : 4));
    if (header->reduced > LONGEST_HELD_ROW) {
        int64_t to_fill = cumo_power_of_two_from(4 * threads_to_fill / program->order.kept_size);
        lanes = cumo_max(CUMO_WARP, cumo_min(lanes, to_fill));
    }
    if (program->size / run <= threads_to_fill) lanes = cumo_power_of_two_from(runs);
    header->lanes = is_short(program, header->reduced, threads_to_fill) ? 1 : cumo_min(lanes, CUMO_BLOCK_THREADS);
    header->lane_spacing = 1;

    p->form->strategy = CUMO_BY_ROWS;
    p->form->run = (uint8_t)run;
    p->form->has_tail = header->reduced % run != 0 || (run > 1 && header->reduced > LONGEST_HELD_ROW);
    cumo_plan_moves(p, run);
    p->plan->blocks = cumo_ceil_div(program->order.kept_size, CUMO_BLOCK_THREADS / header->lanes);
    return CUMO_BLOCK_THREADS / header->lanes;
}

/* How many blocks should share each result of a small reduction as a cluster, or 1. That is too few to fill the card
 * unless the results are many, and it is then slower than a wider split unless each thread has little to do. */
static int
cluster_size(const cumo_program *program, int64_t steps, int64_t blocks, int multiprocessors)
{
    if (!is_small(program)) return 1;
    int64_t size = 1;
    while (size < LARGEST_CLUSTER && steps > 4 * size && 2 * size * blocks <= 3 * (int64_t)multiprocessors) size *= 2;
    return steps <= size * (size * blocks >= multiprocessors ? MOST_ROW_STEPS : FEW_STEPS) ? (int)size : 1;
}

/* How many neighbouring vectors of results a block takes. A split costs as much as a small kernel, so a small matrix is
 * rather cut into strips as narrow as a sector. */
static int64_t
strip_width(const cumo_program *program, int width, int64_t reduced, int multiprocessors)
{
    int64_t vectors = program->order.kept_size / width;
    int64_t widest = vectors >= 1024 || width == 1 ? CUMO_WARP : 8;
    int64_t usual = cumo_min(widest, cumo_power_of_two_from(program->order.inner_kept / width));
    int64_t strip = usual;
    int narrowest = CUMO_SECTOR_BYTES / (width * program->order.element_size);
    while (strip > 1 && strip > narrowest && vectors < strip * multiprocessors) strip /= 2;
    int64_t steps = cumo_ceil_div(reduced * strip, CUMO_BLOCK_THREADS);
    if (steps <= FEW_STEPS) return strip;

    /* Whole cache lines take fewer requests than sectors. */
    int64_t line = cumo_min(usual, 4 * (int64_t)narrowest);
    int64_t line_steps = cumo_ceil_div(reduced * line, CUMO_BLOCK_THREADS);
    if (cluster_size(program, line_steps, cumo_ceil_div(vectors, line), multiprocessors) > 1) return line;
    return steps <= MOST_COLUMN_STEPS ? strip : usual;
}

/* Whether neighbouring results along the axis load the same of something that changes from one reduced point to the
 * next, as distances between pairs do. */
static bool
shares_loads(const cumo_planner *p, int axis)
{
    const cumo_program *program = p->program;
    for (int i = 0; i < program->access_count; i++) {
        if (!p->stores[i] && cumo_step_of(program, i, axis)->stride == 0 &&
            cumo_step_of(program, i, program->rank - 1)->stride != 0)
            return true;
    }
    return false;
}

/* How many neighbouring results a thread takes. It takes all of a short axis along which they share work. */
static int
thread_columns(const cumo_planner *p, int width)
{
    int64_t extent = p->program->extents[p->form->vector_axis];
    if (extent <= MOST_COLUMNS_A_THREAD && shares_loads(p, p->form->vector_axis)) return (int)extent;
    return extent % width == 0 ? width : 1;
}

static int64_t
plan_by_columns(cumo_planner *p, int64_t threads_to_fill, int multiprocessors)
{
    const cumo_program *program = p->program;
    cumo_launch_header *header = &p->plan->header;
    int width = column_width(program);
    int64_t vectors = program->order.kept_size / width;
    header->lane_spacing = strip_width(program, width, header->reduced, multiprocessors);

    /* Enough lanes for a warp to read on through memory, and to fill the card. */
    int64_t lanes = cumo_max(CUMO_WARP / header->lane_spacing, 2 * threads_to_fill / vectors);
    lanes = cumo_power_of_two_from(cumo_min(lanes, cumo_ceil_div(header->reduced, SHORT_PASS)));
    header->lanes = cumo_min(lanes, CUMO_BLOCK_THREADS / header->lane_spacing);
    int64_t seats = CUMO_BLOCK_THREADS / header->lanes;

    p->form->strategy = CUMO_BY_COLUMNS;
    p->form->vector_axis = (uint8_t)(program->kept_rank - 1);
    cumo_plan_moves(p, thread_columns(p, width));
    p->plan->blocks = cumo_ceil_div(program->order.kept_size, seats * p->form->width);
    return seats * width;
}

/* Whether the rows of a band would share loads that a warp's threads do not share anyway. */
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

static bool
suits_band(const cumo_planner *p)
{
    const cumo_program *program = p->program;
    int axis = program->kept_rank - 2;
    return axis >= 0 && program->extents[axis] >= 4 * (int64_t)BAND_ROWS &&
           cumo_plan_code_size(&program->map) <= LONG_CODE && shares_rows(p, axis);
}

/* Where both operands of a pair are shared, a band two columns wide loads less than one that is twice as tall. */
static bool
suits_two_columns(const cumo_planner *p)
{
    const cumo_program *program = p->program;
    int64_t extent = program->extents[program->kept_rank - 1];
    return extent % 2 == 0 && extent >= 2 * (int64_t)CUMO_WARP && shares_loads(p, program->kept_rank - 1);
}

static void
plan_band(cumo_planner *p, int64_t blocks_to_fill)
{
    cumo_launch_plan *plan = p->plan;
    const cumo_program *program = p->program;
    bool by_rows = p->form->strategy == CUMO_BY_ROWS;
    int64_t fewest_blocks = by_rows ? BAND_ROWS * blocks_to_fill : blocks_to_fill / 2;
    if (plan->splits > 1 || plan->blocks < fewest_blocks || !suits_band(p)) return;

    int band = by_rows ? BAND_ROWS : BAND_ROWS / 2;
    if (p->form->yield_count * program->order.element_size <= 4 && 4 * plan->blocks >= 3 * blocks_to_fill) band *= 2;
    p->form->band_columns = by_rows && band > BAND_ROWS && suits_two_columns(p) ? 2 : 1;
    if (plan->header.lanes > FEW_LANES) band /= p->form->band_columns;
    cumo_plan_band(p, program->kept_rank - 2, band);
    plan->header.columns = program->extents[program->kept_rank - 1] / p->form->band_columns;
    plan->header.size /= p->form->band_columns;
    int64_t seats = CUMO_BLOCK_THREADS / plan->header.lanes;
    plan->blocks = cumo_ceil_div(plan->header.size, by_rows ? seats : seats * p->form->width);
}

/* A kernel with few blocks waits for each pass in turn, so its passes are long. */
static void
plan_passes(cumo_planner *p, int64_t steps, bool has_few_blocks)
{
    cumo_kernel_form *form = p->form;
    int element_size = p->program->order.element_size;
    int size = cumo_plan_code_size(&p->program->map);
    int64_t most = form->band > 1 ? 1 : unroll_for(p, (int64_t)form->width * element_size);
    while (most > SHORT_PASS && most * form->width * size > PASS_INSTRUCTIONS) most /= 2;
    while (has_few_blocks && form->band == 1 && most < DEEPEST_PASS &&
           2 * most * form->width * size <= PASS_INSTRUCTIONS)
        most *= 2;

    /* Passes are of equal length. */
    int64_t passes = cumo_ceil_div(steps, most);
    int64_t unroll = passes > MOST_EVENED_PASSES ? most : cumo_ceil_div(steps, passes);
    int64_t multiple = unroll > SHORT_PASS ? 2 : 1;
    form->unroll = (uint8_t)(cumo_ceil_div(unroll, multiple) * multiple);

    /* Bounds checks cost little if one serves a whole vector of large elements, or long code. */
    bool has_cheap_checks =
        (element_size >= 4 && form->run * element_size >= CUMO_VECTOR_BYTES) || size > LONG_CODE / 2;
    form->has_full_passes = passes > 2 && form->unroll > 1 && form->band == 1 && !has_cheap_checks &&
                            (!has_few_blocks || steps > MOST_COLUMN_STEPS);
}

/* Splitting pays only while each thread still has several loads to make. Half the blocks that a card can hold keep its
 * memory busy, and all run at once however many registers they need. */
static int64_t
count_splits(int64_t steps, int64_t blocks, int multiprocessors)
{
    int64_t useful =
        cumo_max(cumo_ceil_div(steps, SPLIT_STEPS), cumo_min(steps / (SPLIT_STEPS / 2), multiprocessors / blocks));
    return cumo_max(1, cumo_min((int64_t)multiprocessors * BLOCKS_PER_MULTIPROCESSOR / 2 / blocks, useful));
}

/* Of a matrix that meets a vector, it is usually the vector that has just been made, and the matrix that is cold. */
static bool
suits_prefetch(const cumo_planner *p)
{
    const cumo_program *program = p->program;
    return is_small(program) && p->form->band == 1 && program->map.length <= 2 * LONG_CODE &&
           shares_loads(p, program->kept_rank - 1);
}

void
cumo_plan_reduction(cumo_planner *p, int multiprocessors)
{
    const cumo_program *program = p->program;
    cumo_launch_plan *plan = p->plan;
    cumo_launch_header *header = &plan->header;
    int64_t kept = header->size = program->order.kept_size;
    int64_t reduced = header->reduced = program->size / kept;
    int64_t blocks_to_fill = (int64_t)multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
    int64_t threads_to_fill = blocks_to_fill * CUMO_BLOCK_THREADS;
    bool by_rows = program->order.inner_kept == 1;

    /* One thread adds up a short row in order, in a band as well. */
    bool is_sequential = is_short(program, reduced, threads_to_fill);
    if (is_sequential && !(by_rows && kept >= BAND_ROWS * threads_to_fill && suits_band(p))) {
        plan_by_threads(p);
        return;
    }
    int64_t results_per_block =
        by_rows ? plan_by_rows(p, threads_to_fill) : plan_by_columns(p, threads_to_fill, multiprocessors);

    int64_t steps = cumo_ceil_div(reduced, header->lanes * p->form->run);
    int64_t blocks = cumo_ceil_div(kept, results_per_block);
    if (steps > (by_rows ? MOST_ROW_STEPS : FEW_STEPS) && header->lanes * CUMO_WARP >= CUMO_BLOCK_THREADS)
        plan->splits = cluster_size(program, steps, blocks, multiprocessors);
    if (plan->splits > 1) {
        p->form->cluster = (uint8_t)plan->splits;
    } else if (steps > (by_rows ? MOST_ROW_STEPS : MOST_COLUMN_STEPS)) {
        plan->splits = count_splits(steps, blocks, multiprocessors);
    }
    p->form->is_split = plan->splits > 1;
    if (plan->splits > 1)
        plan->partial_bytes = (size_t)(plan->splits * kept * p->form->yield_count) * sizeof(cumo_value);
    header->tail_share = reduced / p->form->run % (plan->splits * header->lanes) * p->form->run;
    plan_band(p, blocks_to_fill);
    steps = cumo_ceil_div(steps, plan->splits);
    plan_passes(p, steps, plan->blocks * plan->splits <= blocks_to_fill * 3 / 8);
    p->form->prefetches = steps <= MOST_COLUMN_STEPS && suits_prefetch(p);
}
