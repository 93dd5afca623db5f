#include "ops/routines/fused_join.h"

#include <stdlib.h>

#include "backend/backend.h"
#include "base/arithmetic.h"
#include "base/thresholds.h"
#include "graph/node.h"
#include "ops/apply.h"
#include "ops/exchange/transfer.h"
#include "ops/job.h"
#include "ops/subscript.h"
#include "ops/write.h"
#include "runtime/placement.h"
#include "schedule/plan.h"

#define GATHERED_BYTES CUMO_MIB(4) /* A smaller copy costs less than sending a table, unless a tape keeps that. */
#define SHORTEST_SLAB 16           /* Elements for each entry of the table. */

typedef struct {
    cumo_call *call;
    cumo_array *const *parts;
    int count, axis;
    cumo_layout *shape;
    cumo_dtype dtype;
    int place;
} join;

static cumo_array *
with_axis(const join *j, cumo_array *array, cumo_axis axis, int64_t offset)
{
    cumo_axis axes[CUMO_MAX_RANK];
    for (int i = 0; i < j->shape->rank; i++) axes[i] = i == j->axis ? axis : array->layout->axes[i];
    return cumo_array_view(j->call, array, cumo_layout_new(j->call, axes, j->shape->rank, offset));
}

static bool
lies_beside(const join *j, const cumo_array *part, const cumo_array *first)
{
    if (part->buffer != first->buffer || part->layout->rank != j->shape->rank || cumo_layout_has_index(part->layout))
        return false;
    for (int i = 0; i < j->shape->rank; i++) {
        const cumo_axis *axis = &part->layout->axes[i];
        if (i != j->axis && axis->extent > 1 && axis->stride != first->layout->axes[i].stride) return false;
    }
    return true;
}

/* Finds an axis on which all the parts lie, as those of a roll or of a mirrored border do. */
static bool
find_common_axis(const join *j, cumo_axis *common, int64_t *origin)
{
    int64_t stride = 0;
    int64_t low = INT64_MAX;
    int64_t high = 0;
    for (int i = 0; i < j->count; i++) {
        if (!lies_beside(j, j->parts[i], j->parts[0])) return false;
        const cumo_layout *layout = j->parts[i]->layout;
        const cumo_axis *axis = &layout->axes[j->axis];
        int64_t last = layout->offset + (axis->extent - 1) * axis->stride;
        if (axis->extent > 1 && stride != 0 && llabs(axis->stride) != stride) return false;
        if (axis->extent > 1) stride = llabs(axis->stride);
        low = cumo_min(low, cumo_min(layout->offset, last));
        high = cumo_max(high, cumo_max(layout->offset, last));
    }
    if (stride == 0) return false;
    for (int i = 0; i < j->count; i++) {
        if ((j->parts[i]->layout->offset - low) % stride != 0) return false;
    }
    *common = (cumo_axis){.extent = (high - low) / stride + 1, .stride = stride};
    *origin = low;
    return true;
}

static bool
is_worth_gathering(const join *j, const cumo_axis *common)
{
    int64_t extent = j->shape->axes[j->axis].extent;
    return extent * SHORTEST_SLAB <= j->shape->size && extent <= common->extent + common->extent / 2 &&
           (j->place == CUMO_TRACED || cumo_dtype_bytes(j->dtype, j->shape->size) >= GATHERED_BYTES);
}

static cumo_array *
gather(const join *j, cumo_axis common, int64_t origin)
{
    cumo_shape length = {1, {j->shape->axes[j->axis].extent}};
    int64_t *table = cumo_scratch(j->call, (size_t)length.extents[0] * sizeof *table);
    if (!table) return NULL;
    int64_t *entry = table;
    for (int i = 0; i < j->count; i++) {
        const cumo_layout *layout = j->parts[i]->layout;
        const cumo_axis *axis = &layout->axes[j->axis];
        for (int64_t k = 0; k < axis->extent; k++)
            *entry++ = (layout->offset - origin + k * axis->stride) / common.stride;
    }
    cumo_array *coordinates = cumo_from_bytes(j->call, CUMO_INT64, &length, table);
    cumo_array *view = cumo_pick(j->call, with_axis(j, j->parts[0], common, origin), j->axis, coordinates, false);
    return cumo_copy(j->call, view, j->dtype);
}

/* A pending part needs a kernel anyway, which may as well write it in its place. On a tape, so does any other.
 * A small result would start on the host if a part were there. */
static bool
is_worth_writing(const join *j)
{
    int computed = 0;
    for (int i = 0; i < j->count; i++) {
        const cumo_storage *storage = j->parts[i]->buffer->storage;
        const cumo_node *node = storage->node;
        if (cumo_is_small(j->shape->size) && cumo_storage_home(storage) != j->place) return false;
        computed += !node || node->reducing || node->job || node->region;
    }
    return computed <= 1 || j->place == CUMO_TRACED;
}

/* Writes that wait for a plan never make the zeros that they cover. Others get memory with no values. */
static cumo_array *
blank(const join *j)
{
    if (cumo_dtype_bytes(j->dtype, j->shape->size) <= CUMO_DEFERRED_WRITE_BYTES)
        return cumo_array_new(j->call, j->dtype, j->shape);
    cumo_job_output out;
    return cumo_job_output_start(j->call, j->dtype, j->shape, j->place, &out) ? cumo_job_output_finish(&out, j->place)
                                                                              : NULL;
}

static cumo_array *
write_parts(const join *j)
{
    cumo_array *result = blank(j);
    cumo_axis axis = j->shape->axes[j->axis];
    int64_t offset = 0;
    for (int i = 0; result && i < j->count; i++, offset += axis.extent * axis.stride) {
        axis.extent = cumo_layout_broadcast_axis(j->parts[i]->layout, j->shape->rank, j->axis).extent;
        if (!cumo_store(j->call, with_axis(j, result, axis, offset), j->parts[i])) return NULL;
    }
    return result;
}

cumo_array *
cumo_record_join(cumo_call *call, cumo_array *const *parts, int64_t count, int axis, cumo_layout *shape,
                 cumo_dtype dtype)
{
    if (count < 2 || count > CUMO_KERNEL_OUTPUTS || dtype == CUMO_BIT || !cumo_setting.fusion) return NULL;
    join j = {call, parts, (int)count, axis, shape, dtype, CUMO_HOST};
    for (int i = 0; i < count; i++) {
        if (!cumo_array_storage(call, parts[i])) return NULL;
    }
    if (!cumo_node_place(call, parts, j.count, shape->size, &j.place) || j.place == CUMO_HOST) return NULL;

    cumo_axis common;
    int64_t origin;
    if (find_common_axis(&j, &common, &origin) && is_worth_gathering(&j, &common)) return gather(&j, common, origin);
    return is_worth_writing(&j) ? write_parts(&j) : NULL;
}
