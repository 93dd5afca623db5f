#include "ops/exchange/transfer.h"

#include "backend/backend.h"
#include "base/stats.h"
#include "memory/element.h"
#include "ops/apply.h"
#include "ops/job.h"
#include "ops/subscript.h"
#include "runtime/flush.h"

cumo_array *
cumo_from_bytes(cumo_call *call, cumo_dtype dtype, const cumo_shape *shape, const void *bytes)
{
    cumo_layout *layout = cumo_layout_dense(call, shape, 0);
    cumo_storage *storage = layout ? cumo_storage_new(call, dtype, layout->size) : NULL;
    int place;
    if (!storage) return NULL;
    if (layout->size > 0) {
        void *target = cumo_place_for(call, layout->size, &place) ? cumo_storage_reserve(call, storage, place) : NULL;
        if (!target || !cumo_upload(call, place, target, bytes, cumo_dtype_bytes(dtype, layout->size))) return NULL;
        cumo_storage_wrote(storage, place);
    }
    return cumo_array_of_storage(call, storage, layout);
}

cumo_array *
cumo_blank(cumo_call *call, cumo_dtype dtype, const cumo_shape *shape)
{
    int place;
    cumo_job_output out;
    cumo_layout *layout = cumo_layout_dense(call, shape, 0);
    if (!layout) return NULL;
    if (layout->size == 0) return cumo_array_of_storage(call, cumo_storage_new(call, dtype, 0), layout);
    return cumo_place_for(call, layout->size, &place) && cumo_job_output_start(call, dtype, layout, place, &out)
               ? cumo_job_output_finish(&out, place)
               : NULL;
}

static char *
blank_range(cumo_call *call, const cumo_array *blank, size_t start, size_t bytes, int *place)
{
    cumo_storage *storage = cumo_array_storage(call, blank);
    if (!storage) return NULL;
    size_t capacity = cumo_dtype_bytes(storage->dtype, storage->count);
    if (storage->node || bytes == 0 || start > capacity || bytes > capacity - start)
        return cumo_fail_null(call, CUMO_ERROR_RANGE, "the array has no room for %zu bytes at %zu", bytes, start);
    cumo_storage_forget(storage);
    *place = cumo_storage_device(storage);
    char *address = cumo_storage_reserve(call, storage, *place);
    return address ? address + start : NULL;
}

bool
cumo_fill_from_bytes(cumo_call *call, const cumo_array *blank, size_t start, const void *source, size_t bytes)
{
    int place;
    char *target = blank_range(call, blank, start, bytes, &place);
    return target && cumo_upload(call, place, target, source, bytes);
}

bool
cumo_fill_from_file(cumo_call *call, const cumo_array *blank, size_t start, cumo_file_read file)
{
    int place;
    file.target = blank_range(call, blank, start, file.bytes, &place);
    if (!file.target) return false;
    if (place != CUMO_HOST) cumo_stats.bytes_to_device += file.bytes;
    return cumo_backend_at(place)->read_file(call, place, &file);
}

bool
cumo_to_bytes(cumo_call *call, cumo_array *array, cumo_dtype dtype, void *bytes)
{
    int64_t count = array->layout->size;
    if (count == 0) return true;
    cumo_array *dense = cumo_as_dense(call, array, dtype);
    cumo_storage *storage = cumo_evaluate(call, dense);
    size_t length = cumo_dtype_bytes(dtype, count);
    if (!storage ||
        !cumo_storage_copy_out(call, storage, cumo_dtype_bytes(dtype, dense->layout->offset), length, bytes)) {
        return false;
    }
    if (dtype == CUMO_BIT && count % 8 != 0) ((unsigned char *)bytes)[length - 1] &= (1U << count % 8) - 1;
    return true;
}

bool
cumo_read_element(cumo_call *call, const cumo_array *array, int64_t position, cumo_scalar *value)
{
    cumo_storage *storage = cumo_evaluate(call, array);
    return storage && cumo_element_read(call, storage, position, value);
}

bool
cumo_read_first(cumo_call *call, const cumo_array *array, cumo_scalar *value)
{
    int64_t position;
    return array && cumo_locate(call, array, &(int64_t){0}, 1, &position) &&
           cumo_read_element(call, array, position, value);
}
