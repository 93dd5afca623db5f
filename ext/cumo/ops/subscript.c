#include "ops/subscript.h"

#include <inttypes.h>

#include "base/settings.h"
#include "base/thresholds.h"
#include "memory/element.h"
#include "ops/apply.h"
#include "ops/check.h"
#include "ops/compile/compiled.h"
#include "ops/exchange/transfer.h"
#include "ops/integers.h"
#include "ops/reduce.h"
#include "ops/routines/order.h"
#include "ops/view.h"
#include "runtime/flush.h"

/* Up to this length, looking for repeats now is cheaper than sorting at the first write. */
#define SHORT_LIST 64

static bool
resolve_index(cumo_call *call, int64_t index, int64_t extent, int64_t *coordinate)
{
    if (index < -extent || index >= extent) {
        return cumo_fail(call, CUMO_ERROR_INDEX, "index %" PRId64 " is out of range for size %" PRId64, index, extent);
    }
    *coordinate = index < 0 ? index + extent : index;
    return true;
}

static bool
advance(cumo_call *call, const cumo_axis *axis, int64_t coordinate, int64_t *position)
{
    cumo_scalar entry = {.as.int64 = coordinate};
    const cumo_index *index = axis->index;
    if (index && !cumo_element_read(call, index->table, index->start + coordinate * index->step, &entry)) return false;
    *position += axis->stride * entry.as.int64;
    return true;
}

static bool
fail_count(cumo_call *call, int count, const cumo_layout *layout)
{
    return cumo_fail(call, CUMO_ERROR_INDEX, "%d indices given for shape %s, which takes %d or 1", count,
                     cumo_layout_describe(layout).text, layout->rank);
}

bool
cumo_locate(cumo_call *call, const cumo_array *array, const int64_t *coordinates, int count, int64_t *position)
{
    const cumo_layout *layout = array->layout;
    bool is_flat = count == 1;
    int64_t flat = 0;
    if (!is_flat && count != layout->rank) return fail_count(call, count, layout);
    if (layout->size == 0) {
        return cumo_fail(call, CUMO_ERROR_SHAPE, "an array of shape %s has no elements",
                         cumo_layout_describe(layout).text);
    }
    if (is_flat && !resolve_index(call, coordinates[0], layout->size, &flat)) return false;

    *position = layout->offset;
    if (is_flat && layout->dense) {
        *position += flat;
        return true;
    }
    for (int i = layout->rank - 1; i >= 0; i--) {
        const cumo_axis *axis = &layout->axes[i];
        int64_t coordinate = flat % axis->extent;
        flat /= axis->extent;
        if (!is_flat && !resolve_index(call, coordinates[i], axis->extent, &coordinate)) return false;
        if (!advance(call, axis, coordinate, position)) return false;
    }
    return true;
}

/* Ranges are never clamped: an end outside the axis is an error. */
static bool
slice_by_range(cumo_call *call, const cumo_subscript *range, cumo_axis *axis, int64_t *offset)
{
    int64_t extent = axis->extent;
    int64_t first = !range->has_first ? 0 : range->first < 0 ? range->first + extent : range->first;
    int64_t last = !range->has_last ? extent - 1 : range->last < 0 ? range->last + extent : range->last;
    bool excludes = range->has_last && range->excludes_last;
    int64_t highest_last = excludes && range->step > 0 ? extent : extent - 1;
    if (first < 0 || first >= extent || last < 0 || last > highest_last) {
        return cumo_fail(call, CUMO_ERROR_RANGE, "%" PRId64 "%s%" PRId64 " is out of range for size %" PRId64,
                         range->has_first ? range->first : 0, excludes ? "..." : "..",
                         range->has_last ? range->last : -1, extent);
    }
    int64_t distance = (range->step > 0 ? last - first : first - last) - excludes;
    int64_t count = distance < 0 ? 0 : 1 + (range->step > 0 ? distance / range->step : -(distance / range->step));
    return cumo_axis_slice(call, axis, first, count, range->step, offset);
}

/* These loops gather sign bits, which vectorises where a comparison of 64 bits would not. */
static bool
is_plainly_distinct(const int64_t *coordinates, int64_t count)
{
    int64_t rises = -1;
    int64_t falls = -1;
    for (int64_t i = 1; i < count; i++) {
        rises &= coordinates[i - 1] - coordinates[i];
        falls &= coordinates[i] - coordinates[i - 1];
    }
    bool is_sorted = (rises | falls) < 0;
    if (is_sorted || count > SHORT_LIST) return is_sorted;
    for (int64_t i = 1; i < count; i++) {
        for (int64_t j = 0; j < i; j++) {
            if (coordinates[i] == coordinates[j]) return false;
        }
    }
    return true;
}

