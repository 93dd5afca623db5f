/* The parts of the CPU back end. `place` is unused: simulated devices are host memory too. */
#ifndef CUMO_CPU_H
#define CUMO_CPU_H
#include <stdalign.h>

#include "backend/backend.h"
#include "base/arithmetic.h"
#include "base/threads/workers.h"
#include "base/thresholds.h"

bool cumo_cpu_map(cumo_call *call, const cumo_program *program);
bool cumo_cpu_reduce(cumo_call *call, const cumo_program *program);
bool cumo_cpu_run_phases(cumo_call *call, int place, const cumo_phases *phases);
bool cumo_cpu_multiply(cumo_call *call, int place, const cumo_product *product);
bool cumo_cpu_sort(cumo_call *call, int place, const cumo_sort *sort);
bool cumo_cpu_scan(cumo_call *call, int place, const cumo_scan *scan);
bool cumo_cpu_select(cumo_call *call, int place, const cumo_selection *selection);
bool cumo_cpu_join(cumo_call *call, int place, const cumo_join *join);
bool cumo_cpu_histogram(cumo_call *call, int place, const cumo_histogram *histogram);
bool cumo_cpu_group_sum(cumo_call *call, int place, const cumo_group_sum *job);

/* Runs the tasks on the workers, outside the engine lock if that many elements make it long work. */
void cumo_cpu_run_tasks(cumo_call *call, cumo_task task, void *job, int64_t count, int64_t elements);

/* The same, but an interrupt may stop them part way, unless the call is committed. Then this fails. */
bool cumo_cpu_try_tasks(cumo_call *call, cumo_task task, void *job, int64_t count, int64_t elements);

/* The same on the caller's thread alone, for tasks that must not run at once. */
bool cumo_cpu_try_tasks_in_turn(cumo_call *call, cumo_task task, void *job, int64_t count, int64_t elements);

/* For a task that may be long by itself. Adds `elements` to its tally, which starts at 0, and asks now and then. */
static inline bool
cumo_cpu_should_stop_after(int64_t *tally, int64_t elements)
{
    *tally += elements;
    if (__builtin_expect(*tally < CUMO_TASK_ELEMENTS, true)) return false;
    *tally = 0;
    return cumo_should_stop();
}

/* Room on the stack, which spares small work an allocation. */
typedef struct {
    alignas(CUMO_CACHE_LINE) char bytes[16384];
} cumo_small_memory;

/* A private area of `bytes`, a multiple of 64, for each worker that may take one of `tasks` tasks.
 * It is `small`, if that is given and has room. */
char *cumo_cpu_worker_memory(cumo_call *call, size_t bytes, int64_t tasks, cumo_small_memory *small);

/* How many rows of this length make one task. */
int64_t cumo_cpu_rows_per_task(int64_t length);

#endif
