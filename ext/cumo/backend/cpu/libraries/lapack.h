/* The system's LAPACK, opened on first need and called through its Fortran symbols. */
#ifndef CUMO_CPU_LAPACK_H
#define CUMO_CPU_LAPACK_H
#include "base/dtype.h"

/* The real routine's name, and the complex one's. */
/* clang-format off */
#define CUMO_EACH_LAPACK_FUNCTION(X) \
    X(getrf, getrf) X(getrs, getrs) X(potrf, potrf) X(trsm, trsm)   X(sytrf, sytrf) X(geqrf, geqrf) \
    X(orgqr, ungqr) X(gesvd, gesvd) X(gesdd, gesdd) X(geev, geev)   X(syev, heev)   X(syevd, heevd) \
    X(sytrd, hetrd) X(ormtr, unmtr)

#define CUMO_LAPACK_ID(real, complex) CUMO_LAPACK_##real,
typedef enum {
    CUMO_EACH_LAPACK_FUNCTION(CUMO_LAPACK_ID)
    CUMO_LAPACK_hetrf,
    CUMO_LAPACK_stevx,
    CUMO_LAPACK_FUNCTION_COUNT
} cumo_lapack_function;
#undef CUMO_LAPACK_ID
/* clang-format on */

#define CUMO_LAPACK_MOST_ARGUMENTS 20

/* Fortran takes every argument by address. Those that are NULL are left out, which lets one list serve a real routine
 * and its complex twin. cumo_cpu_has_lapack must have answered true. */
void cumo_lapack_call(cumo_lapack_function function, cumo_dtype dtype, const void *const *arguments);

#define CUMO_LAPACK(name, dtype, ...) \
    cumo_lapack_call(CUMO_LAPACK_##name, dtype, (const void *[CUMO_LAPACK_MOST_ARGUMENTS]){__VA_ARGS__})

#endif