static bool
resolve_in_place(cumo_call *call, int64_t *indices, int64_t count, int64_t extent)
{
    uint64_t outside = 0;
    for (int64_t i = 0; i < count; i++) outside |= (uint64_t)indices[i] | ((uint64_t)extent - 1 - (uint64_t)indices[i]);
    for (int64_t i = 0; outside >> 63 && i < count; i++) {
        if (!resolve_index(call, indices[i], extent, &indices[i])) return false;
    }
    return true;
}

static cumo_array *
coordinates_of_list(cumo_call *call, const int64_t *indices, int64_t count, int64_t extent, bool *distinct)
{
    int64_t *list = cumo_scratch(call, (size_t)count * sizeof *list);
    if (list && count > 0) memcpy(list, indices, (size_t)count * sizeof *list);
    if (!list || !resolve_in_place(call, list, count, extent)) return NULL;
    *distinct = is_plainly_distinct(list, count);
    return cumo_from_bytes(call, CUMO_INT64, &(cumo_shape){1, {count}}, list);
}

static bool
check_indices(cumo_call *call, cumo_array *indices, int64_t extent)
{
    /* Unsigned indices are compared as they are: as Int64, a huge one would pass for negative. */
    bool is_unsigned = indices->dtype == CUMO_UINT64;
    cumo_array *wide = is_unsigned || indices->dtype == CUMO_INT64 ? indices : cumo_copy(call, indices, CUMO_INT64);
    cumo_array *outside = cumo_with_integer(call, CUMO_OP_GE, wide, extent);
    if (!is_unsigned)
        outside = cumo_binary(call, CUMO_OP_OR, outside, cumo_with_integer(call, CUMO_OP_LT, wide, -extent));
    if (outside && cumo_is_traced(outside))
        return cumo_fail_if_any(call, outside, CUMO_ERROR_INDEX, "an index is out of range for size %" PRId64, extent);
    bool any_outside = false;
    if (!cumo_any(call, outside, &any_outside)) return false;
    if (!any_outside) return true;

    cumo_scalar where;
    cumo_scalar culprit;
    if (!cumo_read_first(call, cumo_where(call, outside), &where) ||
        !cumo_read_first(call, cumo_subrange(call, wide, where.as.int64, 1), &culprit)) {
        return false;
    }
    if (!is_unsigned) return resolve_index(call, culprit.as.int64, extent, &(int64_t){0});
    return cumo_fail(call, CUMO_ERROR_INDEX, "index %llu is out of range for size %" PRId64, culprit.as.uint64, extent);
}

/* A loop over a few indices on the host is quicker than the kernels that would check them. */
static cumo_index *
index_of_few(cumo_call *call, cumo_array *indices, int64_t extent)
{
    cumo_storage *storage = indices->buffer ? indices->buffer->storage : NULL;
    bool is_kept =
        storage && cumo_covers(indices->layout, storage) && !storage->pin && cumo_dtype_is_integer(storage->dtype);
    if (is_kept && storage->known.index && storage->known.index->bound == extent)
        return cumo_borrow(call, storage->known.index);

    cumo_storage *table = cumo_evaluate(call, cumo_copy(call, indices, CUMO_INT64));
    int64_t *entries = table ? cumo_storage_read(call, table, CUMO_HOST) : NULL;
    if (!entries || !resolve_in_place(call, entries, table->count, extent)) return NULL;
    cumo_storage_forget(table);
    cumo_index *index = cumo_index_new(call, table, extent, is_plainly_distinct(entries, table->count));
    if (index && is_kept) {
        cumo_release(storage->known.index);
        storage->known.index = cumo_retain(index);
    }
    return index;
}

/* Copies valid indices, so that a view keeps its meaning when they are written. */
static cumo_index *
copy_as_index(cumo_call *call, cumo_array *indices, int64_t extent, bool may_be_negative)
{
    cumo_array *wide = cumo_copy(call, indices, CUMO_INT64);
    if (may_be_negative) {
        wide = cumo_choose(call, cumo_with_integer(call, CUMO_OP_LT, wide, 0),
                           cumo_with_integer(call, CUMO_OP_ADD, wide, extent), wide);
    }
    return wide ? cumo_index_of(call, wide, extent, indices->layout->size <= 1) : NULL;
}

