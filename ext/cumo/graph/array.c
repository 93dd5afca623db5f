#include "graph/array.h"

#include "memory/pin.h"

void
cumo_buffer_attach(cumo_buffer *buffer, cumo_storage *storage)
{
    cumo_storage *old = buffer->storage;
    buffer->storage = cumo_retain(storage);
    if (old) {
        old->in_buffer = false;
        cumo_storage_recount(old);
        cumo_release(old);
    }
    if (storage) {
        storage->in_buffer = true;
        cumo_storage_recount(storage);
    }
}

static void
clear_buffer(void *buffer)
{
    cumo_buffer_attach(buffer, NULL);
}

static void
clear_array(void *object)
{
    cumo_array *array = object;
    cumo_release(array->layout);
    cumo_release(array->buffer);
}

static cumo_array *
new_array(cumo_call *call, cumo_source source, cumo_dtype dtype, cumo_layout *layout, cumo_buffer *buffer)
{
    cumo_array *array = layout ? cumo_new(call, sizeof *array, clear_array) : NULL;
    if (!array) return NULL;
    array->source = source;
    array->dtype = dtype;
    array->layout = cumo_retain(layout);
    array->buffer = cumo_retain(buffer);
    return array;
}

cumo_array *
cumo_array_new(cumo_call *call, cumo_dtype dtype, cumo_layout *layout)
{
    cumo_buffer *buffer = layout ? cumo_new(call, sizeof *buffer, clear_buffer) : NULL;
    if (!buffer) return NULL;
    buffer->claim = call->number;
    buffer->count = layout->size;
    return new_array(call, CUMO_FROM_STORAGE, dtype, layout, buffer);
}

cumo_array *
cumo_array_of_storage(cumo_call *call, cumo_storage *storage, cumo_layout *layout)
{
    cumo_array *array = storage ? cumo_array_new(call, storage->dtype, layout) : NULL;
    if (array) cumo_buffer_attach(array->buffer, storage);
    return array;
}

cumo_array *
cumo_array_view(cumo_call *call, const cumo_array *array, cumo_layout *layout)
{
    cumo_array *view = array ? new_array(call, array->source, array->dtype, layout, array->buffer) : NULL;
    if (view) view->value = array->value;
    return view;
}

cumo_array *
cumo_array_of_scalar(cumo_call *call, cumo_scalar scalar)
{
    cumo_array *array = new_array(call, CUMO_FROM_SCALAR, scalar.dtype, cumo_layout_point(), NULL);
    if (array) array->value = scalar.as;
    return array;
}

cumo_array *
cumo_array_of_integer(cumo_call *call, cumo_dtype dtype, int64_t value)
{
    return cumo_array_of_scalar(call, cumo_scalar_from_integer(dtype, value));
}

cumo_array *
cumo_array_of_positions(cumo_call *call, cumo_layout *layout)
{
    return new_array(call, CUMO_FROM_POSITIONS, CUMO_INT64, layout, NULL);
}

cumo_storage *
cumo_array_storage(cumo_call *call, const cumo_array *array)
{
    if (!array || !cumo_call_claim(call, &array->buffer->claim)) return NULL;
    cumo_storage *storage = array->buffer->storage;
    if (storage) return cumo_call_claim(call, &storage->claim) ? cumo_borrow(call, storage) : NULL;
    if (array->layout->size == 0) return cumo_storage_new(call, array->dtype, 0);
    return cumo_fail_null(call, CUMO_ERROR_RUNTIME,
                          "cannot read an unallocated %s of shape %s: it was never filled, or has been freed",
                          cumo_dtypes[array->dtype].name, cumo_layout_describe(array->layout).text);
}

bool
cumo_arrays_alias(const cumo_array *a, const cumo_array *b)
{
    return a->buffer && b->buffer && a->buffer != b->buffer &&
           cumo_pins_overlap(a->buffer->storage, a->layout, b->buffer->storage, b->layout);
}
