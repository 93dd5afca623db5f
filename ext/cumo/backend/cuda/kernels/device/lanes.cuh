/* Ops that branch, for all of a thread's lanes together. A branch for each element would keep the compiler from sharing
 * work between them. Division and square root take the same steps as the compiler's own, and are correctly rounded. */

// An operand has a value for each lane, or one for all.
__device__ inline float
at_lane(const float *values, int lane)
{
    return values[lane];
}

__device__ inline float
at_lane(float value, int lane)
{
    return value;
}

// Zeros are common, and the compiler's slow path is long.
static __device__ __noinline__ float
divide_slowly(float x, float y)
{
    return x == 0 && fabsf(y) > 0 && fabsf(y) < 0x1p127F ? x * y : x / y;
}

static __device__ __noinline__ float
root_slowly(float x)
{
    return x == 0 ? x : sqrtf(x);
}

template <int Width, typename Dividends, typename Divisors>
__device__ inline void
DIV_lanes(Dividends dividends, Divisors divisors, float (&quotients)[Width])
{
    if constexpr (Width == 1) {
        quotients[0] = at_lane(dividends, 0) / at_lane(divisors, 0);
    } else {
        bool is_exact = true;
#pragma unroll
        for (int lane = 0; lane < Width; lane++) {
            float x = at_lane(dividends, lane), y = at_lane(divisors, lane), inverse;
            asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(y));
            inverse = __fmaf_rn(inverse, __fmaf_rn(-y, inverse, 1), inverse);
            float rough = x * inverse;
            quotients[lane] = __fmaf_rn(inverse, __fmaf_rn(-y, rough, x), rough);

            // Nothing has underflowed if both are this large. An overflow on the way leaves NaN.
            is_exact &= (fabsf(x) >= 0x1p-100F) & (fabsf(quotients[lane]) >= 0x1p-100F);
        }
        if (__builtin_expect(is_exact, true)) return;
#pragma unroll
        for (int lane = 0; lane < Width; lane++)
            quotients[lane] = divide_slowly(at_lane(dividends, lane), at_lane(divisors, lane));
    }
}

template <int Width>
__device__ inline void
SQRT_lanes(const float (&x)[Width], float (&roots)[Width])
{
    if constexpr (Width == 1) {
        roots[0] = sqrtf(x[0]);
    } else {
        bool is_exact = true;
#pragma unroll
        for (int lane = 0; lane < Width; lane++) {
            float inverse;
            asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x[lane]));
            float rough = x[lane] * inverse;
            roots[lane] = __fmaf_rn(__fmaf_rn(-rough, rough, x[lane]), inverse * 0.5F, rough);
            is_exact &= (x[lane] >= 0x1p-100F) & (x[lane] < 0x1p127F);
        }
        if (__builtin_expect(is_exact, true)) return;
#pragma unroll
        for (int lane = 0; lane < Width; lane++) roots[lane] = root_slowly(x[lane]);
    }
}

// The same steps as in formulas/float.h.
template <int Width, typename Real>
__device__ inline void
POW_INT_lanes(const Real (&bases)[Width], int exponent, Real (&powers)[Width])
{
    Real squares[Width];
#pragma unroll
    for (int lane = 0; lane < Width; lane++) squares[lane] = bases[lane], powers[lane] = 1;
    if (exponent > CUMO_MOST_SQUARED || exponent < -CUMO_MOST_SQUARED) {
#pragma unroll
        for (int lane = 0; lane < Width; lane++) powers[lane] = Real(cumo_large_power(bases[lane], exponent));
        return;
    }
#pragma unroll 1
    for (int rest = exponent < 0 ? -exponent : exponent; rest != 0; rest >>= 1) {
#pragma unroll
        for (int lane = 0; lane < Width; lane++) {
            if (rest & 1) powers[lane] *= squares[lane];
            squares[lane] *= squares[lane];
        }
    }
    if (exponent >= 0) return;
#pragma unroll
    for (int lane = 0; lane < Width; lane++) powers[lane] = 1 / powers[lane];
}
