/* Reductions. A block holds `depth` reduced points for each of `width` kept ones. Blocks are
 * combined into lanes, and the lanes are then folded in halves. The order depends on the
 * shape alone: not on layouts, and not on the number of threads. */
#include <fenv.h>
#include <stdatomic.h>
#include <string.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/kernels/bits.h"
#include "backend/cpu/kernels/lanes.h"
#include "backend/cpu/kernels/phases.h"
#include "base/thresholds.h"
#include "kernel/recovery.h"

#define BLOCK_ELEMENTS 1024

/* Columns are taken in stretches this long, since memory is slow to start on each. */
#define WIDEST_GROUP 4096

/* Rows up to this long share a block, which is turned so that they are reduced side by side. */
#define SHORT_ROW 128

/* From this many points on, a matrix of a stack fills blocks of its own. */
#define SMALLEST_STACKED 512

/* With this many lanes a loop is worth its call. More would only have to be reset and folded. */
#define ENOUGH_LANES 128

/* Reduced axes are cut into pieces until there are this many tasks. */
#define ENOUGH_TASKS 64

#define FEW_TOTALS 16

typedef struct reduce_job {
    const cumo_program *program;
    cumo_routine map, finish;
    cumo_combiner combiner;
    cumo_walk points, results;
    const cumo_instruction *yields[CUMO_MAX_ACCUMULATORS]; /* What the map hands to the lanes. */
    cumo_loop takes[CUMO_MAX_ACCUMULATORS]; /* Fold them in, if the combiner is direct. A sum's widens on the way. */
    cumo_combining_loop take_factors;       /* Stands for the map's taking out of steps and the combiner. */
    const cumo_access *packed_bits;         /* All that the map reads, when counting them will do. */
    bool by_rows;
    int64_t inner; /* Kept points that the walk passes for each reduced one. */
    int64_t kept, reduced;
    int width, depth, lane_depth;
    int64_t groups, groups_per_task; /* A group is `width` kept points. */
    int64_t pieces, piece_length;
    char *partials[CUMO_MAX_ACCUMULATORS]; /* [piece][kept point], when there are several pieces. */
    size_t turned_bytes, worker_bytes;
    char *memory;
    atomic_bool needs_recovery;        /* A task has found a total of the `unguarded_sums` that is not finite. */
    const struct reduce_job *recovery; /* A phase cannot leave that for later, since the next reads its results. */
} reduce_job;

typedef struct {
    const reduce_job *job;
    char *map, *finish, *turned;
    cumo_lanes lanes;
    cumo_values values;
} worker_state;

static void
start_worker(worker_state *w, const reduce_job *job, int worker)
{
    w->job = job;
    w->map = job->memory + (size_t)worker * job->worker_bytes;
    w->finish = w->map + job->map.bytes;
    w->turned = w->finish + job->finish.bytes;
    cumo_lanes_start(&w->lanes, &job->combiner, w->turned + CUMO_MAX_ACCUMULATORS * job->turned_bytes);
    cumo_routine_load_scalars(&job->map, w->map);
    cumo_routine_load_scalars(&job->finish, w->finish);
}

/* Where the map left an accumulator's values, as `depth` rows of `width`. */
static const void *
mapped(const worker_state *w, int accumulator, int depth, int width)
{
    const reduce_job *job = w->job;
    const cumo_instruction *yield = job->yields[accumulator];
    const void *values = w->values[yield - job->program->map.instructions];
    if (!job->by_rows || width == 1) return values;

    char *turned = w->turned + (size_t)accumulator * job->turned_bytes;
    cumo_patch columns = {.down.stride = 1, .across.stride = depth, .rows = depth, .columns = width, .pitch = width};
    cumo_patch_gather(&columns, yield->result == CUMO_BIT ? CUMO_UINT8 : yield->result, values, turned);
    return turned;
}

static void
absorb_block(worker_state *w, int depth, int width)
{
    const reduce_job *job = w->job;
    const void *values[CUMO_MAX_ACCUMULATORS] = {0};
    int streams = job->take_factors ? 1 : job->combiner.accumulators;
    for (int a = 0; a < streams; a++) values[a] = mapped(w, a, depth, width);
    for (int row = 0; row < depth; row += job->lane_depth) {
        int count = (int)cumo_min(job->lane_depth, depth - row) * width;
        if (job->combiner.is_direct) {
            EACH_ACCUMULATOR (&job->combiner, a)
                job->takes[a](w->lanes.totals[a], (const void *[]){w->lanes.totals[a], values[a]}, count);
        } else if (job->take_factors) {
            job->take_factors(w->lanes.totals, values, count);
        } else {
            cumo_lanes_absorb(&w->lanes, values, count);
        }
        for (int a = 0; a < streams; a++)
            values[a] = (const char *)values[a] + (size_t)count * cumo_dtype_size(job->yields[a]->result);
    }
}

