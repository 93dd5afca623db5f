/* Between float and the bits of the two 16-bit floats. Narrowing rounds to nearest, and ties to even.
 * The host's forms have no branches, so that loops over them vectorise. */
#ifndef CUMO_FORMULA_HALF_BITS_H
#define CUMO_FORMULA_HALF_BITS_H
#include "kernel/formulas/vocabulary.h"

enum { cumo_digits_hfloat = 11, cumo_digits_bfloat = 8 };

typedef union {
    float number;
    cumo_uint32 bits;
} cumo_float_word;

CUMO_FORMULA cumo_uint32
cumo_word_of_float(float number)
{
    cumo_float_word word = {number};
    return word.bits;
}

CUMO_FORMULA float
cumo_float_of_word(cumo_uint32 bits)
{
    cumo_float_word word;
    word.bits = bits;
    return word.number;
}

CUMO_FORMULA float
cumo_widen_hfloat(cumo_hfloat x)
{
#ifdef __CUDA_ARCH__
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x));
    return wide;
#else
    cumo_int32 magnitude = x & 0x7FFF;
    cumo_uint32 subnormal = cumo_word_of_float((float)magnitude * 0x1p-24F);
    cumo_uint32 rebiased = (cumo_uint32)(magnitude << 13) + (magnitude < 0x7C00 ? 0x38000000U : 0x70000000U);
    return cumo_float_of_word((x & 0x8000U) << 16 | (magnitude < 0x400 ? subnormal : rebiased));
#endif
}

CUMO_FORMULA cumo_hfloat
cumo_narrow_hfloat(float x)
{
#ifdef __CUDA_ARCH__
    cumo_hfloat narrow;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow) : "f"(x));
    return narrow;
#else
    cumo_uint32 bits = cumo_word_of_float(x);
    cumo_uint32 magnitude = bits & 0x7FFFFFFFU;
    /* Floats next to 0.5 are as far apart as the subnormals, so the addition does the rounding. */
    cumo_uint32 subnormal = cumo_word_of_float(fabsf(x) + 0.5F) - 0x3F000000U;
    cumo_uint32 normal = (magnitude - 0x38000000U + 0xFFFU + (magnitude >> 13 & 1)) >> 13;
    cumo_uint32 rounded = magnitude < 0x38800000U ? subnormal : normal < 0x7C00U ? normal : 0x7C00U;
    return (cumo_hfloat)((bits >> 16 & 0x8000U) | (x != x ? 0x7E00U : rounded));
#endif
}

CUMO_FORMULA float
cumo_widen_bfloat(cumo_bfloat x)
{
    return cumo_float_of_word((cumo_uint32)x << 16);
}

CUMO_FORMULA cumo_bfloat
cumo_narrow_bfloat(float x)
{
#if defined __CUDA_ARCH__ && __CUDA_ARCH__ >= 800
    /* The conversion of a pair runs at four times the rate of a single one. */
    cumo_uint32 pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(x), "f"(0.0F));
    return (cumo_bfloat)(pair >> 16);
#else
    cumo_uint32 bits = cumo_word_of_float(x);
    return (cumo_bfloat)((x != x ? bits | 0x400000U : bits + 0x7FFFU + (bits >> 16 & 1)) >> 16);
#endif
}

/* Rounding to nearest twice can err, when the first time makes a tie. These round to odd instead: they
 * cut digits off, and set the last one that is left if any was lost. Rounding that once more is right. */
CUMO_FORMULA float
cumo_odd_float(double x)
{
    float nearest = (float)x;
    cumo_uint32 is_too_far = fabs((double)nearest) > fabs(x);
    return cumo_float_of_word((cumo_word_of_float(nearest) - is_too_far) | ((double)nearest != x));
}

CUMO_FORMULA double
cumo_odd_double(cumo_uint64 x)
{
    return (double)(x >> 53 == 0 ? x : (x | ((x & 0x7FF) + 0x7FF)) & ~0x7FFULL);
}

#endif
