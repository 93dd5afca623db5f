/* Finds runs of kernels that can go through their data together, a row at a time, so that a row is read from memory
 * once. Each kernel of such a run is a phase, and a phase needs of earlier ones only what they made for its own row. */
#include "base/overlap.h"
#include "schedule/plan.h"

#define LONGEST_ROW 16384 /* Elements. A longer row would not stay in a cache. */

/* The leading axes whose extents multiply to `rows`, or -1. Memory must be walked row by row. */
static int
count_row_axes(const cumo_kernel *kernel, int64_t rows)
{
    const cumo_layout *shape = kernel->shape;
    int count = 0;
    int64_t product = 1;
    while (count < shape->rank && product < rows) product *= shape->axes[count++].extent;
    if (product != rows || shape->size / rows > LONGEST_ROW || cumo_layout_has_index(kernel->guide)) return -1;

    int64_t last_stride = INT64_MAX;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->axes[axis].extent == 1) continue;
        int64_t stride = cumo_layout_broadcast_axis(kernel->guide, shape->rank, axis).stride;
        bool is_reduced = kernel->reduced >> axis & 1;
        if (stride <= 0 || stride > last_stride || (kernel->reduces && is_reduced != (axis >= count))) return -1;
        last_stride = stride;
    }
    return count;
}

/* Whether row r of the kernel reads only the rth of `rows` equal parts of the storage. */
static bool
stays_in_row(const cumo_kernel *kernel, const cumo_use *use, int row_axes, int64_t rows)
{
    const cumo_layout *shape = kernel->shape;
    int64_t part = use->item->storage->count / rows;
    cumo_span span = {use->layout->offset, use->layout->offset};
    int64_t pitch = part;
    for (int i = shape->rank - 1; i >= 0; i--) {
        cumo_axis axis = cumo_layout_broadcast_axis(use->layout, shape->rank, i);
        if (i >= row_axes) {
            int64_t reach = axis.stride * ((axis.index ? axis.index->bound : axis.extent) - 1);
            *(reach < 0 ? &span.low : &span.high) += reach;
        } else if (axis.index || (shape->axes[i].extent > 1 && axis.stride != pitch)) {
            return false;
        } else {
            pitch *= shape->axes[i].extent;
        }
    }
    return span.low >= 0 && span.high < part;
}

/* Whether kernel `number` can be the next phase after those from `first` on. It must need something of theirs, but not
 * as the base of an update. */
static bool
follows(const cumo_plan *plan, int first, int number, int row_axes, int64_t rows)
{
    bool depends = false;
    for (const cumo_item *item = plan->items; item < plan->items + plan->item_count; item++) {
        if (item->kernel <= number || item->kernel > first) continue;
        if (item->successor && item->successor->kernel == number) return false;
        for (const cumo_use *use = item->uses; use; use = use->next) {
            if (use->kernel != number) continue;
            if (!stays_in_row(plan->kernels[number], use, row_axes, rows)) return false;
            depends = true;
        }
    }
    return depends;
}

static int
row_axes_of_phase(const cumo_plan *plan, int number, int64_t rows)
{
    const cumo_kernel *kernel = plan->kernels[number];
    const cumo_goal *goal = number == 0 ? plan->goal : NULL;
    if (kernel->job || kernel->stores_bits || (goal && (goal->source || goal->node->function))) return -1;
    return count_row_axes(kernel, rows);
}

void
cumo_find_phases(cumo_plan *plan)
{
    for (int first = plan->kernel_count - 1, next; first > 0; first = next) {
        cumo_kernel *leader = plan->kernels[first];
        next = first - 1;
        if (!leader->reduces) continue;
        int64_t rows = leader->outputs[0]->item->storage->count;
        int leader_axes = row_axes_of_phase(plan, first, rows);
        for (; leader_axes >= 0 && next >= 0 && first - next < CUMO_MOST_PHASES; next--) {
            int row_axes = plan->kernels[next]->place == leader->place ? row_axes_of_phase(plan, next, rows) : -1;
            if (row_axes < 0 || plan->kernels[next + 1]->updates || !follows(plan, first, next, row_axes, rows)) break;
            leader->phases++;
        }
    }
}
