/* Sums of groups of rows, in an order that depends on the sizes alone, so that they repeat on every back end.
 *
 * The rows are listed group by group, and the list is cut into chunks. A group's rows in its first chunk add up to its
 * total. Those in each later chunk add up to that chunk's carry, and the carries then join the total in turn. */
#ifndef CUMO_GROUP_SUM_JOB_H
#define CUMO_GROUP_SUM_JOB_H
#include "base/dtype.h"

typedef struct {
    cumo_dtype dtype; /* Of the values: real, and 32 or 64 bits wide. Totals and carries have 64. */
    int64_t rows, width, groups, chunk_rows;
    const void *values;   /* Dense [rows][width]. */
    const int64_t *order; /* The list of rows. */
    const int64_t *ends;  /* The place in the list of each group's last row. */
    void *totals;         /* [groups][width] */
    void *carries;        /* [chunks][width] */

    /* A replay on the host then gives the bits of ops/host_sums.c, which a plain call takes there. */
    bool is_one_chunk_on_host;
} cumo_group_sum;

#ifdef __CUDACC__
#define CUMO_GROUP_FUNCTION static __device__ inline
#else
#define CUMO_GROUP_FUNCTION static inline
#endif

CUMO_GROUP_FUNCTION int64_t
cumo_group_start(const cumo_group_sum *job, int64_t group)
{
    return group == 0 ? 0 : job->ends[group - 1] + 1;
}

/* The group that holds a place in the list. */
CUMO_GROUP_FUNCTION int64_t
cumo_group_at(const cumo_group_sum *job, int64_t place)
{
    int64_t low = 0;
    for (int64_t high = job->groups - 1; low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (job->ends[middle] < place) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

#endif
