/* A write is a node, update(old, region, new), whose storage the array's buffer takes in place of the old.
 *
 * It always takes over the memory of a base. Once it is recorded the old values can get no more readers, so that is
 * when the base is chosen: the old storage itself, if those readers can do without the region, and else a pending copy.
 */
#ifndef CUMO_RUNTIME_UPDATE_H
#define CUMO_RUNTIME_UPDATE_H
#include "graph/node.h"

/* target = op(operands), at the form's place. The form's shape is the target's, which reaches no element twice unless
 * every value is the same. The first is for a target that covers its buffer and is not pinned. */
bool cumo_update_whole(cumo_call *call, const cumo_array *target, cumo_node_form form, cumo_array *const *operands);
bool cumo_update_part(cumo_call *call, const cumo_array *target, cumo_node_form form, cumo_array *const *operands);

/* The target's storage, which may be pending. What was never filled starts as zeros, so no write reveals old memory. */
cumo_storage *cumo_storage_or_zeros(cumo_call *call, const cumo_array *target);

/* The same, computed. */
cumo_storage *cumo_storage_for_writing(cumo_call *call, const cumo_array *target);

#endif
