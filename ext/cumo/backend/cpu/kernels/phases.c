/* Takes each task's rows through all the phases, while they are in its cache. */
#include "backend/cpu/kernels/phases.h"

typedef struct {
    cumo_cpu_phase phases[CUMO_MOST_PHASES];
    int count;
    int64_t rows, rows_per_task;
} phases_job;

static void
run_rows(void *argument, int64_t task, int worker)
{
    const phases_job *job = argument;
    int64_t first = task * job->rows_per_task;
    int64_t end = cumo_min(first + job->rows_per_task, job->rows);
    for (int i = 0; i < job->count; i++) job->phases[i].run(job->phases[i].job, worker, first, end);
}

bool
cumo_cpu_run_phases(cumo_call *call, int place, const cumo_phases *phases)
{
    int64_t work = 1;
    for (int i = 0; i < phases->count; i++) work = cumo_max(work, phases->programs[i]->size);
    phases_job job = {.count = phases->count, .rows = phases->rows};
    job.rows_per_task = cumo_cpu_rows_per_task(work / job.rows);
    int64_t tasks = cumo_ceil_div(job.rows, job.rows_per_task);
    for (int i = 0; i < job.count; i++) {
        const cumo_program *program = phases->programs[i];
        if (!(cumo_program_reduces(program) ? cumo_cpu_prepare_reduction(call, program, tasks, &job.phases[i])
                                            : cumo_cpu_prepare_map(call, program, job.rows, tasks, &job.phases[i])))
            return false;
        if (job.phases[i].has_loop) work = cumo_max(work, CUMO_LONG_WORK_ELEMENTS);
    }
    return cumo_cpu_try_tasks(call, run_rows, &job, tasks, work);
}
