/* Ruby values into arrays and back: cast, store, fill and to_a. */
#include "expr/apply.h"
#include "expr/write.h"
#include "ruby/binding.h"

cumo_shape
cumo_rb_to_shape(int argc, const VALUE *argv)
{
    VALUE list = argc == 1 && RB_TYPE_P(argv[0], T_ARRAY) ? argv[0] : Qnil;
    long rank = NIL_P(list) ? argc : RARRAY_LEN(list);
    if (rank > CUMO_MAX_RANK)
        rb_raise(rb_eArgError, "too many dimensions: %ld, where the limit is %d", rank, CUMO_MAX_RANK);
    cumo_shape shape = {.rank = (int)rank};
    for (int i = 0; i < shape.rank; i++) shape.extents[i] = NUM2LL(NIL_P(list) ? argv[i] : rb_ary_entry(list, i));
    return shape;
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
        if (cumo_rb_is_list(value)) value = cumo_rb_settle_list(value);
        dtype = cumo_rb_infer_dtype(rb_ary_new_from_args(1, value));
        if (dtype == CUMO_DTYPE_COUNT && !cumo_rb_is_list(value) && !rb_obj_is_kind_of(value, rb_cNumeric)) {
            rb_raise(rb_eTypeError, "cannot make an array of %" PRIsVALUE, rb_obj_class(value));
        }
        if (dtype == CUMO_DTYPE_COUNT) return rb_funcall(cumo_rb_robject, rb_intern("cast"), 1, value);
    }
    conversion job = {cumo_rb_to_operand(value, dtype), dtype, Qnil};
    bool is_ready = !NIL_P(job.source.array) && cumo_rb_handle_of(job.source.array)->dtype == dtype;
    return is_ready ? job.source.array : cumo_rb_make(make_cast, &job);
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

/* A Ruby list is not broadcast, but cut or padded with zeros to the shape. */
VALUE
cumo_rb_store(VALUE self, VALUE value)
{
    cumo_dtype dtype = cumo_rb_handle_of(self)->dtype;
    if (cumo_rb_is_list(value)) {
        cumo_shape shape = cumo_layout_shape(cumo_rb_layout(self));
        if (shape.rank == 0) shape = (cumo_shape){1, {1}};
        value = cumo_rb_from_list(value, dtype, &shape);
    }
    cumo_rb_run(store_operand, &(conversion){cumo_rb_to_operand(value, dtype), dtype, self});
    return self;
}

static VALUE
fill(VALUE self, VALUE value)
{
    cumo_dtype dtype = cumo_rb_handle_of(self)->dtype;
    if (dtype == CUMO_BIT && value != Qtrue && value != Qfalse && value != INT2FIX(0) && value != INT2FIX(1)) {
        rb_raise(rb_eArgError, "a Bit is 0, 1, true or false, not %+" PRIsVALUE, value);
    }
    cumo_rb_run(store_operand, &(conversion){{Qnil, cumo_rb_to_scalar(value, dtype)}, dtype, self});
    return self;
}

static VALUE
coerce(VALUE self, VALUE other)
{
    other = cumo_rb_import(other);
    if (cumo_rb_holds_objects(other))
        return rb_assoc_new(other, rb_funcall(cumo_rb_robject, rb_intern("cast"), 1, self));
    cumo_dtype dtype = cumo_rb_promote(cumo_rb_handle_of(self)->dtype, other);
    return rb_assoc_new(cumo_rb_cast(cumo_rb_classes[dtype], other), self);
}

static VALUE
nest(const cumo_shape *shape, int axis, cumo_dtype dtype, VALUE bytes, int64_t *position)
{
    int64_t extent = shape->rank == 0 ? 1 : shape->extents[axis];
    VALUE list = rb_ary_new_capa(extent);
    for (int64_t i = 0; i < extent; i++) {
        rb_ary_push(list, axis + 1 < shape->rank
                              ? nest(shape, axis + 1, dtype, bytes, position)
                              : cumo_rb_from_scalar(cumo_scalar_load(dtype, RSTRING_PTR(bytes), (*position)++)));
    }
    return list;
}

static VALUE
to_a(VALUE self)
{
    cumo_shape shape = cumo_layout_shape(cumo_rb_layout(self));
    VALUE bytes = cumo_rb_to_binary(self);
    VALUE list = nest(&shape, 0, cumo_rb_handle_of(self)->dtype, bytes, &(int64_t){0});
    rb_str_resize(bytes, 0);
    return list;
}

void
cumo_rb_init_convert(void)
{
    rb_define_singleton_method(cumo_rb_narray, "cast", cumo_rb_cast, 1);
    rb_define_singleton_method(cumo_rb_narray, "[]", literal, -1);
    rb_define_method(cumo_rb_narray, "store", cumo_rb_store, 1);
    rb_define_method(cumo_rb_narray, "fill", fill, 1);
    rb_define_method(cumo_rb_narray, "coerce", coerce, 1);
    rb_define_method(cumo_rb_narray, "to_a", to_a, 0);
}
