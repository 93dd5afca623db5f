/* When pending nodes are computed. The numbers are in base/thresholds.h. */
#ifndef CUMO_FLUSH_H
#define CUMO_FLUSH_H
#include "runtime/node.h"

typedef struct {
    int ops, inputs;
} cumo_expression_size;

/* Computes pending storage. On failure it stays pending, and can run again. */
bool cumo_flush(cumo_call *call, cumo_storage *storage, cumo_flush_reason reason);

/* Computes a new result unless it may wait: not with fusion off, nor over pinned storage, which may change. */
bool cumo_flush_if_due(cumo_call *call, cumo_storage *pending);

/* Computes the array's storage, and lends it. */
cumo_storage *cumo_evaluate(cumo_call *call, const cumo_array *array);

/* Whether a kernel over `shape` that reads the node through `view` meets each of its elements in its own order. */
bool cumo_flush_is_aligned(const cumo_node *node, const cumo_layout *view, const cumo_layout *shape);

/* Stores those operands that a new node may not compute inside its kernel, and counts it as their consumer.
 * `size` comes in as the node's own, and goes out as its expression's. */
bool cumo_flush_admit(cumo_call *call, const cumo_operand *operands, int arity, const cumo_layout *shape, int place,
                      cumo_expression_size *size);

/* Computes the pending results that nothing has consumed, then waits for every device in use. */
bool cumo_synchronize(cumo_call *call);

/* Computes those of them that were built since the profile opened, and does not wait. */
bool cumo_flush_profiled(cumo_call *call, cumo_profile_number profile);

/* Computes pending results until they keep no more than `bytes` alive. */
bool cumo_flush_down_to(cumo_call *call, size_t bytes);

#endif
