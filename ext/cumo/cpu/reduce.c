/* Reductions. A block holds `depth` reduced points for each of `width` kept ones. Blocks are
 * combined lane by lane, and the lanes are then folded in halves. The order depends on the
 * shape alone: not on layouts, and not on the number of threads. */
#include <string.h>

#include "core/thresholds.h"
#include "cpu/cpu.h"
#include "cpu/routine.h"

/* Rows shorter than this are reduced side by side, not one after another. */
#define SHORT_ROW 32

/* Reduced axes are cut into pieces until there are this many tasks. */
#define ENOUGH_TASKS 64

typedef struct {
    const cumo_program *program;
    cumo_routine map, combine, finish;
    cumo_walk points, results;
    int accumulators;
    bool by_rows;
    int64_t kept, reduced;
    int width, depth;
    int64_t groups, groups_per_task; /* A group is `width` kept points. */
    int64_t pieces, piece_length;
    size_t sizes[CUMO_MAX_ACCUMULATORS];
    char *partials[CUMO_MAX_ACCUMULATORS]; /* [piece][kept point], when there are several pieces. */
    size_t lane_bytes, worker_bytes;
    char *memory;
} reduce_job;

typedef struct {
    const reduce_job *job;
    char *map, *combine, *finish;
    void *lanes[CUMO_MAX_ACCUMULATORS];
    cumo_values values;
} worker_state;

#define EACH_ACCUMULATOR(job, a) for (int(a) = 0; (a) < CUMO_MAX_ACCUMULATORS && (a) < (job)->accumulators; (a)++)

static void
start_worker(worker_state *w, const reduce_job *job, int worker)
{
    w->job = job;
    w->map = job->memory + (size_t)worker * job->worker_bytes;
    w->combine = w->map + job->map.bytes;
    w->finish = w->combine + job->combine.bytes;
    for (int a = 0; a < CUMO_MAX_ACCUMULATORS; a++)
        w->lanes[a] = w->finish + job->finish.bytes + (size_t)a * job->lane_bytes;
    cumo_routine_load_scalars(&job->map, w->map);
    cumo_routine_load_scalars(&job->combine, w->combine);
    cumo_routine_load_scalars(&job->finish, w->finish);
}

static void
reset_lanes(worker_state *w, int count)
{
    const cumo_program *program = w->job->program;
    EACH_ACCUMULATOR (w->job, a) {
        cumo_fill_elements(w->lanes[a], &program->scalars[program->identities[a]].as, w->job->sizes[a], count);
    }
}

/* Combines `count` values of each accumulator into the first lanes. */
static void
absorb(worker_state *w, const void *const *values, int count)
{
    const reduce_job *job = w->job;
    void *arguments[2 * CUMO_MAX_ACCUMULATORS];
    EACH_ACCUMULATOR (job, a) {
        arguments[a] = w->lanes[a];
        arguments[CUMO_MAX_ACCUMULATORS + a] = (void *)values[a];
    }
    cumo_routine_run(&job->combine, w->combine, NULL, count, arguments, w->values);
    EACH_ACCUMULATOR (job, a)
        memcpy(w->lanes[a], w->values[job->program->combine.yields[a]], (size_t)count * job->sizes[a]);
}

/* Leaves the totals of reduced points [begin, end) in the first `width` lanes. */
static void
reduce_range(worker_state *w, int64_t first_kept, int width, int64_t begin, int64_t end)
{
    const reduce_job *job = w->job;
    const void *values[CUMO_MAX_ACCUMULATORS] = {0};
    int depth = (int)cumo_min(job->depth, end - begin);
    reset_lanes(w, depth * width);
    for (int64_t at = begin; at < end; at += depth) {
        cumo_block_span span;
        int64_t first = job->by_rows ? first_kept * job->reduced + at : at * job->kept + first_kept;
        cumo_span_start(&span, &job->points, first, (int)cumo_min(depth, end - at) * width);
        cumo_routine_run(&job->map, w->map, &span, span.count, NULL, w->values);
        EACH_ACCUMULATOR (job, a) values[a] = w->values[job->program->map.yields[a]];
        absorb(w, values, span.count);
    }
    while (depth > 1) {
        int staying = (depth + 1) / 2;
        EACH_ACCUMULATOR (job, a) values[a] = (char *)w->lanes[a] + (size_t)(staying * width) * job->sizes[a];
        absorb(w, values, (depth - staying) * width);
        depth = staying;
    }
}

static void
finish(worker_state *w, int64_t first_kept, int width)
{
    cumo_block_span span;
    cumo_span_start(&span, &w->job->results, first_kept, width);
    cumo_routine_run(&w->job->finish, w->finish, &span, width, w->lanes, w->values);
}

