/* Uniform and normal deviates of one float dtype, included once for each. */
#include "kernel/formulas/samplers.h"

#ifdef __CUDACC__
#define CUMO_UNROLLED _Pragma("unroll")
#else
#define CUMO_UNROLLED _Pragma("GCC unroll 16")
#endif

/* At most F(digits) bits, as a number. AVX2 converts only signed integers of 32 bits. */
CUMO_FORMULA T
F(from_digits)(U bits)
{
#ifdef __CUDA_ARCH__
    return (T)bits;
#else
    if (sizeof(T) == 4) return (T)(cumo_int32)bits;
    return (T)(cumo_int32)(bits >> 26) * (1 << 26) + (T)(cumo_int32)(bits & ((1 << 26) - 1));
#endif
}

/* In [0, 1). */
CUMO_FORMULA T
F(below_one)(U bits)
{
    return F(from_digits)(bits >> (F(width) - F(digits))) / (T)(1ULL << F(digits));
}

CUMO_FORMULA T
F(uniform)(cumo_uint64 position, cumo_uint64 first, cumo_uint64 seed)
{
    return F(below_one)((U)cumo_random_bits(position, first, seed, sizeof(T)));
}

/* In (0, 1], made of the bits as cuRAND makes it. */
CUMO_FORMULA T
F(above_zero)(cumo_uint64 bits)
{
    if (sizeof(T) == 4) return ((T)(U)bits + (T)0.5) * (T)0x1p-32;
    return (F(from_digits)((U)((cumo_uint32)bits ^ bits >> 32 << 21)) + (T)0.5) * (T)0x1p-53;
}

/* The math library's logarithm and sine branch on arguments that cannot occur here, and a GPU's compiler shares
 * work between a thread's elements only where there is no branch. Hence these series, good to a few ulp. */
enum { F(log_terms) = sizeof(T) == 4 ? 5 : 10, F(circle_terms) = sizeof(T) == 4 ? 5 : 9 };

CUMO_FORMULA T
F(multiply_add)(T x, T y, T z)
{
#ifdef __CUDA_ARCH__
    return M(fma)(x, y, z);
#else
    return x * y + z;
#endif
}

/* These two start from the GPU's own estimates. Those do for single precision, and a step of third order does for
 * double. */
CUMO_FORMULA T
F(near_quotient)(T x, T y)
{
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(T) == 4) {
        float inverse;
        asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(float(y)));
        return x * inverse;
    }
    double inverse;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(double(y)));
    double error = fma(double(-y), inverse, 1.0);
    return fma(x * inverse, fma(error, error, error), x * inverse);
#else
    return x / y;
#endif
}

CUMO_FORMULA T
F(near_root)(T x)
{
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(T) == 4) {
        float root;
        asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(float(x)));
        return root;
    }
    double inverse;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(x + 0x1p-1000));
    double root = x * inverse;
    double error = fma(-root, inverse, 1.0);
    return fma(root * error, fma(error, 0.375, 0.5), root);
#else
    return M(sqrt)(x);
#endif
}

/* sqrt(-2 log(x)), for x in (0, 1]. Doublings bring x near 1, where log(x) is 2 atanh((x - 1) / (x + 1)). */
CUMO_FORMULA T
F(radius)(T x)
{
    enum { SHIFT = F(digits) - 1 };
    cumo_int32 doublings = (cumo_int32)((F(bits)((T)1.4142135623730951) - F(bits)(x)) >> SHIFT);
    F(pun) near_one;
    near_one.bits = F(bits)(x) + ((U)doublings << SHIFT);
    T ratio = F(near_quotient)(1 - near_one.number, 1 + near_one.number);
    T sum = (T)4 / (2 * F(log_terms) - 1);
    CUMO_UNROLLED for (int n = F(log_terms) - 1; n > 0; n--) sum =
        F(multiply_add)(sum, ratio * ratio, (T)4 / (2 * n - 1));
    return F(near_root)(F(multiply_add)(sum, ratio, (T)doublings * (T)1.3862943611198906));
}

/* The Taylor series of the cosine, or for `odd` that of the sine over its angle, within an eighth of a turn. */
CUMO_FORMULA T
F(circle_series)(T square, int odd)
{
    T coefficients[F(circle_terms)] = {1};
    CUMO_UNROLLED for (int n = 1; n < F(circle_terms); n++) coefficients[n] =
        -coefficients[n - 1] / ((2 * n + odd) * (2 * n + odd - 1));
    T sum = coefficients[F(circle_terms) - 1];
    CUMO_UNROLLED for (int n = F(circle_terms) - 2; n >= 0; n--) sum = F(multiply_add)(sum, square, coefficients[n]);
    return sum;
}

typedef struct {
    T even, odd;
} F(normal_pair);

/* Two independent standard normal deviates, by Box and Muller's method.
 * Whole quarter turns come off the angle exactly, so values near zero keep their digits. */
CUMO_FORMULA
F(normal_pair) F(box_muller)(U radius_bits, U angle_bits)
{
    T radius = F(radius)(F(above_zero)(radius_bits));
    T turns = F(above_zero)(angle_bits);
    /* Numbers of this size have no fraction, so the sum is rounded, and its last bits count the quarters. */
    T large = (T)(3ULL << (F(digits) - 2));
    T rounded = F(multiply_add)(turns, 4, large);
    U quarters = F(bits)(rounded);
    T angle = F(multiply_add)(turns, 4, large - rounded) * (T)1.5707963267948966;
    T sine = radius * angle * F(circle_series)(angle * angle, 1);
    T cosine = radius * F(circle_series)(angle * angle, 0);
    T even = quarters & 1 ? cosine : sine;
    T odd = quarters & 1 ? -sine : cosine;
    F(normal_pair) pair = {quarters & 2 ? -even : even, quarters & 2 ? -odd : odd};
    return pair;
}

CUMO_FORMULA T
F(normal)(cumo_uint64 position, cumo_uint64 first, cumo_uint64 seed)
{
    F(normal_pair)
    pair = F(box_muller)((U)cumo_random_bits(position & ~1ULL, first, seed, sizeof(T)),
                         (U)cumo_random_bits(position | 1, first, seed, sizeof(T)));
    return position & 1 ? pair.odd : pair.even;
}
