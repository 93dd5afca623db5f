/* The methods that rearrange axes. */
#include <inttypes.h>

#include "ops/apply.h"
#include "ops/view.h"
#include "ruby/binding.h"

#define UNKNOWN_EXTENT INT64_MIN

typedef struct rearrangement {
    VALUE self;
    cumo_array *(*rearrange)(cumo_call *call, cumo_array *array, const struct rearrangement *how);
    int count;
    int64_t numbers[CUMO_MAX_RANK];
} rearrangement;

static cumo_array *
make_rearranged(cumo_call *call, void *argument)
{
    const rearrangement *how = argument;
    cumo_array *array = cumo_rb_use(call, how->self);
    return array ? how->rearrange(call, array, how) : NULL;
}

static void
read_numbers(rearrangement *how, int argc, const VALUE *argv, bool allows_unknown)
{
    if (argc > CUMO_MAX_RANK)
        rb_raise(rb_eArgError, "too many dimensions: %d, where the limit is %d", argc, CUMO_MAX_RANK);
    how->count = argc;
    for (int i = 0; i < argc; i++) {
        bool is_unknown = allows_unknown && (argv[i] == Qtrue || NIL_P(argv[i]));
        if (!is_unknown && !FIXNUM_P(argv[i]) && !rb_obj_is_kind_of(argv[i], rb_cNumeric)) {
            rb_raise(rb_eArgError, "expected an Integer, not %+" PRIsVALUE, argv[i]);
        }
        how->numbers[i] = is_unknown ? UNKNOWN_EXTENT : NUM2LL(argv[i]);
    }
}

#define DEFINE_VIEW_METHOD(name, rearranger, least, most)      \
    static VALUE name(int argc, VALUE *argv, VALUE self)       \
    {                                                          \
        rearrangement how = {self, rearranger, 0, {0}};        \
        rb_check_arity(argc, least, most);                     \
        read_numbers(&how, argc, argv, false);                 \
        return cumo_rb_make_view(self, make_rearranged, &how); \
    }

static cumo_array *
unchanged(cumo_call *call, cumo_array *array, const rearrangement *how)
{
    return array;
}

static cumo_array *
flattened(cumo_call *call, cumo_array *array, const rearrangement *how)
{
    return cumo_flatten(call, array);
}

/* With fewer numbers than axes, they permute the first axes, or the last if they are negative. */
static cumo_array *
transposed(cumo_call *call, cumo_array *array, const rearrangement *how)
{
    int rank = array->layout->rank;
    int order[CUMO_MAX_RANK];
    for (int i = 0; i < rank; i++) order[i] = how->count == 0 ? rank - 1 - i : i;
    int first = how->count > 0 && how->numbers[0] < 0 ? rank - how->count : 0;
    cumo_axis_set seen = 0;
    for (int i = 0; i < how->count; i++) {
        int64_t axis = how->numbers[i] < 0 ? how->numbers[i] + rank : how->numbers[i];
        bool mixes_signs = (how->numbers[i] < 0) != (how->numbers[0] < 0);
        if (mixes_signs || how->count > rank || axis < first || axis >= first + how->count || (seen >> axis & 1)) {
            return cumo_fail_null(call, CUMO_ERROR_ARGUMENT,
                                  "axis %" PRId64
                                  " is repeated, out of range or of the wrong sign in a transpose of %s",
                                  how->numbers[i], cumo_layout_describe(array->layout).text);
        }
        seen |= (cumo_axis_set)1 << axis;
        order[first + i] = (int)axis;
    }
    return cumo_permute(call, array, order);
}

static cumo_array *
swapped(cumo_call *call, cumo_array *array, const rearrangement *how)
{
    int rank = array->layout->rank;
    int order[CUMO_MAX_RANK];
    int a;
    int b;
    if (!cumo_axis_resolve(call, how->numbers[0], rank, &a) || !cumo_axis_resolve(call, how->numbers[1], rank, &b))
        return NULL;
    for (int i = 0; i < rank; i++) order[i] = i == a ? b : i == b ? a : i;
    return cumo_permute(call, array, order);
}

static cumo_array *
expanded(cumo_call *call, cumo_array *array, const rearrangement *how)
{
    int axis;
    return cumo_axis_resolve(call, how->numbers[0], array->layout->rank + 1, &axis)
               ? cumo_expand_dims(call, array, axis)
               : NULL;
}

static cumo_array *
diagonal_of(cumo_call *call, cumo_array *array, const rearrangement *how)
{
    int rank = array->layout->rank;
    int rows;
    int columns;
    if (!cumo_axis_resolve(call, how->numbers[1], rank, &rows) ||
        !cumo_axis_resolve(call, how->numbers[2], rank, &columns))
        return NULL;
    if (rows == columns)
        return cumo_fail_null(call, CUMO_ERROR_ARGUMENT, "a diagonal needs two axes, not axis %d twice", rows);
    return cumo_diagonal(call, array, how->numbers[0], rows, columns);
}

