/* Doubles with a wider range, for partial products and sums that must not overflow on the way.
 * Such a number is value * 2**(600 * steps). Scaling is exact, so it changes no result that was in range. */
#ifndef CUMO_FORMULA_RANGE_H
#define CUMO_FORMULA_RANGE_H
#include "kernel/formulas/vocabulary.h"

/* The step to take out of a value, after which the product of two such values is a normal number. */
CUMO_FORMULA double
cumo_excess_step(double magnitude)
{
    return magnitude > 0x1p300 ? 1.0 : magnitude < 0x1p-300 ? -1.0 : 0.0;
}

/* For a step of -1, 0 or 1. */
CUMO_FORMULA double
cumo_without_step(double x, double step)
{
    return x * (step > 0 ? 0x1p-600 : step < 0 ? 0x1p600 : 1.0);
}

/* A sum, or if that overflowed on the way, the same sum of terms that each had a step taken out. */
CUMO_FORMULA double
cumo_recover(double sum, double scaled_sum)
{
    return sum - sum == 0 ? sum : scaled_sum * 0x1p600;
}

/* The sum of four terms in order, which overflows only if the result does. */
CUMO_FORMULA double
cumo_total(double x, double y, double z, double w)
{
    return cumo_recover(0 + x + y + z + w, x * 0x1p-600 + y * 0x1p-600 + z * 0x1p-600 + w * 0x1p-600);
}

#define CUMO_MOST_SQUARED 64 /* The largest power that is found by squaring. */

CUMO_RARE_FORMULA double
cumo_large_power(double x, cumo_int32 exponent)
{
    return pow(x, (double)exponent);
}

/* Four steps take any double out of range. */
CUMO_FORMULA double
cumo_with_steps(double x, double steps)
{
    if (steps == 0) return x;
    if (steps <= -4 && x - x == 0) return x * 0; /* A processor is slow to underflow. */
    for (int i = 0; i < 4 && i < fabs(steps); i++) x = cumo_without_step(x, -steps);
    return x;
}

typedef struct {
    double value, steps;
} cumo_wide_real;

typedef struct {
    cumo_dcomplex value;
    double steps;
} cumo_wide_complex;

CUMO_FORMULA cumo_wide_real
cumo_make_wide_real(double value, double steps)
{
    cumo_wide_real wide = {value, steps};
    double step = cumo_excess_step(fabs(value));
    if (step == 0) return wide;
    wide.value = cumo_without_step(value, step);
    wide.steps += step;
    return wide;
}

CUMO_FORMULA double
cumo_larger_part(double re, double im)
{
    return fabs(re) > fabs(im) ? fabs(re) : fabs(im);
}

CUMO_FORMULA cumo_wide_complex
cumo_make_wide_complex(cumo_dcomplex value, double steps)
{
    cumo_wide_complex wide = {value, steps};
    double step = cumo_excess_step(cumo_larger_part(value.re, value.im));
    if (step == 0) return wide;
    wide.value = cumo_make_dcomplex(cumo_without_step(value.re, step), cumo_without_step(value.im, step));
    wide.steps += step;
    return wide;
}

CUMO_FORMULA cumo_wide_real
cumo_multiply_wide_real(cumo_wide_real x, cumo_wide_real y)
{
    return cumo_make_wide_real(x.value * y.value, x.steps + y.steps);
}

CUMO_FORMULA cumo_wide_complex
cumo_multiply_wide_complex(cumo_wide_complex x, cumo_wide_complex y)
{
    cumo_dcomplex a = x.value;
    cumo_dcomplex b = y.value;
    return cumo_make_wide_complex(cumo_make_dcomplex(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re),
                                  x.steps + y.steps);
}

CUMO_FORMULA double
cumo_narrow_wide_real(cumo_wide_real x)
{
    return cumo_with_steps(x.value, x.steps);
}

CUMO_FORMULA cumo_dcomplex
cumo_narrow_wide_complex(cumo_wide_complex x)
{
    return cumo_make_dcomplex(cumo_with_steps(x.value.re, x.steps), cumo_with_steps(x.value.im, x.steps));
}

#endif
