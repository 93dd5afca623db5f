/* The words that formulas use. They follow CUMO_DTYPE, a dtype's token, which the includer defines.
 *
 *   T        the dtype's type            F(name)  the dtype's own function `name`, from this folder
 *   R        the type of T's real part   P(name)  the same for R
 *   U        unsigned, as wide as T and at least 32 bits: integer arithmetic wraps in it
 *   M(name)  the math library's function `name` for R */
#ifndef CUMO_FORMULA_VOCABULARY_H
#define CUMO_FORMULA_VOCABULARY_H
#include "kernel/formulas/types.h"

#ifdef __CUDACC__
#define CUMO_FORMULA static __device__ inline
#define CUMO_RARE_FORMULA static __device__ __noinline__ /* Inlined, it would take turns even where it is skipped. */
#else
#include <math.h>
#define CUMO_FORMULA static inline
#define CUMO_RARE_FORMULA static inline
#endif

#define CUMO_PASTE_NOW(a, b) a##b
#define CUMO_PASTE(a, b) CUMO_PASTE_NOW(a, b)

#define T CUMO_PASTE(cumo_, CUMO_DTYPE)
#define R CUMO_PASTE(cumo_, CUMO_PART)
#define U CUMO_PASTE(cumo_unsigned_, CUMO_DTYPE)
#define F(name) CUMO_PASTE(cumo_##name##_, CUMO_DTYPE)
#define P(name) CUMO_PASTE(cumo_##name##_, CUMO_PART)
#define M(name) CUMO_PASTE(CUMO_LIBM_, CUMO_PART)(name)

#define CUMO_PART CUMO_PASTE(CUMO_PART_OF_, CUMO_DTYPE)
#define CUMO_PART_OF_bit bit
#define CUMO_PART_OF_int8 int8
#define CUMO_PART_OF_int16 int16
#define CUMO_PART_OF_int32 int32
#define CUMO_PART_OF_int64 int64
#define CUMO_PART_OF_uint8 uint8
#define CUMO_PART_OF_uint16 uint16
#define CUMO_PART_OF_uint32 uint32
#define CUMO_PART_OF_uint64 uint64
#define CUMO_PART_OF_sfloat sfloat
#define CUMO_PART_OF_dfloat dfloat
#define CUMO_PART_OF_scomplex sfloat
#define CUMO_PART_OF_dcomplex dfloat

#define CUMO_LIBM_sfloat(name) name##f
#define CUMO_LIBM_dfloat(name) name

typedef cumo_uint32 cumo_unsigned_bit, cumo_unsigned_int8, cumo_unsigned_int16, cumo_unsigned_int32,
    cumo_unsigned_uint8, cumo_unsigned_uint16, cumo_unsigned_uint32, cumo_unsigned_sfloat;
typedef cumo_uint64 cumo_unsigned_int64, cumo_unsigned_uint64, cumo_unsigned_dfloat, cumo_unsigned_scomplex,
    cumo_unsigned_dcomplex;

/* A cast widens its operand, which loses nothing, and hands it to the target's function for that kind.
 * A half is first made an SFloat, by its own F(widen). */
#define CUMO_WIDEN_BIT(x) ((cumo_uint64)(x))
#define CUMO_WIDEN_SIGNED(x) ((cumo_int64)(x))
#define CUMO_WIDEN_UNSIGNED(x) ((cumo_uint64)(x))
#define CUMO_WIDEN_FLOAT(x) ((double)(x))
#define CUMO_WIDEN_COMPLEX(x) cumo_make_dcomplex((x).re, (x).im)
#define CUMO_CAST_BIT(target) cumo_from_unsigned_##target
#define CUMO_CAST_SIGNED(target) cumo_from_signed_##target
#define CUMO_CAST_UNSIGNED(target) cumo_from_unsigned_##target
#define CUMO_CAST_FLOAT(target) cumo_from_float_##target
#define CUMO_CAST_COMPLEX(target) cumo_from_complex_##target
#define CUMO_CAST(target, kind, x) CUMO_PASTE(CUMO_CAST_, kind)(target)(CUMO_PASTE(CUMO_WIDEN_, kind)(x))

CUMO_FORMULA cumo_dcomplex
cumo_make_dcomplex(double re, double im)
{
    cumo_dcomplex z = {re, im};
    return z;
}

#endif
