#include "runtime/copies.h"

#include "backend/profile.h"
#include "base/arithmetic.h"
#include "base/overlap.h"
#include "base/thresholds.h"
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
cumo_leaves_thin_border(const cumo_storage *old, const cumo_layout *region, int place)
{
    bool is_there = place == CUMO_HOST && !old->node ? old->host_current : cumo_storage_home(old) == place;
    return is_there && region->rank < CUMO_MAX_RANK && old->dtype != CUMO_BIT &&
           cumo_storage_bytes(old) >= CUMO_BORDERED_BYTES &&
           old->count - region->size <= old->count / CUMO_BORDER_SHARE && is_nested(region);
}

/* An update of `base`, which may be NULL, with the same part of the old storage. */
static cumo_storage *
add_part(cumo_call *call, cumo_storage *base, cumo_storage *old, cumo_layout *part, int place)
{
    cumo_node_form form = {.place = place, .region = part, .base = base, .count = old->count};
    return cumo_record_copy_as(call, form, old, part);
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

static cumo_storage *
record_border(cumo_call *call, cumo_storage *old, const cumo_layout *region, int place)
{
    cumo_storage *border = add_part(call, NULL, old, ends_of(call, old, region), place);
    int64_t span = 1;
    for (int i = region->rank - 1; border && i >= 0; i--) {
        const cumo_axis *axis = &region->axes[i];
        if (axis->extent > 1 && axis->stride > span)
            border = add_part(call, border, old, gaps_of(call, region, i, span), place);
        span += (axis->extent - 1) * axis->stride;
    }
    return border;
}

static cumo_storage *
record_whole(cumo_call *call, cumo_storage *storage, int place)
{
    return cumo_record_copy(call, storage, cumo_layout_dense(call, &(cumo_shape){1, {storage->count}}, 0), place);
}

/* If the old values are an update of the same region in a pending copy, that copy. */
static const cumo_node *
earlier_copy(const cumo_storage *old, const cumo_layout *region, int place)
{
    const cumo_node *update = old->node;
    if (!update || !update->region || !cumo_layouts_coincide(update->region, region) ||
        !cumo_layout_same_shape(update->region, region))
        return NULL;
    const cumo_node *copy = cumo_operand_node(cumo_update_base(update));
    return copy && copy->operation.op == CUMO_OP_CAST && copy->arity == 1 && copy->place == place ? copy : NULL;
}

/* The steps of a stencil all leave the same border, so their copies need not wait for each other, and share a launch.
 */
cumo_storage *
cumo_record_rest(cumo_call *call, cumo_storage *old, const cumo_layout *region, int place)
{
    if (cumo_leaves_thin_border(old, region, place)) return record_border(call, old, region, place);
    const cumo_node *model = earlier_copy(old, region, place);
    if (!model) return record_whole(call, old, place);
    cumo_node_form form = {model->operation, .shape = model->shape, .place = place};
    cumo_storage *copy = cumo_node_make(call, &form, model->operands, 1);
    if (!copy) return NULL;
    copy->node->last_profile = cumo_last_profile;
    copy->node->is_early = true;
    return copy;
}

/* These are made without a look at the window's length, since the update must not run before it is complete. */
cumo_storage *
cumo_record_undoing(cumo_call *call, cumo_node *update, int depth)
{
    cumo_storage *result = update->storage;
    cumo_dtype dtype = result->dtype;
    cumo_layout *all = cumo_layout_dense(call, &(cumo_shape){1, {result->count}}, 0);
    cumo_node_form form = {{CUMO_OP_CAST, dtype, dtype}, .shape = all, .place = update->place};
    cumo_operand whole = {.dtype = dtype, .layout = all, .storage = result};
    cumo_storage *copy = all ? cumo_node_make(call, &form, &whole, 1) : NULL;
    if (!copy) return NULL;
    copy->node->undone = depth;

    form.shape = update->shape;
    form.region = update->region;
    form.count = result->count;
    cumo_operand operands[] = {*cumo_update_saved(update),
                               {.dtype = dtype, .layout = update->region, .storage = copy},
                               {.dtype = dtype, .layout = update->shape}};
    return cumo_node_make(call, &form, operands, 1 + CUMO_UPDATE_OPERANDS);
}
