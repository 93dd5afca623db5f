/* Work in which an element's result depends on those before it: sorts, scans and selection.
 * Several axes count as one, in row-major order. Results keep the array's shape. */
#ifndef CUMO_ORDER_H
#define CUMO_ORDER_H
#include "core/array.h"

/* NaN sorts last. */
cumo_array *cumo_sort_values(cumo_call *call, cumo_array *array, cumo_axis_set axes);

/* The flat position in the array of each element of the sorted result. */
cumo_array *cumo_sort_positions(cumo_call *call, cumo_array *array, cumo_axis_set axes);

/* The running sum or product. */
cumo_array *cumo_accumulate(cumo_call *call, cumo_array *array, cumo_axis_set axes, bool multiplies, bool skips_nan);

/* The flat positions of the set bits, as Int64. Waits to learn how many there are. */
cumo_array *cumo_where(cumo_call *call, cumo_array *bits);

/* The position of the last occurrence of each value of a one-dimensional array, as Int64.
 * The values are Int64 too, lie in [0, bound), and are not seen through an index. */
cumo_array *cumo_last_occurrences(cumo_call *call, cumo_array *values, int64_t bound);

#endif
