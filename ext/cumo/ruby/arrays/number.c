/* Between Ruby values and scalars or operands. */
#include <float.h>
#include <math.h>

#include "ruby/binding.h"
#include "ruby/compile/stand_in.h"

static cumo_dcomplex
to_complex(VALUE number)
{
    if (!RB_TYPE_P(number, T_COMPLEX)) return (cumo_dcomplex){NUM2DBL(number), 0};
    double real = NUM2DBL(rb_complex_real(number));
    return (cumo_dcomplex){real, NUM2DBL(rb_complex_imag(number))};
}

static bool
to_bit(VALUE value)
{
    if (value == Qtrue || !RTEST(value)) return RTEST(value);
    cumo_dcomplex number = to_complex(value);
    return number.re != 0 || number.im != 0;
}

/* Going through the nearest double would round twice. Past 128 bits, both dtypes give infinity. */
static cumo_scalar
integer_to_half(VALUE integer, cumo_dtype dtype)
{
    if (FIXNUM_P(integer)) return cumo_scalar_from_integer(dtype, FIX2LONG(integer));
    __uint128_t magnitude;
    int sign = rb_integer_pack(integer, &magnitude, 1, sizeof magnitude, 0, INTEGER_PACK_LITTLE_ENDIAN);
    int dropped = 0;
    for (; magnitude >> DBL_MANT_DIG != 0; dropped++) magnitude = magnitude >> 1 | (magnitude & 1);
    return cumo_scalar_from_double(dtype, sign * (abs(sign) > 1 ? INFINITY : ldexp((double)magnitude, dropped)));
}

/* As in Numo, an integer must fit in 32 or 64 bits, and then wraps to the dtype. */
cumo_scalar
cumo_rb_to_scalar(VALUE number, cumo_dtype dtype)
{
    bool is_wide = cumo_dtype_size(dtype) == 8;
    switch (cumo_dtype_kind(dtype)) {
    case CUMO_KIND_BIT: return cumo_scalar_from_integer(dtype, to_bit(number));
    case CUMO_KIND_SIGNED: return cumo_scalar_from_integer(dtype, is_wide ? NUM2LL(number) : NUM2INT(number));
    case CUMO_KIND_UNSIGNED:
        return cumo_scalar_from_integer(dtype, (int64_t)(is_wide ? NUM2ULL(number) : NUM2UINT(number)));
    case CUMO_KIND_FLOAT:
        if (cumo_dtype_is_half(dtype) && RB_INTEGER_TYPE_P(number)) return integer_to_half(number, dtype);
        return cumo_scalar_from_double(dtype, NUM2DBL(number));
    default: return cumo_scalar_cast((cumo_scalar){CUMO_DCOMPLEX, {.dcomplex = to_complex(number)}}, dtype);
    }
}

cumo_rb_range
cumo_rb_range_of_dtype(cumo_dtype dtype)
{
    if (cumo_dtype_is_inexact(dtype)) dtype = CUMO_INT64;
    __int128_t count = (__int128_t)1 << cumo_dtypes[dtype].stored_bits;
    __int128_t low = cumo_dtype_kind(dtype) == CUMO_KIND_SIGNED ? -count / 2 : 0;
    return (cumo_rb_range){low, low + count - 1};
}

