#include "ops/routines/order.h"

#include <string.h>

#include "backend/backend.h"
#include "base/arithmetic.h"
#include "graph/range.h"
#include "ops/apply.h"
#include "ops/check.h"
#include "ops/exchange/transfer.h"
#include "ops/reduce.h"
#include "ops/routines/histogram.h"
#include "ops/subscript.h"
#include "ops/view.h"
#include "ops/write.h"
#include "runtime/flush.h"
#include "runtime/job.h"

#define SORT_PASSES 8
#define FEWEST_COLUMNS 16
#define FEWEST_DEVICE_SCANS 4096
#define SPARSEST_BITMAP 256 /* Bits for each value. Clearing more would cost as much as sorting. */
#define SPARSEST_BINS 64    /* The same for a histogram's bins. */
#define FEW_BINS (1 << 21)  /* They stay in a device's cache. */

/* An array with the chosen axes moved last, where back ends see them as rows. */
typedef struct {
    int order[CUMO_MAX_RANK], inverse[CUMO_MAX_RANK];
    bool moved;
    int64_t count, length;
    cumo_array *array;
} rows;

static bool
arrange(cumo_call *call, cumo_array *array, cumo_axis_set axes, rows *out)
{
    if (!array || !cumo_require_elements(call, array->layout)) return false;
    const cumo_layout *layout = array->layout;
    int next = 0;
    *out = (rows){.length = 1};
    for (unsigned chosen = 0; chosen < 2; chosen++) {
        for (int axis = 0; axis < layout->rank; axis++) {
            if ((axes >> axis & 1) != chosen) continue;
            out->moved |= next != axis;
            out->inverse[axis] = next;
            out->order[next++] = axis;
            if (chosen) out->length *= layout->axes[axis].extent;
        }
    }
    out->count = layout->size / out->length;
    out->array = out->moved ? cumo_permute(call, array, out->order) : array;
    return out->array != NULL;
}

/* Moves the axes back, into a dense array of its own. */
static cumo_array *
restore(cumo_call *call, const rows *arranged, cumo_array *result, cumo_dtype dtype)
{
    if (arranged->moved) return cumo_copy(call, cumo_permute(call, result, arranged->inverse), dtype);
    return cumo_as_dense(call, result, dtype);
}

/* Every dtype sorts as unsigned keys, so back ends need one sort for each width. */
static bool
sort_keys(cumo_call *call, const rows *arranged, cumo_array **sorted, cumo_array **origins)
{
    int place;
    cumo_array *keys = cumo_unary(call, CUMO_OP_TO_KEY, arranged->array);
    if (!keys || !cumo_node_place(call, &keys, 1, keys->layout->size, &place)) return false;
    cumo_sort sort = {.dtype = keys->dtype,
                      .key_bits = cumo_dtypes[arranged->array->dtype].stored_bits,
                      .rows = arranged->count,
                      .length = arranged->length};
    cumo_job job;
    cumo_job_start(&job, call, CUMO_PRIMITIVE_SORT, &sort, place);
    job.device_work = SORT_PASSES * (double)cumo_dtype_bytes(keys->dtype, keys->layout->size);
    cumo_job_reads(&job, &sort.keys, keys);
    *sorted = cumo_job_makes(&job, &sort.sorted, keys->dtype, keys->layout);
    if (origins) *origins = cumo_job_makes(&job, &sort.origins, CUMO_INT64, keys->layout);
    return cumo_job_run(&job) && (!origins || cumo_range_learn_positions(*origins, keys->layout->size));
}

cumo_array *
cumo_sort_values(cumo_call *call, cumo_array *array, cumo_axis_set axes)
{
    rows arranged;
    cumo_array *keys;
    if (!arrange(call, array, axes, &arranged) || !sort_keys(call, &arranged, &keys, NULL)) return NULL;
    if (arranged.moved) keys = cumo_permute(call, keys, arranged.inverse);
    return cumo_apply(call, cumo_operation_of(CUMO_OP_FROM_KEY, array->dtype), (cumo_array *[CUMO_MAX_ARITY]){keys});
}

