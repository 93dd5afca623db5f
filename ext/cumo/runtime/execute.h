/* Runs a plan's kernels: gives each its memory, has a back end launch it, and retires the nodes that it stored. */
#ifndef CUMO_EXECUTE_H
#define CUMO_EXECUTE_H
#include "schedule/plan.h"

/* Schedules it, unless its window is in the cache. After a failure, the nodes of the kernels that did not run are still
 * pending. */
bool cumo_execute(cumo_plan *plan);

/* No interrupt stops a write in place. So on the CPU, long work that costs much more than a copy of its result is
 * staged: computed into fresh memory first, if there is memory to spare. For a job, `time` is in nanoseconds, and
 * `bytes` is how much it writes in place. */
bool cumo_stages_node(cumo_node *node);
bool cumo_stages_job(double time, int place, size_t bytes);

/* After staging has failed: whether that was for want of memory. If so, the error is forgotten. */
bool cumo_staging_gives_way(cumo_call *call);

#endif
