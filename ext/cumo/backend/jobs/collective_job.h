/* Moves arrays between the ranks of a job, which have already agreed on the routine and the sizes.
 * The caller runs one job at a time. A device queues it on its stream, through NCCL. The host works on it through MPI
 * for a moment, and then needs CUMO_COLLECTIVE_RESUME jobs until it has finished: until then, or for ever if it
 * never does, the memory belongs to MPI. */
#ifndef CUMO_COLLECTIVE_JOB_H
#define CUMO_COLLECTIVE_JOB_H
#include "base/dtype.h"
#include "base/threads/call.h"

#define CUMO_NO_RANK (-1)
#define CUMO_MEETING_BYTES 128

typedef enum {
    CUMO_COLLECTIVE_BROADCAST,      /* From `from`, which alone has a source. */
    CUMO_COLLECTIVE_ALL_REDUCE,     /* Source and target are of one size. */
    CUMO_COLLECTIVE_ALL_GATHER,     /* The target holds a source for each rank. */
    CUMO_COLLECTIVE_REDUCE_SCATTER, /* The source holds a target for each rank. */
    CUMO_COLLECTIVE_EXCHANGE, /* The source goes to `to` while the target comes from `from`. Either may be none. */
    CUMO_COLLECTIVE_RESUME,

    /* A device's link to the other ranks' devices. */
    CUMO_COLLECTIVE_LOAD,       /* Opens the library. */
    CUMO_COLLECTIVE_INVITE,     /* One rank fills `meeting`. */
    CUMO_COLLECTIVE_CONNECT,    /* Every rank brings that `meeting`, and waits for the others. */
    CUMO_COLLECTIVE_DISCONNECT, /* The device has finished its work. */
} cumo_collective_routine;

/* In NCCL's order. */
typedef enum { CUMO_FOLD_SUM, CUMO_FOLD_PROD, CUMO_FOLD_MAX, CUMO_FOLD_MIN, CUMO_FOLD_COUNT } cumo_fold;

typedef struct {
    cumo_collective_routine routine;
    cumo_fold fold;
    cumo_dtype dtype; /* Of a reduction: Int32, Int64, SFloat or DFloat. */
    const char *source;
    char *target;
    size_t source_bytes, target_bytes;
    int to, from;
    bool *has_finished; /* For the host. */

    const char *library; /* A path, or NULL to search. */
    char *meeting;
    int rank, size;

    double bytes; /* For the profiler. */
} cumo_collective_job;

bool cumo_cpu_collective(cumo_call *call, int place, const cumo_collective_job *job);
bool cumo_cuda_collective(cumo_call *call, int place, const cumo_collective_job *job);

#endif