cumo_array *
cumo_sort_positions(cumo_call *call, cumo_array *array, cumo_axis_set axes)
{
    rows arranged;
    cumo_array *keys;
    cumo_array *origins;
    if (!arrange(call, array, axes, &arranged) || !sort_keys(call, &arranged, &keys, &origins)) return NULL;
    if (arranged.moved) {
        /* Origins count through the rearranged array, so look up where each of its elements came from. */
        cumo_array *positions = cumo_array_of_positions(call, cumo_layout_compact(call, array->layout));
        cumo_array *table =
            cumo_flatten(call, cumo_copy(call, cumo_permute(call, positions, arranged.order), CUMO_INT64));
        cumo_shape shape = cumo_layout_shape(origins->layout);
        cumo_array *found = cumo_pick(call, table, 0, cumo_flatten(call, origins), true);
        origins = cumo_reshape(call, cumo_copy(call, found, CUMO_INT64), &shape);
    }
    return restore(call, &arranged, origins, cumo_dtype_for_positions(array->layout->size));
}

/* Leaves the axes where they are, if they are neighbours and a device would have enough columns to work on. */
static bool
arrange_columns(cumo_array *array, cumo_axis_set axes, int place, rows *out, int64_t *columns)
{
    const cumo_layout *layout = array->layout;
    int64_t sizes[3] = {1, 1, 1};
    for (int axis = 0, part = 0; axis < layout->rank; axis++) {
        part += (int)(axes >> axis & 1) != part % 2;
        if (part > 2) return false;
        sizes[part] *= layout->axes[axis].extent;
    }
    bool fills_device =
        sizes[2] >= FEWEST_COLUMNS && sizes[0] * sizes[2] >= FEWEST_DEVICE_SCANS && sizes[1] >= FEWEST_COLUMNS;
    if (layout->size == 0 || (place == CUMO_HOST ? sizes[2] == 1 : !fills_device)) return false;
    *out = (rows){.count = sizes[0], .length = sizes[1], .array = array};
    *columns = sizes[2];
    return true;
}

static cumo_array *
scan(cumo_call *call, cumo_array *array, cumo_dtype dtype, cumo_axis_set axes, bool multiplies)
{
    rows arranged;
    int place;
    int64_t columns = 1;
    if (!array || !cumo_node_place(call, &array, 1, array->layout->size, &place)) return NULL;
    if (!arrange_columns(array, axes, place, &arranged, &columns) && !arrange(call, array, axes, &arranged))
        return NULL;

    /* Integers wrap, so the narrow ones can borrow the 32-bit scan. */
    cumo_dtype working = cumo_dtype_working(dtype);
    cumo_array *dense = cumo_as_dense(call, arranged.array, cumo_dtype_size(working) < 4 ? CUMO_INT32 : working);
    if (!dense) return NULL;
    cumo_scan totals = {dense->dtype, multiplies, arranged.count, arranged.length, .columns = columns};
    cumo_job job;
    cumo_job_start(&job, call, CUMO_PRIMITIVE_SCAN, &totals, place);
    cumo_job_reads(&job, &totals.source, dense);
    cumo_array *result = cumo_job_makes(&job, &totals.result, dense->dtype, dense->layout);
    return cumo_job_run(&job) ? restore(call, &arranged, result, dtype) : NULL;
}

