#include "base/scalar.h"

#include "kernel/formulas/all.h"

#define CAST_TO(id, token, ...)                                 \
    case CUMO_##id:                                             \
        result.as.token = CUMO_CAST(token, SOURCE_KIND, value); \
        break;

#define DEFINE_CAST_FROM(name, type)                      \
    static cumo_scalar name(cumo_dtype dtype, type value) \
    {                                                     \
        cumo_scalar result = {.dtype = dtype};            \
        switch (dtype) {                                  \
            CUMO_EACH_DTYPE(CAST_TO)                      \
        default: break;                                   \
        }                                                 \
        return result;                                    \
    }

#define SOURCE_KIND SIGNED
DEFINE_CAST_FROM(from_SIGNED, int64_t)
#undef SOURCE_KIND
#define SOURCE_KIND UNSIGNED
DEFINE_CAST_FROM(from_UNSIGNED, uint64_t)
#undef SOURCE_KIND
#define SOURCE_KIND FLOAT
DEFINE_CAST_FROM(from_FLOAT, double)
#undef SOURCE_KIND
#define SOURCE_KIND COMPLEX
DEFINE_CAST_FROM(from_COMPLEX, cumo_dcomplex)
#undef SOURCE_KIND
#define from_BIT from_UNSIGNED

cumo_scalar
cumo_scalar_cast(cumo_scalar scalar, cumo_dtype dtype)
{
    if (scalar.dtype == dtype) return scalar;
    if (scalar.dtype == CUMO_HFLOAT) return from_FLOAT(dtype, cumo_widen_hfloat(scalar.as.hfloat));
    if (scalar.dtype == CUMO_BFLOAT) return from_FLOAT(dtype, cumo_widen_bfloat(scalar.as.bfloat));
    switch (scalar.dtype) {
#define CAST_FROM(id, token, name, kind, bits) \
    case CUMO_##id: return from_##kind(dtype, CUMO_WIDEN_##kind(scalar.as.token));
        CUMO_EACH_DTYPE(CAST_FROM)
    default: return scalar;
    }
}

cumo_scalar
cumo_scalar_from_integer(cumo_dtype dtype, int64_t value)
{
    return from_SIGNED(dtype, value);
}

cumo_scalar
cumo_scalar_from_double(cumo_dtype dtype, double value)
{
    return from_FLOAT(dtype, value);
}

cumo_scalar
cumo_scalar_lowest(cumo_dtype dtype)
{
    if (cumo_dtype_is_inexact(dtype)) return from_FLOAT(dtype, -INFINITY);
    if (cumo_dtype_kind(dtype) != CUMO_KIND_SIGNED) return from_SIGNED(dtype, 0);
    return from_UNSIGNED(dtype, (uint64_t)1 << (cumo_dtypes[dtype].stored_bits - 1));
}

cumo_scalar
cumo_scalar_highest(cumo_dtype dtype)
{
    if (cumo_dtype_is_inexact(dtype)) return from_FLOAT(dtype, INFINITY);
    int value_bits = cumo_dtypes[dtype].stored_bits - (cumo_dtype_kind(dtype) == CUMO_KIND_SIGNED);
    return from_UNSIGNED(dtype, UINT64_MAX >> (64 - value_bits));
}

bool
cumo_scalar_greater(cumo_scalar x, cumo_scalar y)
{
    cumo_dtype wide = cumo_dtype_widest(x.dtype);
    cumo_value left = cumo_scalar_cast(x, wide).as;
    cumo_value right = cumo_scalar_cast(y, wide).as;
    if (wide == CUMO_INT64) return left.int64 > right.int64;
    return wide == CUMO_UINT64 ? left.uint64 > right.uint64 : left.dfloat > right.dfloat;
}

bool
cumo_scalar_equal(cumo_scalar x, cumo_scalar y)
{
    if (cumo_dtype_is_integer(x.dtype)) return !cumo_scalar_greater(x, y) && !cumo_scalar_greater(y, x);
    return cumo_scalar_cast(x, CUMO_DFLOAT).as.dfloat == cumo_scalar_cast(y, CUMO_DFLOAT).as.dfloat;
}

cumo_scalar
cumo_scalar_load(cumo_dtype dtype, const void *memory, int64_t position)
{
    cumo_scalar scalar = {.dtype = dtype};
    const unsigned char *bytes = memory;
    if (dtype == CUMO_BIT) {
        scalar.as.bit = (bytes[position >> 3] >> (position & 7)) & 1;
    } else {
        cumo_copy_element(&scalar.as, bytes + (size_t)position * cumo_dtype_size(dtype), dtype);
    }
    return scalar;
}

void
cumo_scalar_store(cumo_scalar scalar, void *memory, int64_t position)
{
    unsigned char *bytes = memory;
    if (scalar.dtype == CUMO_BIT) {
        unsigned shift = position & 7;
        bytes[position >> 3] = (bytes[position >> 3] & ~(1U << shift)) | (unsigned)scalar.as.bit << shift;
    } else {
        cumo_copy_element(bytes + (size_t)position * cumo_dtype_size(scalar.dtype), &scalar.as, scalar.dtype);
    }
}
