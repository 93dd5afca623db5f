#include "ops/exchange/collective.h"

#include "backend/backend.h"
#include "ops/apply.h"
#include "ops/exchange/transfer.h"
#include "ops/job.h"
#include "runtime/job.h"

cumo_array *
cumo_collective_snapshot(cumo_call *call, cumo_array *array)
{
    cumo_job_output out;
    return array && cumo_job_output_start(call, array->dtype, array->layout, CUMO_HOST, &out) &&
                   cumo_to_bytes(call, array, array->dtype, out.address)
               ? cumo_job_output_finish(&out, CUMO_HOST)
               : NULL;
}

cumo_array *
cumo_collective_target(cumo_call *call, cumo_dtype dtype, const cumo_shape *shape, int place)
{
    cumo_job_output out;
    cumo_layout *layout = cumo_layout_dense(call, shape, 0);
    return layout && cumo_job_output_start(call, dtype, layout, place, &out) ? cumo_job_output_finish(&out, place)
                                                                             : NULL;
}

cumo_array *
cumo_collective_part(cumo_call *call, cumo_array *array, int64_t first, const cumo_shape *shape)
{
    cumo_array *dense = array ? cumo_as_dense(call, array, array->dtype) : NULL;
    cumo_layout *part = dense ? cumo_layout_dense(call, shape, dense->layout->offset + first) : NULL;
    if (!part) return NULL;
    if (first < 0 || first + part->size > dense->layout->size)
        return cumo_fail_null(call, CUMO_ERROR_RANGE, "the array has no such part");
    return cumo_copy(call, cumo_array_view(call, dense, part), dense->dtype);
}

static cumo_dtype
reduced_as(cumo_dtype dtype)
{
    if (dtype == CUMO_UINT32) return CUMO_INT32;
    return dtype == CUMO_UINT64 ? CUMO_INT64 : cumo_dtype_part(dtype);
}

bool
cumo_collective_run(cumo_call *call, cumo_collective_job transfer, cumo_array *source, const cumo_array *target,
                    int place)
{
    cumo_job job;
    cumo_job_start(&job, call, CUMO_PRIMITIVE_COLLECTIVE, &transfer, place);
    if (source) {
        cumo_job_reads(&job, (void *)&transfer.source, cumo_as_dense(call, source, source->dtype));
        transfer.source_bytes = cumo_dtype_bytes(source->dtype, source->layout->size);
        transfer.dtype = reduced_as(source->dtype);
    }
    if (target) {
        cumo_job_uses(&job, (void *)&transfer.target, target, CUMO_PORT_REUSES);
        transfer.target_bytes = cumo_dtype_bytes(target->dtype, target->layout->size);
    }
    transfer.bytes = (double)(transfer.source_bytes + transfer.target_bytes);
    return cumo_job_run(&job);
}