cumo_array *
cumo_accumulate(cumo_call *call, cumo_array *array, cumo_axis_set axes, bool multiplies, bool skips_nan)
{
    if (!skips_nan || !cumo_dtype_is_inexact(array->dtype)) return scan(call, array, array->dtype, axes, multiplies);

    /* NaN is skipped once a number has been seen, and until then stays as it is. */
    cumo_array *is_nan = cumo_unary(call, CUMO_OP_ISNAN, array);
    cumo_array *numbers = cumo_choose(call, is_nan, cumo_array_of_integer(call, array->dtype, multiplies), array);
    cumo_array *totals = scan(call, numbers, array->dtype, axes, multiplies);
    cumo_array *none_seen = totals ? scan(call, is_nan, CUMO_INT32, axes, true) : NULL;
    return cumo_choose(call, cumo_with_integer(call, CUMO_OP_EQ, none_seen, 0), totals, array);
}

cumo_array *
cumo_where(cumo_call *call, cumo_array *bits)
{
    int place = CUMO_HOST;
    int64_t count = 0;
    cumo_array *dense = cumo_as_dense(call, bits, CUMO_BIT);
    if (!cumo_evaluate(call, dense) || !cumo_count(call, dense, &count)) return NULL;
    cumo_layout *shape = cumo_layout_dense(call, &(cumo_shape){1, {count}}, 0);
    if (count == 0) return cumo_array_new(call, CUMO_INT64, shape);

    if (!cumo_node_place(call, &dense, 1, dense->layout->size, &place)) return NULL;
    cumo_selection selection = {.length = dense->layout->size, .count = count};
    cumo_job job;
    cumo_job_start(&job, call, CUMO_PRIMITIVE_SELECTION, &selection, place);
    cumo_job_reads(&job, &selection.bits, dense);
    cumo_array *positions = cumo_job_makes(&job, &selection.positions, CUMO_INT64, shape);
    return cumo_job_run(&job) ? cumo_range_learn_positions(positions, dense->layout->size) : NULL;
}

/* Walks backwards, and ticks off each value. */
static cumo_array *
last_occurrences_on_host(cumo_call *call, cumo_array *values, int64_t bound)
{
    int64_t count = values->layout->size;
    size_t seen_bytes = cumo_dtype_bytes(CUMO_BIT, bound);
    const int64_t *entries = cumo_address_at(call, values, CUMO_HOST);
    int64_t *positions = entries ? cumo_scratch(call, (size_t)count * sizeof *positions + seen_bytes) : NULL;
    if (!positions) return NULL;
    uint8_t *seen = memset(positions + count, 0, seen_bytes);
    int64_t first = count;
    for (int64_t i = count - 1, stride = values->layout->axes[0].stride; i >= 0; i--) {
        uint64_t entry = (uint64_t)entries[i * stride];
        if (!(seen[entry / 8] >> entry % 8 & 1)) positions[--first] = i;
        seen[entry / 8] |= 1U << entry % 8;
    }
    return cumo_from_bytes(call, CUMO_INT64, &(cumo_shape){1, {count - first}}, positions + first);
}

/* For each bin, the last position that falls in it. That of an empty bin is negative. */
static cumo_array *
last_in_each_bin(cumo_call *call, cumo_array *bins, int64_t bin_count)
{
    if (!bins) return NULL;
    cumo_array *positions = cumo_array_of_positions(call, cumo_layout_compact(call, bins->layout));
    positions = cumo_copy(call, positions, cumo_dtype_for_positions(bins->layout->size));
    return positions ? cumo_fold_by_bin(call, CUMO_BIN_MAX, bins, positions, bin_count) : NULL;
}

static bool
pad_groups(cumo_call *call, cumo_array *ends_run, int64_t bound, cumo_groups *groups)
{
    int64_t count = ends_run->layout->size;
    cumo_array *steps = cumo_copy(call, ends_run, cumo_dtype_for_positions(count));
    cumo_array *passed = steps ? scan(call, steps, steps->dtype, 1, false) : NULL;
    cumo_array *numbers = passed ? cumo_binary(call, CUMO_OP_SUB, passed, steps) : NULL;
    cumo_array *ends = cumo_copy(call, last_in_each_bin(call, numbers, cumo_min(count, bound)), CUMO_INT64);
    if (!ends) return false;
    groups->ends = cumo_choose(call, cumo_with_integer(call, CUMO_OP_GE, ends, 0), ends,
                               cumo_array_of_integer(call, CUMO_INT64, count - 1));
    groups->originals = cumo_copy(call, cumo_pick(call, numbers, 0, groups->ends, false), CUMO_INT64);
    return groups->originals != NULL;
}

