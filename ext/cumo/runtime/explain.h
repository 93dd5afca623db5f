/* Tells Cumo.explain what only the runtime knows of the launch that has just run: its shape, its ops, and why it
 * stores what it does. */
#ifndef CUMO_EXPLAIN_H
#define CUMO_EXPLAIN_H
#include "backend/tape.h"
#include "schedule/lower.h"

/* For a traced launch, the facts stay with its command. Its nodes must still be pending. It has read the call's sources
 * from number `first_source` on. */
void cumo_explain_kernels(const cumo_plan *plan, const cumo_lowered *phases, int count, int first_source);

/* For a command of a replay. The slots know their last writers. */
void cumo_explain_command(cumo_call *call, const cumo_command *command, cumo_slot *slots);

/* For an op that was too small to become a node. */
void cumo_explain_direct(cumo_call *call, cumo_op op, cumo_array *const *operands, const cumo_layout *shape,
                         cumo_storage *result);

#endif
