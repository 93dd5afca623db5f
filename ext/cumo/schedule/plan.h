/* A plan: the kernels that compute a window of pending nodes, and what each of them stores.
 *
 * Scheduling runs nothing, and reads no address and no scalar. It walks the window from its newest node back, so a node
 * is placed once all its consumers are: inside their kernels, or in memory that an earlier kernel fills. */
#ifndef CUMO_SCHEDULE_PLAN_H
#define CUMO_SCHEDULE_PLAN_H
#include <stdalign.h>

#include "base/thresholds.h"
#include "graph/node.h"

#define CUMO_KERNEL_OUTPUTS 8

typedef struct cumo_use cumo_use;

/* A pending node of the window. */
typedef struct cumo_item {
    cumo_node *node; /* Gone once its kernel has run. */
    cumo_storage *storage;
    bool is_root;
    bool needs_memory;                 /* A job takes its address, or an update needs it as a base or a saved region. */
    const struct cumo_item *successor; /* The update that takes over its memory. */
    cumo_flush_reason reason;          /* Why it is stored, if it is. */
    int consumers;                     /* In the window. */
    cumo_use *uses;
    int kernel; /* The one that stores it, or -1. */

    /* The key's inputs from whose origins the offsets count: into an update's memory, and of each operand. */
    int input;
    const int *inputs_of_operands;

    /* Estimates for computing it from what is in memory. */
    uint64_t inputs; /* A bit for each storage that it would read. */
    double work;     /* For each element. */
    int ops;
} cumo_item;

/* An operand as a kernel sees it. */
typedef struct {
    const cumo_layout *layout; /* Broadcasts to the kernel's shape. */
    cumo_use *use;             /* NULL unless the operand is pending. */
} cumo_edge;

/* One kernel's need for a pending node's values, through one layout. */
struct cumo_use {
    cumo_item *item;
    cumo_use *next; /* Of the same item. */
    int kernel;
    const cumo_layout *layout;
    cumo_edge *operands; /* NULL if the kernel loads what an earlier one stored. */
    bool is_stored;
    cumo_value_id value; /* A note for lowering. */
};

/* Upper bounds on the size of a kernel's program. */
typedef struct {
    int ops, instructions, scalars, accesses, patterns, accumulators, stores;
} cumo_kernel_size;

typedef struct {
    cumo_node *job; /* If not NULL, the kernel is this node's job, and has no program. */
    const cumo_layout *shape;
    const cumo_layout *guide; /* Whose memory order the kernel follows. */
    cumo_axis_set reduced;
    bool reduces, updates, stores_bits;
    int place;
    cumo_use *outputs[CUMO_KERNEL_OUTPUTS]; /* The uses from which all its others are reached. */
    int output_count;

    int phases; /* How many kernels, from this one on in the order of running, share a pass over its rows. */

    cumo_kernel_size size;
    const cumo_layout *patterns[CUMO_MAX_PATTERNS];
} cumo_kernel;

/* Work whose results go elsewhere than to its node's own storage. The plan's last kernel does it. */
typedef struct {
    cumo_node *node;

    /* New storage for each result of the node's function or reduction. */
    int result_count;
    cumo_storage *results[CUMO_FUNCTION_RESULTS];
    bool is_awaited; /* The results come straight to the host, and the call waits for them. */
    char **source;   /* If not NULL, it gets the kernel's CUDA source. */
} cumo_goal;

static inline bool
cumo_goal_sends(const cumo_goal *goal)
{
    return goal->is_awaited && goal->node->place != CUMO_HOST;
}

typedef struct {
    cumo_call *call;
    cumo_goal *goal; /* May be NULL. */

    cumo_item *items; /* Each after its operands, and otherwise oldest first. */
    int item_count, item_capacity;
    cumo_kernel **kernels; /* The last to run comes first. */
    int kernel_count;

    bool has_estimates;
    double input_bytes[64];

    /* Most plans fit in the room that the struct has, and others go on in the call's scratch memory. */
    char *free, *end;
    alignas(16) char room[4096];
} cumo_plan;

void cumo_plan_start(cumo_plan *plan, cumo_call *call, cumo_goal *goal);

/* Memory that lasts as long as the plan. It is not cleared. */
void *cumo_plan_allocate(cumo_plan *plan, size_t bytes);

/* Asks for a node's values in its own storage. Roots come before cumo_collect_window, with no other walk in between. */
bool cumo_plan_add_root(cumo_plan *plan, cumo_node *node, cumo_flush_reason reason);

/* Finds and claims all that the roots and the goal read. */
bool cumo_collect_window(cumo_plan *plan);

/* Finds the kernels of a window that has been collected. It may look at no more than key.c does. */
bool cumo_schedule(cumo_plan *plan);

static inline cumo_item *
cumo_item_of(const cumo_plan *plan, const cumo_node *node)
{
    return node ? &plan->items[node->note] : NULL;
}

/* rows.c: marks the kernels that may share a pass. */
void cumo_find_phases(cumo_plan *plan);

#endif