static cumo_op
folding_op(const cumo_program *program, int accumulator)
{
    return program->combine.instructions[program->combine.yields[accumulator]].op;
}

/* A task has a fixed share of the points, however many they are. */
#define BLOCKS_PER_POLL 256

/* Leaves the totals of reduced points [begin, end) in the first `width` lanes. */
static void
reduce_range(worker_state *w, int64_t first_kept, int width, int64_t begin, int64_t end)
{
    const reduce_job *job = w->job;
    int lane_depth = (int)cumo_min(job->lane_depth, end - begin);
    int64_t column = job->by_rows ? 0 : first_kept % job->inner;
    int64_t origin = (first_kept - column) * job->reduced + column;
    cumo_lanes_reset(&w->lanes, lane_depth * width);
    for (int64_t at = begin, blocks = 1; at < end; at += job->depth, blocks++) {
        if (blocks % BLOCKS_PER_POLL == 0 && cumo_should_stop()) return;
        cumo_block_span span;
        int depth = (int)cumo_min(job->depth, end - at);
        cumo_span_start(&span, &job->points, origin + at * job->inner, depth * width);
        cumo_routine_run(&job->map, w->map, &span, span.count, NULL, w->values);
        absorb_block(w, depth, width);
    }
    cumo_lanes_fold(&w->lanes, lane_depth, width);
}

/* The same for one row of packed bits. Their sum, AND and OR all follow from how many are set. */
static void
count_range(worker_state *w, int64_t row, int64_t begin, int64_t end)
{
    const reduce_job *job = w->job;
    cumo_op op = folding_op(job->program, 0);
    cumo_block_span span;
    cumo_span_start(&span, &job->points, row * job->reduced + begin, 1);
    int64_t start = cumo_span_position(&span, job->packed_bits);
    int64_t seen = 0;
    int64_t set = 0;
    while (seen < end - begin && !(op == CUMO_OP_OR && set > 0) && !(op == CUMO_OP_AND && set < seen)) {
        int count = (int)cumo_min(end - begin - seen, CUMO_RUN_BITS);
        set += cumo_bits_count(job->packed_bits->data, start + seen, count);
        seen += count;
    }
    if (op == CUMO_OP_ADD) {
        *(int64_t *)w->lanes.totals[0] = set;
    } else {
        *(uint8_t *)w->lanes.totals[0] = op == CUMO_OP_OR ? set > 0 : set == seen;
    }
}

static void
total_range(worker_state *w, int64_t first_kept, int width, int64_t begin, int64_t end)
{
    if (w->job->packed_bits) {
        count_range(w, first_kept, begin, end);
    } else {
        reduce_range(w, first_kept, width, begin, end);
    }
}

/* Adding 1 to an exponent of all ones carries into the sign. Unlike a test of doubles, this vectorises. */
static bool
are_finite(const char *doubles, size_t bytes)
{
    uint64_t carries = 0;
    for (size_t at = 0; at < bytes; at += sizeof carries) {
        uint64_t bits;
        memcpy(&bits, doubles + at, sizeof bits);
        carries |= (bits & 0x7ff0000000000000) + 0x0010000000000000;
    }
    return carries >> 63 == 0;
}

static bool
has_totals_in_range(const worker_state *w, int width)
{
    const cumo_combiner *combiner = &w->job->combiner;
    EACH_ACCUMULATOR (combiner, a) {
        bool is_unguarded = w->job->program->unguarded_sums >> a & 1;
        if (is_unguarded && !are_finite(w->lanes.totals[a], (size_t)width * combiner->sizes[a])) return false;
    }
    return true;
}

/* For totals that this thread has just added up. The processor's flag is quicker to read than many of them. */
static bool
has_overflowed(const worker_state *w, int width)
{
    if (!w->job->program->unguarded_sums) return false;
    if (width > FEW_TOTALS) {
        if (!fetestexcept(FE_OVERFLOW)) return false;
        feclearexcept(FE_OVERFLOW);
    }
    return !has_totals_in_range(w, width);
}

static void
finish(worker_state *w, int64_t first_kept, int width)
{
    cumo_block_span span;
    cumo_span_start(&span, &w->job->results, first_kept, width);
    cumo_routine_run(&w->job->finish, w->finish, &span, width, w->lanes.totals, w->values);
}

