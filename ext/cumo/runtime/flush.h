/* When pending nodes are computed. The numbers are in base/thresholds.h. */
#ifndef CUMO_FLUSH_H
#define CUMO_FLUSH_H
#include "schedule/plan.h"

/* Computes pending storage, and with it the caller's due nodes at the same place. After a failure, what is left stays
 * pending. */
bool cumo_flush_all(cumo_call *call, cumo_storage *const *storages, int count, cumo_flush_reason reason);

static inline bool
cumo_flush(cumo_call *call, cumo_storage *storage, cumo_flush_reason reason)
{
    if (!storage || !cumo_call_claim(call, &storage->claim)) return false;
    return !storage->node || cumo_flush_all(call, &storage, 1, reason);
}

/* The same without the due nodes. */
bool cumo_flush_alone(cumo_call *call, cumo_storage *const *storages, int count, cumo_flush_reason reason);

/* Does the goal's work, and retires its node. */
bool cumo_flush_into(cumo_call *call, cumo_goal *goal);

/* Computes the caller's due nodes. After the second, those of other threads are due no more. */
bool cumo_flush_own_due(cumo_call *call);
bool cumo_flush_due(cumo_call *call);

/* Comes before recording a node that may be due, and does the same if too many are waiting. */
bool cumo_make_room_for_due(cumo_call *call);

/* Comes before storage is written or freed: computing a due node costs less than keeping what it reads. */
bool cumo_flush_due_readers(cumo_call *call, const cumo_storage *storage);

/* Computes a new result unless it may wait: not with fusion off, nor over pinned storage, which may change. */
bool cumo_flush_if_due(cumo_call *call, cumo_storage *pending);

/* Computes the array's storage, and lends it. */
cumo_storage *cumo_evaluate(cumo_call *call, const cumo_array *array);

/* Computes the pending results that nothing has consumed, then waits for every device in use. */
bool cumo_synchronize(cumo_call *call);

/* Computes those of them that were built since the profile opened, and does not wait. */
bool cumo_flush_profiled(cumo_call *call, cumo_profile_number profile);

/* Lends the storage of a list's chosen nodes, oldest last. Computing one changes the list, and so may other threads
 * meanwhile. It leaves out those that were made before profile number `since` opened. */
bool cumo_borrow_nodes(cumo_call *call, cumo_node_list list, bool (*is_chosen)(const cumo_node *),
                       cumo_profile_number since);

#endif
