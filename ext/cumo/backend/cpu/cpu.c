#include "backend/cpu/cpu.h"

#include <stdio.h>
#include <string.h>

#include "backend/cpu/kernels/loops/loops.h"
#include "backend/cpu/libraries/blas.h"
#include "base/thresholds.h"

typedef struct {
    cumo_task task;
    void *job;
    int64_t count;
} task_list;

static void
run_task_list(void *list)
{
    const task_list *tasks = list;
    cumo_run_tasks(tasks->task, tasks->job, tasks->count);
}

static bool
run_if_short(cumo_task task, void *job, int64_t count, int64_t elements)
{
    if (elements >= CUMO_LONG_WORK_ELEMENTS) return false;
    for (int64_t i = 0; i < count; i++) task(job, i, 0);
    return true;
}

void
cumo_cpu_run_tasks(cumo_call *call, cumo_task task, void *job, int64_t count, int64_t elements)
{
    if (!run_if_short(task, job, count, elements))
        cumo_call_unlocked(call, run_task_list, &(task_list){task, job, count});
}

bool
cumo_cpu_try_tasks(cumo_call *call, cumo_task task, void *job, int64_t count, int64_t elements)
{
    if (run_if_short(task, job, count, elements)) return true;
    return (elements < CUMO_PRECIOUS_ELEMENTS || cumo_call_require_deputy(call)) &&
           cumo_call_stoppable(call, run_task_list, &(task_list){task, job, count});
}

static void
run_in_turn(void *list, int64_t task, int worker)
{
    const task_list *tasks = list;
    for (int64_t i = 0; i < tasks->count && !cumo_should_stop(); i++) tasks->task(tasks->job, i, worker);
}

bool
cumo_cpu_try_tasks_in_turn(cumo_call *call, cumo_task task, void *job, int64_t count, int64_t elements)
{
    return cumo_cpu_try_tasks(call, run_in_turn, &(task_list){task, job, count}, 1, elements);
}

char *
cumo_cpu_worker_memory(cumo_call *call, size_t bytes, int64_t tasks, cumo_small_memory *small)
{
    if (small && tasks == 1 && bytes <= sizeof small->bytes) return small->bytes;
    int64_t workers = tasks == 1 ? 1 : cumo_min(tasks, cumo_worker_count());
    char *memory = cumo_scratch(call, bytes * (size_t)workers + CUMO_CACHE_LINE);
    return memory ? memory + (-(uintptr_t)memory & (CUMO_CACHE_LINE - 1)) : NULL;
}

int64_t
cumo_cpu_rows_per_task(int64_t length)
{
    return cumo_ceil_div(CUMO_TASK_ELEMENTS, length);
}

typedef struct {
    void *target;
    const void *source;
    size_t bytes;
} copy_job;

static void
copy_all(void *job)
{
    const copy_job *copy = job;
    cumo_copy_bytes(copy->target, copy->source, copy->bytes);
}

static bool
copy(cumo_call *call, int place, void *target, const void *source, size_t bytes)
{
    if (bytes >= CUMO_MIB(1)) return cumo_call_stoppable(call, copy_all, &(copy_job){target, source, bytes});
    memcpy(target, source, bytes);
    return true;
}

static bool
copy_across(cumo_call *call, int place, const cumo_crossing *job)
{
    return copy(call, place, job->target, job->source, job->bytes);
}

static bool
read_file(cumo_call *call, int place, const cumo_file_read *job)
{
    return cumo_call_stoppable(call, cumo_file_read_all, (void *)job);
}

static bool
synchronize(cumo_call *call, int place)
{
    return true;
}

static bool
run(cumo_call *call, int place, const cumo_program *program)
{
    return cumo_program_reduces(program) ? cumo_cpu_reduce(call, program) : cumo_cpu_map(call, program);
}

const cumo_backend cumo_cpu_backend = {
    .name = "cpu",
    .allocator = &cumo_host_allocator,
    .upload = copy,
    .download = copy,
    .copy_across = copy_across,
    .read_file = read_file,
    .synchronize = synchronize,
    .run = run,
    .run_phases = cumo_cpu_run_phases,
    .multiply = cumo_cpu_multiply,
    .sort = cumo_cpu_sort,
    .scan = cumo_cpu_scan,
    .select = cumo_cpu_select,
    .join = cumo_cpu_join,
    .histogram = cumo_cpu_histogram,
    .group_sum = cumo_cpu_group_sum,
    .linalg = cumo_cpu_linalg,
    .neural = cumo_cpu_neural,
    .sparse = cumo_cpu_sparse,
    .launch = cumo_cpu_launch,
    .stream = cumo_cpu_stream,
    .feed = cumo_cpu_feed,
    .collective = cumo_cpu_collective,
};

void
cumo_cpu_describe(char *text, size_t capacity)
{
    int threads = cumo_worker_count();
    snprintf(text, capacity, "%d thread%s, %s, %s", threads, threads == 1 ? "" : "s", cumo_loop_isa_name(),
             cumo_blas_name());
}
