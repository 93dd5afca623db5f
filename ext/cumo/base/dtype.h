/* The element types. */
#ifndef CUMO_DTYPE_H
#define CUMO_DTYPE_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    CUMO_KIND_BIT,
    CUMO_KIND_SIGNED,
    CUMO_KIND_UNSIGNED,
    CUMO_KIND_FLOAT,
    CUMO_KIND_COMPLEX,
    CUMO_KIND_COUNT
} cumo_kind;

/* Kernels compute on the type cumo_<token>. Memory may hold fewer bits: Bit is packed. */
/* clang-format off */
#define CUMO_EACH_DTYPE(X) \
/*    id        token     class       kind      stored bits */ \
    X(BIT,      bit,      "Bit",      BIT,      1)   \
    X(INT8,     int8,     "Int8",     SIGNED,   8)   \
    X(INT16,    int16,    "Int16",    SIGNED,   16)  \
    X(INT32,    int32,    "Int32",    SIGNED,   32)  \
    X(INT64,    int64,    "Int64",    SIGNED,   64)  \
    X(UINT8,    uint8,    "UInt8",    UNSIGNED, 8)   \
    X(UINT16,   uint16,   "UInt16",   UNSIGNED, 16)  \
    X(UINT32,   uint32,   "UInt32",   UNSIGNED, 32)  \
    X(UINT64,   uint64,   "UInt64",   UNSIGNED, 64)  \
    X(HFLOAT,   hfloat,   "HFloat",   FLOAT,    16)  \
    X(BFLOAT,   bfloat,   "BFloat",   FLOAT,    16)  \
    X(SFLOAT,   sfloat,   "SFloat",   FLOAT,    32)  \
    X(DFLOAT,   dfloat,   "DFloat",   FLOAT,    64)  \
    X(SCOMPLEX, scomplex, "SComplex", COMPLEX,  64)  \
    X(DCOMPLEX, dcomplex, "DComplex", COMPLEX,  128)

#define CUMO_DTYPE_ID(id, ...) CUMO_##id,
typedef enum { CUMO_EACH_DTYPE(CUMO_DTYPE_ID) CUMO_DTYPE_COUNT } cumo_dtype;
#undef CUMO_DTYPE_ID
/* clang-format on */

typedef struct {
    const char *name;
    const char *token;
    cumo_kind kind;
    int stored_bits;
    int size; /* Bytes of the type that kernels compute on. */
} cumo_dtype_info;

extern const cumo_dtype_info cumo_dtypes[CUMO_DTYPE_COUNT];

/* The most elements that one array may have. Byte and bit counts of it fit in 63 bits. */
#define CUMO_MAX_ELEMENTS ((int64_t)1 << 55)

static inline size_t
cumo_dtype_size(cumo_dtype dtype)
{
    return (size_t)cumo_dtypes[dtype].size;
}

static inline cumo_kind
cumo_dtype_kind(cumo_dtype dtype)
{
    return cumo_dtypes[dtype].kind;
}

static inline bool
cumo_dtype_is_integer(cumo_dtype dtype)
{
    return cumo_dtype_kind(dtype) == CUMO_KIND_SIGNED || cumo_dtype_kind(dtype) == CUMO_KIND_UNSIGNED;
}

static inline bool
cumo_dtype_is_inexact(cumo_dtype dtype)
{
    return cumo_dtype_kind(dtype) >= CUMO_KIND_FLOAT;
}

/* HFloat and BFloat are floats by kind, but their C types hold bits: see kernel/formulas/half_bits.h. */
static inline bool
cumo_dtype_is_half(cumo_dtype dtype)
{
    return dtype == CUMO_HFLOAT || dtype == CUMO_BFLOAT;
}

/* The dtype in which the arithmetic is done: SFloat for a half, and any other dtype itself. */
static inline cumo_dtype
cumo_dtype_working(cumo_dtype dtype)
{
    return cumo_dtype_is_half(dtype) ? CUMO_SFLOAT : dtype;
}

/* The bytes that `count` packed elements take. */
static inline size_t
cumo_dtype_bytes(cumo_dtype dtype, int64_t count)
{
    return (size_t)(count * cumo_dtypes[dtype].stored_bits + 7) / 8;
}

/* The dtype of a complex number's parts; any other dtype itself. */
cumo_dtype cumo_dtype_part(cumo_dtype dtype);

/* The widest dtype of the same kind, in which sums accumulate. Bit counts as signed. */
cumo_dtype cumo_dtype_widest(cumo_dtype dtype);

/* The dtype of index results: Int32 unless positions in `count` elements need more. */
cumo_dtype cumo_dtype_for_positions(int64_t count);

#endif
