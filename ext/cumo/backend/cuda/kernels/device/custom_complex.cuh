/* cumo::complex, which computes by the formulas of SComplex and DComplex. */
#pragma once
#include "kernel/formulas/all.h"

namespace cumo
{

#define CUMO_COMPLEX_CALL(name, ...)                      \
    if constexpr (sizeof(Part) == sizeof(float)) {        \
        return from(cumo_##name##_scomplex(__VA_ARGS__)); \
    } else {                                              \
        return from(cumo_##name##_dcomplex(__VA_ARGS__)); \
    }
#define CUMO_COMPLEX_UNARY(name)              \
    friend __device__ complex name(complex x) \
    {                                         \
        CUMO_COMPLEX_CALL(name, {x.re, x.im}) \
    }
#define CUMO_COMPLEX_BINARY(name, formula)                     \
    friend __device__ complex name(complex x, complex y)       \
    {                                                          \
        CUMO_COMPLEX_CALL(formula, {x.re, x.im}, {y.re, y.im}) \
    }

// The functions are friends and no templates, so that a real number converts to either operand.
template <typename Part> struct alignas(2 * sizeof(Part)) complex {
    Part re, im;

    complex() = default;
    __device__ complex(Part real_part, Part imaginary_part = 0) : re(real_part), im(imaginary_part)
    {
    }
    template <typename Other> __device__ explicit complex(complex<Other> z) : re(Part(z.re)), im(Part(z.im))
    {
    }

    __device__ Part real() const
    {
        return re;
    }
    __device__ Part imag() const
    {
        return im;
    }
    __device__ complex &operator+=(complex y)
    {
        return *this = *this + y;
    }
    __device__ complex &operator-=(complex y)
    {
        return *this = *this - y;
    }
    __device__ complex &operator*=(complex y)
    {
        return *this = *this * y;
    }
    __device__ complex &operator/=(complex y)
    {
        return *this = *this / y;
    }

    friend __device__ complex operator+(complex x)
    {
        return x;
    }
    friend __device__ complex operator-(complex x)
    {
        return {-x.re, -x.im};
    }
    friend __device__ complex operator+(complex x, complex y)
    {
        return {x.re + y.re, x.im + y.im};
    }
    friend __device__ complex operator-(complex x, complex y)
    {
        return {x.re - y.re, x.im - y.im};
    }
    friend __device__ bool operator==(complex x, complex y)
    {
        return x.re == y.re && x.im == y.im;
    }
    friend __device__ bool operator!=(complex x, complex y)
    {
        return !(x == y);
    }
    friend __device__ complex conj(complex x)
    {
        return {x.re, -x.im};
    }
    friend __device__ Part real(complex x)
    {
        return x.re;
    }
    friend __device__ Part imag(complex x)
    {
        return x.im;
    }
    friend __device__ Part norm(complex x)
    {
        return x.re * x.re + x.im * x.im;
    }
    friend __device__ Part arg(complex x)
    {
        return ::atan2(x.im, x.re);
    }
    friend __device__ Part abs(complex x)
    {
        return ::hypot(x.re, x.im);
    }
    friend __device__ complex cos(complex x)
    {
        return cosh(complex(-x.im, x.re));
    }
    friend __device__ complex tan(complex x)
    {
        x = tanh(complex(-x.im, x.re));
        return {x.im, -x.re};
    }
    CUMO_COMPLEX_BINARY(operator*, multiply)
    CUMO_COMPLEX_BINARY(operator/, divide)
    CUMO_COMPLEX_BINARY(pow, power)
    CUMO_COMPLEX_UNARY(sqrt)
    CUMO_COMPLEX_UNARY(exp)
    CUMO_COMPLEX_UNARY(log)
    CUMO_COMPLEX_UNARY(sin)
    CUMO_COMPLEX_UNARY(sinh)
    CUMO_COMPLEX_UNARY(cosh)
    CUMO_COMPLEX_UNARY(tanh)

    template <typename Pair> static __device__ complex from(Pair z)
    {
        return {z.re, z.im};
    }
};

} // namespace cumo
