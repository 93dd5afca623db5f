/* The dtype in which an op computes. The upcast table gives that of its result, which may not hold an operand:
 * 300 is no UInt8, and 100,000 no HFloat. Wrapping such an operand is right for + - * and wrong for a comparison. */
#include <float.h>
#include <math.h>

#include "ruby/binding.h"
#include "ruby/compile/stand_in.h"

typedef enum { WRAPS, COMPARES, DIVIDES, BOUNDS, COUNTS } integer_rule;

static integer_rule
rule_of(cumo_op op)
{
    switch (op) {
    case CUMO_OP_DIV:
    case CUMO_OP_MOD: return DIVIDES;
    case CUMO_OP_MAXIMUM:
    case CUMO_OP_MINIMUM:
    case CUMO_OP_CLIP: return BOUNDS;
    case CUMO_OP_POW:
    case CUMO_OP_LSHIFT:
    case CUMO_OP_RSHIFT: return COUNTS;
    default: return cumo_op_result(op, CUMO_INT8) == CUMO_BIT ? COMPARES : WRAPS;
    }
}

static bool
holds(cumo_dtype dtype, cumo_rb_range range)
{
    cumo_rb_range own = cumo_rb_range_of_dtype(dtype);
    return range.low >= own.low && range.high <= own.high;
}

static bool
is_number(VALUE operand)
{
    return RB_INTEGER_TYPE_P(operand) || RB_FLOAT_TYPE_P(operand);
}

static bool
is_lower_bound(cumo_op op, int position)
{
    return op == CUMO_OP_MAXIMUM || (op == CUMO_OP_CLIP && position == 1);
}

/* A lower bound that is below every value, or an upper one above, does no more than the dtype's own limit. */
static VALUE
tighten_bound(cumo_op op, int position, cumo_dtype dtype, const VALUE *operands)
{
    VALUE bound = operands[position];
    cumo_rb_range range = cumo_rb_range_of(bound);
    bool is_lower = is_lower_bound(op, position);
    if (holds(dtype, range)) return bound;
    if (is_lower != (range.low < 0)) {
        rb_raise(rb_eRangeError, "%+" PRIsVALUE " does not fit in %s: cast the array to a dtype that holds it", bound,
                 cumo_dtypes[dtype].name);
    }
    VALUE limit = cumo_rb_from_scalar(is_lower ? cumo_scalar_lowest(dtype) : cumo_scalar_highest(dtype));

    /* Where the other operand is past the limit too, so must the result be, for the check to find it. */
    cumo_rb_range own = cumo_rb_range_of_dtype(dtype);
    cumo_rb_range other = cumo_rb_range_of(operands[position == 0]);
    if (is_lower ? other.low >= own.low : other.high <= own.high) return limit;
    return rb_funcall(limit, is_lower ? '-' : '+', 1, INT2FIX(1));
}

/* No wider dtype holds both a UInt64 and a signed bound, so the bound loses its negative numbers first. */
static VALUE
unsigned_bound(cumo_op op, int position, const VALUE *operands)
{
    VALUE bound = operands[position];
    if (cumo_rb_range_of(bound).low >= 0) return bound;
    if (op == CUMO_OP_MAXIMUM && cumo_rb_range_of(operands[position == 0]).low < 0) return bound;
    if (!cumo_rb_is_array(bound)) bound = cumo_rb_cast(cumo_rb_classes[CUMO_INT64], bound);
    cumo_dtype own = cumo_rb_handle_of(bound)->dtype;
    VALUE with_zero[CUMO_MAX_ARITY] = {bound, INT2FIX(0)};
    if (!is_lower_bound(op, position) &&
        RTEST(rb_funcall(cumo_rb_apply(CUMO_OP_LT, own, with_zero, false), rb_intern("any?"), 0)))
        rb_raise(rb_eRangeError, "a negative bound does not fit in UInt64: cast the array to a dtype that holds it");
    return cumo_rb_cast(cumo_rb_classes[CUMO_UINT64], cumo_rb_apply(CUMO_OP_MAXIMUM, own, with_zero, false));
}

/* No dtype holds both a negative number and a large UInt64, so each operand keeps its own, and the engine sees to it.
 */