/* Whether to check and copy all of the storage, once for every part that is used later. That pays when the parts have
 * cost as much on their own. */
static bool
is_worth_sharing(const cumo_array *indices, int place)
{
    cumo_storage *storage = indices->buffer->storage;
    const cumo_layout *layout = indices->layout;
    if (!storage || storage->pin || !cumo_dtype_is_integer(storage->dtype) || layout->axes[0].index) return false;
    if (layout->size == storage->count) return true;
    if (place == CUMO_HOST && cumo_is_small(layout->size) && !cumo_is_small(storage->count))
        return false; /* The whole would go to a device. */
    int64_t cost = layout->size + (place == CUMO_HOST ? CUMO_DIRECT_ELEMENTS : CUMO_WAIT_ELEMENTS);
    if (storage->known.index || storage->known.part_uses >= storage->count / cost) return true;
    storage->known.part_uses++;
    return false;
}

/* The indices as a part of the copy that their storage keeps. `whole` is all of that storage, and is valid. */
static cumo_index *
share_index(cumo_call *call, const cumo_array *indices, cumo_array *whole, int64_t extent, bool may_be_negative)
{
    cumo_known *known = &whole->buffer->storage->known;
    const cumo_index *kept = known->index;
    if (!kept || kept->bound != extent) {
        cumo_index *index = kept && !may_be_negative ? cumo_index_new(call, kept->table, extent, kept->distinct)
                                                     : copy_as_index(call, whole, extent, may_be_negative);
        if (!index) return NULL;
        cumo_release(known->index);
        known->index = cumo_retain(index);
    }
    const cumo_layout *part = indices->layout;
    cumo_axis axis = {whole->layout->size, 1, cumo_borrow(call, known->index)};
    if (!axis.index || cumo_covers(part, whole->buffer->storage)) return axis.index;
    return cumo_axis_slice(call, &axis, part->offset, part->size, part->axes[0].stride, &(int64_t){0}) ? axis.index
                                                                                                       : NULL;
}

static cumo_index *
index_of_array(cumo_call *call, cumo_array *indices, int64_t extent, int place)
{
    cumo_range range = cumo_range_of_dtype(CUMO_INT64);
    if (cumo_dtype_is_integer(indices->dtype) && !cumo_range_of_array(call, indices, indices->dtype, &range))
        return NULL;
    bool are_valid = cumo_range_is_within(range, -extent, extent - 1);
    if (!are_valid && place == CUMO_TRACED) {
        /* A run ends at a check that fails, so the rest of the tape may rely on it. */
        if (!cumo_trace_checks_indices(call, indices, extent, &are_valid) ||
            (!are_valid && !check_indices(call, indices, extent)))
            return NULL;
        are_valid = true;
        range = cumo_range_from(range.low < 0 ? -extent : 0, extent - 1);
        cumo_range_learn(indices, range, false);
    }
    bool may_share =
        place != CUMO_TRACED || cumo_covers(indices->layout, indices->buffer ? indices->buffer->storage : NULL);
    if (may_share && indices->buffer && is_worth_sharing(indices, place)) {
        cumo_array *whole =
            cumo_array_view(call, indices, cumo_layout_dense(call, &(cumo_shape){1, {indices->buffer->count}}, 0));
        if (!whole || (!are_valid && !cumo_find_range(call, whole, &range))) return NULL;
        if (cumo_range_is_within(range, -extent, extent - 1))
            return share_index(call, indices, whole, extent, range.low < 0);
    }
    return are_valid || check_indices(call, indices, extent) ? copy_as_index(call, indices, extent, range.low < 0)
                                                             : NULL;
}

static bool
pick_coordinates(cumo_call *call, cumo_axis *axis, cumo_array *coordinates, bool distinct)
{
    if (!coordinates) return false;
    int64_t count = coordinates->layout->size;
    if (count == 0) {
        *axis = (cumo_axis){.stride = 1};
        return true;
    }
    if (axis->index) {
        distinct = distinct && axis->index->distinct;
        coordinates = cumo_pick(call, cumo_index_entries(call, axis), 0, coordinates, false);
    }
    axis->index = cumo_index_of(call, coordinates, axis->index ? axis->index->bound : axis->extent, distinct);
    axis->extent = count;
    return axis->index != NULL;
}

