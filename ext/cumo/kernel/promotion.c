#include "kernel/op.h"

static cumo_dtype
promote_mixed_integers(cumo_dtype with_sign, cumo_dtype without_sign)
{
    int own = (int)with_sign - CUMO_INT8;
    int other = (int)without_sign - CUMO_UINT8;
    /* Numo widens Int8, and only Int8, enough to hold the unsigned operand. */
    if (with_sign == CUMO_INT8 && (without_sign == CUMO_UINT16 || without_sign == CUMO_UINT32)) other++;
    return (cumo_dtype)(CUMO_INT8 + (own > other ? own : other));
}

cumo_dtype
cumo_promote(cumo_dtype a, cumo_dtype b)
{
    cumo_dtype lower = a < b ? a : b;
    cumo_dtype higher = a < b ? b : a;
    if (cumo_dtype_kind(lower) == CUMO_KIND_SIGNED && cumo_dtype_kind(higher) == CUMO_KIND_UNSIGNED) {
        return promote_mixed_integers(lower, higher);
    }
    if (lower == CUMO_HFLOAT && higher == CUMO_BFLOAT) return CUMO_SFLOAT;
    return lower == CUMO_DFLOAT && higher == CUMO_SCOMPLEX ? CUMO_DCOMPLEX : higher;
}

cumo_dtype
cumo_promote_number(cumo_dtype array, cumo_kind number)
{
    if (number < CUMO_KIND_FLOAT || number <= cumo_dtype_kind(array)) return array;
    if (number == CUMO_KIND_FLOAT) return CUMO_DFLOAT;
    return cumo_dtype_working(array) == CUMO_SFLOAT ? CUMO_SCOMPLEX : CUMO_DCOMPLEX;
}
