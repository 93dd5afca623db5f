/* Formulas for one 16-bit float dtype, included once for each. T holds its bits.
 * Here are only the casts and the ops that depend on the format: programs do all others in SFloat. */
#include "kernel/formulas/half_bits.h"

CUMO_FORMULA T
F(from_float)(double x)
{
    return F(narrow)(cumo_odd_float(x));
}

CUMO_FORMULA T
F(from_unsigned)(cumo_uint64 x)
{
    return F(from_float)(cumo_odd_double(x));
}

CUMO_FORMULA T
F(from_signed)(cumo_int64 x)
{
    return (T)(F(from_unsigned)(x < 0 ? 0 - (cumo_uint64)x : (cumo_uint64)x) | (x < 0 ? 0x8000 : 0));
}

CUMO_FORMULA T
F(from_complex)(cumo_dcomplex x)
{
    return F(from_float)(x.re);
}

/* The terms are scaled one by one, since the sum of two BFloats may not fit in a float. */
CUMO_FORMULA cumo_bit
F(nearly_equal)(T x, T y)
{
    float left = F(widen)(x);
    float right = F(widen)(y);
    float tolerance = 4.0F / (1 << F(digits));
    return fabsf(left - right) <= fabsf(left) * tolerance + fabsf(right) * tolerance;
}

/* A key of 16 bits in the same order. Every NaN gets one key, above infinity's and below the largest. */
CUMO_FORMULA cumo_uint32
F(to_key)(T x)
{
    cumo_uint32 infinity = 0x8000U - (1U << (F(digits) - 1));
    cumo_uint32 quiet_nan = 0x10000U - (1U << (F(digits) - 2));
    return (x & 0x7FFFU) > infinity ? quiet_nan : x ^ (x & 0x8000U ? 0xFFFFU : 0x8000U);
}

CUMO_FORMULA T
F(from_key)(cumo_uint32 key)
{
    return (T)(key ^ (key & 0x8000U ? 0x8000U : 0xFFFFU));
}
