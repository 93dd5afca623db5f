/* Has the compiler write a function's parameter types into the cubin, as text that Kernels::Signature reads. */
#pragma once
#include "backend/cuda/kernels/device/custom_types.cuh"

namespace cumo
{

template <typename X> constexpr char kind_of = '?';
template <typename X> constexpr char kind_of<X *> = '*';
template <typename X> constexpr char kind_of<complex<X>> = 'c';
#define CUMO_KIND_OF(type, letter) template <> constexpr char kind_of<type> = letter;
CUMO_KIND_OF(bool, 'b')
CUMO_KIND_OF(char, 'i')
CUMO_KIND_OF(signed char, 'i')
CUMO_KIND_OF(short, 'i')
CUMO_KIND_OF(int, 'i')
CUMO_KIND_OF(long, 'i')
CUMO_KIND_OF(long long, 'i')
CUMO_KIND_OF(unsigned char, 'u')
CUMO_KIND_OF(unsigned short, 'u')
CUMO_KIND_OF(unsigned, 'u')
CUMO_KIND_OF(unsigned long, 'u')
CUMO_KIND_OF(unsigned long long, 'u')
CUMO_KIND_OF(half, 'f')
CUMO_KIND_OF(float, 'f')
CUMO_KIND_OF(double, 'f')
CUMO_KIND_OF(bfloat16, 'g')

template <typename X> constexpr int alignment_of = alignof(X);
template <> constexpr int alignment_of<void> = 1;

// Passed by value ('v'), with its size. Or a pointer for reading ('r') or writing ('w'), with its alignment.
template <typename X, char Passing, int Bytes> struct Passed {
    static constexpr char passing = Passing, kind = kind_of<X>;
    static constexpr int bytes = Bytes;
};
template <typename X> struct Parameter : Passed<X, 'v', sizeof(X)> {
};
template <typename X> struct Parameter<X *> : Passed<X, 'w', alignment_of<X>> {
};
template <typename X> struct Parameter<const X *> : Passed<X, 'r', alignment_of<X>> {
};
template <typename X> struct Parameter<volatile X *> : Parameter<X *> {
};
template <typename X> struct Parameter<const volatile X *> : Parameter<const X *> {
};

struct ParameterText {
    char passing, kind, digits[5];
};

template <typename Function> struct Signature;
template <typename... X> struct Signature<void(X...)> {
    // CUMO_SIGNATURE_MARK, without a NUL.
    char mark[15] = {'c', 'u', 'm', 'o', ' ', 's', 'i', 'g', 'n', 'a', 't', 'u', 'r', 'e', ':'};
    ParameterText parameters[sizeof...(X) + 1] = {
        {Parameter<X>::passing,
         Parameter<X>::kind,
         {'0' + Parameter<X>::bytes / 10000 % 10, '0' + Parameter<X>::bytes / 1000 % 10,
          '0' + Parameter<X>::bytes / 100 % 10, '0' + Parameter<X>::bytes / 10 % 10,
          '0' + Parameter<X>::bytes % 10}}...};
};
template <typename... X> struct Signature<void(X...) noexcept> : Signature<void(X...)> {
};

} // namespace cumo

#define CUMO_DESCRIBE(...) __device__ cumo::Signature<__VA_ARGS__> cumo_signature = {};
