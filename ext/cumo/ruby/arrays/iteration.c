/* The loops of each and map. Taking the engine lock for every element would cost half as much as the block's call. So
 * elements are found in batches, and a batch is dropped as soon as anything else has used the engine. */
#include "ruby/arrays/iteration.h"

#include "base/arithmetic.h"
#include "memory/element.h"
#include "ops/exchange/relocate.h"
#include "ops/exchange/transfer.h"

#define LONGEST_BATCH 128

typedef struct {
    VALUE self;
    cumo_dtype dtype;
    int64_t size;
    cumo_shape shape;
    cumo_rb_yielder yielder;
    bool writes;

    int64_t first, end; /* The numbers of the batch's elements. */
    uint64_t visit;
    char *memory; /* The storage, if only this array's users can reach it. Otherwise `copies` has the elements. */
    int64_t positions[LONGEST_BATCH];
    cumo_value copies[LONGEST_BATCH];
} walk;

static void
start_walk(walk *w, VALUE self, VALUE adds_coordinates)
{
    const cumo_layout *layout = cumo_rb_layout(self);
    w->self = self;
    w->dtype = cumo_rb_handle_of(self)->dtype;
    w->size = layout->size;
    w->shape = cumo_layout_shape(layout);
    cumo_rb_yielder_start(&w->yielder, &w->shape, adds_coordinates);
    w->first = -LONGEST_BATCH;
    w->end = 0;
    w->visit = 0;
    w->writes = false;
    w->memory = NULL;
}

static inline bool
is_in_batch(const walk *w, int64_t number)
{
    return number < w->end && w->visit == cumo_engine_visit();
}

/* Returns how many of the elements were at hand. */
static int64_t
copy_batch(walk *w, const cumo_storage *storage, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        if (w->dtype == CUMO_BIT) {
            if (!storage->host_current) return i;
            w->copies[i] = cumo_scalar_load(CUMO_BIT, storage->host, w->positions[i]).as;
        } else {
            const void *address = cumo_element_at_hand(storage, w->positions[i]);
            if (!address) return i;
            cumo_copy_element(&w->copies[i], address, w->dtype);
        }
    }
    return count;
}

/* If so, other Ractors may use its storage at any time. */
static bool
has_frozen_owner(VALUE array)
{
    while (!NIL_P(cumo_rb_handle_of(array)->base)) array = cumo_rb_handle_of(array)->base;
    return RB_OBJ_FROZEN_RAW(array);
}

/* Needs the engine lock. Returns how many elements it found. */
static int64_t
find_batch(walk *w, int64_t first, int64_t count)
{
    const cumo_array *array = cumo_rb_handle_of(w->self)->array;
    cumo_storage *storage = array->buffer ? array->buffer->storage : NULL;
    if (!storage || array->layout->size != w->size) return 0;
    if (storage->pin) count = 1; /* Another library may write to it at any time. */
    if (!cumo_rb_list_positions(array->layout, first, count, w->positions)) return 0;
    bool is_private = storage->host_current && !storage->device_current && !storage->readers;
    w->memory = is_private && !has_frozen_owner(w->self) ? storage->host : NULL;
    if (w->memory && w->writes) cumo_storage_forget(storage);
    return w->memory ? count : copy_batch(w, storage, count);
}

/* A block that computes with arrays ends every batch after one element, so a batch is as long as the last one turned
 * out to be. */
static bool __attribute__((noinline)) start_batch(walk *w, int64_t first)
{
    int64_t count = (first - w->first) * (w->visit == cumo_engine_visit() ? 2 : 1);
    w->first = w->end = first;
    cumo_rb_require_stack();
    if (!cumo_engine_try_lock()) return false;
    w->visit = cumo_engine_visit() - 1;
    w->end += find_batch(w, first, cumo_min(cumo_min(count, LONGEST_BATCH), w->size - first));
    cumo_engine_unlock_unchanged();
    return w->end > first;
}

CUMO_INLINE VALUE
read_element(walk *w, cumo_dtype dtype, int64_t number)
{
    if (!is_in_batch(w, number) && !start_batch(w, number))
        return cumo_rb_read_element(w->self, 1, &(VALUE){LONG2FIX(number)});
    if (!w->memory) return cumo_rb_number_at(&w->copies[number - w->first], dtype);
    return cumo_rb_load_number(w->memory, w->positions[number - w->first], dtype);
}

