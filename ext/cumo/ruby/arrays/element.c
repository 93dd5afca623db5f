/* Single elements: what [] and []= do with plain coordinates. */
#include "memory/element.h"

#include "ops/exchange/transfer.h"
#include "ops/subscript.h"
#include "ops/write.h"
#include "ruby/binding.h"
#include "ruby/compile/stand_in.h"

typedef struct {
    VALUE self;
    int count;
    int64_t coordinates[CUMO_MAX_RANK];
    int64_t position;
    cumo_scalar value;
} element_job;

/* Ruby loops do this millions of times, so the plain case needs no call: Fixnums within range, and no index table. */
static inline __attribute__((always_inline)) bool
find_plainly(const cumo_layout *layout, int count, const VALUE *indices, int64_t *position)
{
    const cumo_axis flat = {layout->size, 1, NULL};
    const cumo_axis *axes = count == 1 && layout->dense ? &flat : layout->axes;
    if (axes != &flat && count != layout->rank) return false;

    *position = layout->offset;
    for (int i = 0; i < count; i++) {
        int64_t index = FIX2LONG(indices[i]);
        if (index < 0) index += axes[i].extent;
        if (!FIXNUM_P(indices[i]) || (uint64_t)index >= (uint64_t)axes[i].extent || axes[i].index) return false;
        *position += index * axes[i].stride;
    }
    return true;
}

/* Needs the engine lock. Returns the storage, or NULL. */
static inline __attribute__((always_inline)) cumo_storage *
locate_plainly(const cumo_array *array, int count, const VALUE *indices, int64_t *position)
{
    bool is_found = array && array->buffer && find_plainly(array->layout, count, indices, position);
    return is_found ? array->buffer->storage : NULL;
}

static inline __attribute__((always_inline)) bool
read_plainly(VALUE self, int count, const VALUE *indices, VALUE *number)
{
    cumo_rb_require_stack();
    if (!cumo_rb_is_array(self) || !cumo_engine_try_lock()) return false;
    const cumo_rb_handle *handle = RTYPEDDATA_DATA(self);
    cumo_dtype dtype = handle->dtype;
    cumo_value copy;
    int64_t position;
    const cumo_storage *storage = dtype == CUMO_BIT ? NULL : locate_plainly(handle->array, count, indices, &position);
    const void *address = storage ? cumo_element_at_hand(storage, position) : NULL;
    if (address) cumo_copy_element(&copy, address, dtype);
    cumo_engine_unlock_unchanged();
    if (address) *number = cumo_rb_number_at(&copy, dtype);
    return address != NULL;
}

static bool
locate_element(cumo_call *call, void *argument)
{
    element_job *job = argument;
    cumo_array *array = cumo_rb_use(call, job->self);
    return array && cumo_locate(call, array, job->coordinates, job->count, &job->position);
}

static bool
read_element(cumo_call *call, void *argument)
{
    element_job *job = argument;
    cumo_array *array = cumo_rb_use(call, job->self);
    return array && cumo_locate(call, array, job->coordinates, job->count, &job->position) &&
           cumo_read_element(call, array, job->position, &job->value);
}

static bool
write_element(cumo_call *call, void *argument)
{
    const element_job *job = argument;
    int64_t position;
    cumo_array *array = cumo_rb_use_writable(call, job->self);
    return array && cumo_locate(call, array, job->coordinates, job->count, &position) &&
           cumo_write_element(call, array, position, job->value);
}

static void
read_coordinates(element_job *job, VALUE self, int count, const VALUE *indices)
{
    for (int i = 0; i < count; i++) job->coordinates[i] = NUM2LL(indices[i]);
    job->self = self;
    job->count = count;
}

int64_t
cumo_rb_locate(VALUE self, int count, const VALUE *indices)
{
    element_job job;
    if (find_plainly(cumo_rb_layout(self), count, indices, &job.position)) return job.position;
    read_coordinates(&job, self, count, indices);
    cumo_rb_run(locate_element, &job);
    return job.position;
}

static VALUE __attribute__((noinline)) read_by_call(VALUE self, int count, const VALUE *indices)
{
    element_job job;
    read_coordinates(&job, self, count, indices);
    cumo_rb_run(read_element, &job);
    return cumo_rb_from_scalar(job.value);
}

VALUE
cumo_rb_read_element(VALUE self, int count, const VALUE *indices)
{
    VALUE number;
    return read_plainly(self, count, indices, &number) ? number : read_by_call(self, count, indices);
}

static void __attribute__((noinline)) write_by_call(VALUE self, int count, const VALUE *indices, cumo_scalar value)
{
    if (cumo_rb_is_gathered_in_trace(self)) {
        cumo_rb_store(cumo_rb_select_moving(self, count, indices, "write"), cumo_rb_from_scalar(value));
        return;
    }
    element_job job;
    read_coordinates(&job, self, count, indices);
    job.value = value;
    cumo_rb_run(write_element, &job);
}

void
cumo_rb_write_scalar(VALUE self, int count, const VALUE *indices, cumo_scalar value)
{
    const cumo_rb_handle *handle = cumo_rb_handle_of(self);
    bool written = false;
    cumo_rb_require_stack();
    if (!cumo_rb_is_frozen(self) && cumo_engine_try_lock()) {
        int64_t position;
        cumo_storage *storage = locate_plainly(handle->array, count, indices, &position);
        written = storage && !storage->readers && cumo_element_try_write(storage, position, &value);
        (written && !storage->device_current ? cumo_engine_unlock_unchanged : cumo_engine_unlock)();
    }
    if (!written) write_by_call(self, count, indices, value);
}
