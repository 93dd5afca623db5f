/* Formulas for one float dtype, included once for each. */
#include "kernel/formulas/range.h"

enum { F(width) = 8 * sizeof(T), F(digits) = sizeof(T) == 4 ? 24 : 53 };

typedef union {
    T number;
    U bits;
} F(pun);

CUMO_FORMULA T
F(from_signed)(cumo_int64 x)
{
    return (T)x;
}

CUMO_FORMULA T
F(from_unsigned)(cumo_uint64 x)
{
    return (T)x;
}

CUMO_FORMULA T
F(from_float)(double x)
{
    return (T)x;
}

CUMO_FORMULA T
F(from_complex)(cumo_dcomplex x)
{
    return (T)x.re;
}

CUMO_FORMULA U
F(bits)(T x)
{
    F(pun) pun = {x};
    return pun.bits;
}

CUMO_FORMULA cumo_bit
F(sign_bit)(T x)
{
    return (cumo_bit)(F(bits)(x) >> (F(width) - 1));
}

CUMO_FORMULA cumo_bit
F(is_finite)(T x)
{
    return x - x == 0;
}

CUMO_FORMULA cumo_bit
F(is_infinite)(T x)
{
    return (x == x) & !F(is_finite)(x);
}

CUMO_FORMULA T
F(sign)(T x)
{
    return x != x ? x : (T)((x > 0) - (x < 0));
}

/* CUDA's hypot can be an ulp or two off where the host's is exact, so it gets Borges's correction. */
CUMO_FORMULA T
F(hypot)(T x, T y)
{
    T length = M(hypot)(x, y);
#ifdef __CUDACC__
    if (length > (T)1e-12 && length < (T)1e12) {
        T longer = M(fmax)(M(fabs)(x), M(fabs)(y));
        T shorter = M(fmin)(M(fabs)(x), M(fabs)(y));
        T square = length * length;
        T longer_square = longer * longer;
        T excess = M(fma)(-shorter, shorter, square - longer_square) + M(fma)(length, length, -square) -
                   M(fma)(longer, longer, -longer_square);
        length -= excess / (2 * length);
    }
#endif
    return length;
}

/* Whether a distance is within rounding of two magnitudes whose sum is `scale`. */
CUMO_FORMULA cumo_bit
F(negligible)(T distance, T scale)
{
    return distance <= scale * ((T)4 / (T)(1ULL << F(digits)));
}

CUMO_FORMULA cumo_bit
F(nearly_equal)(T x, T y)
{
    return F(negligible)(M(fabs)(x - y), M(fabs)(x) + M(fabs)(y));
}

/* Squaring doubles the error at each step, so only small powers use it. */
CUMO_FORMULA T
F(signed_power)(T x, cumo_int32 exponent)
{
    if (exponent > CUMO_MOST_SQUARED || exponent < -CUMO_MOST_SQUARED) return (T)cumo_large_power(x, exponent);
    T result = 1;
    for (int rest = exponent < 0 ? -exponent : exponent; rest != 0; rest >>= 1) {
        if (rest & 1) result *= x;
        x *= x;
    }
    return exponent < 0 ? 1 / result : result;
}

/* The quotient that goes with fmod's remainder. Truncating x / y would be 1 too large where that rounds up. */
CUMO_FORMULA T
F(whole_quotient)(T x, T y)
{
    T remainder = M(fmod)(x, y);
    return remainder != remainder ? x / y : M(copysign)(M(round)((x - remainder) / y), x / y);
}

CUMO_FORMULA T
F(fraction)(T x)
{
    T whole;
    return M(modf)(x, &whole);
}

CUMO_FORMULA T
F(mantissa)(T x)
{
    int exponent;
    return M(frexp)(x, &exponent);
}

CUMO_FORMULA cumo_int32
F(exponent)(T x)
{
    int exponent = 0;
    if (F(is_finite)(x)) (void)M(frexp)(x, &exponent);
    return exponent;
}

CUMO_FORMULA T
F(scale)(T x, T exponent)
{
    return M(ldexp)(x, (int)M(fmax)(M(fmin)(exponent, 100000), -100000));
}

/* An unsigned key in the same order. Every NaN gets one key, above infinity's and below the largest. */
CUMO_FORMULA U
F(to_key)(T x)
{
    U sign = (U)1 << (F(width) - 1);
    U quiet_nan = ~(U)0 << (F(digits) - 2);
    U bits = F(bits)(x);
    return x != x ? quiet_nan : bits & sign ? ~bits : bits | sign;
}

CUMO_FORMULA T
F(from_key)(U key)
{
    U sign = (U)1 << (F(width) - 1);
    F(pun) pun;
    pun.bits = key & sign ? key ^ sign : ~key;
    return pun.number;
}

#include "kernel/formulas/deviates.h"