static inline bool
may_write_directly(const walk *w, int64_t number)
{
    return is_in_batch(w, number) && w->memory && !cumo_rb_is_frozen(w->self);
}

/* Converting the result may run Ruby code, and so end the batch. */
static void
convert_and_write(walk *w, int64_t number, VALUE result)
{
    cumo_scalar value = cumo_rb_item_to_scalar(result, w->dtype);
    if (may_write_directly(w, number)) {
        cumo_scalar_store(value, w->memory, w->positions[number - w->first]);
    } else {
        cumo_rb_write_scalar(w->self, 1, &(VALUE){LONG2FIX(number)}, value);
    }
}

CUMO_INLINE void
drop_results(cumo_dtype dtype, walk *w)
{
    for (int64_t i = 0; i < w->size; i++) cumo_rb_yield_next(&w->yielder, read_element(w, dtype, i));
}

CUMO_INLINE void
collect_results(cumo_dtype dtype, walk *w, void *bytes)
{
    for (int64_t i = 0; i < w->size; i++)
        cumo_rb_store_item(cumo_rb_yield_next(&w->yielder, read_element(w, dtype, i)), dtype, bytes, i);
}

CUMO_INLINE void
write_results(cumo_dtype dtype, walk *w)
{
    for (int64_t i = 0; i < w->size; i++) {
        VALUE result = cumo_rb_yield_next(&w->yielder, read_element(w, dtype, i));
        if (!may_write_directly(w, i) || !cumo_rb_store_plainly(result, dtype, w->memory, w->positions[i - w->first]))
            convert_and_write(w, i, result);
    }
}

static VALUE
visit_elements(VALUE self, VALUE adds_coordinates)
{
    walk w;
    start_walk(&w, self, adds_coordinates);
    CUMO_RB_WITH_DTYPE(w.dtype, drop_results, &w);
    return self;
}

typedef struct {
    const walk *source;
    int place;
    const void *bytes;
} mapping;

static bool
find_place(cumo_call *call, void *argument)
{
    mapping *job = argument;
    const cumo_array *source = cumo_rb_use(call, job->source->self);
    return source && cumo_array_place(call, source, &job->place);
}

static cumo_array *
make_beside_source(cumo_call *call, void *argument)
{
    const mapping *job = argument;
    if (!find_place(call, argument)) return NULL;
    if (job->place != CUMO_HOST) call->device = job->place;
    return cumo_from_bytes(call, job->source->dtype, &job->source->shape, job->bytes);
}

/* Writing so many elements moves an array to the host, where it would forget its device. */
static bool
return_to_place(cumo_call *call, void *argument)
{
    const mapping *job = argument;
    mapping now = *job;
    if (!find_place(call, &now)) return false;
    cumo_storage *storage = cumo_array_storage(call, cumo_rb_use(call, job->source->self));
    return storage &&
           (now.place != CUMO_HOST || !storage->host_current || cumo_storage_read(call, storage, job->place));
}

static VALUE
map_in_place(walk *w)
{
    mapping job = {.source = w};
    cumo_rb_run(find_place, &job);
    w->writes = true;
    CUMO_RB_WITH_DTYPE(w->dtype, write_results, w);
    if (job.place != CUMO_HOST) cumo_rb_run(return_to_place, &job);
    return w->self;
}

static VALUE
map_elements(VALUE self, VALUE adds_coordinates)
{
    walk w;
    start_walk(&w, self, adds_coordinates);
    if (cumo_rb_handle_of(self)->inplace) return map_in_place(&w);

    cumo_rb_bytes results;
    void *bytes = cumo_rb_bytes_start(&results, w.dtype, w.size);
    CUMO_RB_WITH_DTYPE(w.dtype, collect_results, &w, bytes);
    VALUE mapped = cumo_rb_make(make_beside_source, &(mapping){.source = &w, .bytes = bytes});
    cumo_rb_bytes_end(&results);
    if (rb_obj_class(self) == rb_obj_class(mapped)) return mapped;
    return cumo_rb_store(rb_funcall(self, rb_intern("new_narray"), 0), mapped);
}

void
cumo_rb_init_iteration(void)
{
    rb_define_private_method(cumo_rb_narray, "visit_elements", visit_elements, 1);
    rb_define_private_method(cumo_rb_narray, "map_elements", map_elements, 1);
}
