/* The arrays' elementwise methods. Most come straight from the op table. */
#include "ops/apply.h"
#include "ops/integers.h"
#include "ops/update.h"
#include "ruby/binding.h"
#include "ruby/compile/stand_in.h"

typedef struct {
    cumo_operation operation;
    int arity;
    cumo_rb_operand operands[CUMO_MAX_ARITY];
    bool may_write, may_overflow;
    bool is_checked; /* The op is known not to raise. */
    VALUE target;    /* The operand that took the result, or nil. */
} application;

static bool
takes_result(const application *job, VALUE operand, const cumo_layout *shape)
{
    const cumo_rb_handle *handle = NIL_P(operand) ? NULL : RTYPEDDATA_DATA(operand);
    return handle && handle->inplace && handle->dtype == job->operation.result &&
           cumo_layout_same_shape(handle->array->layout, shape);
}

static cumo_array *
make_result(cumo_call *call, void *argument)
{
    application *job = argument;
    int arity = job->arity;
    cumo_array *operands[CUMO_MAX_ARITY] = {0};
    for (int i = 0; i < arity; i++) operands[i] = cumo_rb_use_operand(call, &job->operands[i]);
    cumo_layout *shape = cumo_common_shape(call, operands, arity);
    if (!shape) return NULL;

    job->target = Qnil;
    for (int i = arity - 1; job->may_write && i >= 0; i--) {
        if (takes_result(job, job->operands[i].array, shape)) job->target = job->operands[i].array;
    }
    cumo_array *target = NIL_P(job->target) ? NULL : cumo_rb_use_writable(call, job->target);
    if (!NIL_P(job->target) && !target) return NULL;
    if (cumo_compares_across_signs(job->operation, operands))
        return cumo_compare_across_signs(call, job->operation.op, operands[0], operands[1]);
    if (shape->size > 0 && !job->is_checked && !cumo_check_operands(call, job->operation, operands)) return NULL;
    if (shape->size > 0 && job->may_overflow && !cumo_check_range(call, job->operation, operands, shape)) return NULL;
    if (!target) return cumo_defer(call, job->operation, operands, shape);
    unsigned own = 0;
    for (int i = 0; i < arity; i++) own |= (unsigned)(job->operands[i].array == job->target) << i;
    return cumo_update(call, target, job->operation, operands, own) ? target : NULL;
}

/* Whether the operand is an array of the dtype, and not what `coerce` makes of a number. */
static inline bool
is_array_of(VALUE operand, cumo_dtype dtype)
{
    const cumo_rb_handle *handle = cumo_rb_is_array(operand) ? RTYPEDDATA_DATA(operand) : NULL;
    return handle && handle->dtype == dtype && handle->array && handle->array->source == CUMO_FROM_STORAGE;
}

/* Arrays of the op's float dtype, and plain numbers within its range, leave nothing to decide. */
static inline bool
take_as_they_are(application *job, const VALUE *operands)
{
    cumo_dtype dtype = job->operation.dtype;
    if (dtype != CUMO_SFLOAT && dtype != CUMO_DFLOAT) return false;
    for (int i = 0; i < job->arity; i++) {
        cumo_rb_operand *operand = &job->operands[i];
        operand->array = operands[i];
        if (is_array_of(operands[i], dtype)) continue;
        VALUE number = cumo_rb_uncoerce(operands[i]);
        operand->array = Qnil;
        operand->number = (cumo_scalar){dtype, {{0}}};
        if (!cumo_rb_store_plainly(number, dtype, &operand->number.as, 0) || cumo_rb_is_beyond_single(number) ||
            cumo_op_operand(job->operation.op, dtype, i) != dtype)
            return false;
    }
    return true;
}

static CUMO_APART void
convert_operands(application *job, const VALUE *operands)
{
    cumo_operation *operation = &job->operation;
    VALUE values[CUMO_MAX_ARITY] = {0};
    for (int i = 0; i < job->arity; i++) values[i] = cumo_rb_uncoerce(operands[i]);
    job->is_checked = operation->op == CUMO_OP_CLIP && cumo_rb_are_ordered_stand_ins(values[1], values[2]);
    operation->op = cumo_rb_equivalent_op(operation->op, operation->dtype, values, job->may_write);
    job->arity = cumo_op_arity(operation->op);
    operation->dtype = cumo_rb_working_dtype(operation->op, operation->dtype, values, &job->may_overflow);
    for (int i = 0; i < job->arity; i++) {
        cumo_dtype dtype = cumo_op_operand(operation->op, operation->dtype, i);
        if (is_array_of(values[i], dtype)) {
            job->operands[i].array = values[i];
        } else {
            job->operands[i] = cumo_rb_to_operand(values[i], dtype);
        }
    }
}