static char *
partial_at(const reduce_job *job, int accumulator, int64_t piece, int64_t first_kept)
{
    return job->partials[accumulator] + (size_t)(piece * job->kept + first_kept) * job->combiner.sizes[accumulator];
}

static void
reduce_task(void *argument, int64_t task, int worker)
{
    reduce_job *job = argument;
    worker_state w;
    start_worker(&w, job, worker);
    int64_t piece = task % job->pieces;
    int64_t first_group = task / job->pieces * job->groups_per_task;
    int64_t begin = piece * job->piece_length;
    int64_t end = cumo_min(begin + job->piece_length, job->reduced);
    for (int64_t group = first_group; group < cumo_min(first_group + job->groups_per_task, job->groups); group++) {
        int64_t first_kept = group * job->width;
        int width = (int)cumo_min(job->width, job->kept - first_kept);
        total_range(&w, first_kept, width, begin, end);
        if (job->pieces == 1) {
            if (has_overflowed(&w, width)) job->needs_recovery = true;
            finish(&w, first_kept, width);
        } else {
            EACH_ACCUMULATOR (&job->combiner, a)
                memcpy(partial_at(job, a, piece, first_kept), w.lanes.totals[a], width * job->combiner.sizes[a]);
        }
    }
}

/* A phase's rows are too short to be cut into pieces. */
static void
reduce_rows(const void *argument, int worker, int64_t first_row, int64_t end_row)
{
    const reduce_job *job = argument;
    worker_state w;
    start_worker(&w, job, worker);
    for (int64_t row = first_row; row < end_row; row += job->width) {
        int width = (int)cumo_min(job->width, end_row - row);
        total_range(&w, row, width, 0, job->reduced);
        finish(&w, row, width);
        if (has_overflowed(&w, width)) reduce_rows(job->recovery, worker, row, row + width);
    }
}

static void
join_pieces(reduce_job *job)
{
    worker_state w;
    start_worker(&w, job, 0);
    for (int64_t first_kept = 0; first_kept < job->kept; first_kept += job->width) {
        const void *values[CUMO_MAX_ACCUMULATORS] = {0};
        int width = (int)cumo_min(job->width, job->kept - first_kept);
        cumo_lanes_reset(&w.lanes, width);
        for (int64_t piece = 0; piece < job->pieces; piece++) {
            EACH_ACCUMULATOR (&job->combiner, a) values[a] = partial_at(job, a, piece, first_kept);
            cumo_lanes_absorb(&w.lanes, values, width);
        }
        if (!has_totals_in_range(&w, width)) job->needs_recovery = true;
        finish(&w, first_kept, width);
    }
}

/* Whether the operand is a stack of narrow matrices, whose columns are best reduced one matrix at a time. */
static bool
is_stack(const cumo_program *program)
{
    int64_t inner = program->order.inner_kept;
    int64_t kept = program->order.kept_size;
    return inner > 1 && inner < kept && inner < SHORT_ROW && program->size / kept * inner >= SMALLEST_STACKED;
}

/* How many kept axes lie outside the last `inner` kept points. The last of them holds `straddling` of those too. */
static int
count_outer_axes(const cumo_program *program, int64_t inner, int64_t *straddling)
{
    int rank = program->kept_rank;
    while (rank > 0 && inner > 1 && program->extents[rank - 1] <= inner) inner /= program->extents[--rank];
    *straddling = inner;
    return rank;
}

/* Which axes have been merged depends on what was fused in, and the order must not. */
static const cumo_program *
with_stack_apart(cumo_call *call, const cumo_program *program)
{
    int64_t inner = 1;
    int axis = is_stack(program) ? count_outer_axes(program, program->order.inner_kept, &inner) : 0;
    if (inner == 1) return program;
    cumo_program *apart = cumo_scratch(call, sizeof *apart);
    if (!apart) return NULL;
    *apart = *program;
    size_t moved = (size_t)(apart->rank++ - axis) + 1;
    apart->kept_rank++;
    memmove(&apart->extents[axis], &apart->extents[axis - 1], moved * sizeof(int64_t));
    apart->extents[axis - 1] /= inner;
    apart->extents[axis] = inner;
    for (int pattern = 0; pattern < apart->pattern_count; pattern++) {
        cumo_step *steps = apart->patterns[pattern];
        memmove(&steps[axis], &steps[axis - 1], moved * sizeof *steps);
        steps[axis - 1].stride *= inner;
    }
    return apart;
}

