/* Work in which an element's result depends on those before it: sorts, scans and selection.
 * Several axes count as one, in row-major order. Results keep the array's shape. */
#ifndef CUMO_ORDER_H
#define CUMO_ORDER_H
#include "graph/array.h"

/* NaN sorts last. */
cumo_array *cumo_sort_values(cumo_call *call, cumo_array *array, cumo_axis_set axes);

/* The flat position in the array of each element of the sorted result. */
cumo_array *cumo_sort_positions(cumo_call *call, cumo_array *array, cumo_axis_set axes);

/* The running sum or product. */
cumo_array *cumo_accumulate(cumo_call *call, cumo_array *array, cumo_axis_set axes, bool multiplies, bool skips_nan);

/* The flat positions of the set bits, as Int64. Waits to learn how many there are. */
cumo_array *cumo_where(cumo_call *call, cumo_array *bits);

/* Equal values side by side. The arrays are dense, of Int64. */
typedef struct {
    cumo_array *order; /* The values' positions, group by group, and rising within each. */
    cumo_array *ends;  /* The place in `order` of each group's last. */

    /* NULL unless the values are traced, so that nobody can count their groups. There are then as many as there might
     * be, and the last real one repeats to fill them. This has the number of the real group that each is. */
    cumo_array *originals;
} cumo_groups;

/* Groups a one-dimensional array of Int64 in [0, bound). Waits to learn how many groups there are. */
bool cumo_group(cumo_call *call, cumo_array *values, int64_t bound, cumo_groups *groups);

/* The coordinates along an axis that no later one repeats. */
typedef struct {
    cumo_array *coordinates; /* Int64, or NULL if that is all of them. */
    bool is_padded;          /* Nobody has counted them, so the list may name one several times. */
} cumo_survivors;

bool cumo_find_survivors(cumo_call *call, const cumo_axis *axis, cumo_survivors *survivors);

/* The view of those coordinates of an axis. */
cumo_array *cumo_pick_survivors(cumo_call *call, cumo_array *array, int axis, cumo_survivors survivors);

#endif
