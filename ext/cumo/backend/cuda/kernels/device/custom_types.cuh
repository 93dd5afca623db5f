/* The types that CUDA C which users write has for the dtypes that C++ lacks. */
#pragma once
#include "kernel/formulas/half_bits.h"

namespace cumo
{

// Holds the bits. Arithmetic converts it to float.
template <float (*Widen)(unsigned short), unsigned short (*Narrow)(float)> struct short_float {
    unsigned short bits;

    short_float() = default;
    __device__ short_float(float x) : bits(Narrow(x))
    {
    }
    __device__ operator float() const
    {
        return Widen(bits);
    }
    __device__ short_float &operator+=(float x)
    {
        return *this = *this + x;
    }
    __device__ short_float &operator-=(float x)
    {
        return *this = *this - x;
    }
    __device__ short_float &operator*=(float x)
    {
        return *this = *this * x;
    }
    __device__ short_float &operator/=(float x)
    {
        return *this = *this / x;
    }
};

using half = short_float<cumo_widen_hfloat, cumo_narrow_hfloat>;
using bfloat16 = short_float<cumo_widen_bfloat, cumo_narrow_bfloat>;

template <typename Part> struct complex;

} // namespace cumo

// Its formulas take a while to compile.
#ifdef CUMO_USES_COMPLEX
#include "backend/cuda/kernels/device/custom_complex.cuh"
#endif

// These letters are the user's now.
#undef T
#undef R
#undef U
#undef F
#undef P
#undef M
