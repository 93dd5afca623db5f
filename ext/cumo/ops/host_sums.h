/* `inplace` sums through repeated row indices, for a target on the host. Sorting the rows, as a device must, would cost
 * several times as much as the additions. */
#ifndef CUMO_HOST_SUMS_H
#define CUMO_HOST_SUMS_H
#include "graph/array.h"

/* Whether the rows' layout and dtype suit: only the first axis has an index, and each row lies without gaps. */
bool cumo_suits_host_sums(const cumo_array *rows);

/* Adds each row of the values to its row of the target, or subtracts it. The values are dense, have the target's dtype
 * and size, and share no memory with it. The rows of one destination add up in 64 bits and in their order, and the
 * result is rounded once. */
bool cumo_sum_on_host(cumo_call *call, cumo_array *rows, const cumo_array *values, bool subtracts);

#endif
