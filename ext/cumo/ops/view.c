#include "ops/view.h"

#include <inttypes.h>

#include "base/overlap.h"
#include "ops/apply.h"
#include "runtime/flush.h"

static cumo_array *
view_of(cumo_call *call, cumo_array *array, const cumo_axis *axes, int rank, int64_t offset)
{
    return cumo_array_view(call, array, cumo_layout_new(call, axes, rank, offset));
}

cumo_array *
cumo_permute(cumo_call *call, cumo_array *array, const int *order)
{
    if (!array) return NULL;
    cumo_axis axes[CUMO_MAX_RANK];
    for (int i = 0; i < array->layout->rank; i++) axes[i] = array->layout->axes[order[i]];
    return view_of(call, array, axes, array->layout->rank, array->layout->offset);
}

cumo_array *
cumo_reverse(cumo_call *call, cumo_array *array, cumo_axis_set reversed)
{
    cumo_axis axes[CUMO_MAX_RANK];
    int64_t offset = array->layout->offset;
    for (int i = 0; i < array->layout->rank; i++) {
        axes[i] = array->layout->axes[i];
        int64_t extent = axes[i].extent;
        if ((reversed >> i & 1) && !cumo_axis_slice(call, &axes[i], extent - 1, extent, -1, &offset)) return NULL;
    }
    return view_of(call, array, axes, array->layout->rank, offset);
}

cumo_array *
cumo_expand_dims(cumo_call *call, cumo_array *array, int axis)
{
    const cumo_layout *layout = array->layout;
    cumo_axis axes[CUMO_MAX_RANK + 1];
    for (int i = 0; i < layout->rank; i++) axes[i < axis ? i : i + 1] = layout->axes[i];
    axes[axis] = (cumo_axis){.extent = 1};
    return view_of(call, array, axes, layout->rank + 1, layout->offset);
}

cumo_array *
cumo_subrange(cumo_call *call, cumo_array *array, int64_t first, int64_t count)
{
    if (!array) return NULL;
    cumo_axis axis = array->layout->axes[0];
    int64_t offset = array->layout->offset;
    return cumo_axis_slice(call, &axis, first, count, 1, &offset) ? view_of(call, array, &axis, 1, offset) : NULL;
}

cumo_array *
cumo_reshape(cumo_call *call, cumo_array *array, const cumo_shape *shape)
{
    return array ? cumo_array_view(call, array, cumo_layout_dense(call, shape, array->layout->offset)) : NULL;
}

cumo_array *
cumo_index_entries(cumo_call *call, const cumo_axis *axis)
{
    const cumo_index *index = axis->index;
    cumo_layout *layout = cumo_layout_new(call, &(cumo_axis){axis->extent, index->step, NULL}, 1, index->start);
    cumo_layout *whole = cumo_layout_dense(call, &(cumo_shape){1, {index->table->count}}, 0);
    return cumo_array_view(call, cumo_array_of_storage(call, index->table, whole), layout);
}

cumo_index *
cumo_index_of(cumo_call *call, cumo_array *entries, int64_t bound, bool distinct)
{
    cumo_array *dense = cumo_as_dense(call, entries, CUMO_INT64);
    cumo_index *index = cumo_index_new(call, cumo_evaluate(call, dense), bound, distinct);
    if (index) index->start = dense->layout->offset;
    return index;
}

/* Replaces axes that no stride can describe with one that lists their positions. */
static bool
tabulate(cumo_call *call, const cumo_axis *axes, int rank, cumo_axis *listed, int64_t *offset)
{
    cumo_layout *relative = cumo_layout_new(call, axes, rank, 0);
    if (!relative) return false;
    cumo_span span = cumo_layout_span(relative);
    cumo_array *positions = cumo_array_of_positions(call, cumo_layout_new(call, axes, rank, -span.low));
    cumo_index *index = cumo_index_of(call, positions, span.high - span.low + 1, cumo_layout_is_distinct(relative));
    *listed = (cumo_axis){relative->size, 1, index};
    *offset += span.low;
    return index != NULL;
}

bool
cumo_layout_as_one_axis(const cumo_axis *axes, int rank, cumo_axis *merged)
{
    *merged = (cumo_axis){.extent = 1, .stride = 1};
    for (int i = 0; i < rank; i++) {
        if (axes[i].extent == 1 && !axes[i].index) continue;
        bool is_first = merged->extent == 1 && !merged->index;
        if (!is_first && (merged->index || axes[i].index || merged->stride != axes[i].stride * axes[i].extent))
            return false;
        *merged = (cumo_axis){merged->extent * axes[i].extent, axes[i].stride, axes[i].index};
    }
    return true;
}