bool
cumo_group(cumo_call *call, cumo_array *values, int64_t bound, cumo_groups *groups)
{
    /* Narrow keys take fewer passes. */
    cumo_dtype dtype = bound <= UINT16_MAX ? CUMO_UINT16 : bound <= UINT32_MAX ? CUMO_UINT32 : CUMO_UINT64;
    rows arranged;
    cumo_array *keys;
    if (!arrange(call, cumo_copy(call, values, dtype), 1, &arranged) ||
        !sort_keys(call, &arranged, &keys, &groups->order))
        return false;

    int64_t pairs = arranged.length - 1;
    cumo_array *one = cumo_array_of_integer(call, CUMO_BIT, 1);
    cumo_array *ends_run = cumo_defer(call, cumo_operation_of(CUMO_OP_CAST, CUMO_BIT), &one, keys->layout);
    cumo_array *differs =
        cumo_binary(call, CUMO_OP_NE, cumo_subrange(call, keys, 0, pairs), cumo_subrange(call, keys, 1, pairs));
    if (!cumo_store(call, cumo_subrange(call, ends_run, 0, pairs), differs)) return false;
    if (cumo_is_traced(ends_run)) return pad_groups(call, ends_run, bound, groups);
    groups->ends = cumo_where(call, ends_run);
    groups->originals = NULL;
    return groups->ends != NULL;
}

static cumo_survivors
last_occurrences(cumo_call *call, cumo_array *values, int64_t bound, bool should_count)
{
    int place;
    cumo_groups groups;
    if (!values || !cumo_node_place(call, &values, 1, values->layout->size, &place)) return (cumo_survivors){0};
    int64_t count = values->layout->size;
    if (place == CUMO_HOST && bound / SPARSEST_BITMAP <= count)
        return (cumo_survivors){last_occurrences_on_host(call, values, bound), false};
    if (place == CUMO_TRACED ? bound <= FEW_BINS || bound / SPARSEST_BINS <= count
                             : place != CUMO_HOST && bound <= FEW_BINS && !should_count) {
        cumo_array *last = cumo_pick(call, last_in_each_bin(call, values, bound), 0, values, false);
        return (cumo_survivors){cumo_copy(call, last, CUMO_INT64), true};
    }
    if (!cumo_group(call, values, bound, &groups)) return (cumo_survivors){0};
    cumo_array *last = cumo_pick(call, groups.order, 0, groups.ends, !groups.originals);
    return (cumo_survivors){cumo_copy(call, last, CUMO_INT64), groups.originals != NULL};
}

bool
cumo_find_survivors(cumo_call *call, const cumo_axis *axis, cumo_survivors *survivors)
{
    *survivors = (cumo_survivors){0};
    if (!axis->index || axis->index->distinct) return true;

    /* Bins need no sort and no wait. But an index that comes back is counted once, since it may have no repeats. */
    cumo_index *index = axis->index;
    cumo_survivors found = last_occurrences(call, cumo_index_entries(call, axis), index->bound, index->searches == 1);
    index->searches += found.coordinates && index->searches < 2;
    if (!found.coordinates) return false;
    axis->index->distinct = !found.is_padded && found.coordinates->layout->size == axis->extent;
    if (!axis->index->distinct) *survivors = found;
    return true;
}

cumo_array *
cumo_pick_survivors(cumo_call *call, cumo_array *array, int axis, cumo_survivors survivors)
{
    if (!survivors.coordinates) return array;
    return survivors.is_padded ? cumo_pick(call, array, axis, survivors.coordinates, false)
                               : cumo_pick_distinct(call, array, axis, survivors.coordinates);
}
