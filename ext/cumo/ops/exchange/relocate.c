#include "ops/exchange/relocate.h"

#include "backend/backend.h"
#include "ops/apply.h"
#include "ops/job.h"
#include "runtime/flush.h"

bool
cumo_array_place(cumo_call *call, const cumo_array *array, int *place)
{
    *place = CUMO_HOST;
    if (array->layout->size == 0 || !array->buffer || !array->buffer->storage) return true;
    const cumo_storage *storage = cumo_array_storage(call, array);
    if (storage) *place = cumo_storage_home(storage);
    return storage != NULL;
}

cumo_array *
cumo_relocate(cumo_call *call, cumo_array *array, int device)
{
    cumo_array *dense = cumo_as_dense(call, array, array->dtype);
    const cumo_storage *storage = dense ? cumo_evaluate(call, dense) : NULL;
    if (!storage) return NULL;

    cumo_crossing job = {.source_place = cumo_storage_device(storage),
                         .bytes = cumo_dtype_bytes(dense->dtype, dense->layout->size)};
    cumo_job_output out;
    job.source = cumo_address_at(call, dense, job.source_place);
    if (!job.source || !cumo_job_output_start(call, dense->dtype, dense->layout, device, &out)) return NULL;
    job.target = out.address;
    bool copied = job.source_place == CUMO_HOST ? cumo_upload(call, device, job.target, job.source, job.bytes)
                                                : cumo_backend_for_launch(device)->copy_across(call, device, &job);
    return copied ? cumo_job_output_finish(&out, device) : NULL;
}
