#include "base/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void
clear_index(void *object)
{
    cumo_release(((cumo_index *)object)->table);
}

cumo_index *
cumo_index_new(cumo_call *call, cumo_storage *table, int64_t bound, bool distinct)
{
    cumo_index *index = table ? cumo_new(call, sizeof *index, clear_index) : NULL;
    if (!index) return NULL;
    index->table = cumo_retain(table);
    index->step = 1;
    index->bound = bound;
    index->distinct = distinct;
    return index;
}

static void
clear_layout(void *object)
{
    cumo_layout *layout = object;
    for (int i = 0; i < layout->rank; i++) cumo_release(layout->axes[i].index);
}

static cumo_shape_text
describe_axes(const cumo_axis *axes, int rank)
{
    cumo_shape_text shape = {"["};
    size_t length = 1;
    for (int i = 0; i < rank; i++) {
        if (length > sizeof shape.text - 32) {
            length += (size_t)snprintf(shape.text + length, sizeof shape.text - length, ",...");
            break;
        }
        length += (size_t)snprintf(shape.text + length, sizeof shape.text - length, i ? ",%" PRId64 : "%" PRId64,
                                   axes[i].extent);
    }
    shape.text[length] = ']';
    return shape;
}

/* Empty axes count as 1 here, so that no product of extents can overflow later. */
static bool
check_extents(cumo_call *call, const cumo_axis *axes, int rank)
{
    if (rank > CUMO_MAX_RANK) {
        return cumo_fail(call, CUMO_ERROR_ARGUMENT, "too many dimensions: %d, where the limit is %d", rank,
                         CUMO_MAX_RANK);
    }
    int64_t product = 1;
    for (int i = 0; i < rank; i++) {
        if (axes[i].extent < 0) {
            return cumo_fail(call, CUMO_ERROR_ARGUMENT, "shape %s has a negative size", describe_axes(axes, rank).text);
        }
        if (axes[i].extent > 0 &&
            (__builtin_mul_overflow(product, axes[i].extent, &product) || product > CUMO_MAX_ELEMENTS)) {
            return cumo_fail(call, CUMO_ERROR_ARGUMENT, "shape %s has more than 2**55 elements",
                             describe_axes(axes, rank).text);
        }
    }
    return true;
}

cumo_layout *
cumo_layout_new(cumo_call *call, const cumo_axis *axes, int rank, int64_t offset)
{
    if (!check_extents(call, axes, rank)) return NULL;
    cumo_layout *layout = cumo_new(call, sizeof *layout + (size_t)rank * sizeof *axes, clear_layout);
    if (!layout) return NULL;
    layout->rank = rank;
    layout->offset = offset;
    layout->size = 1;
    layout->dense = layout->canonical = true;
    for (int i = rank - 1; i >= 0; i--) {
        layout->axes[i] = axes[i];
        cumo_retain(axes[i].index);
        if (axes[i].index || axes[i].stride != layout->size) layout->canonical = false;
        if (axes[i].index || (axes[i].extent != 1 && axes[i].stride != layout->size)) layout->dense = false;
        layout->size *= axes[i].extent;
    }
    return layout;
}

cumo_layout *
cumo_layout_dense(cumo_call *call, const cumo_shape *shape, int64_t offset)
{
    cumo_axis axes[CUMO_MAX_RANK];
    uint64_t stride = 1; /* May wrap for a shape that is then refused. */
    for (int i = shape->rank - 1; i >= 0; i--) {
        axes[i] = (cumo_axis){.extent = shape->extents[i], .stride = (int64_t)stride};
        stride *= (uint64_t)shape->extents[i];
    }
    return cumo_layout_new(call, axes, shape->rank, offset);
}

cumo_layout *
cumo_layout_compact(cumo_call *call, cumo_layout *layout)
{
    if (!layout || (layout->canonical && layout->offset == 0)) return layout;
    cumo_shape shape = cumo_layout_shape(layout);
    return cumo_layout_dense(call, &shape, 0);
}

cumo_layout *
cumo_layout_point(void)
{
    static cumo_layout point = {.object = {.references = 1}, .dense = true, .canonical = true, .size = 1};
    return &point;
}

