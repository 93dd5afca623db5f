/* One element on the host, held as kernels compute on it. */
#ifndef CUMO_SCALAR_H
#define CUMO_SCALAR_H
#include <string.h>

#include "base/dtype.h"
#include "kernel/formulas/types.h"

typedef union {
    uint64_t words[2]; /* First, so that {0} clears all of it. */
#define CUMO_SCALAR_MEMBER(id, token, ...) cumo_##token token;
    CUMO_EACH_DTYPE(CUMO_SCALAR_MEMBER)
#undef CUMO_SCALAR_MEMBER
} cumo_value;

typedef struct {
    cumo_dtype dtype;
    cumo_value as;
} cumo_scalar;

/* Converts exactly as a kernel's cast does. */
cumo_scalar cumo_scalar_cast(cumo_scalar scalar, cumo_dtype dtype);

cumo_scalar cumo_scalar_from_integer(cumo_dtype dtype, int64_t value);
cumo_scalar cumo_scalar_from_double(cumo_dtype dtype, double value);

/* The ends of a real dtype's range: the infinities for floats. */
cumo_scalar cumo_scalar_lowest(cumo_dtype dtype);
cumo_scalar cumo_scalar_highest(cumo_dtype dtype);

/* Compare two real scalars of one dtype. */
bool cumo_scalar_greater(cumo_scalar x, cumo_scalar y);
bool cumo_scalar_equal(cumo_scalar x, cumo_scalar y);

/* Not for packed Bit. A memcpy of unknown size would be a call. */
static inline void
cumo_copy_element(void *target, const void *source, cumo_dtype dtype)
{
    switch (cumo_dtype_size(dtype)) {
    case 1: memcpy(target, source, 1); break;
    case 2: memcpy(target, source, 2); break;
    case 4: memcpy(target, source, 4); break;
    case 8: memcpy(target, source, 8); break;
    default: memcpy(target, source, 16);
    }
}

/* Read and write element `position` of packed host memory. */
cumo_scalar cumo_scalar_load(cumo_dtype dtype, const void *memory, int64_t position);
void cumo_scalar_store(cumo_scalar scalar, void *memory, int64_t position);

#endif
