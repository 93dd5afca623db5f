#include "runtime/flush.h"

#include "backend/backend.h"
#include "backend/profile.h"
#include "base/settings.h"
#include "base/thresholds.h"
#include "runtime/direct.h"
#include "runtime/execute.h"

/* A node is taken only once, so one that cannot run fails where it is needed and nowhere else. */
static bool
add_due_nodes(cumo_plan *plan)
{
    for (cumo_node *node = cumo_newest_node(CUMO_NODES_DUE), *older; node; node = older) {
        older = node->older;
        if (node->caller != plan->call->caller) continue;
        cumo_node_set_due(node, false);
        cumo_flush_reason reason = node->reducing ? CUMO_FLUSH_DEMANDED : CUMO_FLUSH_ASSIGNED;
        if (!cumo_borrow(plan->call, node->storage) || !cumo_plan_add_root(plan, node, reason)) return false;
    }
    return true;
}

static bool
run_plan(cumo_call *call, cumo_storage *const *roots, int count, cumo_flush_reason reason, bool takes_due_nodes)
{
    if (count == 1 && roots[0]->node && cumo_is_direct_fill(roots[0]->node) && !cumo_is_profiling())
        return cumo_call_claim(call, &roots[0]->claim) && cumo_fill_directly(call, roots[0]->node);
    cumo_plan plan;
    cumo_plan_start(&plan, call, NULL);
    if (takes_due_nodes && !add_due_nodes(&plan)) return false;
    for (int i = 0; i < count; i++) {
        if (roots[i]->node && !cumo_plan_add_root(&plan, roots[i]->node, reason)) return false;
    }
    return cumo_schedule(&plan) && cumo_execute(&plan);
}

bool
cumo_flush_all(cumo_call *call, cumo_storage *const *storages, int count, cumo_flush_reason reason)
{
    return run_plan(call, storages, count, reason, true);
}

bool
cumo_flush_alone(cumo_call *call, cumo_storage *storage, cumo_flush_reason reason)
{
    return storage && run_plan(call, &storage, 1, reason, false);
}

bool
cumo_flush_into(cumo_call *call, cumo_goal *goal)
{
    cumo_plan plan;
    cumo_plan_start(&plan, call, goal);
    if (!add_due_nodes(&plan) || !cumo_schedule(&plan) || !cumo_execute(&plan)) return false;
    cumo_node_retire(goal->node->storage);
    return true;
}

bool
cumo_flush_due(cumo_call *call)
{
    if (!run_plan(call, NULL, 0, CUMO_FLUSH_DEMANDED, true)) return false;
    for (cumo_node *node; (node = cumo_newest_node(CUMO_NODES_DUE));) cumo_node_set_due(node, false);
    return true;
}

bool
cumo_flush_due_readers(cumo_call *call, const cumo_storage *storage)
{
    for (const cumo_node *node = cumo_newest_node(CUMO_NODES_DUE); node; node = node->older) {
        for (int i = 0; i < node->arity; i++) {
            if (node->operands[i].storage == storage) return run_plan(call, NULL, 0, CUMO_FLUSH_DEMANDED, true);
        }
    }
    return true;
}

bool
cumo_flush_if_due(cumo_call *call, cumo_storage *pending)
{
    if (cumo_node_reads_pinned(pending->node)) return cumo_flush(call, pending, CUMO_FLUSH_DEMANDED);
    return cumo_setting.fusion || cumo_flush(call, pending, CUMO_FLUSH_UNFUSED);
}

cumo_storage *
cumo_evaluate(cumo_call *call, const cumo_array *array)
{
    cumo_storage *storage = cumo_array_storage(call, array);
    return cumo_flush(call, storage, CUMO_FLUSH_DEMANDED) ? storage : NULL;
}

/* Lends the storage of a list's chosen nodes, oldest last. Computing one changes the list, and so may other threads
 * meanwhile. It leaves out those that were made before profile number `since` opened. */
static bool
borrow_chosen(cumo_call *call, cumo_node_list list, bool (*is_chosen)(const cumo_node *), cumo_profile_number since)
{
    for (const cumo_node *node = cumo_newest_node(list); node; node = node->older) {
        if (node->last_profile >= since && is_chosen(node) && !cumo_borrow(call, node->storage)) return false;
    }
    return true;
}

/* Computes the chosen nodes that are due or that nothing has consumed, oldest first. */
static bool
flush_results(cumo_call *call, bool (*is_chosen)(const cumo_node *), cumo_profile_number since)
{
    size_t first_loan = call->loan_count;
    if (!borrow_chosen(call, CUMO_NODES_DUE, is_chosen, since) ||
        !borrow_chosen(call, CUMO_NODES_UNCONSUMED, is_chosen, since))
        return false;
    while (call->loan_count > first_loan) {
        cumo_storage *roots[CUMO_PLAN_ROOTS];
        size_t left = call->loan_count;
        int count = 0;
        while (left > first_loan && count < CUMO_PLAN_ROOTS) roots[count++] = (cumo_storage *)call->loans[--left];
        if (!cumo_flush_all(call, roots, count, CUMO_FLUSH_DEMANDED)) return false;
        cumo_return_loans(call, left);
    }
    return true;
}

static bool
is_in_array(const cumo_node *node)
{
    return node->storage->in_buffer;
}

static bool
is_profiled_result(const cumo_node *node)
{
    return node->origin != 0 && is_in_array(node);
}

bool
cumo_flush_profiled(cumo_call *call, cumo_profile_number profile)
{
    return flush_results(call, is_profiled_result, profile);
}

bool
cumo_synchronize(cumo_call *call)
{
    if (!flush_results(call, is_in_array, 0)) return false;
    for (int device = 0; device < CUMO_MAX_DEVICES; device++) {
        if (cumo_memory_is_in_use(device) && !cumo_wait_for(call, device)) return false;
    }
    return true;
}

/* Such a node holds a device or host block that no array can reach any more. */
static bool
reads_abandoned_storage(const cumo_node *node)
{
    for (int i = 0; i < node->arity; i++) {
        if (node->operands[i].storage && node->operands[i].storage->counted_as_pending) return true;
    }
    return false;
}

bool
cumo_flush_down_to(cumo_call *call, size_t bytes)
{
    /* A computed node may itself be abandoned, and read by others: each round moves one op up the expressions. */
    size_t first_loan = call->loan_count;
    for (int round = 0; round < CUMO_WINDOW_OPS && cumo_storage_pending_bytes() > bytes; round++) {
        for (int list = CUMO_NODE_LIST_COUNT - 1; list >= 0; list--) {
            if (!borrow_chosen(call, list, reads_abandoned_storage, 0)) return false;
        }
        while (call->loan_count > first_loan) {
            size_t last = call->loan_count - 1;
            if (cumo_storage_pending_bytes() > bytes &&
                !cumo_flush_alone(call, (cumo_storage *)call->loans[last], CUMO_FLUSH_MEMORY))
                return false;
            cumo_return_loans(call, last);
        }
    }
    return true;
}
