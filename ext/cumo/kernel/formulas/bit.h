/* Casts to Bit: anything but zero is 1. Included with CUMO_DTYPE set to bit. */

CUMO_FORMULA T
F(from_signed)(cumo_int64 x)
{
    return x != 0;
}

CUMO_FORMULA T
F(from_unsigned)(cumo_uint64 x)
{
    return x != 0;
}

CUMO_FORMULA T
F(from_float)(double x)
{
    return x != 0;
}

CUMO_FORMULA T
F(from_complex)(cumo_dcomplex x)
{
    return x.re != 0 || x.im != 0;
}
