/* A deferred elementwise op. Its storage owns it until it is computed.
 *
 * Every pending operand of a node can be computed inside the node's kernel:
 * whatever could not was stored when the node was made. */
#ifndef CUMO_NODE_H
#define CUMO_NODE_H
#include "graph/array.h"
#include "kernel/function.h"

typedef struct cumo_operand {
    cumo_source source;
    cumo_dtype dtype;
    cumo_value value;
    cumo_layout *layout;
    cumo_storage *storage;
    struct cumo_node *node;                             /* Whose operand this is. */
    struct cumo_operand *previous_reader, *next_reader; /* Of the same storage. */
} cumo_operand;

/* result = (result dtype) op<dtype>(operands), each cast to what the op takes. */
typedef struct {
    cumo_op op;
    cumo_dtype dtype, result;
} cumo_operation;

typedef struct cumo_node {
    cumo_object object;
    cumo_operation operation;
    const cumo_function *function; /* For CUMO_OP_CALL. A copy, which follows the operands. */
    cumo_storage *storage;
    cumo_layout *shape; /* Compact. */
    int place;          /* Fixed from the start: the host and a device differ in the last bit of exp. */
    cumo_origin origin;
    cumo_profile_number last_profile; /* When it was made. */
    cumo_flush_reason reason;         /* Why it is being computed. */

    int ops, inputs;   /* Upper bounds on the size of its expression. */
    int64_t consumers; /* Never falls, so that the collector's timing cannot shape a kernel. */
    struct cumo_node *older, *newer;

    /* Notes of the walk that has this number. */
    uint64_t walk;
    int uses, value;

    int arity;
    cumo_operand operands[];
} cumo_node;

/* Returns pending storage. `shape` is compact and not empty, and every operand broadcasts to it. */
cumo_storage *cumo_node_new(cumo_call *call, cumo_operation operation, cumo_array *const *operands, int arity,
                            cumo_layout *shape, int place);

/* The same for the first result of a user's function. */
cumo_storage *cumo_node_of_function(cumo_call *call, const cumo_function *function, cumo_array *const *operands,
                                    cumo_layout *shape, int place);

/* How many ops the node itself counts as. */
static inline int
cumo_node_weight(const cumo_node *node)
{
    return node->function ? cumo_function_weight(node->function) : 1;
}

/* The line that made the node, or 0 if an open profile began after that, and so must not name it. */
cumo_origin cumo_node_origin(const cumo_node *node);

/* The device on which storage is, or will be computed; else CUMO_HOST. */
int cumo_storage_home(const cumo_storage *storage);

/* Binds work to an operand's home. Fails if `device`, which starts as CUMO_HOST, is another already. */
bool cumo_narrow_device(cumo_call *call, int *device, int home);

/* Finds where work on these operands runs: on the host if `count` and they are small and current there. */
bool cumo_node_place(cumo_call *call, cumo_array *const *operands, int arity, int64_t count, int *place);

/* Whether the array is one value throughout, known without running anything. */
bool cumo_array_constant(const cumo_array *array, cumo_scalar *value);

/* The same of a node, which may be NULL, and then that value. */
bool cumo_node_is_constant(const cumo_node *node);
cumo_scalar cumo_node_constant(const cumo_node *node);

/* Whether the node reads nothing and is exact, so that computing it again beats storing it. */
bool cumo_node_is_generator(const cumo_node *node);

/* The operand's node while it is pending, else NULL. */
static inline cumo_node *
cumo_operand_node(const cumo_operand *operand)
{
    return operand->storage ? operand->storage->node : NULL;
}

/* Whether an earlier operand has the same storage, as in x * x, which is one consumer of x. */
static inline bool
cumo_operand_repeats(const cumo_operand *operands, int which)
{
    for (int i = 0; i < which; i++) {
        if (operands[i].storage == operands[which].storage) return true;
    }
    return false;
}

/* Makes the operand read other storage that holds the same values. */
void cumo_operand_redirect(cumo_operand *operand, cumo_storage *storage, cumo_layout *layout);

uint64_t cumo_node_start_walk(void);

/* The head of the list of pending nodes that have consumers, or of those that have none. */
cumo_node *cumo_newest_node(bool consumed);

void cumo_node_consume(cumo_node *node);

/* Called once the storage holds the node's result. */
void cumo_node_retire(cumo_storage *storage);

#endif
