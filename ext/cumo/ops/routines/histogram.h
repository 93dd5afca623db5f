/* Counts how often each integer occurs, and folds the values that go with it. */
#ifndef CUMO_HISTOGRAM_H
#define CUMO_HISTOGRAM_H
#include "graph/array.h"

/* Counts along the last axis, or sums the weights, which may be NULL. Waits to learn the largest value. */
cumo_array *cumo_bincount(cumo_call *call, cumo_array *values, cumo_array *weights, int64_t least_bins);

typedef enum { CUMO_BIN_SUM, CUMO_BIN_MIN, CUMO_BIN_MAX } cumo_bin_fold;

/* Folds a vector of real values by bin, or with no values counts, as Int64. Bins outside 0...bin_count are skipped.
 * Sums have 64 bits. Extremes follow the order of a sort. An empty bin of integers has the dtype's opposite end. */
cumo_array *cumo_fold_by_bin(cumo_call *call, cumo_bin_fold fold, cumo_array *bins, cumo_array *values,
                             int64_t bin_count);

#endif