static void
plan_blocks(reduce_job *job, const cumo_program *program)
{
    job->kept = program->order.kept_size;
    job->reduced = program->size / job->kept;
    job->by_rows = program->order.inner_kept == 1;
    job->inner = job->by_rows || is_stack(program) ? program->order.inner_kept : job->kept;
    if (job->kept == 1 || (job->by_rows && job->reduced > SHORT_ROW)) {
        job->width = 1;
    } else if (job->by_rows) {
        job->width = (int)cumo_min(job->kept, BLOCK_ELEMENTS / job->reduced);
    } else {
        job->width = (int)cumo_ceil_div(job->inner, cumo_ceil_div(job->inner, WIDEST_GROUP));
    }
    job->depth = job->width > BLOCK_ELEMENTS ? 1 : (int)cumo_min(job->reduced, BLOCK_ELEMENTS / job->width);
    job->lane_depth = (int)cumo_min(job->depth, cumo_ceil_div(ENOUGH_LANES, job->width));
}

/* How many points cost as much as one ordinary element. */
static int
work_share(const reduce_job *job)
{
    return job->packed_bits ? 16 : 1;
}

static void
plan_tasks(reduce_job *job)
{
    int64_t group_size = cumo_ceil_div(job->reduced * job->width, work_share(job));
    job->groups = cumo_ceil_div(job->kept, job->width);
    job->groups_per_task = cumo_cpu_rows_per_task(group_size);
    job->pieces = 1;
    job->piece_length = job->reduced;
    if (group_size <= CUMO_TASK_ELEMENTS) return;

    /* Each piece leaves a row of partial totals, which must stay few beside the rows that it reduces. */
    int64_t pieces = cumo_min(cumo_ceil_div(group_size, CUMO_TASK_ELEMENTS), cumo_ceil_div(ENOUGH_TASKS, job->groups));
    pieces = cumo_min(pieces, cumo_ceil_div(job->reduced, SHORT_ROW));
    job->piece_length = cumo_ceil_div(cumo_ceil_div(job->reduced, pieces), job->depth) * job->depth;
    job->pieces = cumo_ceil_div(job->reduced, job->piece_length);
}

/* Whether the map widens this value for sums, and for nothing else. */
static bool
is_widened_for_sums(const cumo_program *program, int value)
{
    const cumo_code *map = &program->map;
    const cumo_instruction *cast = &map->instructions[value];
    if (cast->op != CUMO_OP_CAST || cast->result != cumo_dtype_widest(cast->dtype)) return false;
    for (const cumo_instruction *user = cast + 1; user < map->instructions + map->length; user++) {
        if (memchr(user->operands, value, (size_t)cumo_op_arity(user->op))) return false;
    }
    for (int a = 0; a < map->yield_count; a++) {
        if (map->yields[a] == value && folding_op(program, a) != CUMO_OP_ADD) return false;
    }
    return true;
}

static void
skip(void *result, const void *const *operands, int count)
{
}

/* Finds the shortcuts, none of which changes a value, that apply where each accumulator is folded by one op. */
static void
find_shortcuts(reduce_job *job, const cumo_program *program)
{
    const cumo_code *map = &program->map;
    bool widens = false;
    job->packed_bits = NULL;
    if (!job->combiner.is_direct) return;
    EACH_ACCUMULATOR (&job->combiner, a) {
        widens = !job->map.has_loop && is_widened_for_sums(program, map->yields[a]);
        job->takes[a] = widens ? cumo_widening_add_for(job->yields[a]->dtype) : job->combiner.loops[a];
        if (!widens) continue;
        job->yields[a] = cumo_operand_of(map, job->yields[a], 0);
        job->map.loops[map->yields[a]] = skip;
    }

    const cumo_instruction *first = &map->instructions[0];
    bool counts = widens || folding_op(program, 0) == CUMO_OP_AND || folding_op(program, 0) == CUMO_OP_OR;
    bool has_single_rows = job->by_rows && job->width == 1 && program->rank == program->kept_rank + 1;
    bool only_loads_bits = map->length == 1 + widens && first->op == CUMO_OP_LOAD && first->dtype == CUMO_BIT;
    if (job->combiner.accumulators != 1 || !counts || !has_single_rows || !only_loads_bits) return;
    const cumo_access *access = &program->accesses[first->slot];
    if (cumo_step_is_contiguous(&program->patterns[access->pattern][program->rank - 1])) job->packed_bits = access;
}

