/* Formulas for one integer dtype, included once for each. Every one is defined
 * for all operands, so no kernel can trap or hang. */

enum { F(width) = 8 * sizeof(T), F(is_signed) = (T)-1 < 1 };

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

/* Truncates, saturates to Int32 (Int64 for the dtypes that need it), then wraps. NaN gives 0. */
CUMO_FORMULA T
F(from_float)(double x)
{
    if (F(width) < 32 + F(is_signed)) {
        double low = x > -2147483648.0 ? x : -2147483648.0;
        return (T)(cumo_int32)(x != x ? 0.0 : low < 2147483647.0 ? low : 2147483647.0);
    }
    if (x != x) return 0;
    if (x < 9223372036854775808.0) return (T)(cumo_int64)(x > -9223372036854775808.0 ? x : -9223372036854775808.0);
    if (F(width) < 64 || F(is_signed)) return (T)0x7FFFFFFFFFFFFFFFLL;
    return (T)(x < 18446744073709551616.0 ? (cumo_uint64)x : ~0ULL);
}

CUMO_FORMULA T
F(from_complex)(cumo_dcomplex x)
{
    return F(from_float)(x.re);
}

/* The same value, of which NVRTC's optimiser knows nothing. Looking back through divisions can take it minutes. */
CUMO_FORMULA T
F(opaque)(T x)
{
#ifdef __CUDACC__
    cumo_uint32 narrow = (cumo_uint32)x;
    cumo_uint64 wide = (cumo_uint64)x;
    asm("" : "+r"(narrow));
    asm("" : "+l"(wide));
    return F(width) == 64 ? (T)wide : (T)narrow;
#else
    return x;
#endif
}

/* 1 in place of a divisor that could trap. With no branch around a division, a GPU's lanes share its reciprocal. */
CUMO_FORMULA T
F(safe_divisor)(T y)
{
    return y == 0 || (F(is_signed) && y == (T)-1) ? (T)1 : y;
}

/* C's division. MIN / -1 wraps; the engine raises on a zero divisor before any kernel sees it. */
CUMO_FORMULA T
F(divide)(T x, T y)
{
    T divisor = F(safe_divisor)(y);
    U factor = divisor == y ? 1 : (U)y; /* Dividing by 0 or -1 gives the same as multiplying. */
    return F(opaque)((T)((U)(x / divisor) * factor));
}

CUMO_FORMULA T
F(modulo)(T x, T y)
{
    return F(opaque)((T)(x % F(safe_divisor)(y)));
}

CUMO_FORMULA T
F(power)(T x, cumo_uint64 exponent)
{
    U result = 1;
    for (U base = (U)x; exponent != 0; exponent >>= 1, base *= base) {
        if (exponent & 1) result *= base;
    }
    return (T)result;
}

CUMO_FORMULA T
F(signed_power)(T x, cumo_int64 exponent)
{
    if (exponent >= 0) return F(power)(x, (cumo_uint64)exponent);
    return x == 1 || (F(is_signed) && x == (T)-1) ? F(power)(x, exponent & 1) : (T)0;
}

/* A count past the width, or a negative one, shifts every bit out. */
CUMO_FORMULA T
F(shift_left)(T x, T count)
{
    return (U)count < F(width) ? (T)((U)x << count) : (T)0;
}

CUMO_FORMULA T
F(shift_right)(T x, T count)
{
    if ((U)count < F(width)) return (T)(x >> count);
    return F(is_signed) ? (T)(x >> (F(width) - 1)) : (T)0;
}

/* How many of the lowest `bits` bits, which may be all 32, are set. */
CUMO_FORMULA cumo_uint32
F(count_ones)(cumo_uint32 x, cumo_int64 bits)
{
    x &= bits < 32 ? (1U << (bits & 31)) - 1 : ~0U;
    x -= x >> 1 & 0x55555555U;
    x = (x & 0x33333333U) + (x >> 2 & 0x33333333U);
    return ((x + (x >> 4)) & 0x0F0F0F0FU) * 0x01010101U >> 24;
}

/* An unsigned key of the same width, in the same order. */
CUMO_FORMULA U
F(to_key)(T x)
{
    U sign = (U)F(is_signed) << (F(width) - 1);
    return ((U)x ^ sign) & (~(U)0 >> (8 * sizeof(U) - F(width)));
}

CUMO_FORMULA T
F(from_key)(U key)
{
    return (T)(key ^ ((U)F(is_signed) << (F(width) - 1)));
}
