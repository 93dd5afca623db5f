/* Ruby values into arrays and back: cast, store, fill and to_a. */
#include "base/arithmetic.h"
#include "ops/apply.h"
#include "ops/exchange/relocate.h"
#include "ops/write.h"
#include "ruby/binding.h"
#include "ruby/compile/stand_in.h"

#define NUMBERS_AT_ONCE 128

cumo_shape
cumo_rb_to_shape(int argc, const VALUE *argv)
{
    VALUE list = argc == 1 && RB_TYPE_P(argv[0], T_ARRAY) ? argv[0] : Qnil;
    long rank = NIL_P(list) ? argc : RARRAY_LEN(list);
    if (rank > CUMO_MAX_RANK)
        rb_raise(rb_eArgError, "too many dimensions: %ld, where the limit is %d", rank, CUMO_MAX_RANK);
    cumo_shape shape;
    shape.rank = (int)rank;
    for (int i = 0; i < shape.rank; i++) shape.extents[i] = NUM2LL(NIL_P(list) ? argv[i] : rb_ary_entry(list, i));
    return shape;
}

VALUE
cumo_rb_from_shape(cumo_shape shape)
{
    VALUE extents = rb_ary_new_capa(shape.rank);
    for (int i = 0; i < shape.rank; i++) rb_ary_push(extents, LL2NUM(shape.extents[i]));
    return extents;
}

typedef struct {
    cumo_rb_operand source;
    cumo_dtype dtype;
    VALUE target;
} conversion;

static cumo_array *
make_cast(cumo_call *call, void *argument)
{
    const conversion *job = argument;
    return cumo_copy(call, cumo_rb_use_operand(call, &job->source), job->dtype);
}

VALUE
cumo_rb_cast(VALUE klass, VALUE value)
{
    cumo_dtype dtype;
    value = NIL_P(value) ? rb_ary_new() : cumo_rb_import(value);
    if (!cumo_rb_class_dtype(klass, &dtype)) {
        if (rb_obj_is_kind_of(value, cumo_rb_narray)) return value;
        if (cumo_rb_is_list(value)) value = cumo_rb_settle_list(value, false);
        dtype = cumo_rb_infer_dtype(rb_ary_new_from_args(1, value));
        if (dtype == CUMO_DTYPE_COUNT && !cumo_rb_is_list(value) && !rb_obj_is_kind_of(value, rb_cNumeric)) {
            rb_raise(rb_eTypeError, "cannot make an array of %" PRIsVALUE, rb_obj_class(value));
        }
        if (dtype == CUMO_DTYPE_COUNT) return rb_funcall(cumo_rb_robject, rb_intern("cast"), 1, value);
    }
    conversion job = {cumo_rb_to_operand(value, dtype), dtype, Qnil};
    bool is_ready =
        !NIL_P(job.source.array) && cumo_rb_handle_of(job.source.array)->dtype == dtype && !cumo_rb_is_stand_in(value);
    return is_ready ? job.source.array : cumo_rb_make(make_cast, &job);
}

/* `cast` alone also takes what can list itself, such as a Matrix or a Set. */
static VALUE
cast(VALUE klass, VALUE value)
{
    if (cumo_rb_is_array(value) || RB_SPECIAL_CONST_P(value)) return cumo_rb_cast(klass, value);
    value = cumo_rb_import(value);
    bool is_known = cumo_rb_is_list(value) || cumo_rb_is_stand_in(value) || rb_obj_is_kind_of(value, cumo_rb_narray);
    VALUE list = is_known ? Qnil : rb_check_convert_type(value, T_ARRAY, "Array", "to_a");
    return cumo_rb_cast(klass, NIL_P(list) ? value : list);
}

static VALUE
literal(int argc, VALUE *argv, VALUE klass)
{
    return cumo_rb_cast(klass, rb_ary_new_from_values(argc, argv));
}

static bool
store_operand(cumo_call *call, void *argument)
{
    const conversion *job = argument;
    cumo_array *target = cumo_rb_use_writable(call, job->target);
    return target && cumo_store(call, target, cumo_rb_use_operand(call, &job->source));
}

