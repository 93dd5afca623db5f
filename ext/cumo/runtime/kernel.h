/* Compiles a node and its pending operands into one program, and runs it. An
 * operand that has consumers outside the kernel is stored along the way. */
#ifndef CUMO_KERNEL_H
#define CUMO_KERNEL_H
#include "kernel/reduction.h"
#include "runtime/node.h"

/* Computes the node into its own storage, and retires it. */
bool cumo_kernel_evaluate(cumo_call *call, cumo_node *node);

/* Computes the node into other storage, through a layout of the node's shape. The storage is
 * either computed, with its hazards resolved, or new and covered by the layout. If pinned, it is at the node's place.
 */
bool cumo_kernel_write(cumo_call *call, cumo_node *node, cumo_storage *target, const cumo_layout *layout);

/* Computes every result of the node's function into new storage. `source` may be NULL; see cumo_application. */
bool cumo_kernel_apply(cumo_call *call, cumo_node *node, cumo_storage **results, char **source);

typedef struct {
    cumo_reduction reduction;
    const cumo_folding *folding; /* If not NULL, it stands for the reduction, over what the node's function gives. */
    char **source;
    bool nan, gives_number, guards_squares; /* As in cumo_reduction_input. */
    bool is_awaited;                        /* The results come straight to the host, and the call waits for them. */
    cumo_axis_set axes;
    const cumo_layout *guide; /* The layout whose memory order the reduction follows. */
    const cumo_layout *kept;  /* Compact, with an extent of 1 on each reduced axis. */
    cumo_dtype operand_dtypes[2];
    int result_count;
    cumo_storage *results[CUMO_MAX_ACCUMULATORS];
} cumo_kernel_reduction;

/* Reduces the node's operands, whatever its own op is, and fills in the results. */
bool cumo_kernel_reduce(cumo_call *call, cumo_node *node, cumo_kernel_reduction *reduction);

#endif
