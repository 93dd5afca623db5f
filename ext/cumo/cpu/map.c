/* Elementwise programs. */
#include "core/thresholds.h"
#include "cpu/cpu.h"
#include "cpu/routine.h"

/* Rows at least this long get blocks of their own, which lets the loops work on the arrays in place. */
#define LONG_ROW 64

typedef struct {
    cumo_routine routine;
    cumo_walk walk;
    int64_t task_size;
    char *registers;
} map_job;

static void
map_task(void *argument, int64_t task, int worker)
{
    const map_job *job = argument;
    const cumo_program *program = job->routine.program;
    char *registers = job->registers + (size_t)worker * job->routine.bytes;
    int64_t row = program->extents[program->rank - 1];
    int64_t end = cumo_min((task + 1) * job->task_size, program->size);
    cumo_values values;
    cumo_block_span span;

    cumo_routine_load_scalars(&job->routine, registers);
    for (int64_t first = task * job->task_size; first < end; first += span.count) {
        cumo_span_start(&span, &job->walk, first, (int)cumo_min(end - first, job->routine.capacity));
        if (row >= LONG_ROW) span.count = (int)cumo_min(span.count, row - span.coordinates[program->rank - 1]);
        cumo_routine_run(&job->routine, registers, &span, span.count, NULL, values);
    }
}

bool
cumo_cpu_map(cumo_call *call, const cumo_program *program)
{
    map_job job;
    cumo_routine_prepare(&job.routine, program, &program->map, (int)cumo_min(program->size, CUMO_BLOCK_ELEMENTS));
    cumo_walk_start(&job.walk, program, 0, program->rank);
    job.task_size = CUMO_TASK_ELEMENTS;
    int64_t tasks = cumo_ceil_div(program->size, job.task_size);
    job.registers = cumo_cpu_worker_memory(call, job.routine.bytes, tasks);
    if (job.registers) cumo_cpu_run_tasks(call, map_task, &job, tasks, program->size);
    return job.registers != NULL;
}
