/* The pending readers of storage: which of them a write would harm, and how they get copies of what they need. */
#ifndef CUMO_READERS_H
#define CUMO_READERS_H
#include "base/thresholds.h"
#include "graph/node.h"

/* A write that is about to happen. `writer` is its update, or NULL. That reads each element safely in the act of
 * replacing it. */
typedef struct {
    cumo_storage *storage;
    const cumo_layout *layout;
    const cumo_node *writer;
    bool is_crowded; /* All other readers then count as endangered. */
} cumo_overwrite;

/* A loop of writes must not check the same readers for ever. */
static inline bool
cumo_is_crowded(const cumo_storage *storage)
{
    return storage->reader_count > CUMO_MAX_IDLE_READERS;
}

/* Whether the reader must not go on reading the storage. */
bool cumo_endangers(const cumo_overwrite *write, const cumo_operand *reader);

/* The first such reader after `previous`, which starts as NULL. */
cumo_operand *cumo_next_endangered(const cumo_overwrite *write, const cumo_operand *previous);

/* What a launch that copies the reader's part costs, in bytes. */
double cumo_cost_of_part(const cumo_operand *reader);

/* Copies what the endangered readers of computed storage need, and points them at the copy. None is computed: it may be
 * garbage. */
bool cumo_save_for_readers(cumo_call *call, const cumo_overwrite *write);

/* The same for a write that is no node. Due readers are computed first. */
bool cumo_clear_readers(cumo_call *call, cumo_storage *storage, const cumo_layout *layout);

/* Copies the parts of large storage that is in no array, if its readers need little. Only an interrupt fails it. */
bool cumo_release_abandoned_storage(cumo_call *call);

#endif
