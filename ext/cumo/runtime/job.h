/* How an op describes work that is no program. It fills in the back end's struct, except for the addresses, and says
 * which array stands behind each address field:
 *
 *     cumo_scan scan = {...};
 *     cumo_job job;
 *     cumo_job_start(&job, call, CUMO_PRIMITIVE_SCAN, &scan, place);
 *     cumo_job_reads(&job, &scan.source, source);
 *     cumo_array *result = cumo_job_makes(&job, &scan.result, dtype, shape);
 *     return cumo_job_run(&job) ? result : NULL;
 *
 * A field gets the address of its array's first element. A NULL array makes the job fail, so calls need no checks. */
#ifndef CUMO_RUNTIME_JOB_H
#define CUMO_RUNTIME_JOB_H
#include "graph/node.h"

#define CUMO_JOB_INLINE_PORTS 16

typedef enum {
    CUMO_PORT_READS,
    CUMO_PORT_FILLS,   /* It writes every element, and reads none first. So new memory need not be cleared. */
    CUMO_PORT_UPDATES, /* It changes elements where users see them. What was never filled starts as zeros. */
    CUMO_PORT_REUSES,  /* It changes a copy that the op has made for it. */
} cumo_port_role;

typedef struct {
    void *field;
    const cumo_array *array;
    cumo_port_role role;
    cumo_storage *fresh; /* What the array's buffer gets once the job has succeeded. */
} cumo_port;

typedef struct {
    cumo_call *call;
    cumo_primitive primitive;
    int place;
    void *description;

    /* The op may change these. */
    size_t description_bytes; /* More than the struct's, if a table follows it. */
    cumo_job_table table;
    bool cannot_wait; /* As when the description points at a status that the op reads afterwards. */
    double
        device_work;  /* A device's time beyond one pass over the arrays, in the bytes that it would move meanwhile. */
    double host_time; /* In nanoseconds. A long job that writes in place is staged, so that it can be interrupted. */

    bool has_failed;
    int port_count, port_capacity;
    cumo_port *ports;
    cumo_port inline_ports[CUMO_JOB_INLINE_PORTS];
} cumo_job;

void cumo_job_start(cumo_job *job, cumo_call *call, cumo_primitive primitive, void *description, int place);

/* The array has elements and no index table, and a Bit array starts a word. */
void cumo_job_uses(cumo_job *job, void *field, const cumo_array *array, cumo_port_role role);

static inline void
cumo_job_reads(cumo_job *job, void *field, const cumo_array *array)
{
    cumo_job_uses(job, field, array, CUMO_PORT_READS);
}

/* Returns a new dense array that the job fills. It can be read once cumo_job_run has succeeded. */
cumo_array *cumo_job_makes(cumo_job *job, void *field, cumo_dtype dtype, cumo_layout *shape);

/* A device's short job of one new result becomes a due node. Any other runs at once, after a plan for its operands. */
bool cumo_job_run(cumo_job *job);

/* The two halves of running at once, for an op that has a step of its own to take once all the memory is there. */
bool cumo_job_bind(cumo_job *job);
bool cumo_job_launch(cumo_job *job);

/* Runs a node's job, whose operands are computed, and retires the node. */
bool cumo_job_execute(cumo_call *call, cumo_node *node);

/* Fails if the place lacks the primitive's library. */
bool cumo_require_library(cumo_call *call, cumo_primitive primitive, int place);

/* For a loop of the host's own that changes an array in place: its address at `place`, where no pending expression will
 * see the change. What was never filled starts as zeros. Afterwards, cumo_job_target_finish makes other copies stale.
 * If the array is pinned at another place, it sends the change there, and a failure of that fails the call. */
void *cumo_job_target_start(cumo_call *call, const cumo_array *array, int place);
void cumo_job_target_finish(const cumo_array *array, int place);

#endif
