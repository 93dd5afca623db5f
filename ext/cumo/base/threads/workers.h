/* The host's worker threads. They start on first need, and again in a forked child. */
#ifndef CUMO_WORKERS_H
#define CUMO_WORKERS_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `worker` is below cumo_worker_count(), and no two tasks of one job run with the same at once. */
typedef void (*cumo_task)(void *job, int64_t task, int worker);

/* How many threads may work on a job, its caller included. */
int cumo_worker_count(void);

/* Runs tasks 0 to count - 1 in any order, and returns when all are done, or when the caller should stop. */
void cumo_run_tasks(cumo_task task, void *job, int64_t count);

/* memcpy, shared among the workers when it is large. */
void cumo_copy_bytes(void *target, const void *source, size_t bytes);

#endif
