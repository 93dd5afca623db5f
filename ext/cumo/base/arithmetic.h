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

static inline int64_t
cumo_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* The smallest power of two that is not below `count`. */
static inline int64_t
cumo_power_of_two_from(int64_t count)
{
    return count <= 1 ? 1 : (int64_t)1 << (64 - __builtin_clzll((uint64_t)count - 1));
}

/* Rounds up to a cache line. */
static inline size_t
cumo_padded(size_t bytes)
{
    return (bytes + CUMO_CACHE_LINE - 1) & ~(size_t)(CUMO_CACHE_LINE - 1);
}

#endif
