/* Runs a factorisation on a batch of matrices, and leaves its operands as they are. */
#ifndef CUMO_EXPR_LINALG_H
#define CUMO_EXPR_LINALG_H
#include "backend/jobs/linalg_job.h"
#include "graph/array.h"

#define CUMO_LINALG_MOST_ARRAYS 5

typedef struct {
    int count;
    cumo_array *items[CUMO_LINALG_MOST_ARRAYS];
} cumo_linalg_arrays;

/* Matrices come and go transposed, with their columns along the last axis. Leading axes broadcast.
 * The results are the parts that the routine writes, in the order of its row in linalg.c. */
bool cumo_linalg(cumo_call *call, cumo_linalg_routine routine, cumo_linalg_options options,
                 const cumo_linalg_arrays *operands, cumo_linalg_arrays *results);

#endif
