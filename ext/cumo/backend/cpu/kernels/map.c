/* Elementwise programs. */
#include <stdlib.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/kernels/logic.h"
#include "backend/cpu/kernels/phases.h"
#include "backend/cpu/kernels/routine.h"
#include "base/thresholds.h"

/* Rows at least this long get blocks of their own, which lets the loops work on the arrays in place. */
#define LONG_ROW 128

/* A transposed operand is walked in tiles, so that each of its cache lines is fetched once. A task is a panel of them.
 */
#define TILE_ROWS 16
#define PANEL_ROWS 128

typedef struct {
    cumo_routine routine;
    cumo_walk walk;
    int64_t panel_columns, panels_down, panels_across;
    int64_t row_points; /* As a phase. */
    char *registers;
} map_job;

static char *
start_worker(const map_job *job, int worker)
{
    char *registers = job->registers + (size_t)worker * job->routine.bytes;
    cumo_routine_load_scalars(&job->routine, registers);
    return registers;
}

/* A block of whole rows moves as one patch. Where there are many, their number is rounded to suit vectors. */
static int
block_length(const map_job *job, int64_t first, int64_t end)
{
    const cumo_walk *walk = &job->walk;
    int64_t most = cumo_min(end - first, job->routine.capacity);
    int64_t row = walk->extents[walk->rank - 1];
    if (job->routine.program->in_order || (!walk->all_dense && row >= LONG_ROW))
        return (int)cumo_min(most, row - first % row);
    if (walk->all_dense || most == end - first) return (int)most;

    int axis = walk->rank - 1;
    while (axis > 0 && walk->cells[axis - 1] <= LONG_ROW) axis--;
    int64_t cell = walk->cells[axis];
    if (first % cell != 0) return (int)cumo_min(most, cell - first % cell);
    int64_t cells = most / cell;
    return (int)(cell * (cells >= 16 ? cells / 16 * 16 : cells >= 4 ? cells / 4 * 4 : cells));
}

static void
run_points(const map_job *job, int worker, int64_t first, int64_t end)
{
    char *registers = start_worker(job, worker);
    cumo_values values;
    cumo_block_span span;
    for (; first < end; first += span.count) {
        cumo_span_start(&span, &job->walk, first, block_length(job, first, end));
        cumo_routine_run(&job->routine, registers, &span, span.count, NULL, values);
    }
}

static void
run_task(void *argument, int64_t task, int worker)
{
    const map_job *job = argument;
    int64_t first = task * CUMO_TASK_ELEMENTS;
    run_points(job, worker, first, cumo_min(first + CUMO_TASK_ELEMENTS, job->routine.program->size));
}

static void
run_rows(const void *argument, int worker, int64_t first_row, int64_t end_row)
{
    const map_job *job = argument;
    run_points(job, worker, first_row * job->row_points, end_row * job->row_points);
}

static void
panel_task(void *argument, int64_t task, int worker)
{
    const map_job *job = argument;
    char *registers = start_worker(job, worker);
    const cumo_program *program = job->routine.program;
    int64_t rows = job->walk.extents[job->walk.rank - 2];
    int64_t columns = job->walk.extents[job->walk.rank - 1];
    int64_t matrix = task / job->panels_across / job->panels_down;
    int64_t top = task / job->panels_across % job->panels_down * PANEL_ROWS;
    int64_t left = task % job->panels_across * job->panel_columns;
    int64_t right = cumo_min(left + job->panel_columns, columns);
    cumo_values values;
    cumo_block_span tiles[2];
    int count = 0;

    /* The processor cannot guess where a tile lies, so each is fetched while the one before it runs. */
    for (int64_t row = top; row < cumo_min(top + PANEL_ROWS, rows); row += TILE_ROWS) {
        int height = (int)cumo_min(TILE_ROWS, rows - row);
        for (int64_t column = left, width; column < right; column += width) {
            cumo_block_span *next = &tiles[count % 2];
            const cumo_block_span *ready = &tiles[++count % 2];
            width = cumo_min(job->routine.capacity / height, right - column);
            cumo_tile_start(next, &job->walk, (matrix * rows + row) * columns + column, height, (int)width);
            for (int i = 0; i < program->access_count; i++) cumo_tile_prefetch(next, &program->accesses[i]);
            if (count > 1) cumo_routine_run(&job->routine, registers, ready, ready->count, NULL, values);
        }
    }
    if (count > 0)
        cumo_routine_run(&job->routine, registers, &tiles[(count - 1) % 2], tiles[(count - 1) % 2].count, NULL, values);
}