static cumo_dtype
dtype_for_both_signs(cumo_op op, VALUE *operands)
{
    /* Only the sign of an exponent, or of what is shifted, changes the result's bits. */
    if (rule_of(op) == COUNTS)
        return holds(CUMO_INT64, cumo_rb_range_of(operands[op == CUMO_OP_POW])) ? CUMO_INT64 : CUMO_UINT64;
    for (int i = 0; i < cumo_op_arity(op); i++) {
        if (cumo_rb_is_array(operands[i])) continue;
        operands[i] = cumo_rb_cast(cumo_rb_classes[cumo_rb_range_of(operands[i]).low < 0 ? CUMO_INT64 : CUMO_UINT64],
                                   operands[i]);
    }
    return CUMO_INT64;
}

static cumo_dtype
dtype_for_integers(cumo_op op, cumo_dtype dtype, VALUE *operands, bool *may_overflow)
{
    integer_rule rule = rule_of(op);
    if (rule == WRAPS) return dtype;
    cumo_rb_range all = {0};
    for (int i = 0; i < cumo_op_arity(op); i++) {
        if (rule == BOUNDS && is_number(operands[i])) operands[i] = tighten_bound(op, i, dtype, operands);
        if (rule == BOUNDS && dtype == CUMO_UINT64 && !is_number(operands[i]))
            operands[i] = unsigned_bound(op, i, operands);
        cumo_rb_range range = cumo_rb_range_of(operands[i]);
        if (rule == COMPARES && RB_INTEGER_TYPE_P(operands[i]) && !holds(dtype, range)) {
            /* It is past every element, as an infinity is. */
            operands[i] = DBL2NUM(range.low < 0 ? -INFINITY : INFINITY);
            return CUMO_SFLOAT;
        }
        all = cumo_rb_range_union(all, range);
    }
    if (holds(dtype, all)) return dtype;

    /* A remainder, or a quotient by a positive divisor, lies between 0 and the dividend. */
    bool shrinks = rule == DIVIDES && holds(dtype, cumo_rb_range_of(operands[0])) &&
                   (op == CUMO_OP_MOD || cumo_rb_range_of(operands[1]).low >= 0);
    *may_overflow = rule == BOUNDS || (rule == DIVIDES && !shrinks);
    static const cumo_dtype wider[] = {CUMO_INT16, CUMO_INT32, CUMO_INT64, CUMO_UINT64};
    for (size_t i = 0; i < sizeof wider / sizeof *wider; i++) {
        if (holds(wider[i], all)) return wider[i];
    }
    *may_overflow = rule == BOUNDS || rule == DIVIDES;
    return dtype_for_both_signs(op, operands);
}

static bool
leaves_single_range(double number)
{
    double magnitude = fabs(number);
    return isfinite(magnitude) && (magnitude > FLT_MAX || (magnitude < FLT_MIN && magnitude > 0));
}

static void
note_if_beyond_single(VALUE leaf, void *found)
{
    *(bool *)found |= cumo_rb_is_beyond_single(leaf);
}

/* Most lists are flat and plain, and need no general walk. */
static bool
has_leaf_beyond_single(VALUE list)
{
    bool found = false;
    long i = 0;
    for (; i < RARRAY_LEN(list); i++) {
        VALUE item = RARRAY_AREF(list, i);
        if (!FIXNUM_P(item) && (!RB_FLOAT_TYPE_P(item) || leaves_single_range(RFLOAT_VALUE(item)))) break;
    }
    if (i < RARRAY_LEN(list)) cumo_rb_each_leaf(list, note_if_beyond_single, &found);
    return found;
}

bool
cumo_rb_is_beyond_single(VALUE operand)
{
    if (RB_FLOAT_TYPE_P(operand)) return leaves_single_range(RFLOAT_VALUE(operand));
    if (RB_SPECIAL_CONST_P(operand) || cumo_rb_is_array(operand)) return false;
    if (cumo_rb_is_stand_in(operand)) return RTEST(rb_funcall(operand, rb_intern("beyond_single?"), 0));
    if (RB_TYPE_P(operand, T_ARRAY)) return has_leaf_beyond_single(operand);
    if (RB_TYPE_P(operand, T_COMPLEX))
        return cumo_rb_is_beyond_single(rb_complex_real(operand)) || cumo_rb_is_beyond_single(rb_complex_imag(operand));
    return rb_obj_is_kind_of(operand, rb_cNumeric) && leaves_single_range(NUM2DBL(operand));
}

