#include "ops/reduce.h"

#include <math.h>
#include <string.h>

#include "base/thresholds.h"
#include "graph/range.h"
#include "memory/element.h"
#include "ops/apply.h"
#include "ops/host_extremes.h"
#include "runtime/direct.h"
#include "runtime/flush.h"

bool
cumo_require_elements(cumo_call *call, const cumo_layout *layout)
{
    return layout->size > 0 || cumo_fail(call, CUMO_ERROR_SHAPE, "cannot reduce an empty array of shape %s",
                                         cumo_layout_describe(layout).text);
}

cumo_layout *
cumo_without_axes(cumo_call *call, const cumo_layout *layout, cumo_axis_set axes, bool keepdims)
{
    cumo_shape shape;
    shape.rank = 0;
    for (int i = 0; i < layout->rank; i++) {
        bool goes = axes >> i & 1;
        if (!goes || keepdims) shape.extents[shape.rank++] = goes ? 1 : layout->axes[i].extent;
    }
    return cumo_layout_dense(call, &shape, 0);
}

/* The second operand of a reduction that takes one, and the dtype in which it takes it. */
static cumo_array *
second_operand(cumo_call *call, cumo_reduction reduction, cumo_array *array, cumo_reduce_options options,
               cumo_dtype *dtype)
{
    if (reduction == CUMO_REDUCE_ARGMIN || reduction == CUMO_REDUCE_ARGMAX) {
        cumo_layout *counted = cumo_without_axes(call, array->layout, options.flat_positions ? 0 : ~options.axes, true);
        if (counted) *dtype = cumo_dtype_for_positions(counted->size);
        return cumo_array_of_positions(call, counted);
    }

    /* Deviations from a mean found first do not cancel, as a sum of squares would. */
    cumo_array *mean[CUMO_MAX_ACCUMULATORS] = {0};
    options.keepdims = true;
    options.is_awaited = options.gives_number = false;
    *dtype = cumo_dtype_widest(array->dtype);
    return cumo_reduce(call, CUMO_REDUCE_WIDE_MEAN, array, NULL, options, mean) ? mean[0] : NULL;
}

typedef struct {
    cumo_reducing reducing;
    cumo_array *operands[2];
    int arity, place;
    cumo_layout *shape;
    cumo_goal goal; /* Has the results. */
} job;

static cumo_storage *
record(cumo_call *call, const job *j, cumo_dtype result)
{
    cumo_operation operation = {CUMO_OP_REDUCE, j->reducing.recipe.dtypes[0], result};
    cumo_node_form form = {.operation = operation, .reducing = &j->reducing, .shape = j->shape, .place = j->place};
    return cumo_record(call, &form, j->operands, j->arity);
}

static bool
run_directly(cumo_call *call, job *j)
{
    if (!cumo_suits_host_extremes(&j->reducing, j->operands[0]))
        return cumo_reduce_directly(call, &j->reducing, j->operands, j->shape, &j->goal);
    j->goal.results[0] = cumo_find_extremes_on_host(call, &j->reducing, j->operands[0], j->operands[1]->layout);
    j->goal.result_count = 1;
    return j->goal.results[0] != NULL;
}

static bool
run_at_once(cumo_call *call, job *j)
{
    if (j->place == CUMO_HOST && cumo_is_direct_reduction(j->operands, j->arity, j->shape))
        return run_directly(call, j);
    j->reducing.accumulators = CUMO_MAX_ACCUMULATORS;
    const cumo_storage *pending = record(call, j, j->reducing.recipe.dtypes[0]);
    j->goal.node = pending ? pending->node : NULL;
    return pending && cumo_flush_into(call, &j->goal);
}

/* The one reduced axis that has several elements, if they are few and the results many. Otherwise -1.
 * The host's loops are faster along any axis but the last. */
