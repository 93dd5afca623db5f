#include "ops/exchange/import.h"

#include <stdlib.h>

#include "backend/backend.h"
#include "base/overlap.h"
#include "ops/apply.h"
#include "ops/routines/join.h"
#include "ops/view.h"

/* Kernels and libraries tell alignment from an offset, so storage starts at a multiple of the most that they ask. */
#define STORAGE_ALIGNMENT 16

static bool
find_place(cumo_call *call, const cumo_import *import, int *place)
{
    *place = import->is_on_device ? import->device : CUMO_HOST;
    if (!import->is_on_device) return true;
    const cumo_backend *backend = cumo_backend_open(call);
    if (!backend || (*place >= 0 && *place < backend->device_count)) return backend != NULL;
    return cumo_fail(call, CUMO_ERROR_ARGUMENT, "the memory is on CUDA device %d, and Cumo has %d: it uses %s", *place,
                     backend->device_count, cumo_backend_description());
}

/* Fills in axes with strides in bytes. Those of extent 1, for which producers give any stride, get the dense one. */
static bool
read_axes(cumo_call *call, const cumo_import *import, const cumo_layout *dense, cumo_axis *axes)
{
    int64_t size = (int64_t)cumo_dtype_size(import->dtype);
    double reach = 0;
    for (int i = 0; i < dense->rank; i++) {
        axes[i] = dense->axes[i];
        axes[i].stride = import->has_strides && axes[i].extent > 1 ? import->strides[i] : axes[i].stride * size;
        reach += (double)(axes[i].extent - 1) * (double)axes[i].stride * (axes[i].stride < 0 ? -1 : 1);
    }
    if (!import->data)
        return cumo_fail(call, CUMO_ERROR_ARGUMENT, "the data of shape %s is NULL", cumo_layout_describe(dense).text);
    return reach < (double)CUMO_MAX_ELEMENTS ||
           cumo_fail(call, CUMO_ERROR_ARGUMENT, "the strides of shape %s reach beyond any memory",
                     cumo_layout_describe(dense).text);
}

static bool
is_aligned(const cumo_import *import, const cumo_axis *axes)
{
    uintptr_t bits = (uintptr_t)import->data;
    for (int i = 0; i < import->shape.rank; i++) bits |= (uintptr_t)axes[i].stride;
    return bits % cumo_dtype_size(import->dtype) == 0;
}

/* Unless each axis steps over all that the finer ones reach, as it does not in a broadcast or in sliding windows. */
static bool
may_repeat(const cumo_axis *axes, int rank)
{
    for (int i = 0; i < rank; i++) {
        int64_t reach = 0;
        for (int j = 0; j < rank; j++) {
            if (j != i && llabs(axes[j].stride) <= llabs(axes[i].stride))
                reach += llabs(axes[j].stride) * (axes[j].extent - 1);
        }
        if (axes[i].extent > 1 && llabs(axes[i].stride) <= reach) return true;
    }
    return false;
}

/* An array over the memory. The strides come in as bytes. */
static cumo_array *
wrap(cumo_call *call, const cumo_import *import, cumo_dtype dtype, cumo_axis *axes, int rank, int place)
{
    int64_t size = (int64_t)cumo_dtype_size(dtype);
    for (int i = 0; i < rank; i++) axes[i].stride /= size;
    const cumo_layout *relative = cumo_layout_new(call, axes, rank, 0);
    if (!relative) return NULL;
    cumo_span span = cumo_layout_span(relative);
    uintptr_t data = (uintptr_t)import->data;
    uintptr_t lowest = data + (uintptr_t)(span.low * size);
    uintptr_t highest = data + (uintptr_t)(span.high * size + size - 1);
    uintptr_t start = lowest & ~(uintptr_t)(STORAGE_ALIGNMENT - 1);
    if (start == 0 || highest < lowest)
        return cumo_fail_null(call, CUMO_ERROR_ARGUMENT, "the strides lead from %p out of memory", (void *)data);

    const cumo_backend *backend = cumo_backend_at(place);
    if (!backend->stream(call, place, &(cumo_stream_job){CUMO_STREAM_VERIFY, .address = (void *)lowest}) ||
        !backend->stream(call, place, &(cumo_stream_job){CUMO_STREAM_VERIFY, .address = (void *)highest}) ||
        !backend->stream(call, place, &(cumo_stream_job){CUMO_STREAM_FOLLOW, .other = import->stream})) {
        return NULL;
    }
    int64_t offset = (int64_t)(data - start) / size;
    cumo_storage *storage = cumo_pin_import(call, dtype, offset + span.high + 1, place, (char *)start);
    cumo_array *array = cumo_array_of_storage(call, storage, cumo_layout_new(call, axes, rank, offset));
    if (array) array->buffer->count = storage->count;
    return array;
}

static const char *
find_obstacle(const cumo_import *import, bool aligned)
{
    if (import->dtype == CUMO_BIT) return "Bit is packed, eight elements to a byte";
    return aligned ? NULL : "its elements are not aligned to their size";
}

cumo_array *
cumo_import_array(cumo_call *call, cumo_import *import)
{
    int place;
    int rank = import->shape.rank;
    cumo_axis axes[CUMO_MAX_RANK + 1] = {{0}};
    cumo_layout *dense = cumo_layout_dense(call, &import->shape, 0);
    if (!dense || !find_place(call, import, &place)) return NULL;
    if (dense->size == 0) return cumo_array_new(call, import->dtype, dense);
    if (!read_axes(call, import, dense, axes)) return NULL;

    bool aligned = is_aligned(import, axes);
    const char *obstacle = find_obstacle(import, aligned);
    if (obstacle && import->copying == CUMO_COPY_NEVER)
        return cumo_fail_null(call, CUMO_ERROR_ARGUMENT, "cannot share the memory without a copy: %s", obstacle);
    bool copies = obstacle || import->copying == CUMO_COPY_ALWAYS;
    import->must_freeze = !copies && (import->is_readonly || may_repeat(axes, rank));

    /* What is not aligned can be read only byte by byte. */
    if (!aligned) axes[rank++] = (cumo_axis){(int64_t)cumo_dtype_size(import->dtype), 1, NULL};
    cumo_array *memory = wrap(call, import, obstacle ? CUMO_UINT8 : import->dtype, axes, rank, place);
    if (!memory) return NULL;
    cumo_array *array = memory;
    if (copies) {
        array = aligned ? cumo_copy(call, memory, import->dtype)
                        : cumo_reshape(call, cumo_reinterpret(call, memory, import->dtype), &import->shape);
    }
    if (!array) return NULL;
    import->lender->place = place;
    memory->buffer->storage->pin->lender = import->lender;
    import->lender = NULL;
    return array;
}
