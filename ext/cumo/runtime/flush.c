#include "runtime/flush.h"

#include "backend/backend.h"
#include "backend/profile.h"
#include "base/settings.h"
#include "base/threads/fork.h"
#include "base/thresholds.h"
#include "runtime/direct.h"
#include "runtime/execute.h"

/* A call that has begun to write cannot start again, as it would have to if another thread were using the node.
 * A forked child leaves the nodes of the devices that it has lost, or its work on the host would fail with them. */
static bool
may_take(const cumo_call *call, const cumo_node *due)
{
    return due->caller == call->caller && !call->is_committed && (due->place == CUMO_HOST || !cumo_devices_are_lost);
}

static bool
add_root(cumo_plan *plan, cumo_node *node, cumo_flush_reason reason)
{
    bool is_write = node->list == CUMO_NODES_DUE && !node->reducing;
    return cumo_plan_add_root(plan, node, is_write ? CUMO_FLUSH_ASSIGNED : reason);
}

/* Work on the host must not need a device, which a forked child has lost. Nor may another device take away a small
 * array whose address the call has already found. */
static bool
add_due_nodes(cumo_plan *plan, int place)
{
    for (cumo_node *node = cumo_newest_node(CUMO_NODES_DUE); node; node = node->older) {
        if (!may_take(plan->call, node) || node->place != place) continue;
        if (!cumo_borrow(plan->call, node->storage) || !add_root(plan, node, CUMO_FLUSH_DEMANDED)) return false;
    }
    return true;
}

/* After a failure no node is due, so one that cannot run fails once, and then only where it is needed. A collection is
 * no failure: the call must make the same plan when it runs again. */
static bool
run_with_due_nodes(cumo_plan *plan, int place)
{
    const cumo_call *call = plan->call;
    if (add_due_nodes(plan, place) && cumo_execute(plan)) return true;
    if (call->error.kind == CUMO_ERROR_COLLECTION_DUE) return false;
    for (cumo_node *node = cumo_newest_node(CUMO_NODES_DUE), *older; node; node = older) {
        older = node->older;
        if (node->caller == call->caller) cumo_node_set_due(node, false);
    }
    return false;
}

static bool
run_plan(cumo_call *call, cumo_storage *const *roots, int count, cumo_flush_reason reason, bool takes_due_nodes)
{
    if (count == 1 && roots[0]->node && cumo_is_direct_node(roots[0]->node))
        return cumo_call_claim(call, &roots[0]->claim) && cumo_run_node_directly(call, roots[0]->node);
    cumo_plan plan;
    cumo_plan_start(&plan, call, NULL);
    for (int i = 0; i < count; i++) {
        if (roots[i]->node && !add_root(&plan, roots[i]->node, reason)) return false;
    }
    if (plan.item_count == 0) return true;
    if (takes_due_nodes) return run_with_due_nodes(&plan, plan.items->node->place);
    return cumo_execute(&plan);
}

CUMO_APART bool
cumo_flush_all(cumo_call *call, cumo_storage *const *storages, int count, cumo_flush_reason reason)
{
    return run_plan(call, storages, count, reason, true);
}

bool
cumo_flush_alone(cumo_call *call, cumo_storage *const *storages, int count, cumo_flush_reason reason)
{
    return run_plan(call, storages, count, reason, false);
}

bool
cumo_flush_into(cumo_call *call, cumo_goal *goal)
{
    cumo_plan plan;
    cumo_plan_start(&plan, call, goal);
    if (!run_with_due_nodes(&plan, goal->node->place)) {
        cumo_node_withdraw(goal->node);
        return false;
    }
    cumo_node_retire(goal->node->storage);
    return true;
}

static bool
reads(const cumo_node *node, const cumo_storage *storage)
{
    for (int i = 0; i < node->arity; i++) {
        if (node->operands[i].storage == storage) return true;
    }
    return false;
}

/* Computes the caller's due nodes that read the storage, or all of them if it is NULL. */
static bool
flush_due_nodes(cumo_call *call, const cumo_storage *storage)
{
    for (const cumo_node *node = cumo_newest_node(CUMO_NODES_DUE); node;) {
        if (!may_take(call, node) || (storage && !reads(node, storage))) {
            node = node->older;
            continue;
        }
        cumo_plan plan;
        cumo_plan_start(&plan, call, NULL);
        if (!run_with_due_nodes(&plan, node->place)) return false;
        node = cumo_newest_node(CUMO_NODES_DUE);
    }
    return true;
}

bool
cumo_flush_own_due(cumo_call *call)
{
    return flush_due_nodes(call, NULL);
}

bool
cumo_flush_due(cumo_call *call)
{
    if (!flush_due_nodes(call, NULL)) return false;
    for (cumo_node *node; (node = cumo_newest_node(CUMO_NODES_DUE));) cumo_node_set_due(node, false);
    return true;
}

bool
cumo_make_room_for_due(cumo_call *call)
{
    return cumo_node_count(CUMO_NODES_DUE) < (call->tape ? CUMO_MOST_TRACED_DUE_NODES : CUMO_MOST_DUE_NODES) ||
           cumo_flush_due(call);
}

bool
cumo_flush_due_readers(cumo_call *call, const cumo_storage *storage)
{
    return storage->reader_count == 0 || flush_due_nodes(call, storage);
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

bool
cumo_borrow_nodes(cumo_call *call, cumo_node_list list, bool (*is_chosen)(const cumo_node *), cumo_profile_number since)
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
    if (!cumo_borrow_nodes(call, CUMO_NODES_DUE, is_chosen, since) ||
        !cumo_borrow_nodes(call, CUMO_NODES_UNCONSUMED, is_chosen, since))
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
    return node->storage->in_buffer && node->place != CUMO_TRACED;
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
    if (call->tape) return cumo_fail_untraceable(call, "waiting for a device");
    if (!flush_results(call, is_in_array, 0)) return false;
    for (int device = 0; device < CUMO_MAX_DEVICES; device++) {
        if (cumo_memory_is_in_use(device) && !cumo_wait_for(call, device)) return false;
    }
    return true;
}