static int
find_short_axis(const job *j)
{
    const cumo_reducing *reducing = &j->reducing;
    if (reducing->recipe.count > CUMO_UNROLLED_ELEMENTS || reducing->kept->size < CUMO_DIRECT_ELEMENTS ||
        cumo_dtype_bytes(reducing->recipe.dtypes[0], 8) < 32)
        return -1;
    for (int axis = j->place == CUMO_HOST ? j->shape->rank - 1 : 0; axis < j->shape->rank; axis++) {
        if (reducing->axes >> axis & 1 && j->shape->axes[axis].extent == reducing->recipe.count) return axis;
    }
    return -1;
}

static cumo_array *
slice_at(cumo_call *call, cumo_array *array, int axis, int64_t index)
{
    const cumo_layout *layout = array->layout;
    if (axis < 0 || layout->axes[axis].extent == 1) return array;
    cumo_axis axes[CUMO_MAX_RANK];
    memcpy(axes, layout->axes, (size_t)layout->rank * sizeof *axes);
    int64_t offset = layout->offset;
    return cumo_axis_slice(call, &axes[axis], index, 1, 1, &offset)
               ? cumo_array_view(call, array, cumo_layout_new(call, axes, layout->rank, offset))
               : NULL;
}

static cumo_storage *
record_unrolled(cumo_call *call, const job *j, const cumo_function *function, int axis)
{
    cumo_array *slices[CUMO_FUNCTION_ARGUMENTS];
    for (int i = 0; i < function->argument_count; i++) {
        cumo_array *operand = j->operands[i % j->arity];
        slices[i] = slice_at(call, operand, axis - (j->shape->rank - operand->layout->rank), i / j->arity);
        if (!slices[i]) return NULL;
    }
    cumo_node_form form = cumo_form_of_function(function, j->reducing.kept, j->place);
    return cumo_record(call, &form, slices, function->argument_count);
}

static bool
defer(cumo_call *call, job *j)
{
    if (!cumo_make_room_for_due(call)) return false;
    cumo_program program;
    cumo_function function;
    cumo_recipe_program(&j->reducing.recipe, &program);
    j->reducing.accumulators = program.map.yield_count;
    j->reducing.is_joint = program.combine.length > 3 * j->reducing.accumulators; /* Two arguments and an op each. */
    int axis = find_short_axis(j);
    cumo_storage *pending = axis >= 0 && cumo_recipe_unroll(&j->reducing.recipe, &program, &function)
                                ? record_unrolled(call, j, &function, axis)
                                : record(call, j, cumo_code_dtype(&program.finish, program.finish.yields[0]));
    if (!pending) return false;
    if (pending->node->reducing) cumo_node_set_due(pending->node, true);
    j->goal.results[0] = pending;
    j->goal.result_count = 1;
    return cumo_flush_if_due(call, pending);
}

static bool
may_have_left_range(const cumo_storage *mean_squares)
{
    const double *values = (const double *)mean_squares->host;
    bool suspect = false;
    for (int64_t i = 0; i < mean_squares->count; i++) suspect |= values[i] < 0x1p-300 || values[i] == INFINITY;
    return suspect;
}

static bool
start_job(cumo_call *call, cumo_reduction reduction, cumo_array *array, cumo_array *factor, cumo_reduce_options options,
          job *j)
{
    j->operands[0] = array;
    j->operands[1] = factor;
    j->arity = cumo_reduction_operands(reduction);
    j->goal = (cumo_goal){.is_awaited = options.is_awaited};
    cumo_layout *shape = j->shape = cumo_common_shape(call, j->operands, factor ? 2 : 1);
    if (!shape || !cumo_require_elements(call, shape)) return false;

    cumo_dtype dtype = factor ? cumo_promote(array->dtype, factor->dtype) : array->dtype;
    bool leaves_one = options.axes == cumo_all_axes(shape->rank);
    cumo_layout *kept = leaves_one ? cumo_layout_point() : cumo_without_axes(call, shape, options.axes, true);
    if (!kept) return false;
    cumo_recipe recipe = {reduction,
                          {dtype, dtype},
                          options.nan,
                          .gives_number = options.gives_number,
                          .count = shape->size / kept->size};
    if (j->arity == 2 && !factor) j->operands[1] = second_operand(call, reduction, array, options, &recipe.dtypes[1]);
    j->reducing = (cumo_reducing){recipe, .axes = options.axes, .guide = factor ? shape : array->layout, .kept = kept};
    return cumo_node_place(call, j->operands, j->arity, shape->size, &j->place);
}

