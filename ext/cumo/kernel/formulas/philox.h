/* Philox4x32-10 (Salmon et al., "Parallel Random Numbers: As Easy as 1, 2, 3").
 * A seed has a stream of 2**64 blocks of bits, in the order in which cuRAND's host interface gives them.
 * A block depends only on the seed and its own number, so it does not matter who computes it or when. */
#ifndef CUMO_FORMULA_PHILOX_H
#define CUMO_FORMULA_PHILOX_H
#include "kernel/formulas/vocabulary.h"

typedef struct {
    cumo_uint64 low, high;
} cumo_random_block;

CUMO_FORMULA cumo_uint32
cumo_high_word(cumo_uint32 x, cumo_uint32 y)
{
#ifdef __CUDACC__
    return __umulhi(x, y);
#else
    return (cumo_uint32)((cumo_uint64)x * y >> 32);
#endif
}

/* cuRAND takes a block from each of 2**16 subsequences in turn. */
#define CUMO_SUBSEQUENCE_BITS 16

/* Depth 0 is the stream itself. Below each of its blocks lie further ones, for a sampler that needs more bits. */
CUMO_FORMULA cumo_random_block
cumo_philox(cumo_uint64 block, cumo_uint32 depth, cumo_uint64 seed)
{
    cumo_uint32 c0 = (cumo_uint32)(block >> CUMO_SUBSEQUENCE_BITS);
    cumo_uint32 c1 = (cumo_uint32)(block >> CUMO_SUBSEQUENCE_BITS >> 32);
    cumo_uint32 c2 = (cumo_uint32)block & ((1U << CUMO_SUBSEQUENCE_BITS) - 1);
    cumo_uint32 c3 = depth;
    cumo_uint32 k0 = (cumo_uint32)seed;
    cumo_uint32 k1 = (cumo_uint32)(seed >> 32);
    for (int pass = 0; pass < 10; pass++) {
        cumo_uint32 first = c0;
        c0 = cumo_high_word(0xCD9E8D57U, c2) ^ c1 ^ k0;
        c1 = 0xCD9E8D57U * c2;
        c2 = cumo_high_word(0xD2511F53U, first) ^ c3 ^ k1;
        c3 = 0xD2511F53U * first;
        k0 += 0x9E3779B9U;
        k1 += 0xBB67AE85U;
    }
    cumo_random_block bits = {(cumo_uint64)c1 << 32 | c0, (cumo_uint64)c3 << 32 | c2};
    return bits;
}

/* Item `position` from block `first` on, read in items of `size` bytes: 4 or 8. */
CUMO_FORMULA cumo_uint64
cumo_random_bits(cumo_uint64 position, cumo_uint64 first, cumo_uint64 seed, int size)
{
    cumo_uint64 half = size == 4 ? position >> 1 : position;
    cumo_random_block block = cumo_philox(first + (half >> 1), 0, seed);
    cumo_uint64 bits = half & 1 ? block.high : block.low;
    return size == 4 ? (cumo_uint32)(position & 1 ? bits >> 32 : bits) : bits;
}

CUMO_FORMULA cumo_uint64
cumo_high_product(cumo_uint64 x, cumo_uint64 y)
{
#ifdef __CUDACC__
    return __umul64hi(x, y);
#else
    return (cumo_uint64)(((__uint128_t)x * y) >> 64);
#endif
}

/* Scales a whole block to [0, range), where a range of 0 means 2**64.
 * With 128 bits the bias is below 2**-64, so nothing is rejected. */
CUMO_FORMULA cumo_uint64
cumo_random_below(cumo_random_block block, cumo_uint64 range)
{
    if (range == 0) return block.high;
    cumo_uint64 middle = block.high * range;
    return cumo_high_product(block.high, range) + (middle + cumo_high_product(block.low, range) < middle);
}

/* Whose share a ticket falls in: the index of the first of `count` running totals that exceeds it. The last does. */
CUMO_FORMULA cumo_int64
cumo_random_share(cumo_uint64 ticket, const cumo_uint64 *totals, cumo_int64 count)
{
    cumo_int64 first = 0;
    for (; count > 1; count -= count / 2) first += totals[first + count / 2 - 1] <= ticket ? count / 2 : 0;
    return first;
}

#endif
