#include "expr/histogram.h"

#include "core/backend.h"
#include "expr/apply.h"
#include "expr/job.h"
#include "expr/reduce.h"
#include "expr/transfer.h"

static bool
count_bins(cumo_call *call, cumo_array *values, int64_t *count)
{
    cumo_array *extremes[CUMO_MAX_ACCUMULATORS] = {0};
    cumo_scalar low;
    cumo_scalar high;
    cumo_reduce_options everything = {.axes = cumo_all_axes(values->layout->rank)};
    if (!cumo_reduce(call, CUMO_REDUCE_MINMAX, values, NULL, everything, extremes) ||
        !cumo_read_first(call, extremes[0], &low) || !cumo_read_first(call, extremes[1], &high)) {
        return false;
    }
    if (cumo_scalar_greater(cumo_scalar_from_integer(low.dtype, 0), low)) {
        return cumo_fail(call, CUMO_ERROR_ARGUMENT, "bincount takes no negative value, such as %lld",
                         cumo_scalar_cast(low, CUMO_INT64).as.int64);
    }
    cumo_uint64 largest = cumo_scalar_cast(high, CUMO_UINT64).as.uint64;
    if (largest >= CUMO_MAX_ELEMENTS)
        return cumo_fail(call, CUMO_ERROR_ARGUMENT, "bincount cannot make a bin for %llu", largest);
    if ((int64_t)largest >= *count) *count = (int64_t)largest + 1;
    return true;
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
    operands[0] = cumo_defer(call, cumo_operation_of(CUMO_OP_CAST, CUMO_INT64), &values, shape);
    if (weights) operands[1] = cumo_defer(call, cumo_operation_of(CUMO_OP_CAST, job.dtype), &weights, shape);

    int place;
    cumo_job_output out;
    if (!result_shape || !cumo_node_place(call, operands, weights ? 2 : 1, result_shape->size, &place)) return NULL;
    job.bins = cumo_address_at(call, operands[0], place);
    if (weights) job.weights = cumo_address_at(call, operands[1], place);
    if (!job.bins || (weights && !job.weights) || !cumo_job_output_start(call, job.dtype, result_shape, place, &out))
        return NULL;
    job.totals = out.address;
    if (!cumo_backend_for_launch(place)->histogram(call, place, &job)) return NULL;
    cumo_array *totals = cumo_job_output_finish(&out, place);
    return weights || job.dtype == CUMO_UINT32 ? totals : cumo_copy(call, totals, CUMO_UINT64);
}
