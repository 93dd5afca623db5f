/* The objects' own operators. Those of small Integers and Floats are computed here, unless they were redefined. */
#ifndef CUMO_OBJECTS_ARITHMETIC_H
#define CUMO_OBJECTS_ARITHMETIC_H
#include "ruby/objects/objects.h"

typedef enum {
    CUMO_PLUS,
    CUMO_MINUS,
    CUMO_TIMES,
    CUMO_OVER,
    CUMO_LESS,
    CUMO_AT_MOST,
    CUMO_GREATER,
    CUMO_AT_LEAST,
    CUMO_EQUAL
} cumo_operator;

/* One bit for each operator. A method starts with none, and so looks each one up once. */
typedef struct {
    unsigned looked_up, built_in;
} cumo_arithmetic;

static inline VALUE
cumo_ask(VALUE x, ID method)
{
    return rb_funcallv_public(x, method, 0, NULL);
}

static inline VALUE
cumo_send(VALUE x, ID method, VALUE y)
{
    return rb_funcallv_public(x, method, 1, &y);
}

static inline ID
cumo_operator_name(cumo_operator op)
{
    switch (op) {
    case CUMO_PLUS: return '+';
    case CUMO_MINUS: return '-';
    case CUMO_TIMES: return '*';
    case CUMO_OVER: return '/';
    case CUMO_LESS: return '<';
    case CUMO_AT_MOST: return rb_intern("<=");
    case CUMO_GREATER: return '>';
    case CUMO_AT_LEAST: return rb_intern(">=");
    default: return rb_intern("==");
    }
}

static inline bool
cumo_is_built_in(cumo_arithmetic *arithmetic, cumo_operator op)
{
    if (!(arithmetic->looked_up >> op & 1)) {
        ID name = cumo_operator_name(op);
        bool is_built_in =
            rb_method_basic_definition_p(rb_cInteger, name) && rb_method_basic_definition_p(rb_cFloat, name);
        arithmetic->looked_up |= 1U << op;
        arithmetic->built_in |= (unsigned)is_built_in << op;
    }
    return arithmetic->built_in >> op & 1;
}

/* Whether it is a Float, or an Integer so small that sums of two are exact as doubles. */
static inline bool
cumo_is_exact_double(VALUE x)
{
    return FLONUM_P(x) || (FIXNUM_P(x) && labs(FIX2LONG(x)) < 1L << 52);
}

static inline double
cumo_exact_double(VALUE x)
{
    return FIXNUM_P(x) ? (double)FIX2LONG(x) : RFLOAT_VALUE(x);
}

#define CUMO_RETURN_RESULT(op, a, b, to_number)             \
    switch (op) {                                           \
    case CUMO_PLUS: return to_number((a) + (b));            \
    case CUMO_MINUS: return to_number((a) - (b));           \
    case CUMO_TIMES: return to_number((a) * (b));           \
    case CUMO_LESS: return (a) < (b) ? Qtrue : Qfalse;      \
    case CUMO_AT_MOST: return (a) <= (b) ? Qtrue : Qfalse;  \
    case CUMO_GREATER: return (a) > (b) ? Qtrue : Qfalse;   \
    case CUMO_AT_LEAST: return (a) >= (b) ? Qtrue : Qfalse; \
    default: return (a) == (b) ? Qtrue : Qfalse;            \
    }

CUMO_INLINE VALUE
cumo_operate(cumo_arithmetic *arithmetic, VALUE x, cumo_operator op, VALUE y)
{
    if (FIXNUM_P(x) && FIXNUM_P(y) && cumo_is_built_in(arithmetic, op)) {
        long a = FIX2LONG(x);
        long b = FIX2LONG(y);
        if (op == CUMO_OVER && b != 0) return LONG2NUM(a / b - (a % b != 0 && (a < 0) != (b < 0)));
        bool fits = op != CUMO_TIMES || !__builtin_mul_overflow(a, b, &(long){0});
        if (op != CUMO_OVER && fits) CUMO_RETURN_RESULT(op, a, b, LONG2NUM)
    } else if (cumo_is_exact_double(x) && cumo_is_exact_double(y) && cumo_is_built_in(arithmetic, op)) {
        double a = cumo_exact_double(x);
        double b = cumo_exact_double(y);
        if (op == CUMO_OVER) return DBL2NUM(a / b);
        CUMO_RETURN_RESULT(op, a, b, DBL2NUM)
    }
    return cumo_send(x, cumo_operator_name(op), y);
}

#endif