VALUE
cumo_rb_apply(cumo_op op, cumo_dtype dtype, const VALUE *operands, bool may_write)
{
    if (!cumo_op_supports(op, dtype)) {
        rb_raise(rb_eTypeError, "the operands combine as Cumo::%s, which has no %s", cumo_dtypes[dtype].name,
                 cumo_ops[op].method ? cumo_ops[op].method : "such operation");
    }
    application job;
    job.operation = cumo_operation_of(op, dtype);
    job.arity = cumo_op_arity(op);
    job.may_write = may_write;
    job.may_overflow = job.is_checked = false;
    if (!take_as_they_are(&job, operands)) convert_operands(&job, operands);
    VALUE result = cumo_rb_make(make_result, &job);
    return NIL_P(job.target) ? result : job.target;
}

static cumo_dtype
dtype_of(VALUE array)
{
    return cumo_rb_handle_of(array)->dtype;
}

static CUMO_APART VALUE
apply_method(cumo_op op, int argc, const VALUE *argv, VALUE self)
{
    int others = cumo_op_arity(op) - 1;
    VALUE operands[CUMO_MAX_ARITY] = {self};
    cumo_dtype dtype = dtype_of(self);
    rb_check_arity(argc, others, others);
    for (int i = 0; i < others; i++) {
        operands[1 + i] = argv[i];
        if (is_array_of(argv[i], dtype)) continue;
        operands[1 + i] = cumo_rb_import_operand(argv[i]);
        /* Bit's logic casts the other operand to Bit, but its eq compares numbers by value. */
        if (dtype == CUMO_BIT && (op != CUMO_OP_EQ || cumo_rb_holds_objects(operands[1 + i]))) continue;
        if (cumo_rb_holds_objects(operands[1 + i]))
            return cumo_rb_resend_as_objects(self, cumo_ops[op].method, argc, argv);
        dtype = cumo_rb_promote(dtype, operands[1 + i]);
    }
    return cumo_rb_apply(op, dtype, operands, true);
}

