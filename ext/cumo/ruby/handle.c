/* The Ruby object around an engine array. */
#include <stdatomic.h>

#include "ops/apply.h"
#include "ruby/binding.h"
#include "ruby/compile/replay.h"

#define BURIED_AT_ONCE 32

/* The collector may run while another thread holds the engine lock, so it only queues what it frees. */
static _Atomic(cumo_rb_handle *) dead_handles;

static void
mark(void *handle)
{
    rb_gc_mark_movable(((cumo_rb_handle *)handle)->base);
}

static void
compact(void *pointer)
{
    cumo_rb_handle *handle = pointer;
    handle->base = rb_gc_location(handle->base);
}

static void
queue_dead(void *pointer)
{
    cumo_rb_handle *handle = pointer;
    handle->next_dead = atomic_load(&dead_handles);
    while (!atomic_compare_exchange_weak(&dead_handles, &handle->next_dead, handle)) continue;
}

static CUMO_APART void
bury(cumo_rb_handle *handle)
{
    while (handle) {
        cumo_array *arrays[BURIED_AT_ONCE];
        int count = 0;
        while (handle && count < BURIED_AT_ONCE) {
            cumo_rb_handle *next = handle->next_dead;
            if (handle->array) arrays[count++] = handle->array;
            cumo_release(handle);
            handle = next;
        }
        cumo_arrays_release(arrays, count);
    }
}

void
cumo_rb_bury_dead(void)
{
    if (atomic_load_explicit(&dead_handles, memory_order_relaxed)) bury(atomic_exchange(&dead_handles, NULL));
}

static size_t
memory_size(const void *pointer)
{
    const cumo_rb_handle *handle = pointer;
    bool owns = handle->array && NIL_P(handle->base);
    return sizeof *handle + (owns ? cumo_dtype_bytes(handle->dtype, handle->array->layout->size) : 0);
}

const rb_data_type_t cumo_rb_handle_type = {
    .wrap_struct_name = "Cumo::NArray",
    .function = {.dmark = mark, .dfree = queue_dead, .dsize = memory_size, .dcompact = compact},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_WB_PROTECTED | RUBY_TYPED_FROZEN_SHAREABLE,
};

#define UNINITIALISED "the array was allocated but never initialised"

const cumo_layout *
cumo_rb_layout(VALUE object)
{
    const cumo_array *array = cumo_rb_handle_of(object)->array;
    if (!array) rb_raise(rb_eRuntimeError, UNINITIALISED);
    return array->layout;
}

static VALUE
wrap_nothing(VALUE klass)
{
    return TypedData_Wrap_Struct(klass, &cumo_rb_handle_type, NULL);
}

/* Needs the engine lock. False if memory has run out. */
static bool
give_handle(VALUE object, cumo_dtype dtype)
{
    cumo_rb_handle *handle = (cumo_rb_handle *)cumo_object_allocate(sizeof *handle, NULL);
    if (!handle) return false;
    *handle = (cumo_rb_handle){.object = handle->object, .dtype = dtype, .base = Qnil};
    RTYPEDDATA_DATA(object) = handle;
    return true;
}

VALUE
cumo_rb_allocate(VALUE klass, cumo_dtype dtype)
{
    cumo_rb_require_stack();
    VALUE object = wrap_nothing(klass);
    cumo_engine_lock();
    bool has_handle = give_handle(object, dtype);
    cumo_engine_unlock();
    if (!has_handle) rb_memerror();
    return object;
}

void
cumo_rb_adopt(VALUE object, cumo_array *array)
{
    cumo_rb_handle *handle = RTYPEDDATA_DATA(object);
    cumo_array *old = handle->array;
    handle->array = cumo_retain(array);
    handle->dtype = array->dtype;
    cumo_release(old);
}

typedef struct {
    VALUE object;
    cumo_rb_maker maker;
    void *arguments;
} making;

/* The handle comes first, since nothing may fail after the maker's last step. */
static bool
make_and_adopt(cumo_call *call, void *argument)
{
    const making *job = argument;
    if (!RTYPEDDATA_DATA(job->object) && !give_handle(job->object, CUMO_BIT))
        return cumo_fail(call, CUMO_ERROR_HOST_MEMORY, "out of host memory");
    const cumo_array *old = call->tape ? cumo_rb_handle_of(job->object)->array : NULL;
    if (old && old->buffer && old->buffer->trace != call->trace)
        return cumo_fail_untraceable(call, "changing the shape of an array from outside");
    cumo_array *array = job->maker(call, job->arguments);
    if (array) cumo_rb_adopt(job->object, array);
    return array != NULL;
}

void
cumo_rb_remake(VALUE object, cumo_rb_maker maker, void *arguments)
{
    cumo_rb_handle_of(object);
    cumo_rb_run(make_and_adopt, &(making){object, maker, arguments});
}

/* The object exists first, so the array has an owner from the start. */
VALUE
cumo_rb_make_hidden(cumo_rb_maker maker, void *arguments)
{
    VALUE object = wrap_nothing(0);
    cumo_rb_run(make_and_adopt, &(making){object, maker, arguments});
    return object;
}

VALUE
cumo_rb_make(cumo_rb_maker maker, void *arguments)
{
    VALUE object = cumo_rb_make_hidden(maker, arguments);
    return rb_obj_reveal(object, cumo_rb_classes[((cumo_rb_handle *)RTYPEDDATA_DATA(object))->dtype]);
}

VALUE
cumo_rb_make_view(VALUE base, cumo_rb_maker maker, void *arguments)
{
    /* A frozen view stands in for the owner, so that what is taken from it cannot be written either. */
    VALUE owner = cumo_rb_handle_of(base)->base;
    if (NIL_P(owner) || RB_OBJ_FROZEN_RAW(base)) owner = base;
    VALUE view = cumo_rb_make_hidden(maker, arguments);
    RB_OBJ_WRITE(view, &((cumo_rb_handle *)RTYPEDDATA_DATA(view))->base, owner);
    return rb_obj_reveal(view, rb_obj_class(base));
}

static CUMO_RARE cumo_array *
use_unready(cumo_call *call, VALUE object)
{
    if (!cumo_rb_is_array(object))
        return cumo_fail_null(call, CUMO_ERROR_TYPE, "this method needs an array of a numeric dtype");
    const cumo_rb_handle *handle = RTYPEDDATA_DATA(object);
    if (!handle->array) return cumo_fail_null(call, CUMO_ERROR_RUNTIME, UNINITIALISED);
    if (handle->array->buffer) return cumo_rb_use_across_traces(call, object);
    cumo_array *whole = cumo_copy(call, cumo_borrow(call, handle->array), handle->dtype);
    if (whole) cumo_rb_adopt(object, whole);
    return whole;
}

cumo_array *
cumo_rb_use(cumo_call *call, VALUE object)
{
    cumo_array *array = cumo_rb_is_array(object) ? ((cumo_rb_handle *)RTYPEDDATA_DATA(object))->array : NULL;
    return array && array->buffer && array->buffer->trace == call->trace ? cumo_borrow(call, array)
                                                                         : use_unready(call, object);
}

cumo_array *
cumo_rb_use_writable(cumo_call *call, VALUE object)
{
    cumo_array *array = cumo_rb_use(call, object);
    if (!array) return NULL;
    const cumo_rb_handle *handle = RTYPEDDATA_DATA(object);
    if (cumo_rb_is_frozen(object)) {
        return cumo_fail_null(call, CUMO_ERROR_RUNTIME, "cannot write to a frozen %s", cumo_dtypes[handle->dtype].name);
    }
    return array;
}
