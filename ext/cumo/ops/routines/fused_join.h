/* Concatenations that are recorded as ordinary nodes, so that they share kernels with their parts or their readers. */
#ifndef CUMO_FUSED_JOIN_H
#define CUMO_FUSED_JOIN_H
#include "graph/array.h"

/* The parts are not empty, and fit `shape` along `axis`. NULL with no error if a launch of its own does better. */
cumo_array *cumo_record_join(cumo_call *call, cumo_array *const *parts, int64_t count, int axis, cumo_layout *shape,
                             cumo_dtype dtype);

#endif