static cumo_dtype
dtype_for_floats(cumo_op op, cumo_dtype dtype, const VALUE *operands)
{
    if (cumo_op_arity(op) != 2 || op == CUMO_OP_PAIR) return dtype;
    if (rule_of(op) == COMPARES) {
        /* A Ruby number takes the floats' precision, so that HFloat[0.1] equals 0.1. */
        bool has_integers = cumo_rb_is_array(operands[1]) && cumo_rb_is_array(operands[0]) &&
                            cumo_rb_handle_of(operands[0])->dtype != cumo_rb_handle_of(operands[1])->dtype;
        return has_integers && op != CUMO_OP_NEARLY_EQ ? cumo_dtype_working(dtype) : dtype;
    }
    if (rule_of(op) == BOUNDS) return dtype;
    return cumo_rb_is_beyond_single(operands[0]) || cumo_rb_is_beyond_single(operands[1]) ? cumo_dtype_widest(dtype)
                                                                                          : cumo_dtype_working(dtype);
}

cumo_op
cumo_rb_equivalent_op(cumo_op op, cumo_dtype dtype, VALUE *operands, bool may_write)
{
    if (cumo_dtype_is_inexact(dtype) || rule_of(op) == WRAPS) return op;
    for (int i = 0; i < cumo_op_arity(op); i++) {
        if (cumo_rb_is_stand_in(operands[i]))
            operands[i] = cumo_rb_stand_in_by_value(operands[i], dtype, rule_of(op) == DIVIDES && i == 1);
    }
    if (dtype == CUMO_BIT) return op;
    /* Integers that are close are equal. */
    if (op == CUMO_OP_NEARLY_EQ) return CUMO_OP_EQ;
    if (rule_of(op) != DIVIDES || !RB_INTEGER_TYPE_P(operands[1])) return op;

    cumo_rb_range divisor = cumo_rb_range_of(operands[1]);
    if (holds(dtype, divisor)) return op;
    if (holds(dtype, (cumo_rb_range){-divisor.low, -divisor.low})) {
        /* The divisor's sign does not change a remainder. */
        if (op == CUMO_OP_MOD) operands[1] = rb_funcall(operands[1], rb_intern("-@"), 0);
        if (op == CUMO_OP_MOD || dtype != CUMO_INT64 || !holds(dtype, cumo_rb_range_of(operands[0]))) return op;

        /* No wider dtype holds 2**63 and negative dividends, but Int64 holds its negative. */
        operands[1] = LL2NUM(INT64_MIN);
        operands[0] = cumo_rb_apply(op, dtype, operands, may_write);
        return CUMO_OP_NEG;
    }
    cumo_rb_range dividend = cumo_rb_range_of(operands[0]);
    __int128_t magnitude = divisor.low < 0 ? -divisor.low : divisor.low;
    if (magnitude <= dividend.high || magnitude <= -dividend.low || !holds(dtype, dividend)) return op;

    /* The divisor is past every dividend, and may be past every dtype. */
    operands[1] = INT2FIX(0);
    return op == CUMO_OP_MOD ? CUMO_OP_ADD : CUMO_OP_MUL;
}

cumo_dtype
cumo_rb_working_dtype(cumo_op op, cumo_dtype dtype, VALUE *operands, bool *may_overflow)
{
    *may_overflow = false;
    if (cumo_op_arity(op) == 1 || op == CUMO_OP_SELECT || cumo_dtype_part(dtype) == CUMO_DFLOAT) return dtype;
    if (cumo_dtype_is_inexact(dtype)) return dtype_for_floats(op, dtype, operands);
    return dtype == CUMO_BIT && op != CUMO_OP_EQ ? dtype : dtype_for_integers(op, dtype, operands, may_overflow);
}
