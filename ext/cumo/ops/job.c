#include "ops/job.h"

bool
cumo_job_output_start(cumo_call *call, cumo_dtype dtype, cumo_layout *shape, int place, cumo_job_output *out)
{
    cumo_layout *compact = cumo_layout_compact(call, shape);
    cumo_storage *storage = compact ? cumo_storage_new(call, dtype, compact->size) : NULL;
    out->array = cumo_array_of_storage(call, storage, compact);
    out->address = out->array ? cumo_storage_reserve(call, storage, place) : NULL;
    return out->address != NULL;
}

cumo_array *
cumo_job_output_finish(const cumo_job_output *out, int place)
{
    if (out->array) cumo_storage_wrote(out->array->buffer->storage, place);
    return out->array;
}