/* A product's map may end by taking a step out of each factor, which its loop can do on the way. */
static void
find_product_shortcut(reduce_job *job, const cumo_program *program)
{
    const cumo_code *map = &program->map;
    const cumo_instruction *last = &map->instructions[map->length - 1];
    bool ends_so = job->combiner.joint_loop && last->op == CUMO_OP_STEP_OUT && job->yields[0] == last &&
                   job->yields[1] == last - 1 && cumo_operand_of(map, last, 1) == last - 1 &&
                   last[-1].op == CUMO_OP_EXCESS && last[-1].operands[0] == last->operands[0];
    job->take_factors = ends_so ? cumo_factor_loop_for(&program->combine) : NULL;
    if (!job->take_factors) return;
    job->yields[0] = cumo_operand_of(map, last, 0);
    job->map.length -= 2;
}

static void
plan(reduce_job *job, const cumo_program *program)
{
    job->program = program;
    atomic_init(&job->needs_recovery, false);
    plan_blocks(job, program);

    int capacity = job->width * job->depth;
    cumo_routine_prepare(&job->map, program, &program->map, capacity);
    cumo_routine_prepare(&job->finish, program, &program->finish, job->width);
    cumo_combiner_prepare(&job->combiner, program, job->width * job->lane_depth);
    EACH_ACCUMULATOR (&job->combiner, a) job->yields[a] = &program->map.instructions[program->map.yields[a]];
    find_shortcuts(job, program);
    find_product_shortcut(job, program);
    plan_tasks(job);

    cumo_walk_start_reduced(&job->points, program, count_outer_axes(program, job->inner, &(int64_t){0}));
    cumo_walk_start(&job->results, program, program->kept_rank);
    job->turned_bytes = job->by_rows && job->width > 1 ? cumo_padded((size_t)capacity * sizeof(cumo_value)) : 0;
    job->worker_bytes =
        job->map.bytes + job->finish.bytes + CUMO_MAX_ACCUMULATORS * job->turned_bytes + job->combiner.bytes;
}

/* If so, two tasks could store to one byte. */
static bool
stores_bits(const cumo_code *code)
{
    for (int i = 0; i < code->length; i++) {
        if (cumo_stores_bits(&code->instructions[i])) return true;
    }
    return false;
}

static const cumo_program *
recovery_of(cumo_call *call, const cumo_program *program)
{
    cumo_program *recovery = cumo_scratch(call, sizeof *recovery);
    if (!recovery) return NULL;
    *recovery = *program;
    cumo_program_make_recovery(recovery);
    return recovery;
}

bool
cumo_cpu_reduce(cumo_call *call, const cumo_program *program)
{
    reduce_job job;
    program = with_stack_apart(call, program);
    if (!program) return false;
    plan(&job, program);
    EACH_ACCUMULATOR (&job.combiner, a) {
        if (job.pieces == 1) continue;
        job.partials[a] = cumo_scratch(call, (size_t)(job.pieces * job.kept) * job.combiner.sizes[a]);
        if (!job.partials[a]) return false;
    }

    cumo_small_memory small;
    int64_t tasks = cumo_ceil_div(job.groups, job.groups_per_task) * job.pieces;
    job.memory = cumo_cpu_worker_memory(call, job.worker_bytes, tasks, &small);
    if (!job.memory) return false;
    int64_t work = job.map.has_loop || job.finish.has_loop ? CUMO_LONG_WORK_ELEMENTS : program->size / work_share(&job);
    bool in_turn = tasks > 1 && stores_bits(&program->map);
    if (!(in_turn ? cumo_cpu_try_tasks_in_turn : cumo_cpu_try_tasks)(call, reduce_task, &job, tasks, work))
        return false;
    if (job.pieces > 1) join_pieces(&job);
    if (!job.needs_recovery) return true;
    const cumo_program *recovery = recovery_of(call, program);
    return recovery && cumo_cpu_reduce(call, recovery);
}

static const reduce_job *
prepare_rows(cumo_call *call, const cumo_program *program, int64_t tasks)
{
    reduce_job *job = program ? cumo_scratch(call, sizeof *job) : NULL;
    if (!job) return NULL;
    plan(job, program);
    job->memory = cumo_cpu_worker_memory(call, job->worker_bytes, tasks, NULL);
    if (!job->memory) return NULL;
    if (!program->unguarded_sums) return job;
    job->recovery = prepare_rows(call, recovery_of(call, program), tasks);
    return job->recovery ? job : NULL;
}

bool
cumo_cpu_prepare_reduction(cumo_call *call, const cumo_program *program, int64_t tasks, cumo_cpu_phase *phase)
{
    const reduce_job *job = prepare_rows(call, program, tasks);
    if (!job) return false;
    *phase = (cumo_cpu_phase){reduce_rows, job, job->map.has_loop || job->finish.has_loop};
    return true;
}