/* Ruby's data was made into an array on the current device, which need not be the target's. */
static bool
store_ruby_data(cumo_call *call, void *argument)
{
    const conversion *job = argument;
    cumo_array *target = cumo_rb_use_writable(call, job->target);
    cumo_array *source = cumo_rb_use_operand(call, &job->source);
    int from;
    int to;
    if (!target || !source || !cumo_array_place(call, source, &from) || !cumo_array_place(call, target, &to))
        return false;
    bool crosses = from != CUMO_HOST && to != CUMO_HOST && from != to;
    return cumo_store(call, target, crosses ? cumo_relocate(call, source, to) : source);
}

void
cumo_rb_store_data(VALUE self, VALUE array)
{
    cumo_dtype dtype = cumo_rb_handle_of(self)->dtype;
    cumo_rb_run(store_ruby_data, &(conversion){cumo_rb_to_operand(array, dtype), dtype, self});
}

/* A Ruby list of the target's rank is cut or padded with zeros to its shape. One of lower rank broadcasts. */
VALUE
cumo_rb_store(VALUE self, VALUE value)
{
    cumo_dtype dtype = cumo_rb_handle_of(self)->dtype;
    if (cumo_rb_is_list(value)) {
        if (cumo_rb_layout(self)->rank > 1) value = cumo_rb_settle_list(value, true);
        cumo_shape shape = cumo_rb_shape_to_store(value, cumo_layout_shape(cumo_rb_layout(self)));
        cumo_rb_store_data(self, cumo_rb_from_list(value, dtype, &shape));
        return self;
    }
    cumo_rb_run(store_operand, &(conversion){cumo_rb_to_operand(value, dtype), dtype, self});
    return self;
}

typedef struct {
    long count;
    const VALUE *arrays; /* Each target, and then its source. */
} stores;

static bool
store_pairs(cumo_call *call, void *argument)
{
    const stores *job = argument;
    for (long i = 0; i < job->count; i++) {
        const cumo_array *array = (i % 2 == 0 ? cumo_rb_use_writable : cumo_rb_use)(call, job->arrays[i]);
        if (!array || !cumo_call_claim(call, &array->buffer->claim)) return false;
        if (array->buffer->storage && !cumo_call_claim(call, &array->buffer->storage->claim)) return false;
    }
    for (long i = 0; i < job->count; i += 2) {
        if (!cumo_store(call, cumo_rb_use(call, job->arrays[i]), cumo_rb_use(call, job->arrays[i + 1]))) return false;
    }
    return true;
}

/* One call claims all the arrays first, so no other thread comes between the stores. No source may overlap a target,
 * since the call may start again. */
static VALUE
store_together(VALUE klass, VALUE list)
{
    Check_Type(list, T_ARRAY);
    VALUE scratch;
    long count = RARRAY_LEN(list) / 2 * 2;
    VALUE *arrays = ALLOCV_N(VALUE, scratch, count);
    for (long i = 0; i < count; i++) arrays[i] = rb_ary_entry(list, i);
    cumo_rb_run(store_pairs, &(stores){count, arrays});
    ALLOCV_END(scratch);
    return Qnil;
}

static VALUE
fill(VALUE self, VALUE value)
{
    cumo_dtype dtype = cumo_rb_handle_of(self)->dtype;
    if (cumo_rb_is_stand_in(value)) return cumo_rb_store(self, value);
    if (dtype == CUMO_BIT && value != Qtrue && value != Qfalse && value != INT2FIX(0) && value != INT2FIX(1)) {
        rb_raise(rb_eArgError, "a Bit is 0, 1, true or false, not %+" PRIsVALUE, value);
    }
    cumo_rb_run(store_operand, &(conversion){{Qnil, cumo_rb_to_scalar(value, dtype)}, dtype, self});
    return self;
}

typedef struct {
    cumo_scalar value;
    cumo_shape shape;
} constant_job;

static cumo_array *
make_constant(cumo_call *call, void *argument)
{
    const constant_job *job = argument;
    cumo_array *value = cumo_array_of_scalar(call, job->value);
    return value ? cumo_defer(call, cumo_operation_of(CUMO_OP_CAST, job->value.dtype), &value,
                              cumo_layout_dense(call, &job->shape, 0))
                 : NULL;
}

