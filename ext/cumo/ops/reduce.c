#include "ops/reduce.h"

#include <math.h>

#include "memory/element.h"
#include "ops/apply.h"
#include "runtime/kernel.h"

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
    options.is_awaited = false;
    *dtype = cumo_dtype_widest(array->dtype);
    return cumo_reduce(call, CUMO_REDUCE_WIDE_MEAN, array, NULL, options, mean) ? mean[0] : NULL;
}

static bool
launch(cumo_call *call, cumo_array *const *operands, cumo_layout *shape, int place, cumo_kernel_reduction *job)
{
    cumo_storage *consumer = cumo_node_new(call, cumo_operation_of(CUMO_OP_CAST, job->operand_dtypes[0]), operands,
                                           cumo_reduction_operands(job->reduction), shape, place);
    if (!consumer || !cumo_kernel_reduce(call, consumer->node, job)) return false;
    cumo_node_retire(consumer);
    return true;
}

static bool
may_have_left_range(const cumo_storage *mean_squares)
{
    const double *values = (const double *)mean_squares->host;
    bool suspect = false;
    for (int64_t i = 0; i < mean_squares->count; i++) suspect |= values[i] < 0x1p-300 || values[i] == INFINITY;
    return suspect;
}

/* Leaves the results in the job, and returns the shape that was reduced. */
static const cumo_layout *
run_reduction(cumo_call *call, cumo_array *array, cumo_array *factor, cumo_reduce_options options,
              cumo_kernel_reduction *job)
{
    cumo_array *operands[] = {array, factor};
    cumo_layout *shape = cumo_common_shape(call, operands, factor ? 2 : 1);
    if (!shape || !cumo_require_elements(call, shape)) return NULL;

    cumo_dtype dtype = factor ? cumo_promote(array->dtype, factor->dtype) : array->dtype;
    bool leaves_one = options.axes == cumo_all_axes(shape->rank);
    job->nan = options.nan;
    job->is_awaited = options.is_awaited;
    job->axes = options.axes;
    job->guide = factor ? shape : array->layout;
    job->kept = leaves_one ? cumo_layout_point() : cumo_without_axes(call, shape, options.axes, true);
    job->operand_dtypes[0] = job->operand_dtypes[1] = dtype;
    int arity = cumo_reduction_operands(job->reduction);
    if (arity == 2 && !factor)
        operands[1] = second_operand(call, job->reduction, array, options, &job->operand_dtypes[1]);

    int place;
    if (!job->kept || !cumo_node_place(call, operands, arity, shape->size, &place)) return NULL;

    /* The guard costs a device nothing, since it waits on memory. The host looks at its results first. */
    bool squares_doubles = cumo_dtype_part(dtype) == CUMO_DFLOAT &&
                           (job->reduction == CUMO_REDUCE_VAR || job->reduction == CUMO_REDUCE_STDDEV ||
                            job->reduction == CUMO_REDUCE_RMS);
    job->guards_squares = squares_doubles && place != CUMO_HOST;
    if (!launch(call, operands, shape, place, job)) return NULL;
    if (!squares_doubles || job->guards_squares || !may_have_left_range(job->results[0])) return shape;
    job->guards_squares = true;
    return launch(call, operands, shape, place, job) ? shape : NULL;
}

bool
cumo_reduce(cumo_call *call, cumo_reduction reduction, cumo_array *array, cumo_array *factor,
            cumo_reduce_options options, cumo_array **results)
{
    cumo_kernel_reduction job = {.reduction = reduction};
    const cumo_layout *shape = run_reduction(call, array, factor, options, &job);
    cumo_layout *result_shape = shape ? cumo_without_axes(call, shape, options.axes, options.keepdims) : NULL;
    for (int i = 0; result_shape && i < job.result_count; i++) {
        results[i] = cumo_array_of_storage(call, job.results[i], result_shape);
        if (!results[i]) return false;
    }
    return result_shape != NULL;
}

bool
cumo_reduce_to_scalar(cumo_call *call, cumo_reduction reduction, cumo_array *array, cumo_array *factor,
                      cumo_reduce_options options, cumo_scalar *value)
{
    cumo_kernel_reduction job = {.reduction = reduction, .gives_number = true};
    options.is_awaited = true;
    return run_reduction(call, array, factor, options, &job) && cumo_element_read(call, job.results[0], 0, value);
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
