#include "base/overlap.h"

#include <stdlib.h>

cumo_span
cumo_layout_span(const cumo_layout *layout)
{
    cumo_span span = {layout->offset, layout->offset};
    for (int i = 0; i < layout->rank; i++) {
        const cumo_axis *axis = &layout->axes[i];
        int64_t reach = axis->stride * ((axis->index ? axis->index->bound : axis->extent) - 1);
        *(reach < 0 ? &span.low : &span.high) += reach;
    }
    return span;
}

static int64_t
common_stride(const cumo_layout *layout, int64_t divisor)
{
    for (int i = 0; i < layout->rank; i++) {
        int64_t stride = llabs(cumo_layout_broadcast_axis(layout, layout->rank, i).stride);
        while (stride != 0) {
            int64_t remainder = divisor % stride;
            divisor = stride;
            stride = remainder;
        }
    }
    return divisor;
}

/* The span along the axes whose strides are no multiple of the period. */
static cumo_span
span_within(const cumo_layout *layout, int64_t period)
{
    cumo_span span = {layout->offset, layout->offset};
    for (const cumo_axis *axis = layout->axes; axis < layout->axes + layout->rank; axis++) {
        if (axis->stride % period == 0) continue;
        int64_t reach = axis->stride * ((axis->index ? axis->index->bound : axis->extent) - 1);
        *(reach < 0 ? &span.low : &span.high) += reach;
    }
    return span;
}

/* Whether they keep to different parts of each step along one of the first's axes, as two blocks of columns do. */
static bool
lie_side_by_side(const cumo_layout *a, const cumo_layout *b)
{
    for (const cumo_axis *axis = a->axes; axis < a->axes + a->rank; axis++) {
        int64_t period = llabs(axis->stride);
        if (period <= 1 || axis->extent == 1) continue;
        cumo_span first = span_within(a, period);
        cumo_span second = span_within(b, period);
        int64_t start = ((second.low - first.low) % period + period) % period;
        if (start > first.high - first.low && start + (second.high - second.low) < period) return true;
    }
    return false;
}

bool
cumo_layouts_may_overlap(const cumo_layout *a, const cumo_layout *b)
{
    if (a->size == 0 || b->size == 0) return false;
    cumo_span first = cumo_layout_span(a);
    cumo_span second = cumo_layout_span(b);
    if (first.high < second.low || second.high < first.low) return false;

    /* Interleaved layouts, such as two columns, differ by less than every stride's common divisor. */
    int64_t divisor = common_stride(a, common_stride(b, 0));
    if (divisor != 0 && (a->offset - b->offset) % divisor != 0) return false;
    return !lie_side_by_side(a, b) && !lie_side_by_side(b, a);
}

static bool
same_index(const cumo_index *a, const cumo_index *b)
{
    if (!a || !b) return a == b;
    return a->table == b->table && a->start == b->start && a->step == b->step && a->joint == b->joint;
}

bool
cumo_layouts_move_alike(const cumo_layout *a, const cumo_layout *b)
{
    if (a == b) return true;
    int rank = a->rank > b->rank ? a->rank : b->rank;
    for (int i = 0; i < rank; i++) {
        cumo_axis left = cumo_layout_broadcast_axis(a, rank, i);
        cumo_axis right = cumo_layout_broadcast_axis(b, rank, i);
        if (left.extent != right.extent || left.stride != right.stride || !same_index(left.index, right.index)) {
            return false;
        }
    }
    return true;
}

bool
cumo_layouts_coincide(const cumo_layout *a, const cumo_layout *b)
{
    return a->offset == b->offset && cumo_layouts_move_alike(a, b);
}

bool
cumo_layout_is_distinct(const cumo_layout *layout)
{
    for (int i = 0; i < layout->rank; i++) {
        if (layout->axes[i].index && !layout->axes[i].index->distinct) return false;
    }
    return true;
}
