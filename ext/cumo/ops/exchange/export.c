#include "ops/exchange/export.h"

#include "backend/backend.h"
#include "ops/apply.h"
#include "ops/write.h"
#include "runtime/flush.h"
#include "runtime/readers.h"

cumo_inbox cumo_released_exports;

bool
cumo_export_place(cumo_call *call, const cumo_array *array, cumo_side side, int *place)
{
    if (!array || !cumo_call_claim(call, &array->buffer->claim)) return false;
    const cumo_storage *storage = array->buffer->storage;
    *place = CUMO_HOST;
    if (side == CUMO_ON_HOST || (side == CUMO_ON_EITHER && storage && storage->pin && storage->host_current))
        return true;
    const cumo_backend *backend = cumo_backend_open(call);
    if (!backend) return false;
    if (backend->device_count == 0) {
        return side == CUMO_ON_EITHER ||
               cumo_fail(call, CUMO_ERROR_ARGUMENT, "cannot export to a GPU: Cumo uses %s", cumo_backend_description());
    }
    int home = storage ? cumo_storage_home(storage) : CUMO_HOST;
    *place = home == CUMO_HOST ? call->device : home;
    return true;
}

/* Why the consumer cannot have the array's own memory, or NULL. */
static const char *
find_obstacle(const cumo_array *array, const cumo_export_terms *terms, int place)
{
    const cumo_pin *pin = array->buffer->storage ? array->buffer->storage->pin : NULL;
    if (array->dtype == CUMO_BIT) return "Bit is packed, eight elements to a byte";
    if (cumo_layout_has_index(array->layout)) return "a view through an index array has no strides";
    if (terms->is_dense && !array->layout->dense) return "the view is not contiguous";
    if (pin && pin->place != place)
        return pin->place == CUMO_HOST ? "it is already shared on the host" : "it is already shared on a device";
    return terms->obstacle;
}

/* Expressions that are still pending get the values of now, since the consumer may write at any time. */
static bool
resolve_readers(cumo_call *call, cumo_storage *storage)
{
    cumo_layout *all = cumo_layout_dense(call, &(cumo_shape){1, {storage->count}}, 0);
    return all && cumo_clear_readers(call, storage, all);
}

static bool
order_streams(cumo_call *call, cumo_export *export, const cumo_export_terms *terms)
{
    int place = export->place;
    const cumo_backend *backend = cumo_backend_at(place);
    cumo_stream_job lead = {CUMO_STREAM_LEAD, .other = terms->stays_on_stream ? CUMO_NO_STREAM : terms->other_stream};
    export->needs_fence = place != CUMO_HOST && !terms->stays_on_stream;
    return backend->stream(call, place, &(cumo_stream_job){CUMO_STREAM_IDENTIFY, .own = &export->stream}) &&
           backend->stream(call, place, &lead);
}

static void
clear_export(void *object)
{
    cumo_storage *storage = ((cumo_export *)object)->storage;
    if (!storage) return;
    cumo_unpin_storage(storage);
    cumo_release(storage);
}

static bool
share(cumo_call *call, cumo_export *export, cumo_array *array, const cumo_export_terms *terms)
{
    cumo_storage *storage = terms->fills ? cumo_storage_for_writing(call, array) : cumo_evaluate(call, array);
    if (!storage || (!terms->is_readonly && !resolve_readers(call, storage)) ||
        !cumo_pin_storage(call, storage, export->place)) {
        return false;
    }
    export->storage = cumo_retain(storage);
    export->data = storage->pin->address + cumo_dtype_bytes(array->dtype, array->layout->offset);
    return true;
}

cumo_export *
cumo_export_array(cumo_call *call, cumo_array *array, const cumo_export_terms *terms)
{
    cumo_export *export = cumo_new(call, terms->bytes, clear_export);
    if (!export || !cumo_export_place(call, array, terms->side, &export->place)) return NULL;
    export->dtype = array->dtype;
    export->size = array->layout->size;
    export->shape = cumo_layout_shape(array->layout);

    const char *obstacle = export->size > 0 ? find_obstacle(array, terms, export->place) : NULL;
    if (obstacle && terms->copying == CUMO_COPY_NEVER)
        return cumo_fail_null(call, CUMO_ERROR_ARGUMENT, "cannot share the array without a copy: %s", obstacle);
    export->is_copy = obstacle || terms->copying == CUMO_COPY_ALWAYS;
    if (export->is_copy) array = cumo_copy(call, array, array->dtype == CUMO_BIT ? CUMO_UINT8 : array->dtype);
    if (!array) return NULL;

    /* Consumers test for contiguity by the strides, and some count those of the axes that have one element. */
    export->is_dense = array->layout->dense || export->size == 0;
    const cumo_layout *layout = export->is_dense ? cumo_layout_compact(call, array->layout) : array->layout;
    if (!layout || (export->size > 0 && !share(call, export, array, terms))) return NULL;
    for (int i = 0; i < layout->rank; i++) export->strides[i] = layout->axes[i].stride;
    return order_streams(call, export, terms) ? cumo_retain(export) : NULL;
}

void
cumo_export_release(cumo_export *export)
{
    cumo_inbox_post(&cumo_released_exports, &export->letter);
}

/* A consumer lets go while its kernels are still queued. Cumo's next use of the memory, or the pool's, follows them.
 * If that cannot be arranged, the context is lost or this is a forked child, and no such use will come. */
void
cumo_end_released_exports(cumo_call *call)
{
    for (cumo_letter *letter = atomic_exchange(&cumo_released_exports, NULL), *next; letter; letter = next) {
        cumo_export *export = (cumo_export *)((char *)letter - offsetof(cumo_export, letter));
        next = letter->next;
        if (export->storage && !cumo_call_claim(call, &export->storage->claim)) {
            cumo_export_release(export); /* Another thread's call relies on the pin. */
        } else {
            if (export->storage && export->needs_fence)
                cumo_backend_at(export->place)
                    ->stream(call, export->place, &(cumo_stream_job){.operation = CUMO_STREAM_FOLLOW_ALL});
            cumo_release(export);
        }
        call->error.kind = CUMO_OK;
    }
}
