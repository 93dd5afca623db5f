#include "runtime/hoard.h"

#include "base/thresholds.h"
#include "runtime/flush.h"

bool
cumo_hoard_is_large(void)
{
    return cumo_storage_pending_bytes() > cumo_memory_allowance() / 2;
}

/* Each reader counts for its share, so storage that a stencil reads five times counts once. */
static double
hoarded_by(const cumo_node *node)
{
    double bytes = 0;
    for (int i = 0; i < node->arity; i++) {
        const cumo_storage *storage = node->operands[i].storage;
        if (storage && storage->counted_as_pending)
            bytes += (double)cumo_storage_bytes(storage) / (double)storage->reader_count;
    }
    return bytes;
}

/* Looking back through an update makes a copy of the whole array. */
static double
freed_by(const cumo_node *node)
{
    return node->undone > 0 ? -(double)cumo_storage_bytes(node->storage) : hoarded_by(node);
}

/* Whether an array holds the node, and computing it would free much more than it takes. */
static bool
is_worth_computing(const cumo_node *node)
{
    return node->storage->in_buffer && node->place != CUMO_TRACED &&
           cumo_node_total((cumo_node *)node, freed_by) >= CUMO_HOARD_RATIO * (double)cumo_storage_bytes(node->storage);
}

/* An update that nothing holds belongs to a call that has not ended, or that a fork has cut short. */
static bool
reads_hoard(const cumo_node *node)
{
    return hoarded_by(node) > 0 && !(node->region && !node->storage->in_buffer && node->storage->reader_count == 0);
}

static bool
compute_chosen(cumo_call *call, bool (*is_chosen)(const cumo_node *), size_t bytes)
{
    size_t first_loan = call->loan_count;
    for (int list = CUMO_NODE_LIST_COUNT - 1; list >= 0; list--) {
        if (!cumo_borrow_nodes(call, list, is_chosen, 0)) return false;
    }
    while (call->loan_count > first_loan) {
        size_t last = call->loan_count - 1;
        if (cumo_storage_pending_bytes() > bytes &&
            !cumo_flush_alone(call, &(cumo_storage *){(cumo_storage *)call->loans[last]}, 1, CUMO_FLUSH_MEMORY))
            return false;
        cumo_return_loans(call, last);
    }
    return true;
}

bool
cumo_compute_hoarders(cumo_call *call)
{
    return compute_chosen(call, is_worth_computing, 0);
}

/* A computed node may itself be hoarded: each round moves one op up the expressions. */
bool
cumo_shrink_hoard(cumo_call *call, size_t bytes)
{
    for (int round = 0; round < CUMO_WINDOW_OPS && cumo_storage_pending_bytes() > bytes; round++) {
        if (!compute_chosen(call, reads_hoard, bytes)) return false;
    }
    return true;
}