/* new(*extents).fill(number). Only a dtype's own class is sure to mean nothing more by that. */
static VALUE
of_constant(VALUE klass, VALUE extents, VALUE number)
{
    cumo_dtype dtype;
    Check_Type(extents, T_ARRAY);
    if (!cumo_rb_class_dtype(klass, &dtype) || klass != cumo_rb_classes[dtype]) {
        return rb_funcall(rb_apply(klass, rb_intern("new"), extents), rb_intern("fill"), 1, number);
    }
    VALUE shape =
        RARRAY_LEN(extents) == 1 && RB_TYPE_P(RARRAY_AREF(extents, 0), T_ARRAY) ? RARRAY_AREF(extents, 0) : extents;
    return cumo_rb_make(make_constant, &(constant_job){cumo_rb_to_scalar(number, dtype), cumo_rb_to_shape(1, &shape)});
}

static VALUE
coerce(VALUE self, VALUE other)
{
    other = cumo_rb_import_operand(other);
    if (cumo_rb_holds_objects(other))
        return rb_assoc_new(other, rb_funcall(cumo_rb_robject, rb_intern("cast"), 1, self));
    cumo_dtype dtype = cumo_rb_promote(cumo_rb_handle_of(self)->dtype, other);
    bool is_number = RB_INTEGER_TYPE_P(other) || RB_FLOAT_TYPE_P(other) || RB_TYPE_P(other, T_RATIONAL) ||
                     RB_TYPE_P(other, T_COMPLEX);
    return rb_assoc_new(is_number ? cumo_rb_coerce_number(other, dtype) : cumo_rb_cast(cumo_rb_classes[dtype], other),
                        self);
}

CUMO_INLINE void
load_numbers(cumo_dtype dtype, const char *bytes, int64_t first, int64_t count, VALUE *numbers)
{
    for (int64_t i = 0; i < count; i++) numbers[i] = cumo_rb_load_number(bytes, first + i, dtype);
}

static VALUE
nest(const cumo_shape *shape, int axis, cumo_dtype dtype, VALUE bytes, int64_t *position)
{
    int64_t extent = shape->rank == 0 ? 1 : shape->extents[axis];
    VALUE list = rb_ary_new_capa(extent);
    rb_thread_check_ints();
    if (axis + 1 < shape->rank) {
        for (int64_t i = 0; i < extent; i++) rb_ary_push(list, nest(shape, axis + 1, dtype, bytes, position));
        return list;
    }
    VALUE numbers[NUMBERS_AT_ONCE];
    for (int64_t left = extent; left > 0; left -= NUMBERS_AT_ONCE) {
        int64_t count = cumo_min(left, NUMBERS_AT_ONCE);
        CUMO_RB_WITH_DTYPE(dtype, load_numbers, RSTRING_PTR(bytes), *position, count, numbers);
        *position += count;
        rb_ary_cat(list, numbers, count);
        if (left > NUMBERS_AT_ONCE) rb_thread_check_ints();
    }
    return list;
}

static VALUE
to_lists(VALUE self, cumo_shape shape)
{
    VALUE bytes = cumo_rb_to_binary(self);
    VALUE list = nest(&shape, 0, cumo_rb_handle_of(self)->dtype, bytes, &(int64_t){0});
    rb_str_resize(bytes, 0);
    return list;
}

static VALUE
to_a(VALUE self)
{
    return to_lists(self, cumo_layout_shape(cumo_rb_layout(self)));
}

VALUE
cumo_rb_to_flat_list(VALUE array)
{
    return to_lists(array, (cumo_shape){1, {cumo_rb_layout(array)->size}});
}

void
cumo_rb_init_convert(void)
{
    rb_define_singleton_method(cumo_rb_narray, "cast", cast, 1);
    rb_define_singleton_method(cumo_rb_narray, "[]", literal, -1);
    rb_define_private_method(rb_singleton_class(cumo_rb_narray), "of_constant", of_constant, 2);
    rb_define_private_method(rb_singleton_class(cumo_rb_narray), "store_together", store_together, 1);
    rb_define_method(cumo_rb_narray, "store", cumo_rb_store, 1);
    rb_define_method(cumo_rb_narray, "fill", fill, 1);
    rb_define_method(cumo_rb_narray, "coerce", coerce, 1);
    rb_define_method(cumo_rb_narray, "to_a", to_a, 0);
}
