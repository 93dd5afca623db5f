/* Turns one of a plan's kernels into a program that has no addresses yet. */
#ifndef CUMO_LOWER_H
#define CUMO_LOWER_H
#include "schedule/plan.h"

typedef enum {
    CUMO_READS,
    CUMO_UPDATES, /* An update's own storage, or its base while an array holds that. */
    CUMO_FILLS,
    CUMO_SENDS, /* A result that goes straight to the host. */
} cumo_access_role;

typedef struct {
    const cumo_item *item;
    int operand;
} cumo_source_operand;

typedef struct {
    cumo_source_operand source;
    int slot;
} cumo_scalar_source;

/* What stands behind an access of the program. */
typedef struct {
    cumo_storage *storage; /* NULL for positions. */
    const cumo_layout *layout;
    cumo_access_role role;
    const cumo_item *item;      /* The pending node whose result the kernel stores here. */
    cumo_source_operand source; /* Of what it reads. */
} cumo_binding;

typedef struct {
    const cumo_kernel *kernel;
    cumo_program program;
    const cumo_layout *patterns[CUMO_MAX_PATTERNS];
    cumo_binding bindings[CUMO_MAX_ACCESSES];
    int binding_count; /* A program that is packed into words gains accesses. */
    int scalar_count;
    cumo_scalar_source scalars[CUMO_MAX_SCALARS]; /* Those of the program that are operands. */
    int node_count;
    const cumo_node *nodes[CUMO_FUSE_MAX_OPS]; /* Those that it computes, operands first. */
} cumo_lowered;

/* The kernels before this one need not have run, but its own nodes must still be pending. For the goal's kernel, this
 * makes the goal's results. */
bool cumo_lower(cumo_plan *plan, int kernel, cumo_lowered *lowered);

/* Lets the kernels that have been lowered be lowered again. */
void cumo_forget_lowering(const cumo_plan *plan);

#endif