cumo_array *
cumo_pick(cumo_call *call, cumo_array *array, int axis, cumo_array *coordinates, bool distinct)
{
    if (!array) return NULL;
    const cumo_layout *layout = array->layout;
    cumo_axis axes[CUMO_MAX_RANK];
    for (int i = 0; i < layout->rank; i++) axes[i] = layout->axes[i];
    if (!pick_coordinates(call, &axes[axis], coordinates, distinct)) return NULL;
    return cumo_array_view(call, array, cumo_layout_new(call, axes, layout->rank, layout->offset));
}

cumo_array *
cumo_pick_distinct(cumo_call *call, cumo_array *array, int axis, cumo_array *coordinates)
{
    cumo_array *view = cumo_pick(call, array, axis, coordinates, true);
    if (view) view->layout->axes[axis].index->distinct = true;
    return view;
}

static bool
narrow_by_array(cumo_call *call, cumo_array *indices, cumo_axis *axis)
{
    const cumo_layout *layout = indices->layout;
    int64_t extent = axis->extent;
    if (layout->rank != 1) {
        return cumo_fail(call, CUMO_ERROR_INDEX, "an index array for one axis must have one dimension, not shape %s",
                         cumo_layout_describe(layout).text);
    }
    if (indices->dtype == CUMO_BIT) {
        if (layout->size == extent) return pick_coordinates(call, axis, cumo_where(call, indices), true);
        return cumo_fail(call, CUMO_ERROR_INDEX, "a mask of size %" PRId64 " cannot index an axis of size %" PRId64,
                         layout->size, extent);
    }
    if (cumo_dtype_kind(indices->dtype) == CUMO_KIND_COMPLEX)
        return cumo_fail(call, CUMO_ERROR_CAST, "%s cannot be an index", cumo_dtypes[indices->dtype].name);
    if (layout->size == 0) return pick_coordinates(call, axis, indices, true);

    int place;
    if (!cumo_node_place(call, &indices, 1, layout->size, &place)) return false;
    bool are_few = place == CUMO_HOST && layout->size <= CUMO_DIRECT_ELEMENTS && indices->dtype != CUMO_UINT64;
    cumo_axis picked = {layout->size, axis->stride,
                        are_few ? index_of_few(call, indices, extent) : index_of_array(call, indices, extent, place)};
    if (!picked.index) return false;
    if (axis->index) return pick_coordinates(call, axis, cumo_index_entries(call, &picked), picked.index->distinct);
    *axis = picked;
    return true;
}

/* Narrows an axis by any subscript that keeps it. */
static bool
narrow(cumo_call *call, const cumo_subscript *subscript, cumo_axis *axis, int64_t *offset)
{
    bool distinct = false;
    int64_t coordinate;
    cumo_array *coordinates;
    switch (subscript->kind) {
    case CUMO_SUBSCRIPT_AT:
        return resolve_index(call, subscript->first, axis->extent, &coordinate) &&
               cumo_axis_slice(call, axis, coordinate, 1, 1, offset);
    case CUMO_SUBSCRIPT_RANGE: return slice_by_range(call, subscript, axis, offset);
    case CUMO_SUBSCRIPT_REVERSE: return cumo_axis_slice(call, axis, axis->extent - 1, axis->extent, -1, offset);
    case CUMO_SUBSCRIPT_LIST:
        coordinates = coordinates_of_list(call, subscript->list, subscript->count, axis->extent, &distinct);
        return pick_coordinates(call, axis, coordinates, distinct);
    case CUMO_SUBSCRIPT_ARRAY: return narrow_by_array(call, subscript->array, axis);
    default: return true;
    }
}

