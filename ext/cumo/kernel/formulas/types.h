/* The types that kernels compute on. Like all of this folder, it is read both by
 * the host's C compiler and by NVRTC, which has no standard headers. */
#ifndef CUMO_FORMULA_TYPES_H
#define CUMO_FORMULA_TYPES_H

typedef unsigned char cumo_bit; /* 0 or 1 */
typedef signed char cumo_int8;
typedef short cumo_int16;
typedef int cumo_int32;
typedef long long cumo_int64;
typedef unsigned char cumo_uint8;
typedef unsigned short cumo_uint16;
typedef unsigned int cumo_uint32;
typedef unsigned long long cumo_uint64;
typedef unsigned short cumo_hfloat, cumo_bfloat; /* Their bits. */
typedef float cumo_sfloat;
typedef double cumo_dfloat;

typedef struct {
    float re, im;
} cumo_scomplex;

typedef struct {
    double re, im;
} cumo_dcomplex;

#endif