static char *
partial_at(const reduce_job *job, int accumulator, int64_t piece, int64_t first_kept)
{
    return job->partials[accumulator] + (size_t)(piece * job->kept + first_kept) * job->sizes[accumulator];
}

static void
reduce_task(void *argument, int64_t task, int worker)
{
    const reduce_job *job = argument;
    worker_state w;
    start_worker(&w, job, worker);
    int64_t piece = task % job->pieces;
    int64_t first_group = task / job->pieces * job->groups_per_task;
    int64_t begin = piece * job->piece_length;
    for (int64_t group = first_group; group < cumo_min(first_group + job->groups_per_task, job->groups); group++) {
        int64_t first_kept = group * job->width;
        int width = (int)cumo_min(job->width, job->kept - first_kept);
        reduce_range(&w, first_kept, width, begin, cumo_min(begin + job->piece_length, job->reduced));
        if (job->pieces == 1) {
            finish(&w, first_kept, width);
        } else {
            EACH_ACCUMULATOR (job, a)
                memcpy(partial_at(job, a, piece, first_kept), w.lanes[a], (size_t)width * job->sizes[a]);
        }
    }
}

static void
join_pieces(const reduce_job *job)
{
    worker_state w;
    start_worker(&w, job, 0);
    for (int64_t first_kept = 0; first_kept < job->kept; first_kept += job->width) {
        const void *values[CUMO_MAX_ACCUMULATORS] = {0};
        int width = (int)cumo_min(job->width, job->kept - first_kept);
        reset_lanes(&w, width);
        for (int64_t piece = 0; piece < job->pieces; piece++) {
            EACH_ACCUMULATOR (job, a) values[a] = partial_at(job, a, piece, first_kept);
            absorb(&w, values, width);
        }
        finish(&w, first_kept, width);
    }
}

static void
plan(reduce_job *job, const cumo_program *program)
{
    job->program = program;
    job->accumulators = program->map.yield_count;
    job->kept = program->order.kept_size;
    job->reduced = program->size / job->kept;
    job->by_rows = program->order.inner_kept == 1 && (job->reduced >= SHORT_ROW || job->kept == 1);
    job->width = job->by_rows ? 1 : (int)cumo_min(job->kept, CUMO_BLOCK_ELEMENTS);
    job->depth = (int)cumo_min(job->reduced, CUMO_BLOCK_ELEMENTS / job->width);
    job->groups = cumo_ceil_div(job->kept, job->width);

    int64_t group_size = job->reduced * job->width;
    int64_t pieces = cumo_min(cumo_ceil_div(group_size, CUMO_TASK_ELEMENTS), cumo_ceil_div(ENOUGH_TASKS, job->groups));
    job->piece_length = cumo_ceil_div(cumo_ceil_div(job->reduced, pieces), job->depth) * job->depth;
    job->pieces = cumo_ceil_div(job->reduced, job->piece_length);
    job->groups_per_task = cumo_cpu_rows_per_task(group_size);

    int capacity = job->width * job->depth;
    cumo_routine_prepare(&job->map, program, &program->map, capacity);
    cumo_routine_prepare(&job->combine, program, &program->combine, capacity);
    cumo_routine_prepare(&job->finish, program, &program->finish, job->width);
    cumo_walk_start(&job->points, program, job->by_rows ? 0 : program->kept_rank, program->rank);
    cumo_walk_start(&job->results, program, 0, program->kept_rank);
    job->lane_bytes = cumo_padded((size_t)capacity * sizeof(cumo_value));
    job->worker_bytes =
        job->map.bytes + job->combine.bytes + job->finish.bytes + CUMO_MAX_ACCUMULATORS * job->lane_bytes;
}

bool
cumo_cpu_reduce(cumo_call *call, const cumo_program *program)
{
    reduce_job job;
    plan(&job, program);
    EACH_ACCUMULATOR (&job, a) {
        job.sizes[a] = cumo_dtype_size(program->scalars[program->identities[a]].dtype);
        if (job.pieces == 1) continue;
        job.partials[a] = cumo_scratch(call, (size_t)(job.pieces * job.kept) * job.sizes[a]);
        if (!job.partials[a]) return false;
    }
    int64_t tasks = cumo_ceil_div(job.groups, job.groups_per_task) * job.pieces;
    job.memory = cumo_cpu_worker_memory(call, job.worker_bytes, tasks);
    if (!job.memory) return false;
    cumo_cpu_run_tasks(call, reduce_task, &job, tasks, program->size);
    if (job.pieces > 1) join_pieces(&job);
    return true;
}
