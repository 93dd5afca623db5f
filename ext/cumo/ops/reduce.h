/* Reductions. They are recorded like any op, unless the result is awaited or the work is little. */
#ifndef CUMO_REDUCE_H
#define CUMO_REDUCE_H
#include "graph/array.h"
#include "kernel/reduction.h"

typedef struct {
    cumo_axis_set axes;
    bool keepdims;
    bool nan;
    bool flat_positions; /* Arg reductions count through the whole array, not through the reduced axes. */
    bool gives_number;   /* The result goes to Ruby, and so is not rounded to a half. */
    bool is_awaited;     /* The result is about to be read. */
} cumo_reduce_options;

/* `factor` is for MULSUM alone. MINMAX has two results, and the rest one. */
bool cumo_reduce(cumo_call *call, cumo_reduction reduction, cumo_array *array, cumo_array *factor,
                 cumo_reduce_options options, cumo_array **results);

/* These three wait for their answer. The first is for a reduction that has one result, of one element, which
 * it does not round to a half. */
bool cumo_reduce_to_scalar(cumo_call *call, cumo_reduction reduction, cumo_array *array, cumo_array *factor,
                           cumo_reduce_options options, cumo_scalar *value);
bool cumo_any(cumo_call *call, cumo_array *bits, bool *any);
bool cumo_count(cumo_call *call, cumo_array *bits, int64_t *count);

/* The compact layout in which the given axes have an extent of 1, or are left out. */
cumo_layout *cumo_without_axes(cumo_call *call, const cumo_layout *layout, cumo_axis_set axes, bool keepdims);

/* Fails, as Numo does, on an array with no elements. */
bool cumo_require_elements(cumo_call *call, const cumo_layout *layout);

#endif
