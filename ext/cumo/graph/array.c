#include "graph/array.h"

#include "graph/node.h"
#include "memory/pin.h"

static inline void
let_go(cumo_storage *storage)
{
    if (!storage) return;
    storage->in_buffer = false;
    cumo_storage_recount(storage);
    cumo_release(storage);
}

void
cumo_buffer_attach(cumo_buffer *buffer, cumo_storage *storage)
{
    cumo_storage *old = buffer->storage;
    buffer->storage = cumo_retain(storage);
    let_go(old);
    if (storage) {
        storage->in_buffer = true;
        cumo_storage_recount(storage);
    }
}

static void
clear_buffer(void *buffer)
{
    let_go(((cumo_buffer *)buffer)->storage);
}

static void
clear_array(void *object)
{
    cumo_array *array = object;
    cumo_release(array->layout);
    cumo_release(array->buffer);
}

static inline cumo_array *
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
    cumo_array *array = new_array(call, CUMO_FROM_STORAGE, dtype, layout, NULL);
    if (!array || !cumo_new(call, sizeof *array->buffer, clear_buffer)) return NULL;
    array->buffer = cumo_take_last(call);
    array->buffer->claim = call->number;
    array->buffer->count = layout->size;
    array->buffer->trace = call->trace;
    return array;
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

static CUMO_RARE cumo_storage *
storage_of_unallocated(cumo_call *call, const cumo_array *array)
{
    if (array->layout->size == 0) return cumo_storage_new(call, array->dtype, 0);
    return cumo_fail_null(call, CUMO_ERROR_RUNTIME,
                          "cannot read an unallocated %s of shape %s: it was never filled, or has been freed",
                          cumo_dtypes[array->dtype].name, cumo_layout_describe(array->layout).text);
}

cumo_storage *
cumo_array_claim(cumo_call *call, const cumo_array *array)
{
    if (!array || !cumo_call_claim(call, &array->buffer->claim)) return NULL;
    cumo_storage *storage = array->buffer->storage;
    if (!storage) return storage_of_unallocated(call, array);
    return cumo_call_claim(call, &storage->claim) ? storage : NULL;
}

cumo_storage *
cumo_array_storage(cumo_call *call, const cumo_array *array)
{
    return cumo_borrow(call, cumo_array_claim(call, array));
}

/* Each pass starts to fetch what the next one reads, so that the arrays wait for memory side by side. */
void
cumo_arrays_release(cumo_array *const *arrays, int count)
{
    for (int i = 0; i < count; i++) cumo_prefetch(arrays[i], sizeof(cumo_array));
    for (int i = 0; i < count; i++) {
        cumo_prefetch(arrays[i]->layout, CUMO_CACHE_LINE);
        if (arrays[i]->buffer) cumo_prefetch(arrays[i]->buffer, sizeof(cumo_buffer));
    }
    for (int i = 0; i < count; i++) {
        if (arrays[i]->buffer) cumo_prefetch(arrays[i]->buffer->storage, sizeof(cumo_storage));
    }
    for (int i = 0; i < count; i++) {
        const cumo_storage *storage = arrays[i]->buffer ? arrays[i]->buffer->storage : NULL;
        if (storage && storage->node) cumo_prefetch(storage->node, sizeof(cumo_node) + 2 * sizeof(cumo_operand));
    }
    for (int i = 0; i < count; i++) cumo_release(arrays[i]);
}

bool
cumo_arrays_alias(const cumo_array *a, const cumo_array *b)
{
    return a->buffer && b->buffer && a->buffer != b->buffer &&
           cumo_pins_overlap(a->buffer->storage, a->layout, b->buffer->storage, b->layout);
}
