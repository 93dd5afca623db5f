/* Single elements: what [] and []= do with plain coordinates, and the loops of each and map. */
#include "memory/element.h"

#include "ops/exchange/transfer.h"
#include "ops/subscript.h"
#include "ops/write.h"
#include "ruby/binding.h"

typedef struct {
    VALUE self;
    int count;
    int64_t coordinates[CUMO_MAX_RANK];
    cumo_scalar value;
} element_job;

/* Ruby loops do this millions of times, so the plain case needs no call: Fixnums within range, no
 * index table, and an element that is at hand. Needs the engine lock. Returns the storage, or NULL. */
static inline __attribute__((always_inline)) cumo_storage *
locate_plainly(const cumo_array *array, int count, const VALUE *indices, int64_t *position)
{
    if (!array || !array->buffer) return NULL;
    const cumo_layout *layout = array->layout;
    const cumo_axis flat = {layout->size, 1, NULL};
    const cumo_axis *axes = count == 1 && layout->dense ? &flat : layout->axes;
    if (axes != &flat && count != layout->rank) return NULL;

    *position = layout->offset;
    for (int i = 0; i < count; i++) {
        int64_t index = FIX2LONG(indices[i]);
        if (index < 0) index += axes[i].extent;
        if (!FIXNUM_P(indices[i]) || (uint64_t)index >= (uint64_t)axes[i].extent || axes[i].index) return NULL;
        *position += index * axes[i].stride;
    }
    return array->buffer->storage;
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
    cumo_engine_unlock();
    if (address) *number = cumo_rb_number_at(&copy, dtype);
    return address != NULL;
}

static bool
read_element(cumo_call *call, void *argument)
{
    element_job *job = argument;
    int64_t position;
    cumo_array *array = cumo_rb_use(call, job->self);
    return array && cumo_locate(call, array, job->coordinates, job->count, &position) &&
           cumo_read_element(call, array, position, &job->value);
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
    element_job job;
    read_coordinates(&job, self, count, indices);
    job.value = value;
    cumo_rb_run(write_element, &job);
}

void
cumo_rb_write_element(VALUE self, int count, const VALUE *indices, VALUE number)
{
    const cumo_rb_handle *handle = cumo_rb_handle_of(self);
    cumo_scalar value = cumo_rb_to_scalar(number, handle->dtype);
    bool written = false;
    cumo_rb_require_stack();
    if (!cumo_rb_is_frozen(self) && cumo_engine_try_lock()) {
        int64_t position;
        cumo_storage *storage = locate_plainly(handle->array, count, indices, &position);
        written = storage && !storage->readers && cumo_element_try_write(storage, position, &value);
        cumo_engine_unlock();
    }
    if (!written) write_by_call(self, count, indices, value);
}

/* RObject and Struct answer for themselves. */
static inline VALUE
element_at(VALUE self, int64_t position)
{
    VALUE index = LONG2FIX(position);
    VALUE number;
    if (read_plainly(self, 1, &index, &number)) return number;
    return cumo_rb_is_array(self) ? read_by_call(self, 1, &index) : rb_funcall(self, rb_intern("aref_cpu"), 1, index);
}

static VALUE
with_coordinates(VALUE element, const cumo_shape *shape, const VALUE *coordinates)
{
    return rb_ary_cat(rb_ary_push(rb_ary_new_capa(1 + shape->rank), element), coordinates, shape->rank);
}

static void
advance(const cumo_shape *shape, VALUE *coordinates)
{
    for (int i = shape->rank - 1; i >= 0; i--) {
        long next = FIX2LONG(coordinates[i]) + 1;
        coordinates[i] = LONG2FIX(next == shape->extents[i] ? 0 : next);
        if (next < shape->extents[i]) return;
    }
}

static void
put_result(VALUE target, const cumo_shape *shape, const VALUE *coordinates, VALUE result)
{
    bool is_scalar = FIXNUM_P(result) || RB_FLOAT_TYPE_P(result) || result == Qtrue || result == Qfalse ||
                     rb_obj_is_kind_of(result, rb_cNumeric);
    if (is_scalar && cumo_rb_is_array(target)) {
        cumo_rb_write_element(target, shape->rank, coordinates, result);
    } else {
        rb_funcall(target, rb_intern("put_element"), 2, rb_ary_new_from_values(shape->rank, coordinates), result);
    }
}

/* Yields each element, read just then, alone or in an Array with its coordinates.
 * Each result goes at once to the end of `results`, if that is an Array, or else to its place there, unless it is nil.
 */
static VALUE
visit_elements(VALUE self, VALUE adds_coordinates, VALUE results)
{
    VALUE extents = rb_funcall(self, rb_intern("shape"), 0);
    cumo_shape shape = cumo_rb_to_shape(1, &extents);
    int64_t size = NUM2LL(rb_funcall(self, rb_intern("size"), 0));
    VALUE coordinates[CUMO_MAX_RANK];
    for (int i = 0; i < shape.rank; i++) coordinates[i] = INT2FIX(0);
    bool collects = RB_TYPE_P(results, T_ARRAY);
    bool writes = !collects && !NIL_P(results);
    for (int64_t position = 0; position < size; position++) {
        VALUE element = element_at(self, position);
        VALUE result = rb_yield(RTEST(adds_coordinates) ? with_coordinates(element, &shape, coordinates) : element);
        if (collects) rb_ary_push(results, result);
        if (writes) put_result(results, &shape, coordinates, result);
        if (writes || RTEST(adds_coordinates)) advance(&shape, coordinates);
    }
    return results;
}

void
cumo_rb_init_element(void)
{
    rb_define_private_method(cumo_rb_narray, "visit_elements", visit_elements, 2);
}
