#include "runtime/border.h"

#include "base/arithmetic.h"
#include "base/overlap.h"
#include "base/thresholds.h"
#include "runtime/flush.h"
#include "runtime/record.h"

/* Whether each step along an axis passes all that the later axes reach. */
static bool
is_nested(const cumo_layout *region)
{
    int64_t span = 1;
    for (int i = region->rank - 1; i >= 0; i--) {
        const cumo_axis *axis = &region->axes[i];
        if (axis->index || (axis->extent > 1 && axis->stride < span)) return false;
        span += (axis->extent - 1) * axis->stride;
    }
    return true;
}

bool
cumo_border_is_thin(const cumo_storage *storage, const cumo_layout *region, int place)
{
    bool is_there = place == CUMO_HOST ? storage->host_current : cumo_storage_device(storage) == place;
    return is_there && !storage->pin && region->rank < CUMO_MAX_RANK && storage->dtype != CUMO_BIT &&
           cumo_storage_bytes(storage) >= CUMO_BORDERED_BYTES &&
           storage->count - region->size <= storage->count / CUMO_BORDER_SHARE && is_nested(region);
}

static bool
copy_part(cumo_call *call, cumo_storage *from, cumo_storage *to, cumo_layout *part, int place)
{
    cumo_storage *copy = part ? cumo_record_copy(call, from, part, place) : NULL;
    return copy && cumo_flush_into(call, &(cumo_goal){.node = copy->node, .target = to, .layout = part});
}

/* What lies before the region and after it, as two runs of one length. These may reach into it. */
static cumo_layout *
ends_of(cumo_call *call, const cumo_storage *storage, const cumo_layout *region)
{
    cumo_span span = cumo_layout_span(region);
    int64_t length = cumo_max(1, cumo_max(span.low, storage->count - 1 - span.high));
    cumo_axis axes[] = {{.extent = 2, .stride = storage->count - length}, {.extent = length, .stride = 1}};
    return cumo_layout_new(call, axes, 2, 0);
}

/* What lies between the steps along one axis. `span` is how far the later axes reach. */
static cumo_layout *
gaps_of(cumo_call *call, const cumo_layout *region, int axis, int64_t span)
{
    cumo_axis axes[CUMO_MAX_RANK];
    for (int i = 0; i <= axis; i++) axes[i] = region->axes[i];
    axes[axis].extent--;
    axes[axis + 1] = (cumo_axis){.extent = axes[axis].stride - span, .stride = 1};
    return cumo_layout_new(call, axes, axis + 2, region->offset + span);
}

cumo_storage *
cumo_copy_border(cumo_call *call, cumo_storage *storage, const cumo_layout *region, int place)
{
    cumo_storage *fresh = cumo_storage_new(call, storage->dtype, storage->count);
    if (!fresh || !copy_part(call, storage, fresh, ends_of(call, storage, region), place)) return NULL;
    int64_t span = 1;
    for (int i = region->rank - 1; i >= 0; i--) {
        const cumo_axis *axis = &region->axes[i];
        bool has_gaps = axis->extent > 1 && axis->stride > span;
        if (has_gaps && !copy_part(call, storage, fresh, gaps_of(call, region, i, span), place)) return NULL;
        span += (axis->extent - 1) * axis->stride;
    }
    return fresh;
}
