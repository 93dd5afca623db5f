/* Formulas for one complex dtype, included once for each, after its float dtype. */

CUMO_FORMULA T
F(pair)(R re, R im)
{
    T z = {re, im};
    return z;
}

CUMO_FORMULA T
F(from_signed)(cumo_int64 x)
{
    return F(pair)((R)x, 0);
}

CUMO_FORMULA T
F(from_unsigned)(cumo_uint64 x)
{
    return F(pair)((R)x, 0);
}

CUMO_FORMULA T
F(from_float)(double x)
{
    return F(pair)((R)x, 0);
}

CUMO_FORMULA T
F(from_complex)(cumo_dcomplex x)
{
    return F(pair)((R)x.re, (R)x.im);
}

CUMO_FORMULA R
F(abs)(T x)
{
    return P(hypot)(x.re, x.im);
}

CUMO_FORMULA T
F(subtract)(T x, T y)
{
    return F(pair)(x.re - y.re, x.im - y.im);
}

CUMO_FORMULA T
F(scale)(T x, R factor)
{
    return F(pair)(x.re * factor, x.im * factor);
}

CUMO_FORMULA T
F(times_i)(T x)
{
    return F(pair)(-x.im, x.re);
}

CUMO_FORMULA T
F(over_i)(T x)
{
    return F(pair)(x.im, -x.re);
}

CUMO_FORMULA T
F(multiply)(T x, T y)
{
    return F(pair)(x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re);
}

/* Smith's method, which does not overflow in |y|**2. */
CUMO_FORMULA T
F(divide)(T x, T y)
{
    if (M(fabs)(y.re) < M(fabs)(y.im)) {
        x = F(over_i)(x);
        y = F(over_i)(y);
    }
    R ratio = y.im / y.re;
    R divisor = y.re + y.im * ratio;
    return F(pair)((x.re + x.im * ratio) / divisor, (x.im - x.re * ratio) / divisor);
}

CUMO_FORMULA T
F(exp)(T x)
{
    R radius = M(exp)(x.re);
    return F(pair)(radius * M(cos)(x.im), radius * M(sin)(x.im));
}

CUMO_FORMULA T
F(log)(T x)
{
    return F(pair)(M(log)(F(abs)(x)), M(atan2)(x.im, x.re));
}

CUMO_FORMULA T
F(signed_power)(T x, cumo_int32 exponent)
{
    T result = F(pair)(1, 0);
    cumo_bit started = 0;
    for (cumo_uint32 rest = exponent < 0 ? 0U - (cumo_uint32)exponent : (cumo_uint32)exponent; rest != 0; rest >>= 1) {
        if (rest & 1) {
            result = started ? F(multiply)(result, x) : x;
            started = 1;
        }
        x = F(multiply)(x, x);
    }
    return exponent < 0 ? F(divide)(F(pair)(1, 0), result) : result;
}

CUMO_FORMULA T
F(power)(T x, T y)
{
    if (y.re == 0 && y.im == 0) return F(pair)(1, 0);
    if (x.re == 0 && x.im == 0 && y.re > 0 && y.im == 0) return F(pair)(0, 0);
    return F(exp)(F(multiply)(y, F(log)(x)));
}

/* On the negative real axis the sign of a zero imaginary part picks the side, as in C. */
CUMO_FORMULA T
F(sided_sqrt)(T x)
{
    if (x.re == 0 && x.im == 0) return F(pair)(0, x.im);
    R larger = M(sqrt)(M(fabs)(x.re) / 2 + F(abs)(F(scale)(x, (R)0.5)));
    R smaller = M(fabs)(x.im) / (2 * larger);
    return x.re >= 0 ? F(pair)(larger, M(copysign)(smaller, x.im)) : F(pair)(smaller, M(copysign)(larger, x.im));
}

/* Numo takes the upper side for either zero. */
CUMO_FORMULA T
F(sqrt)(T x)
{
    return F(sided_sqrt)(F(pair)(x.re, x.im == 0 ? 0 : x.im));
}

CUMO_FORMULA T
F(cbrt)(T x)
{
    R radius = M(cbrt)(F(abs)(x));
    R angle = M(atan2)(x.im, x.re) / 3;
    return F(pair)(radius * M(cos)(angle), radius * M(sin)(angle));
}

CUMO_FORMULA T
F(sinh)(T x)
{
    return F(pair)(M(sinh)(x.re) * M(cos)(x.im), M(cosh)(x.re) * M(sin)(x.im));
}

CUMO_FORMULA T
F(cosh)(T x)
{
    return F(pair)(M(cosh)(x.re) * M(cos)(x.im), M(sinh)(x.re) * M(sin)(x.im));
}

/* This and the inverse functions follow Kahan, "Branch Cuts for Complex Elementary Functions". */
CUMO_FORMULA T
F(tanh)(T x)
{
    if (M(fabs)(x.re) > 22) return F(pair)(M(copysign)((R)1, x.re), 2 * M(sin)(2 * x.im) * M(exp)(-2 * M(fabs)(x.re)));
    R tangent = M(tan)(x.im);
    R secant_squared = 1 + tangent * tangent;
    R sine = M(sinh)(x.re);
    R divisor = 1 + secant_squared * sine * sine;
    return F(pair)(secant_squared * M(cosh)(x.re) * sine / divisor, tangent / divisor);
}

CUMO_FORMULA T
F(sin)(T x)
{
    return F(over_i)(F(sinh)(F(times_i)(x)));
}

CUMO_FORMULA T
F(asin)(T x)
{
    T below = F(sided_sqrt)(F(pair)(1 - x.re, -x.im));
    T above = F(sided_sqrt)(F(pair)(1 + x.re, x.im));
    return F(pair)(M(atan2)(x.re, below.re * above.re - below.im * above.im),
                   M(asinh)(below.re * above.im - below.im * above.re));
}

CUMO_FORMULA T
F(acos)(T x)
{
    T below = F(sided_sqrt)(F(pair)(1 - x.re, -x.im));
    T above = F(sided_sqrt)(F(pair)(1 + x.re, x.im));
    return F(pair)(2 * M(atan2)(below.re, above.re), M(asinh)(above.re * below.im - above.im * below.re));
}

CUMO_FORMULA T
F(acosh)(T x)
{
    T below = F(sided_sqrt)(F(pair)(x.re - 1, x.im));
    T above = F(sided_sqrt)(F(pair)(x.re + 1, x.im));
    return F(pair)(M(asinh)(below.re * above.re + below.im * above.im), 2 * M(atan2)(below.im, above.re));
}

CUMO_FORMULA T
F(atanh)(T x)
{
    R gap = 1 - M(fabs)(x.re);
    R real = M(log1p)(4 * M(fabs)(x.re) / (gap * gap + x.im * x.im)) / 4;
    return F(pair)(M(copysign)(real, x.re), M(atan2)(2 * x.im, (1 - x.re) * (1 + x.re) - x.im * x.im) / 2);
}