cumo_array *
cumo_merge_leading_axes(cumo_call *call, cumo_array *array, int count)
{
    const cumo_layout *layout = array->layout;
    cumo_axis axes[CUMO_MAX_RANK + 1];
    int64_t offset = layout->offset;
    axes[0] = (cumo_axis){.stride = 1};
    if (layout->size > 0 && !cumo_layout_as_one_axis(layout->axes, count, axes) &&
        !tabulate(call, layout->axes, count, axes, &offset)) {
        return NULL;
    }
    for (int i = count; i < layout->rank; i++) axes[1 + i - count] = layout->axes[i];
    return view_of(call, array, axes, 1 + layout->rank - count, offset);
}

cumo_array *
cumo_flatten(cumo_call *call, cumo_array *array)
{
    return array ? cumo_merge_leading_axes(call, array, array->layout->rank) : NULL;
}

/* The axis that moves along both of two axes of one extent. An indexed `columns` may also have extent 1. */
static bool
join(cumo_call *call, cumo_axis rows, cumo_axis columns, cumo_axis *joined, int64_t *offset)
{
    *joined = (cumo_axis){rows.extent, rows.stride + columns.stride, NULL};
    if (!rows.index && !columns.index) return true;

    cumo_array *parts[2];
    cumo_span spans[2];
    for (int i = 0; i < 2; i++) {
        cumo_layout *relative = cumo_layout_new(call, i == 0 ? &rows : &columns, 1, 0);
        if (!relative) return false;
        spans[i] = cumo_layout_span(relative);
        parts[i] = cumo_array_of_positions(call, cumo_layout_new(call, relative->axes, 1, -spans[i].low));
        *offset += spans[i].low;
    }
    int64_t bound = spans[0].high - spans[0].low + spans[1].high - spans[1].low + 1;
    joined->stride = 1;
    joined->index = cumo_index_of(call, cumo_binary(call, CUMO_OP_ADD, parts[0], parts[1]), bound, false);
    return joined->index != NULL;
}

cumo_array *
cumo_drop_axis(cumo_call *call, cumo_array *array, int axis)
{
    const cumo_layout *layout = array->layout;
    cumo_axis axes[CUMO_MAX_RANK];
    int64_t offset = layout->offset;
    if (layout->rank < 2 || layout->axes[axis].extent != 1)
        return cumo_fail_null(call, CUMO_ERROR_SHAPE, "shape %s needs its axis %d", cumo_layout_describe(layout).text,
                              axis);
    for (int i = 0; i < layout->rank - 1; i++) axes[i] = layout->axes[i < axis ? i : i + 1];
    if (layout->size == 0 || !layout->axes[axis].index) return view_of(call, array, axes, layout->rank - 1, offset);

    /* The outermost axis takes the position on, which leaves the inner ones their strides. */
    bool distinct = cumo_layout_is_distinct(layout);
    if (!join(call, axes[0], layout->axes[axis], &axes[0], &offset)) return NULL;
    axes[0].index->distinct = distinct;
    return view_of(call, array, axes, layout->rank - 1, offset);
}

cumo_array *
cumo_diagonal(cumo_call *call, cumo_array *array, int64_t shift, int row_axis, int column_axis)
{
    const cumo_layout *layout = array->layout;
    cumo_axis rows = layout->axes[row_axis];
    cumo_axis columns = layout->axes[column_axis];
    if (shift >= columns.extent || shift <= -rows.extent) {
        return cumo_fail_null(call, CUMO_ERROR_ARGUMENT, "diagonal offset %" PRId64 " is out of range for shape %s",
                              shift, cumo_layout_describe(layout).text);
    }
    int64_t first_row = shift < 0 ? -shift : 0;
    int64_t first_column = shift > 0 ? shift : 0;
    int64_t count = rows.extent - first_row < columns.extent - first_column ? rows.extent - first_row
                                                                            : columns.extent - first_column;
    cumo_axis axes[CUMO_MAX_RANK];
    int rank = 0;
    for (int i = 0; i < layout->rank; i++) {
        if (i != row_axis && i != column_axis) axes[rank++] = layout->axes[i];
    }
    int64_t offset = layout->offset;
    bool joined = cumo_axis_slice(call, &rows, first_row, count, 1, &offset) &&
                  cumo_axis_slice(call, &columns, first_column, count, 1, &offset) &&
                  join(call, rows, columns, &axes[rank], &offset);
    return joined ? view_of(call, array, axes, rank + 1, offset) : NULL;
}
