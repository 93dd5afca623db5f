#include "schedule/compose.h"

#include <stdlib.h>

#include "base/overlap.h"

/* Neighbouring axes of the value along which the operand moves as along one. */
typedef struct {
    cumo_axis operand;
    int64_t pitch;            /* Of the value's own positions. */
    int64_t first, low, high; /* The view's coordinates: at its first element, and their range. */
    int movers;               /* The view's axes that move along it. */
} run;

/* Innermost first. Returns -1 if a table's only entry would be lost. */
static int
find_runs(const cumo_layout *shape, const cumo_layout *operand, run *runs)
{
    int count = 0;
    int64_t pitch = 1;
    for (int i = shape->rank - 1; i >= 0; i--) {
        cumo_axis axis = cumo_layout_broadcast_axis(operand, shape->rank, i);
        int64_t extent = shape->axes[i].extent;
        if (axis.index && axis.extent == 1) return -1;
        if (extent == 1) continue;
        axis.extent = extent;
        cumo_axis *inner = count > 0 ? &runs[count - 1].operand : NULL;
        if (inner && !inner->index && !axis.index && axis.stride == inner->stride * inner->extent) {
            inner->extent *= extent;
        } else {
            runs[count++] = (run){.operand = axis, .pitch = pitch};
        }
        pitch *= extent;
    }
    return count;
}

/* The run along which an axis of the view moves, or NULL if it cuts across several. */
static run *
run_of(run *runs, int count, const cumo_axis *axis)
{
    for (int i = count - 1; i >= 0; i--) {
        if (runs[i].pitch <= llabs(axis->stride)) return axis->stride % runs[i].pitch == 0 ? &runs[i] : NULL;
    }
    return NULL;
}

static bool
moves(const cumo_axis *axis)
{
    return axis->stride != 0 && (axis->index ? axis->index->bound : axis->extent) > 1;
}

/* Whether the view stays inside each run, and so never carries over into the next. */
static bool
fits(const cumo_layout *view, const cumo_layout *shape, run *runs, int count)
{
    int tables = 0;
    bool splits_table = false;
    if (view->offset < 0 || view->offset >= shape->size) return false;
    for (int i = 0; i < count; i++)
        runs[i].first = runs[i].low = runs[i].high = view->offset / runs[i].pitch % runs[i].operand.extent;
    for (const cumo_axis *axis = view->axes; axis < view->axes + view->rank; axis++) {
        if (!moves(axis)) continue;
        run *along = run_of(runs, count, axis);
        if (!along || (axis->index && (along->operand.index || axis->index->joint))) return false;
        tables += axis->index != NULL;
        int64_t reach = axis->stride / along->pitch * ((axis->index ? axis->index->bound : axis->extent) - 1);
        *(reach < 0 ? &along->low : &along->high) += reach;
        along->movers++;
    }
    for (int i = 0; i < count; i++) {
        if (runs[i].low < 0 || runs[i].high >= runs[i].operand.extent) return false;
        if (!runs[i].operand.index) continue;
        if (runs[i].movers == 0) return false;
        tables++;
        splits_table |= runs[i].movers > 1;
    }
    return !splits_table || tables == 1;
}

bool
cumo_compose(cumo_call *call, const cumo_layout *view, const cumo_layout *shape, const cumo_layout *operand,
             const cumo_layout **composed)
{
    *composed = operand;
    if (view == shape || operand->rank == 0 ||
        (view->dense && view->offset == 0 && cumo_layout_same_shape(view, shape)))
        return true;
    run runs[CUMO_MAX_RANK];
    int count = find_runs(shape, operand, runs);
    *composed = NULL;
    if (count < 0 || !fits(view, shape, runs, count)) return true;

    int64_t offset = operand->offset;
    for (int i = 0; i < count; i++) offset += runs[i].operand.index ? 0 : runs[i].first * runs[i].operand.stride;
    cumo_axis axes[CUMO_MAX_RANK];
    for (int i = 0; i < view->rank; i++) {
        const cumo_axis *own = &view->axes[i];
        const run *along = moves(own) ? run_of(runs, count, own) : NULL;
        axes[i] = (cumo_axis){.extent = 1};
        if (!along || along->operand.stride == 0) continue;
        int64_t step = own->stride / along->pitch;
        axes[i] = (cumo_axis){own->extent, step * along->operand.stride, own->index};
        if (!along->operand.index) continue;
        axes[i] = along->operand;
        if (!cumo_axis_slice(call, &axes[i], along->first, own->extent, step, &offset)) return false;
        axes[i].index->joint = along->movers > 1;
    }
    *composed = cumo_layout_new(call, axes, view->rank, offset);
    return *composed != NULL;
}
