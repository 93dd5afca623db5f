/* Views that rearrange axes. None computes the array. */
#ifndef CUMO_VIEW_H
#define CUMO_VIEW_H
#include "graph/array.h"

/* Axis i of the view is axis order[i] of the array. */
cumo_array *cumo_permute(cumo_call *call, cumo_array *array, const int *order);

cumo_array *cumo_reverse(cumo_call *call, cumo_array *array, cumo_axis_set reversed);
cumo_array *cumo_expand_dims(cumo_call *call, cumo_array *array, int axis);
cumo_array *cumo_flatten(cumo_call *call, cumo_array *array);

/* The first `count` axes become one. */
cumo_array *cumo_merge_leading_axes(cumo_call *call, cumo_array *array, int count);

/* Replaces two axes with their diagonal, `shift` columns to the right, as the last axis. */
cumo_array *cumo_diagonal(cumo_call *call, cumo_array *array, int64_t shift, int row_axis, int column_axis);

/* Takes out an axis of extent 1, which must not be the only one. Its index table need not have values yet. */
cumo_array *cumo_drop_axis(cumo_call *call, cumo_array *array, int axis);

/* Elements `first` to `first + count - 1` of a one-dimensional array. */
cumo_array *cumo_subrange(cumo_call *call, cumo_array *array, int64_t first, int64_t count);

/* A dense array seen with another shape of the same size. */
cumo_array *cumo_reshape(cumo_call *call, cumo_array *array, const cumo_shape *shape);

/* Finds the one axis that walks the same positions in the same order, if there is one. */
bool cumo_layout_as_one_axis(const cumo_axis *axes, int rank, cumo_axis *merged);

/* The entries of an indexed axis, as an Int64 array. */
cumo_array *cumo_index_entries(cumo_call *call, const cumo_axis *axis);

/* Turns Int64 values in [0, bound), which nothing else will write, into an index. */
cumo_index *cumo_index_of(cumo_call *call, cumo_array *entries, int64_t bound, bool distinct);

#endif