#define CUMO_OP(id, ...)                                        \
    static VALUE method_##id(int argc, VALUE *argv, VALUE self) \
    {                                                           \
        return apply_method(CUMO_OP_##id, argc, argv, self);    \
    }
#include "kernel/table.h"
#undef CUMO_OP

/* An Integer exponent stays an integer, and is not cut to the array's dtype. */
static VALUE
power(int argc, VALUE *argv, VALUE self)
{
    rb_check_arity(argc, 1, 1);
    VALUE other = cumo_rb_import_operand(argv[0]);
    if (cumo_rb_holds_objects(other)) return cumo_rb_resend_as_objects(self, "**", 1, &other);
    VALUE operands[CUMO_MAX_ARITY] = {self, other};
    cumo_dtype dtype = cumo_rb_promote(dtype_of(self), other);
    if (other == INT2FIX(2)) return cumo_rb_apply(CUMO_OP_SQUARE, dtype, operands, true);
    bool is_whole =
        RB_INTEGER_TYPE_P(cumo_rb_example(other)) || (cumo_rb_is_array(other) && dtype_of(other) == CUMO_INT32);
    return cumo_rb_apply(is_whole ? CUMO_OP_POW_INT : CUMO_OP_POW, dtype, operands, true);
}

/* The second result is deferred first, so it keeps its value if the first is written in place. */
static VALUE
divmod(int argc, VALUE *argv, VALUE self)
{
    rb_check_arity(argc, 1, 1);
    VALUE other = cumo_rb_import_operand(argv[0]);
    if (cumo_rb_holds_objects(other)) return cumo_rb_resend_as_objects(self, "divmod", 1, &other);
    VALUE operands[CUMO_MAX_ARITY] = {self, other};
    cumo_dtype dtype = cumo_rb_promote(dtype_of(self), other);
    VALUE remainder = cumo_rb_apply(CUMO_OP_MOD, dtype, operands, false);
    cumo_op quotient = cumo_dtype_is_integer(dtype) ? CUMO_OP_DIV : CUMO_OP_QUOTIENT;
    return rb_assoc_new(cumo_rb_apply(quotient, dtype, operands, true), remainder);
}

static VALUE
split_fraction(int argc, VALUE *argv, VALUE self)
{
    rb_check_arity(argc, 0, 0);
    VALUE operands[CUMO_MAX_ARITY] = {self};
    VALUE whole = cumo_rb_apply(CUMO_OP_TRUNC, dtype_of(self), operands, false);
    return rb_assoc_new(cumo_rb_apply(CUMO_OP_FRACTION, dtype_of(self), operands, true), whole);
}

static VALUE
clip(int argc, VALUE *argv, VALUE self)
{
    rb_check_arity(argc, 2, 2);
    cumo_dtype dtype = dtype_of(self);
    if (NIL_P(argv[0]) && NIL_P(argv[1])) rb_raise(rb_eArgError, "clip needs a min or a max");
    VALUE low = NIL_P(argv[0]) ? cumo_rb_from_scalar(cumo_scalar_lowest(dtype)) : cumo_rb_import_operand(argv[0]);
    VALUE high = NIL_P(argv[1]) ? cumo_rb_from_scalar(cumo_scalar_highest(dtype)) : cumo_rb_import_operand(argv[1]);
    return cumo_rb_apply(CUMO_OP_CLIP, dtype, (VALUE[]){self, low, high}, true);
}

static VALUE
extremum(int argc, VALUE *argv, VALUE klass, cumo_op skipping_nan, cumo_op keeping_nan)
{
    VALUE operands[CUMO_MAX_ARITY];
    VALUE keywords;
    VALUE nan = Qundef;
    cumo_dtype dtype = CUMO_DFLOAT;
    rb_scan_args(argc, argv, "2:", &operands[0], &operands[1], &keywords);
    if (!NIL_P(keywords)) rb_get_kwargs(keywords, &(ID){rb_intern("nan")}, 0, 1, &nan);
    for (int i = 0; i < 2; i++) operands[i] = cumo_rb_import_operand(operands[i]);
    cumo_rb_class_dtype(klass, &dtype);
    bool keeps_nan = nan != Qundef && RTEST(nan) && cumo_dtype_is_inexact(dtype);
    return cumo_rb_apply(keeps_nan ? keeping_nan : skipping_nan, dtype, operands, false);
}

static VALUE
maximum(int argc, VALUE *argv, VALUE klass)
{
    return extremum(argc, argv, klass, CUMO_OP_MAXIMUM, CUMO_OP_MAX_OR_NAN);
}

static VALUE
minimum(int argc, VALUE *argv, VALUE klass)
{
    return extremum(argc, argv, klass, CUMO_OP_MINIMUM, CUMO_OP_MIN_OR_NAN);
}

/* The two choices combine as they would in a sum. Two numbers take the dtype of a list of them. */
static VALUE
where(VALUE module, VALUE condition, VALUE chosen, VALUE other)
{
    VALUE operands[CUMO_MAX_ARITY] = {cumo_rb_import(condition)};
    if (!cumo_rb_is_array(operands[0]) || dtype_of(operands[0]) != CUMO_BIT)
        rb_raise(rb_eTypeError, "the condition must be a Cumo::Bit, not %" PRIsVALUE, rb_obj_class(condition));
    operands[1] = cumo_rb_import_operand(chosen);
    operands[2] = cumo_rb_import_operand(other);
    VALUE array = cumo_rb_is_array(operands[1]) ? operands[1] : operands[2];
    cumo_dtype dtype =
        cumo_rb_is_array(array) ? dtype_of(array) : cumo_rb_infer_dtype(rb_assoc_new(operands[1], operands[2]));
    if (dtype == CUMO_DTYPE_COUNT) rb_raise(rb_eTypeError, "Cumo.where chooses between numeric arrays or numbers");
    dtype = cumo_rb_promote(cumo_rb_promote(dtype, operands[1]), operands[2]);
    return cumo_rb_apply(CUMO_OP_SELECT, dtype, operands, false);
}

static VALUE
replace_part(int argc, const VALUE *argv, VALUE self, int part)
{
    rb_check_arity(argc, 1, 1);
    VALUE parts[CUMO_MAX_ARITY] = {self};
    parts[1 - part] = cumo_rb_apply(part == 0 ? CUMO_OP_IM : CUMO_OP_RE, dtype_of(self), parts, false);
    parts[part] = argv[0];
    cumo_rb_store(self, cumo_rb_apply(CUMO_OP_PAIR, dtype_of(self), parts, false));
    return argv[0];
}

static VALUE
set_real(int argc, VALUE *argv, VALUE self)
{
    return replace_part(argc, argv, self, 0);
}

static VALUE
set_imag(int argc, VALUE *argv, VALUE self)
{
    return replace_part(argc, argv, self, 1);
}

void
cumo_rb_init_elementwise(void)
{
    static const cumo_rb_variadic methods[CUMO_OP_COUNT] = {
#define CUMO_OP(id, ...) method_##id,
#include "kernel/table.h"
#undef CUMO_OP
    };
    for (int dtype = 0; dtype < CUMO_DTYPE_COUNT; dtype++) {
        VALUE klass = cumo_rb_classes[dtype];
        for (int op = 0; op < CUMO_OP_COUNT; op++) {
            if (cumo_ops[op].exposure != CUMO_EXPOSE_METHOD || !cumo_op_supports(op, dtype)) continue;
            rb_define_method(klass, cumo_ops[op].method, methods[op], -1);
        }
        if (!cumo_op_supports(CUMO_OP_MAXIMUM, dtype)) continue;
        rb_define_singleton_method(klass, "maximum", maximum, -1);
        rb_define_singleton_method(klass, "minimum", minimum, -1);
    }
    rb_define_singleton_method(cumo_rb_module, "where", where, 3);
    cumo_rb_define_for_kinds(CUMO_RB_NUMERIC, "**", power);
    cumo_rb_define_for_kinds(CUMO_RB_REAL, "divmod", divmod);
    cumo_rb_define_for_kinds(CUMO_RB_REAL, "clip", clip);
    cumo_rb_define_for_kinds(CUMO_RB_FLOAT, "modf", split_fraction);
    cumo_rb_define_for_kinds(CUMO_RB_COMPLEX, "set_real", set_real);
    cumo_rb_define_for_kinds(CUMO_RB_COMPLEX, "set_imag", set_imag);
}
