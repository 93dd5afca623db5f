#include "base/dtype.h"

#define DTYPE_ROW(id, token, name, kind, bits) {name, #token, CUMO_KIND_##kind, bits, ((bits) + 7) / 8},
const cumo_dtype_info cumo_dtypes[CUMO_DTYPE_COUNT] = {CUMO_EACH_DTYPE(DTYPE_ROW)};

cumo_dtype
cumo_dtype_part(cumo_dtype dtype)
{
    if (dtype == CUMO_SCOMPLEX) return CUMO_SFLOAT;
    return dtype == CUMO_DCOMPLEX ? CUMO_DFLOAT : dtype;
}

cumo_dtype
cumo_dtype_widest(cumo_dtype dtype)
{
    static const cumo_dtype widest[CUMO_KIND_COUNT] = {CUMO_INT64, CUMO_INT64, CUMO_UINT64, CUMO_DFLOAT, CUMO_DCOMPLEX};
    return widest[cumo_dtype_kind(dtype)];
}

cumo_dtype
cumo_dtype_for_positions(int64_t count)
{
    return count - 1 <= INT32_MAX ? CUMO_INT32 : CUMO_INT64;
}
