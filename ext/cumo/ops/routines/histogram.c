#include "ops/routines/histogram.h"

#include "backend/backend.h"
#include "ops/apply.h"
#include "ops/check.h"
#include "ops/integers.h"
#include "ops/reduce.h"
#include "runtime/job.h"

/* A replay's shapes are fixed, so each run makes sure that the bins suffice. */
static bool
require_bins(cumo_call *call, cumo_array *values, int64_t count)
{
    if (count == 0) {
        return cumo_fail(call, CUMO_ERROR_TRACE,
                         "the length of a bincount must be known in a compiled block: give it as minlength:");
    }
    cumo_array *outside = cumo_with_integer(call, CUMO_OP_GE, cumo_copy(call, values, CUMO_UINT64), count);
    return cumo_fail_if_any(call, outside, CUMO_ERROR_TRACE,
                            "a bincount in a compiled block takes values from 0 to %lld, one less than its minlength:",
                            (long long)count - 1);
}

static bool
count_bins(cumo_call *call, cumo_array *values, int64_t *count)
{
    cumo_range range;
    if (!cumo_require_elements(call, values->layout) || !cumo_range_of_array(call, values, values->dtype, &range))
        return false;
    if (cumo_range_is_within(range, 0, *count - 1)) return true;
    if (cumo_is_traced(values)) return require_bins(call, values, *count);
    if (!cumo_find_range(call, values, &range)) return false;
    if (range.low < 0)
        return cumo_fail(call, CUMO_ERROR_ARGUMENT, "bincount takes no negative value, such as %lld",
                         (long long)range.low);
    cumo_uint64 largest = (cumo_uint64)range.high;
    if (largest >= CUMO_MAX_ELEMENTS)
        return cumo_fail(call, CUMO_ERROR_ARGUMENT, "bincount cannot make a bin for %llu", largest);
    if ((int64_t)largest >= *count) *count = (int64_t)largest + 1;
    return true;
}

static cumo_dtype
bin_dtype_for(const cumo_array *bins)
{
    return cumo_dtype_size(bins->dtype) < 4 || bins->dtype == CUMO_INT32 ? CUMO_INT32 : CUMO_INT64;
}

/* The operands are dense. The totals have the weights' dtype, or without weights the job's. */
static cumo_array *
run_job(cumo_call *call, cumo_histogram histogram, cumo_array *bins, cumo_array *weights, cumo_layout *shape)
{
    int place;
    if (!shape || !cumo_node_place(call, (cumo_array *[]){bins, weights}, weights ? 2 : 1, shape->size, &place))
        return NULL;
    histogram.bin_dtype = bins->dtype;
    cumo_job job;
    cumo_job_start(&job, call, CUMO_PRIMITIVE_HISTOGRAM, &histogram, place);
    cumo_job_reads(&job, &histogram.bins, bins);
    if (weights) cumo_job_reads(&job, &histogram.weights, weights);
    cumo_array *totals = cumo_job_makes(&job, &histogram.totals, weights ? weights->dtype : histogram.dtype, shape);
    return cumo_job_run(&job) ? totals : NULL;
}

cumo_array *
cumo_bincount(cumo_call *call, cumo_array *values, cumo_array *weights, int64_t least_bins)
{
    cumo_array *operands[] = {values, weights};
    cumo_layout *shape = cumo_common_shape(call, operands, weights ? 2 : 1);
    if (!shape) return NULL;
    if (shape->rank == 0) return cumo_fail_null(call, CUMO_ERROR_DIMENSION, "bincount needs at least one dimension");
    cumo_histogram job = {.length = shape->axes[shape->rank - 1].extent, .bin_count = least_bins};
    if (!count_bins(call, values, &job.bin_count) || !cumo_require_elements(call, shape)) return NULL;
    job.rows = shape->size / job.length;
    job.dtype = !weights                        ? (job.length > UINT32_MAX ? CUMO_DFLOAT : CUMO_UINT32)
                : weights->dtype == CUMO_SFLOAT ? CUMO_SFLOAT
                                                : CUMO_DFLOAT;

    cumo_shape extents = cumo_layout_shape(shape);
    extents.extents[extents.rank - 1] = job.bin_count;
    cumo_layout *result_shape = cumo_layout_dense(call, &extents, 0);
    values = cumo_defer(call, cumo_operation_of(CUMO_OP_CAST, bin_dtype_for(values)), &values, shape);
    if (weights) {
        weights = cumo_defer(call, cumo_operation_of(CUMO_OP_CAST, job.dtype), &weights, shape);
        if (!weights) return NULL;
    }
    cumo_array *totals = run_job(call, job, values, weights, result_shape);
    return weights || job.dtype == CUMO_UINT32 ? totals : cumo_copy(call, totals, CUMO_UINT64);
}

/* The back ends know only the largest unsigned weight. The smallest has the largest complement. */
static cumo_array *
find_extremes(cumo_call *call, cumo_histogram job, cumo_array *bins, cumo_array *values, cumo_layout *shape, bool least)
{
    cumo_array *keys = cumo_unary(call, CUMO_OP_TO_KEY, values);
    if (keys && least) keys = cumo_unary(call, CUMO_OP_NOT, keys);
    if (!keys) return NULL;
    job.dtype = keys->dtype;
    job.keeps_largest = true;
    keys = run_job(call, job, bins, keys, shape);
    if (keys && least) keys = cumo_unary(call, CUMO_OP_NOT, keys);
    if (!keys) return NULL;
    return cumo_apply(call, cumo_operation_of(CUMO_OP_FROM_KEY, values->dtype), (cumo_array *[CUMO_MAX_ARITY]){keys});
}

cumo_array *
cumo_fold_by_bin(cumo_call *call, cumo_bin_fold fold, cumo_array *bins, cumo_array *values, int64_t bin_count)
{
    cumo_histogram job = {.rows = 1, .length = bins->layout->size, .bin_count = bin_count};
    if (job.length == 0 || bin_count < 1 || (values && values->layout->size != job.length))
        return cumo_fail_null(call, CUMO_ERROR_SHAPE, "a fold needs bins, and one for each value");
    cumo_layout *shape = cumo_layout_dense(call, &(cumo_shape){1, {bin_count}}, 0);
    bins = cumo_as_dense(call, bins, bin_dtype_for(bins));
    if (!values) {
        job.dtype = job.length > UINT32_MAX ? CUMO_UINT64 : CUMO_UINT32;
        return cumo_copy(call, run_job(call, job, bins, NULL, shape), CUMO_INT64);
    }
    if (fold != CUMO_BIN_SUM) return find_extremes(call, job, bins, values, shape, fold == CUMO_BIN_MIN);

    /* Signed sums wrap as unsigned ones do. */
    cumo_dtype widest = cumo_dtype_widest(values->dtype);
    job.dtype = cumo_dtype_is_integer(widest) ? CUMO_UINT64 : CUMO_DFLOAT;
    values = cumo_as_dense(call, values, cumo_dtype_is_integer(widest) ? widest : CUMO_DFLOAT);
    return values ? run_job(call, job, bins, values, shape) : NULL;
}