static bool
finish_job(cumo_call *call, job *j)
{
    /* The guard costs a device nothing, since it waits on memory. The host looks at its results first. */
    cumo_recipe *recipe = &j->reducing.recipe;
    cumo_reduction reduction = recipe->reduction;
    bool is_on_host = j->place == CUMO_HOST;
    bool has_doubles = cumo_dtype_part(recipe->dtypes[0]) == CUMO_DFLOAT;
    bool sums_squares = reduction == CUMO_REDUCE_VAR || reduction == CUMO_REDUCE_STDDEV || reduction == CUMO_REDUCE_RMS;
    recipe->guards_range = has_doubles && !is_on_host;
    if (has_doubles && sums_squares && is_on_host) {
        if (!run_at_once(call, j)) return false;
        recipe->guards_range = may_have_left_range(j->goal.results[0]);
        return !recipe->guards_range || run_at_once(call, j);
    }
    bool is_little = is_on_host && j->shape->size < CUMO_LONG_WORK_ELEMENTS;
    return (j->goal.is_awaited || is_little || reduction == CUMO_REDUCE_MINMAX ? run_at_once : defer)(call, j);
}

bool
cumo_reduce(cumo_call *call, cumo_reduction reduction, cumo_array *array, cumo_array *factor,
            cumo_reduce_options options, cumo_array **results)
{
    job j;
    if (!start_job(call, reduction, array, factor, options, &j) || !finish_job(call, &j)) return false;
    cumo_layout *shape = cumo_without_axes(call, j.shape, options.axes, options.keepdims);
    for (int i = 0; i < j.goal.result_count; i++) {
        results[i] = cumo_array_of_storage(call, j.goal.results[i], shape);
        if (!results[i]) return false;
    }
    if (reduction == CUMO_REDUCE_ARGMIN || reduction == CUMO_REDUCE_ARGMAX)
        cumo_range_learn_positions(results[0], j.operands[1]->layout->size);
    return true;
}

bool
cumo_reduce_to_scalar(cumo_call *call, cumo_reduction reduction, cumo_array *array, cumo_array *factor,
                      cumo_reduce_options options, cumo_scalar *value)
{
    job j;
    options.is_awaited = options.gives_number = true;
    if (!start_job(call, reduction, array, factor, options, &j)) return false;
    return finish_job(call, &j) && cumo_element_read(call, j.goal.results[0], 0, value);
}

static bool
reduce_bits(cumo_call *call, cumo_reduction reduction, cumo_array *bits, int64_t *answer)
{
    cumo_scalar value;
    *answer = 0;
    if (!bits || bits->layout->size == 0) return bits != NULL;
    cumo_reduce_options options = {.axes = cumo_all_axes(bits->layout->rank)};
    if (!cumo_reduce_to_scalar(call, reduction, bits, NULL, options, &value)) return false;
    *answer = cumo_scalar_cast(value, CUMO_INT64).as.int64;
    return true;
}

bool
cumo_any(cumo_call *call, cumo_array *bits, bool *any)
{
    int64_t answer;
    bool succeeded = reduce_bits(call, CUMO_REDUCE_ANY, bits, &answer);
    *any = answer != 0;
    return succeeded;
}

bool
cumo_count(cumo_call *call, cumo_array *bits, int64_t *count)
{
    return reduce_bits(call, CUMO_REDUCE_SUM, bits, count);
}
