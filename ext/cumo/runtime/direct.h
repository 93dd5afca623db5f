/* An op on a few contiguous host elements runs at once: that costs less than deferring it. */
#ifndef CUMO_DIRECT_H
#define CUMO_DIRECT_H
#include "graph/node.h"

bool cumo_is_direct(cumo_array *const *operands, int arity, const cumo_layout *shape);

/* Computed storage with the result of an op for which the above holds. */
cumo_storage *cumo_compute_directly(cumo_call *call, cumo_operation operation, cumo_array *const *operands,
                                    const cumo_layout *shape);

/* Whether the node is a constant of as few host elements, and then computing it. */
bool cumo_is_direct_fill(const cumo_node *node);
bool cumo_fill_directly(cumo_call *call, cumo_node *node);

#endif