/* An outer axis along which some array lies closer than along the innermost one, or -1. */
static int
find_transposed_axis(const cumo_program *program)
{
    int inner = program->rank - 1;
    if (program->size < CUMO_TASK_ELEMENTS || program->extents[inner] < LONG_ROW || program->joint_patterns) return -1;
    for (int pattern = 0; pattern < program->pattern_count; pattern++) {
        const cumo_step *steps = program->patterns[pattern];
        int closest = inner;
        for (int axis = 0; axis < inner; axis++) {
            int64_t stride = llabs(steps[axis].stride);
            if (stride != 0 && program->extents[axis] > 1 && stride < llabs(steps[closest].stride)) closest = axis;
        }
        if (closest != inner) return closest;
    }
    return -1;
}

/* Returns the number of panels. */
static int64_t
plan_panels(map_job *job, const cumo_program *program, int axis)
{
    int64_t rows = program->extents[axis];
    int64_t columns = program->extents[program->rank - 1];
    cumo_walk_start_tiled(&job->walk, program, axis);
    job->panel_columns = CUMO_TASK_ELEMENTS / cumo_min(rows, PANEL_ROWS);
    job->panels_down = cumo_ceil_div(rows, PANEL_ROWS);
    job->panels_across = cumo_ceil_div(columns, job->panel_columns);
    return program->size / (rows * columns) * job->panels_down * job->panels_across;
}

/* Whether two tasks could store bits in one byte. */
static bool
shares_bytes(const cumo_program *program, const cumo_walk *walk, bool tiled)
{
    for (int i = 0; i < program->map.length; i++) {
        const cumo_instruction *instruction = &program->map.instructions[i];
        if (!cumo_stores_bits(instruction)) continue;
        const cumo_access *access = &program->accesses[instruction->slot];
        if (tiled || !walk->dense[access->pattern] || access->offset % 8 != 0) return true;
    }
    return false;
}

bool
cumo_cpu_map(cumo_call *call, const cumo_program *program)
{
    if (cumo_is_packed_logic(program)) return cumo_cpu_packed_logic(call, program);

    map_job job;
    int64_t tasks = cumo_ceil_div(program->size, CUMO_TASK_ELEMENTS);
    int axis = program->in_order ? -1 : find_transposed_axis(program);
    if (axis >= 0) {
        tasks = plan_panels(&job, program, axis);
    } else {
        cumo_walk_start(&job.walk, program, program->rank);
    }
    cumo_routine_prepare(&job.routine, program, &program->map, (int)cumo_min(program->size, CUMO_BLOCK_ELEMENTS));

    cumo_small_memory small;
    job.registers = cumo_cpu_worker_memory(call, job.routine.bytes, tasks, &small);
    if (!job.registers) return false;
    cumo_task task = axis >= 0 ? panel_task : run_task;
    int64_t work = job.routine.has_loop ? CUMO_LONG_WORK_ELEMENTS : program->size;
    bool in_turn = tasks > 1 && (program->in_order || shares_bytes(program, &job.walk, axis >= 0));
    return (in_turn ? cumo_cpu_try_tasks_in_turn : cumo_cpu_try_tasks)(call, task, &job, tasks, work);
}

bool
cumo_cpu_prepare_map(cumo_call *call, const cumo_program *program, int64_t rows, int64_t tasks, cumo_cpu_phase *phase)
{
    map_job *job = cumo_scratch(call, sizeof *job);
    if (!job) return false;
    job->row_points = program->size / rows;
    cumo_walk_start(&job->walk, program, program->rank);
    cumo_routine_prepare(&job->routine, program, &program->map, (int)cumo_min(program->size, CUMO_BLOCK_ELEMENTS));
    job->registers = cumo_cpu_worker_memory(call, job->routine.bytes, tasks, NULL);
    *phase = (cumo_cpu_phase){run_rows, job, job->routine.has_loop};
    return job->registers != NULL;
}