DEFINE_VIEW_METHOD(view, unchanged, 0, 0)
DEFINE_VIEW_METHOD(flatten, flattened, 0, 0)
DEFINE_VIEW_METHOD(transpose, transposed, 0, UNLIMITED_ARGUMENTS)
DEFINE_VIEW_METHOD(swapaxes, swapped, 2, 2)
DEFINE_VIEW_METHOD(expand_dims, expanded, 1, 1)
DEFINE_VIEW_METHOD(diagonal_along, diagonal_of, 3, 3)

static VALUE
inplace(VALUE self)
{
    VALUE flagged = view(0, NULL, self);
    cumo_rb_handle_of(flagged)->inplace = true;
    return flagged;
}

static cumo_array *
reversed(cumo_call *call, cumo_array *array, const rearrangement *how)
{
    return cumo_reverse(call, array, (cumo_axis_set)how->numbers[0]);
}

static VALUE
reverse(int argc, VALUE *argv, VALUE self)
{
    rearrangement how = {self, reversed, 1, {cumo_rb_read_options(argc, argv, self, 0).axes}};
    return cumo_rb_make_view(self, make_rearranged, &how);
}

static cumo_layout *
resolve_shape(cumo_call *call, const cumo_layout *layout, const rearrangement *how, int64_t offset)
{
    cumo_shape shape = {.rank = how->count};
    int unknown = -1;
    for (int i = 0; i < shape.rank; i++) {
        if (how->numbers[i] == UNKNOWN_EXTENT && unknown >= 0) {
            return cumo_fail_null(call, CUMO_ERROR_ARGUMENT, "only one size of a new shape may be left open");
        }
        if (how->numbers[i] == UNKNOWN_EXTENT) unknown = i;
        shape.extents[i] = i == unknown ? 1 : how->numbers[i];
    }
    cumo_layout *wanted = cumo_layout_dense(call, &shape, offset);
    if (wanted && unknown >= 0 && wanted->size > 0) {
        shape.extents[unknown] = layout->size / wanted->size;
        wanted = cumo_layout_dense(call, &shape, offset);
    }
    if (!wanted || wanted->size == layout->size) return wanted;
    return cumo_fail_null(call, CUMO_ERROR_ARGUMENT, "cannot reshape %s to %s", cumo_layout_describe(layout).text,
                          cumo_layout_describe(wanted).text);
}

/* Dense data is reshaped and then copied, so that the copy can fuse with what uses it. */
static cumo_array *
reshaped_copy(cumo_call *call, cumo_array *array, const rearrangement *how)
{
    bool is_dense = array->layout->dense;
    cumo_layout *layout = resolve_shape(call, array->layout, how, is_dense ? array->layout->offset : 0);
    if (!layout) return NULL;
    if (is_dense) return cumo_copy(call, cumo_array_view(call, array, layout), array->dtype);
    return cumo_array_view(call, cumo_copy(call, array, array->dtype), layout);
}

static cumo_array *
reshaped_in_place(cumo_call *call, cumo_array *array, const rearrangement *how)
{
    if (!cumo_rb_use_writable(call, how->self)) return NULL;
    if (!array->layout->dense)
        return cumo_fail_null(call, CUMO_ERROR_LAYOUT, "reshape! needs a contiguous array: use reshape");
    return cumo_array_view(call, array, resolve_shape(call, array->layout, how, array->layout->offset));
}

static VALUE
reshape(int argc, VALUE *argv, VALUE self)
{
    rearrangement how = {self, reshaped_copy, 0, {0}};
    read_numbers(&how, rb_check_arity(argc, 1, UNLIMITED_ARGUMENTS), argv, true);
    return cumo_rb_make(make_rearranged, &how);
}

static VALUE
reshape_in_place(int argc, VALUE *argv, VALUE self)
{
    rearrangement how = {self, reshaped_in_place, 0, {0}};
    read_numbers(&how, rb_check_arity(argc, 1, UNLIMITED_ARGUMENTS), argv, true);
    cumo_rb_remake(self, make_rearranged, &how);
    cumo_rb_handle_of(self)->marked_axes = 0;
    return self;
}

void
cumo_rb_init_views(void)
{
    VALUE klass = cumo_rb_narray;
    rb_define_method(klass, "view", view, -1);
    rb_define_method(klass, "inplace", inplace, 0);
    rb_define_method(klass, "flatten", flatten, -1);
    rb_define_method(klass, "transpose", transpose, -1);
    rb_define_method(klass, "swapaxes", swapaxes, -1);
    rb_define_method(klass, "expand_dims", expand_dims, -1);
    rb_define_method(klass, "reverse", reverse, -1);
    rb_define_method(klass, "reshape", reshape, -1);
    rb_define_method(klass, "reshape!", reshape_in_place, -1);
    rb_define_private_method(klass, "diagonal_along", diagonal_along, -1);
}