cumo_rb_range
cumo_rb_range_union(cumo_rb_range a, cumo_rb_range b)
{
    return (cumo_rb_range){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

/* Whatever is far past 64 bits counts as this far. */
#define FAR 0x1p100

static __int128_t
whole_part(VALUE number)
{
    if (FIXNUM_P(number)) return FIX2LONG(number);
    __int128_t value;
    if (RB_TYPE_P(number, T_BIGNUM) && rb_absint_size(number, NULL) < sizeof value) {
        rb_integer_pack(number, &value, 1, sizeof value, 0, INTEGER_PACK_LITTLE_ENDIAN | INTEGER_PACK_2COMP);
        return value;
    }
    double real = RB_TYPE_P(number, T_BIGNUM) ? (RBIGNUM_POSITIVE_P(number) ? FAR : -FAR) : NUM2DBL(number);
    return isnan(real) ? 0 : (__int128_t)fmax(fmin(real, FAR), -FAR);
}

static void
include_leaf(VALUE leaf, void *range)
{
    *(cumo_rb_range *)range = cumo_rb_range_union(*(cumo_rb_range *)range, cumo_rb_range_of(leaf));
}

cumo_rb_range
cumo_rb_range_of(VALUE operand)
{
    cumo_rb_range range = {0};
    if (cumo_rb_is_array(operand)) return cumo_rb_range_of_dtype(cumo_rb_handle_of(operand)->dtype);
    if (RB_INTEGER_TYPE_P(operand) || rb_obj_is_kind_of(operand, rb_cNumeric)) {
        range.low = range.high = whole_part(operand);
    } else if (cumo_rb_is_list(operand)) {
        cumo_rb_each_leaf(operand, include_leaf, &range);
    } else if (cumo_rb_holds_objects(operand)) {
        range = cumo_rb_range_of_dtype(CUMO_INT64);
    }
    return range;
}

static cumo_array *
make_bare_scalar(cumo_call *call, void *number)
{
    return cumo_array_of_scalar(call, *(cumo_scalar *)number);
}

/* No op takes the exact value of an Integer past 64 bits, so a double that is past them too can stand for it. */
static cumo_scalar
remembered(VALUE number, cumo_dtype dtype)
{
    if (!RB_INTEGER_TYPE_P(number))
        return cumo_rb_to_scalar(number, RB_TYPE_P(number, T_COMPLEX) ? CUMO_DCOMPLEX : CUMO_DFLOAT);
    __int128_t value = whole_part(number);
    if (value >= INT64_MIN && value <= UINT64_MAX)
        return cumo_rb_to_scalar(number, value > INT64_MAX ? CUMO_UINT64 : CUMO_INT64);
    if (cumo_dtype_is_inexact(dtype)) return cumo_rb_to_scalar(number, CUMO_DFLOAT);
    return cumo_scalar_from_double(CUMO_DFLOAT, value < 0 ? -FAR : FAR);
}

VALUE
cumo_rb_coerce_number(VALUE number, cumo_dtype dtype)
{
    cumo_scalar scalar = remembered(number, dtype);
    VALUE array = cumo_rb_make_hidden(make_bare_scalar, &scalar);
    cumo_rb_handle_of(array)->dtype = dtype;
    return rb_obj_reveal(array, cumo_rb_classes[dtype]);
}

VALUE
cumo_rb_uncoerce(VALUE operand)
{
    const cumo_array *array = cumo_rb_is_array(operand) ? cumo_rb_handle_of(operand)->array : NULL;
    bool is_bare = array && array->source == CUMO_FROM_SCALAR && !cumo_rb_handle_of(operand)->inplace;
    if (!is_bare) return operand;
    bool is_far = array->dtype == CUMO_DFLOAT && !cumo_dtype_is_inexact(cumo_rb_handle_of(operand)->dtype);
    return is_far ? rb_dbl2big(array->value.dfloat) : cumo_rb_number_at(&array->value, array->dtype);
}

VALUE
cumo_rb_import_operand(VALUE operand)
{
    if (RB_SPECIAL_CONST_P(operand) || cumo_rb_is_array(operand)) return operand;
    return cumo_rb_is_list(operand) ? cumo_rb_settle_list(operand, true) : cumo_rb_import(operand);
}

/* An array in a list counts as numbers of its kind. What is no number is refused when the list is converted. */
static void
promote_by_leaf(VALUE leaf, void *state)
{
    cumo_dtype *dtype = state;
    if (cumo_rb_is_array(leaf)) {
        *dtype = cumo_promote_number(*dtype, cumo_dtype_kind(cumo_rb_handle_of(leaf)->dtype));
    } else if (!FIXNUM_P(leaf) && (FLONUM_P(leaf) || rb_obj_is_kind_of(leaf, rb_cNumeric))) {
        *dtype = cumo_rb_promote(*dtype, leaf);
    }
}

cumo_dtype
cumo_rb_promote(cumo_dtype dtype, VALUE operand)
{
    if (RB_TYPE_P(operand, T_ARRAY)) cumo_rb_each_leaf(operand, promote_by_leaf, &dtype);
    if (RB_INTEGER_TYPE_P(operand) || RB_TYPE_P(operand, T_ARRAY)) return dtype;
    if (RB_FLOAT_TYPE_P(operand)) return cumo_promote_number(dtype, CUMO_KIND_FLOAT);
    if (cumo_rb_is_array(operand)) return cumo_promote(dtype, cumo_rb_handle_of(operand)->dtype);
    if (RB_TYPE_P(operand, T_COMPLEX)) return cumo_promote_number(dtype, CUMO_KIND_COMPLEX);
    if (cumo_rb_is_stand_in(operand)) return cumo_rb_promote(dtype, cumo_rb_example(operand));
    if (rb_obj_is_kind_of(operand, rb_cNumeric)) return cumo_promote_number(dtype, CUMO_KIND_FLOAT);
    rb_raise(rb_eTypeError, "%" PRIsVALUE " cannot be combined with Cumo::%s", rb_obj_class(operand),
             cumo_dtypes[dtype].name);
}

cumo_rb_operand
cumo_rb_to_operand(VALUE value, cumo_dtype dtype)
{
    if (FIXNUM_P(value) || FLONUM_P(value)) return (cumo_rb_operand){Qnil, cumo_rb_to_scalar(value, dtype)};
    value = cumo_rb_import(value);
    if (cumo_rb_holds_objects(value)) value = cumo_rb_from_objects(value, dtype);
    if (cumo_rb_is_stand_in(value)) value = cumo_rb_stand_in_operand(value, dtype);
    VALUE cast_error = cumo_rb_error_class(CUMO_ERROR_CAST);
    if (cumo_rb_is_array(value)) {
        cumo_dtype own = cumo_rb_handle_of(value)->dtype;
        if (cumo_dtype_kind(own) == CUMO_KIND_COMPLEX && cumo_dtype_kind(dtype) != CUMO_KIND_COMPLEX) {
            rb_raise(cast_error, "cannot cast Cumo::%s to Cumo::%s: take real, imag or abs first",
                     cumo_dtypes[own].name, cumo_dtypes[dtype].name);
        }
        return (cumo_rb_operand){.array = value};
    }
    if (RB_FLOAT_TYPE_P(value) || RB_INTEGER_TYPE_P(value) || rb_obj_is_kind_of(value, rb_cNumeric)) {
        return (cumo_rb_operand){Qnil, cumo_rb_to_scalar(value, dtype)};
    }
    if (cumo_rb_is_list(value)) return (cumo_rb_operand){.array = cumo_rb_from_list(value, dtype, NULL)};
    rb_raise(cast_error, "cannot cast %" PRIsVALUE " to Cumo::%s", rb_obj_class(value), cumo_dtypes[dtype].name);
}

cumo_array *
cumo_rb_use_operand(cumo_call *call, const cumo_rb_operand *operand)
{
    return NIL_P(operand->array) ? cumo_array_of_scalar(call, operand->number) : cumo_rb_use(call, operand->array);
}
