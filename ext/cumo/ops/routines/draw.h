/* Random arrays, deferred like any other, and the look-ups that sampling needs. */
#ifndef CUMO_DRAW_H
#define CUMO_DRAW_H
#include "runtime/record.h"

/* A place in a seed's blocks of random bits: after the `skipped` values that start at block `first`. Several values may
 * share a block, so `skipped` counts those of one op and dtype. A draw uses no more blocks than it has elements. */
typedef struct {
    uint64_t seed, first, skipped;

    /* Under a trace, UInt64 arrays without axes that each replay fills: the seed, and what to add to `first`. */
    cumo_array *replayed_seed, *replayed_first;
} cumo_random_stream;

/* A Generator starts at block 0. NArray.srand starts far away, so that the two differ under one seed too,
 * and imaginary parts lie far from real ones. */
#define CUMO_SRAND_BLOCKS (1ULL << 62)
#define CUMO_IMAGINARY_BLOCKS (1ULL << 63)

/* How many values of one of the op table's random ops come from a block. */
uint64_t cumo_draws_per_block(cumo_op op, cumo_dtype dtype);

/* How many parameters one of the op table's random ops takes. */
int cumo_draw_parameter_count(cumo_op op);

/* Values of such an op in row-major order, in the shape of `like`, to which the parameters broadcast. */
cumo_array *cumo_draw(cumo_call *call, cumo_op op, cumo_dtype dtype, cumo_layout *like, cumo_random_stream stream,
                      cumo_array *const *parameters);

/* For each ticket, the index of the first running total that exceeds it, or else the last, as Int64.
 * There must be a total. */
cumo_array *cumo_find_shares(cumo_call *call, cumo_array *tickets, cumo_array *totals);

#endif
