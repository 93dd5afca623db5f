/* The arrays of collective jobs. None is empty, and none is Bit. */
#ifndef CUMO_EXPR_COLLECTIVE_H
#define CUMO_EXPR_COLLECTIVE_H
#include "backend/jobs/collective_job.h"
#include "graph/array.h"

/* A dense copy on the host that shares nothing, so no other thread can move its memory while MPI reads it. */
cumo_array *cumo_collective_snapshot(cumo_call *call, cumo_array *array);

/* A new array at `place`, for a job to fill. */
cumo_array *cumo_collective_target(cumo_call *call, cumo_dtype dtype, const cumo_shape *shape, int place);

/* A deferred copy of the elements from `first` on, in any shape. Unlike the rest, it takes empty arrays. */
cumo_array *cumo_collective_part(cumo_call *call, cumo_array *array, int64_t first, const cumo_shape *shape);

/* Supplies the job's memory and dtype, and runs it. Either array may be NULL. Unsigned integers are reduced as signed
 * ones, and complex numbers part by part. */
bool cumo_collective_run(cumo_call *call, cumo_collective_job transfer, cumo_array *source, const cumo_array *target,
                         int place);

#endif
