/* An op that has been recorded and not yet computed. Its storage owns it until then.
 *
 * A node never changes what it means: its operands are storages, whose values stay as they are for as long as a node
 * reads them. An operand may be pending itself, and is seen through any layout. */
#ifndef CUMO_NODE_H
#define CUMO_NODE_H
#include "graph/array.h"
#include "graph/primitive.h"
#include "kernel/function.h"
#include "kernel/reduction.h"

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

/* How a node folds its shape along some axes. */
typedef struct {
    cumo_recipe recipe;
    const cumo_folding *folding; /* If not NULL, it stands for the recipe, over what the node's function gives. */
    cumo_axis_set axes;
    cumo_layout *guide; /* The layout whose memory order the reduction follows. */
    cumo_layout *kept;  /* Compact, with an extent of 1 on each reduced axis. */
    int accumulators;
    bool is_joint; /* Its accumulators are combined together, as an arg reduction's key and position are. */
} cumo_reducing;

/* The lists that a pending node is in, one at a time. */
typedef enum {
    CUMO_NODES_UNCONSUMED,
    CUMO_NODES_CONSUMED,
    CUMO_NODES_DUE, /* Reductions, jobs and writes. Nearly always wanted, they go with their caller's next plan. */
    CUMO_NODE_LIST_COUNT
} cumo_node_list;

typedef struct cumo_node {
    cumo_object object;
    cumo_operation operation;
    const cumo_function *function; /* For CUMO_OP_CALL. A copy, which follows the operands. */
    const cumo_reducing *reducing; /* NULL for a map. A copy too. */
    cumo_recorded_job *job;        /* If not NULL, it stands for the operation, and the operands are dense. */
    cumo_storage *storage;
    cumo_layout *shape;  /* Compact. The operands broadcast to it, and so does a map's result. */
    cumo_layout *region; /* If not NULL, the node is an update, and its result goes to this part of its storage. */
    int place;           /* Fixed from the start: the host and a device differ in the last bit of exp. */

    int weight;      /* How many ops it counts as. */
    uint64_t serial; /* The weight of all nodes so far, itself included. */
    uint64_t first;  /* No more than that before the oldest pending node behind it. */
    uintptr_t caller;
    cumo_origin origin;
    cumo_profile_number last_profile; /* When it was made. */

    int window;        /* An upper bound on the weight of the pending nodes behind it. */
    int64_t consumers; /* Dead ones count too, so that the collector's timing cannot shape a kernel. */
    cumo_node_list list;
    struct cumo_node *older, *newer;

    bool is_early; /* It is scheduled as soon as its operands are there, with others that read them. */
    int undone;    /* For a copy from which older values are got back: through how many updates in a row. */

    /* A note of the walk that has this number. */
    uint64_t walk;
    int note;

    int arity;
    cumo_operand operands[];
} cumo_node;

/* What a new node is to be. */
typedef struct {
    cumo_operation operation;
    const cumo_function *function;
    const cumo_reducing *reducing;
    cumo_layout *shape; /* Compact, and not empty. */
    int place;
    size_t job_bytes; /* Room for a job, which the caller then fills in. */

    /* For an update. */
    cumo_layout *region;
    cumo_storage *base;
    int64_t count; /* Of the whole storage. */
} cumo_node_form;

/* Returns the new node's storage. */
cumo_storage *cumo_node_make(cumo_call *call, const cumo_node_form *form, const cumo_operand *operands, int arity);

/* The dtype to which the node casts an operand. */
cumo_dtype cumo_node_operand_dtype(const cumo_node *node, int operand);

/* The device on which storage is, or will be computed; else CUMO_HOST. */
int cumo_storage_home(const cumo_storage *storage);

/* Whether the array is one value throughout, known without running anything. */
bool cumo_array_constant(const cumo_array *array, cumo_scalar *value);

/* The same of a node, which may be NULL, and then that value. */
bool cumo_node_is_constant(const cumo_node *node);
cumo_scalar cumo_node_constant(const cumo_node *node);

/* Whether the node reads nothing and is exact, so that computing it again beats storing it. */
bool cumo_node_is_generator(const cumo_node *node);

/* Pinned storage may change at any time, so such a node cannot wait. */
bool cumo_node_reads_pinned(const cumo_node *node);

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

/* An update has two operands after those of its op, and either may have no storage. It takes over the memory of its
 * base, whose other readers do not need the region. It runs after the copy that saves the region's old values. */
#define CUMO_UPDATE_OPERANDS 2

static inline int
cumo_node_inputs(const cumo_node *node)
{
    return node->region ? node->arity - CUMO_UPDATE_OPERANDS : node->arity;
}

static inline cumo_operand *
cumo_update_base(const cumo_node *update)
{
    return (cumo_operand *)&update->operands[update->arity - 2];
}

static inline cumo_operand *
cumo_update_saved(const cumo_node *update)
{
    return (cumo_operand *)&update->operands[update->arity - 1];
}

static inline bool
cumo_operand_is_base(const cumo_operand *operand)
{
    return operand->node->region && operand == cumo_update_base(operand->node);
}

/* The pending update that will take over the storage's memory, or NULL. */
cumo_node *cumo_storage_successor(const cumo_storage *storage);

/* Makes the operand read other storage that holds the same values. That may be pending, and newer than the node. */
void cumo_operand_redirect(cumo_operand *operand, cumo_storage *storage, cumo_layout *layout);

/* The same for every reader of some storage. */
void cumo_move_readers(cumo_storage *from, cumo_storage *to);

/* An upper bound on the weight of the pending nodes behind these operands, and the same `first` as a node has. */
int cumo_window_bound(const cumo_operand *operands, int arity, uint64_t *first);

uint64_t cumo_node_start_walk(void);

/* Gives the number of the latest walk to the node and the pending nodes behind it. */
void cumo_node_mark(cumo_node *node);

/* Adds up `measure` over the node and the pending nodes behind it, each once. It renews their `first`. */
double cumo_node_total(cumo_node *node, double (*measure)(const cumo_node *node));

/* The head of a list, from which `older` leads on. */
cumo_node *cumo_newest_node(cumo_node_list list);
int64_t cumo_node_count(cumo_node_list list);

void cumo_node_consume(cumo_node *node);

/* Stops counting the node as a consumer, because its call has failed, and makes another if it runs again. */
void cumo_node_withdraw(const cumo_node *node);

void cumo_node_set_due(cumo_node *node, bool is_due);

/* Called once the storage holds the node's result. */
void cumo_node_retire(cumo_storage *storage);

#endif
