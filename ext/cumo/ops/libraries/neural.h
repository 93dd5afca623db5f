/* Runs neural network primitives on arrays. */
#ifndef CUMO_EXPR_NEURAL_H
#define CUMO_EXPR_NEURAL_H
#include "backend/jobs/neural_job.h"
#include "graph/array.h"

/* Whether a job can use the array where it lies. */
bool cumo_neural_takes(const cumo_array *array, cumo_dtype dtype);

/* Completes the job with the arrays, one or NULL for each tensor, and runs it.
 * Those that it writes must be such as it takes. The others are converted as needed. */
bool cumo_neural_run(cumo_call *call, cumo_neural_job layer, cumo_array **arrays);

/* Fails if the current device lacks its library. */
bool cumo_neural_start(cumo_call *call);

#endif