/* `rest` is how many axes a REST subscript stands for. */
static cumo_array *
select_by_axis(cumo_call *call, cumo_array *array, const cumo_subscript *subscripts, int count, int rest,
               bool keeps_axes, cumo_axis_set *marked)
{
    if (!array) return NULL;
    const cumo_axis *source = array->layout->axes;
    int64_t offset = array->layout->offset;
    cumo_axis few[CUMO_MAX_RANK];
    cumo_axis *axes = count + rest <= CUMO_MAX_RANK ? few : cumo_scratch(call, (size_t)(count + rest) * sizeof *axes);
    if (!axes) return NULL;
    int rank = 0;
    for (const cumo_subscript *subscript = subscripts; subscript < subscripts + count; subscript++) {
        int64_t coordinate;
        if (subscript->kind == CUMO_SUBSCRIPT_NEW) {
            axes[rank++] = (cumo_axis){.extent = 1};
        } else if (subscript->kind == CUMO_SUBSCRIPT_REST) {
            for (int i = 0; i < rest; i++) axes[rank++] = *source++;
        } else if (subscript->kind == CUMO_SUBSCRIPT_AT && !keeps_axes) {
            if (!resolve_index(call, subscript->first, source->extent, &coordinate)) return NULL;
            if (!advance(call, source++, coordinate, &offset)) return NULL;
        } else {
            if (subscript->kind == CUMO_SUBSCRIPT_MARK && rank < CUMO_MAX_RANK) *marked |= (cumo_axis_set)1 << rank;
            axes[rank] = *source++;
            if (!narrow(call, subscript, &axes[rank++], &offset)) return NULL;
        }
    }
    return cumo_array_view(call, array, cumo_layout_new(call, axes, rank, offset));
}

static cumo_array *
select_by_mask(cumo_call *call, cumo_array *array, cumo_array *mask)
{
    if (!cumo_layout_same_shape(mask->layout, array->layout)) {
        return cumo_fail_null(call, CUMO_ERROR_SHAPE, "a mask of shape %s cannot index an array of shape %s",
                              cumo_layout_describe(mask->layout).text, cumo_layout_describe(array->layout).text);
    }
    cumo_array *flat = cumo_flatten(call, array);
    return cumo_pick(call, flat, 0, flat ? cumo_where(call, mask) : NULL, true);
}

cumo_array *
cumo_select(cumo_call *call, cumo_array *array, const cumo_subscript *subscripts, int count, bool keeps_axes,
            cumo_axis_set *marked)
{
    int consumed = 0;
    int rests = 0;
    for (int i = 0; i < count; i++) {
        rests += subscripts[i].kind == CUMO_SUBSCRIPT_REST;
        consumed += subscripts[i].kind != CUMO_SUBSCRIPT_REST && subscripts[i].kind != CUMO_SUBSCRIPT_NEW;
    }
    *marked = 0;
    if (rests > 1) return cumo_fail_null(call, CUMO_ERROR_INDEX, "only one index may stand for the remaining axes");
    if (count == 1 && consumed == 1) {
        bool is_mask = subscripts->kind == CUMO_SUBSCRIPT_ARRAY && subscripts->array->dtype == CUMO_BIT;
        if (is_mask) return select_by_mask(call, array, subscripts->array);
        bool is_flat = array->layout->rank == 1 && array->layout->size > 1;
        return select_by_axis(call, is_flat ? array : cumo_flatten(call, array), subscripts, 1, 0, keeps_axes, marked);
    }
    int rest = array->layout->rank - consumed;
    if (rest < 0 || (rest > 0 && rests == 0)) return fail_count(call, consumed, array->layout), NULL;
    return select_by_axis(call, array, subscripts, count, rest, keeps_axes, marked);
}

cumo_array *
cumo_select_points(cumo_call *call, cumo_array *array, const cumo_subscript *subscripts, int count)
{
    if (count != array->layout->rank || count == 0) {
        return cumo_fail_null(call, CUMO_ERROR_ARGUMENT, "at takes one index for each of %d dimensions, not %d",
                              array->layout->rank, count);
    }
    for (int i = 0; i < count; i++) {
        if (subscripts[i].kind < CUMO_SUBSCRIPT_RANGE || subscripts[i].kind > CUMO_SUBSCRIPT_ARRAY) {
            return cumo_fail_null(call, CUMO_ERROR_INDEX, "at takes arrays and ranges, and index %d is neither", i);
        }
    }
    cumo_array *view = select_by_axis(call, array, subscripts, count, 0, true, &(cumo_axis_set){0});
    if (!view) return NULL;
    const cumo_layout *grid = view->layout;
    for (int i = 1; i < count; i++) {
        if (grid->axes[i].extent != grid->axes[0].extent) {
            return cumo_fail_null(call, CUMO_ERROR_SHAPE, "at takes indices of one length, not %s",
                                  cumo_layout_describe(grid).text);
        }
    }
    if (grid->size == 0) return cumo_flatten(call, view);
    while (view && view->layout->rank > 1) view = cumo_diagonal(call, view, 0, 0, 1);
    return view;
}
