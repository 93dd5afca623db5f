/* Small sums that plans are made of. */
#ifndef CUMO_ARITHMETIC_H
#define CUMO_ARITHMETIC_H
#include <stddef.h>
#include <stdint.h>

#define CUMO_CACHE_LINE 64

static inline int64_t
cumo_ceil_div(int64_t count, int64_t divisor)
{
    return (count + divisor - 1) / divisor;
}

static inline int64_t
cumo_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* Rounds up to a cache line. */
static inline size_t
cumo_padded(size_t bytes)
{
    return (bytes + CUMO_CACHE_LINE - 1) & ~(size_t)(CUMO_CACHE_LINE - 1);
}

#endif