cumo_axis
cumo_layout_broadcast_axis(const cumo_layout *layout, int rank, int axis)
{
    int own = axis - (rank - layout->rank);
    if (own < 0 || (layout->axes[own].extent == 1 && !layout->axes[own].index)) return (cumo_axis){.extent = 1};
    return layout->axes[own];
}

cumo_layout *
cumo_layout_broadcast(cumo_call *call, cumo_layout *a, cumo_layout *b)
{
    if (!a || !b) return NULL;
    if (b->rank == 0 || cumo_layout_same_shape(a, b)) return cumo_layout_compact(call, a);
    if (a->rank == 0) return cumo_layout_compact(call, b);

    cumo_shape shape = {.rank = a->rank > b->rank ? a->rank : b->rank};
    for (int i = 0; i < shape.rank; i++) {
        int64_t left = cumo_layout_broadcast_axis(a, shape.rank, i).extent;
        int64_t right = cumo_layout_broadcast_axis(b, shape.rank, i).extent;
        if (left != right && left != 1 && right != 1) {
            return cumo_fail_null(call, CUMO_ERROR_SHAPE, "shapes %s and %s do not broadcast",
                                  cumo_layout_describe(a).text, cumo_layout_describe(b).text);
        }
        shape.extents[i] = left == 1 ? right : left;
    }
    return cumo_layout_dense(call, &shape, 0);
}

cumo_layout *
cumo_layout_stretch(cumo_call *call, const cumo_layout *layout, const cumo_layout *shape)
{
    cumo_axis axes[CUMO_MAX_RANK] = {{0}};
    int rank = shape->rank;
    int64_t offset = layout->offset;
    for (int i = 0; i < rank; i++) {
        axes[i] = cumo_layout_broadcast_axis(layout, shape->rank, i);
        if (axes[i].extent == shape->axes[i].extent) continue;
        if (!cumo_axis_slice(call, &axes[i], 0, shape->axes[i].extent, 0, &offset)) return NULL;
    }
    return cumo_layout_new(call, axes, rank, offset);
}

bool
cumo_axis_slice(cumo_call *call, cumo_axis *axis, int64_t first, int64_t count, int64_t step, int64_t *offset)
{
    if (count <= 1 && step != 1) step = 0; /* A step that is never taken may be too large to multiply. */
    if (count == 0) first = 0;
    axis->extent = count;
    if (!axis->index) {
        *offset += first * axis->stride;
        axis->stride *= step;
        return true;
    }
    const cumo_index *whole = axis->index;
    axis->index = cumo_index_new(call, whole->table, whole->bound, count <= 1 || (whole->distinct && step != 0));
    if (!axis->index) return false;
    axis->index->start = whole->start + first * whole->step;
    axis->index->step = whole->step * step;
    return true;
}

bool
cumo_axis_resolve(cumo_call *call, int64_t number, int rank, int *axis)
{
    if (number < -rank || number >= rank) {
        return cumo_fail(call, CUMO_ERROR_DIMENSION, "axis %" PRId64 " is out of range for %d dimensions", number,
                         rank);
    }
    *axis = (int)(number < 0 ? number + rank : number);
    return true;
}

cumo_shape
cumo_layout_shape(const cumo_layout *layout)
{
    cumo_shape shape;
    shape.rank = layout->rank;
    for (int i = 0; i < layout->rank; i++) shape.extents[i] = layout->axes[i].extent;
    return shape;
}

cumo_shape_text
cumo_layout_describe(const cumo_layout *layout)
{
    return describe_axes(layout->axes, layout->rank);
}

bool
cumo_layout_same_shape(const cumo_layout *a, const cumo_layout *b)
{
    if (a->rank != b->rank) return false;
    for (int i = 0; i < a->rank; i++) {
        if (a->axes[i].extent != b->axes[i].extent) return false;
    }
    return true;
}

bool
cumo_layout_has_index(const cumo_layout *layout)
{
    for (int i = 0; i < layout->rank; i++) {
        if (layout->axes[i].index) return true;
    }
    return false;
}
