/* The elements of the real float dtypes, for the kernels of the neural network primitives. */
#pragma once
#include <type_traits>

#include "base/dtype.h"
#include "kernel/formulas/half_bits.h"

template <cumo_dtype Dtype> struct Reals {
    /* What arithmetic is done in, which is wider than a half. */
    using Working = std::conditional_t<Dtype == CUMO_DFLOAT, double, float>;
    using Element = std::conditional_t<Dtype == CUMO_HFLOAT || Dtype == CUMO_BFLOAT, uint16_t, Working>;

    __device__ static Working widen(Element element)
    {
        if constexpr (Dtype == CUMO_HFLOAT) {
            return cumo_widen_hfloat(element);
        } else if constexpr (Dtype == CUMO_BFLOAT) {
            return cumo_widen_bfloat(element);
        } else {
            return element;
        }
    }

    __device__ static Element narrow(Working value)
    {
        if constexpr (Dtype == CUMO_HFLOAT) {
            return cumo_narrow_hfloat(value);
        } else if constexpr (Dtype == CUMO_BFLOAT) {
            return cumo_narrow_bfloat(value);
        } else {
            return value;
        }
    }
};

/* Calls `body` with a value whose type is the dtype's Reals. */
template <typename Body>
auto
with_reals(cumo_dtype dtype, Body body)
{
    switch (dtype) {
    case CUMO_HFLOAT: return body(Reals<CUMO_HFLOAT>{});
    case CUMO_BFLOAT: return body(Reals<CUMO_BFLOAT>{});
    case CUMO_SFLOAT: return body(Reals<CUMO_SFLOAT>{});
    default: return body(Reals<CUMO_DFLOAT>{});
    }
}

constexpr unsigned WARP = 32;
constexpr unsigned ALL_LANES = 0xFFFFFFFF;

/* Every lane gets the same bits. */
template <typename Real>
__device__ Real
warp_sum(Real value)
{
    for (unsigned distance = WARP / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
}
