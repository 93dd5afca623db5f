/* Counts how often each integer occurs. */
#ifndef CUMO_HISTOGRAM_H
#define CUMO_HISTOGRAM_H
#include "core/array.h"

/* Counts along the last axis, or sums the weights, which may be NULL. Waits to learn the largest value. */
cumo_array *cumo_bincount(cumo_call *call, cumo_array *values, cumo_array *weights, int64_t least_bins);

#endif
