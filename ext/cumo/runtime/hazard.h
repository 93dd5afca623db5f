/* Keeps the pending readers of storage right when part of it is overwritten, and lets them do without
 * the rest of it when no array needs that any more. */
#ifndef CUMO_HAZARD_H
#define CUMO_HAZARD_H
#include "graph/node.h"

/* The target's computed storage. What was never filled starts as zeros, so no write reveals old memory. */
cumo_storage *cumo_storage_for_writing(cumo_call *call, const cumo_array *target);

/* A write that is about to happen. `writer` may be NULL; it reads each element safely in the act of replacing it. */
typedef struct {
    cumo_storage *storage;
    const cumo_layout *layout;
    const cumo_node *writer;
} cumo_hazard;

bool cumo_hazard_exists(const cumo_hazard *write);

/* Whether the endangered readers need half as many bytes as the storage has. */
bool cumo_hazard_is_costly(const cumo_hazard *write);

/* Copies what the endangered readers need, and points them at the copy. None is computed: it may be garbage. */
bool cumo_hazard_resolve(cumo_call *call, const cumo_hazard *write);

/* Does the same for the readers of small parts of large storage that is in no array. Only an interrupt fails it. */
bool cumo_release_abandoned_storage(cumo_call *call);

#endif
