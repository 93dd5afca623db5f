/* The Ruby object around an engine array. */
#include <stdatomic.h>

#include "ops/apply.h"
#include "ruby/binding.h"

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

void
cumo_rb_bury_dead(void)
{
    if (!atomic_load_explicit(&dead_handles, memory_order_relaxed)) return;
    for (cumo_rb_handle *handle = atomic_exchange(&dead_handles, NULL); handle;) {
        cumo_rb_handle *next = handle->next_dead;
        if (next) __builtin_prefetch(next->array);
        cumo_release(handle->array);
        cumo_release(handle);
        handle = next;
    }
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

VALUE
cumo_rb_allocate(VALUE klass, cumo_dtype dtype)
{
    cumo_rb_require_stack();
    VALUE object = TypedData_Wrap_Struct(klass, &cumo_rb_handle_type, NULL);
    cumo_engine_lock();
    cumo_rb_handle *handle = (cumo_rb_handle *)cumo_object_allocate(sizeof *handle, NULL);
    cumo_engine_unlock();
    if (!handle) rb_memerror();
    *handle = (cumo_rb_handle){.object = handle->object, .dtype = dtype, .base = Qnil};
    RTYPEDDATA_DATA(object) = handle;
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

static bool
make_and_adopt(cumo_call *call, void *argument)
{
    const making *job = argument;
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

/* The object exists first, so the array has an owner from the start. It stays hidden until it has a class. */
VALUE
cumo_rb_make(cumo_rb_maker maker, void *arguments)
{
    VALUE object = cumo_rb_allocate(0, CUMO_BIT);
    cumo_rb_remake(object, maker, arguments);
    return rb_obj_reveal(object, cumo_rb_classes[cumo_rb_handle_of(object)->dtype]);
}

VALUE
cumo_rb_make_view(VALUE base, cumo_rb_maker maker, void *arguments)
{
    VALUE owner = cumo_rb_handle_of(base)->base;
    VALUE view = cumo_rb_allocate(0, CUMO_BIT);
    /* A frozen view stands in for the owner, so that what is taken from it cannot be written either. */
    RB_OBJ_WRITE(view, &cumo_rb_handle_of(view)->base, NIL_P(owner) || RB_OBJ_FROZEN_RAW(base) ? base : owner);
    cumo_rb_remake(view, maker, arguments);
    return rb_obj_reveal(view, rb_obj_class(base));
}

cumo_array *
cumo_rb_use(cumo_call *call, VALUE object)
{
    if (!cumo_rb_is_array(object))
        return cumo_fail_null(call, CUMO_ERROR_TYPE, "this method needs an array of a numeric dtype");
    const cumo_rb_handle *handle = RTYPEDDATA_DATA(object);
    if (!handle->array) return cumo_fail_null(call, CUMO_ERROR_RUNTIME, UNINITIALISED);
    if (handle->array->source == CUMO_FROM_STORAGE) return cumo_borrow(call, handle->array);

    cumo_array *whole = cumo_copy(call, cumo_borrow(call, handle->array), handle->dtype);
    if (whole) cumo_rb_adopt(object, whole);
    return whole;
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
