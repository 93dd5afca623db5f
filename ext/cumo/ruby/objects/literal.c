/* The objects of nested lists. Short lists are padded with zeros. Unlike in a list of numbers, an enumerator is an
 * element, and so is a list below the last axis. */
#include "base/arithmetic.h"
#include "ruby/objects/objects.h"

static bool
is_range(VALUE item)
{
    rb_arithmetic_sequence_components_t parts;
    return cumo_rb_is_list(item) && !RB_TYPE_P(item, T_ARRAY) && rb_arithmetic_sequence_extract(item, &parts);
}

/* How many items at the start of the list can be nothing but elements. */
static long
count_plain(VALUE list)
{
    rb_thread_check_ints();
    long count = 0;
    for (long length = RARRAY_LEN(list); count < length; count++) {
        VALUE item = RARRAY_AREF(list, count);
        if (RB_SPECIAL_CONST_P(item)) continue;
        enum ruby_value_type type = RB_BUILTIN_TYPE(item);
        if (type == T_ARRAY || type == T_DATA || type == T_STRUCT || type == T_OBJECT) break;
    }
    return count;
}

/* The list's items, imported, with the elements of each range in its place. Numo counts through a range in Floats. */
static VALUE
spliced(VALUE list)
{
    VALUE items = rb_ary_new_capa(RARRAY_LEN(list));
    for (long i = 0; i < RARRAY_LEN(list); i++) {
        VALUE item = RARRAY_AREF(list, i);
        if (is_range(item)) {
            rb_ary_concat(items, cumo_rb_to_flat_list(cumo_rb_from_list(item, CUMO_DFLOAT, NULL)));
        } else {
            rb_ary_push(items, cumo_rb_import(item));
        }
    }
    return items;
}

static void
widen(cumo_shape *shape, int axis, int64_t extent)
{
    if (!cumo_rb_widen(shape, axis, extent)) return;
    double count = 1;
    for (int i = 0; i < shape->rank; i++) count *= (double)cumo_max(shape->extents[i], 1);
    cumo_rb_check_room(count, sizeof(VALUE));
}

static void
measure(VALUE list, int depth, cumo_shape *shape)
{
    long plain = count_plain(list);
    VALUE items = plain == RARRAY_LEN(list) ? list : spliced(list);
    widen(shape, depth, RARRAY_LEN(items));
    for (long i = plain; i < RARRAY_LEN(items); i++) {
        VALUE item = RARRAY_AREF(items, i);
        if (RB_TYPE_P(item, T_ARRAY)) {
            measure(item, depth + 1, shape);
        } else if (cumo_objects_has_elements(item)) {
            cumo_shape own = cumo_rb_to_shape(1, &(VALUE){rb_funcall(item, rb_intern("shape"), 0)});
            for (int axis = 0; axis < own.rank; axis++) widen(shape, depth + 1 + axis, own.extents[axis]);
        }
    }
}

cumo_shape
cumo_objects_measure_list(VALUE list)
{
    cumo_shape shape = {0};
    measure(list, 0, &shape);
    return shape;
}

typedef struct {
    const cumo_shape *shape;
    int64_t sizes[CUMO_MAX_RANK + 1]; /* Of what lies at each depth. */
    VALUE objects;
} flattening;

static void
pad_to(const flattening *job, int64_t length)
{
    cumo_items_append(job->objects, cumo_items_of_one(INT2FIX(0)), 0, length - RARRAY_LEN(job->objects));
}

/* Adds `count` elements of an array, which span `rank` more of its axes. */
static void
add_elements(const flattening *job, int depth, cumo_items items, int64_t count, const int64_t *extents, int rank)
{
    int64_t end = RARRAY_LEN(job->objects) + job->sizes[depth];
    if (rank == 0) {
        rb_ary_push(job->objects, cumo_item(items, 0));
    } else if (count > 0) {
        int64_t each = count / extents[0];
        for (int64_t i = 0; i < cumo_min(extents[0], job->shape->extents[depth]); i++, items.first += each)
            add_elements(job, depth + 1, items, each, extents + 1, rank - 1);
    }
    pad_to(job, end);
}

static void
add_array(const flattening *job, int depth, VALUE array)
{
    cumo_objects source = cumo_objects_of(cumo_objects_cast(array));
    if (depth + source.shape.rank > job->shape->rank) {
        rb_raise(cumo_rb_error_class(CUMO_ERROR_SHAPE),
                 "an array of shape %" PRIsVALUE " has too many dimensions for its place in the list",
                 cumo_rb_from_shape(source.shape));
    }
    add_elements(job, depth, cumo_objects_read(&source, NULL), source.size, source.shape.extents, source.shape.rank);
}

/* Above the last axis, a range in a list stands for a row, and any other object starts one. */
static void
add(const flattening *job, int depth, VALUE item)
{
    int rank = job->shape->rank;
    item = cumo_rb_import(item);
    if (!RB_TYPE_P(item, T_ARRAY) && cumo_objects_has_elements(item)) {
        add_array(job, depth, item);
        return;
    }
    if (depth == rank) {
        rb_ary_push(job->objects, item);
        return;
    }
    int64_t end = RARRAY_LEN(job->objects) + job->sizes[depth];
    int64_t extent = job->shape->extents[depth];
    VALUE items = RB_TYPE_P(item, T_ARRAY) ? item : spliced(rb_ary_new_from_args(1, item));
    long plain = depth == rank - 1 ? count_plain(items) : 0;
    cumo_items_append(job->objects, cumo_items_of_list(items), 0, cumo_min(plain, extent));
    if (depth == rank - 1 && plain < cumo_min(RARRAY_LEN(items), extent)) items = spliced(items);
    for (long i = plain; i < cumo_min(RARRAY_LEN(items), extent); i++) add(job, depth + 1, RARRAY_AREF(items, i));
    pad_to(job, end);
}

VALUE
cumo_objects_flatten_list(VALUE list, const cumo_shape *shape)
{
    flattening job = {.shape = shape};
    job.sizes[shape->rank] = 1;
    for (int i = shape->rank - 1; i >= 0; i--) job.sizes[i] = job.sizes[i + 1] * shape->extents[i];
    job.objects = rb_ary_new_capa(job.sizes[0]);
    if (job.sizes[0] > 0) add(&job, 0, list);
    return job.objects;
}
