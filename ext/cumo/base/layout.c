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

/* Its axes are left to the caller. */
static inline cumo_layout *
start_layout(cumo_call *call, int rank, int64_t offset)
{
    cumo_layout *layout = cumo_new_with_tail(call, sizeof *layout, (size_t)rank * sizeof(cumo_axis), NULL);
    if (!layout) return NULL;
    layout->rank = rank;
    layout->offset = offset;
    return layout;
}

cumo_layout *
cumo_layout_new(cumo_call *call, const cumo_axis *axes, int rank, int64_t offset)
{
    cumo_layout *layout = check_extents(call, axes, rank) ? start_layout(call, rank, offset) : NULL;
    if (!layout) return NULL;
    int64_t size = 1;
    bool dense = true;
    bool canonical = true;
    for (int i = rank - 1; i >= 0; i--) {
        int64_t extent = axes[i].extent;
        layout->axes[i].extent = extent;
        layout->axes[i].stride = axes[i].stride;
        layout->axes[i].index = cumo_retain(axes[i].index);
        if (axes[i].index) layout->object.clear = clear_layout;
        canonical &= !axes[i].index && axes[i].stride == size;
        dense &= !axes[i].index && (extent == 1 || axes[i].stride == size);
        size *= extent;
    }
    layout->size = size;
    layout->dense = dense;
    layout->canonical = canonical;
    return layout;
}

cumo_layout *
cumo_layout_dense(cumo_call *call, const cumo_shape *shape, int64_t offset)
{
    cumo_layout *layout = start_layout(call, shape->rank, offset);
    if (!layout) return NULL;
    uint64_t stride = 1; /* May wrap for a shape that is then refused. */
    for (int i = shape->rank - 1; i >= 0; i--) {
        layout->axes[i] = (cumo_axis){.extent = shape->extents[i], .stride = (int64_t)stride};
        stride *= (uint64_t)shape->extents[i];
    }
    layout->size = (int64_t)stride;
    layout->dense = layout->canonical = true;
    return check_extents(call, layout->axes, layout->rank) ? layout : NULL;
}

static CUMO_APART cumo_layout *
new_compact(cumo_call *call, const cumo_layout *like)
{
    cumo_layout *layout = start_layout(call, like->rank, 0);
    if (!layout) return NULL;
    int64_t stride = 1;
    for (int i = like->rank - 1; i >= 0; i--) {
        layout->axes[i] = (cumo_axis){.extent = like->axes[i].extent, .stride = stride};
        stride *= like->axes[i].extent;
    }
    layout->size = stride;
    layout->dense = layout->canonical = true;
    return layout;
}

cumo_layout *
cumo_layout_compact(cumo_call *call, cumo_layout *layout)
{
    return !layout || (layout->canonical && layout->offset == 0) ? layout : new_compact(call, layout);
}

cumo_layout *
cumo_layout_point(void)
{
    static cumo_layout point = {.object.tally = CUMO_REFERENCE, .dense = true, .canonical = true, .size = 1};
    return &point;
}

cumo_axis
cumo_layout_broadcast_axis(const cumo_layout *layout, int rank, int axis)
{
    int own = axis - (rank - layout->rank);
    if (own < 0 || (layout->axes[own].extent == 1 && !layout->axes[own].index)) return (cumo_axis){.extent = 1};
    return layout->axes[own];
}

static inline bool
broadcasts_to(const cumo_layout *layout, const cumo_layout *shape)
{
    int added = shape->rank - layout->rank;
    if (added < 0) return false;
    for (int i = 0; i < layout->rank; i++) {
        if (layout->axes[i].extent != shape->axes[added + i].extent && layout->axes[i].extent != 1) return false;
    }
    return true;
}

static CUMO_APART cumo_layout *
broadcast_both(cumo_call *call, const cumo_layout *a, const cumo_layout *b)
{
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
cumo_layout_common(cumo_call *call, cumo_layout *a, cumo_layout *b)
{
    if (a == b || broadcasts_to(b, a)) return a;
    return broadcasts_to(a, b) ? b : broadcast_both(call, a, b);
}

cumo_layout *
cumo_layout_broadcast(cumo_call *call, cumo_layout *a, cumo_layout *b)
{
    return a && b ? cumo_layout_compact(call, cumo_layout_common(call, a, b)) : NULL;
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
