/* Finds the pending nodes that a plan must place. */
#include <stdlib.h>
#include <string.h>

#include "schedule/plan.h"

#define FIRST_ITEMS 16
#define CHUNK_BYTES 32768

static uint64_t walk; /* Of the window that is being collected. */

void
cumo_plan_start(cumo_plan *plan, cumo_call *call, cumo_goal *goal)
{
    plan->call = call;
    plan->goal = goal;
    plan->free = plan->room;
    plan->end = plan->room + sizeof plan->room;
    plan->items = cumo_plan_allocate(plan, FIRST_ITEMS * sizeof *plan->items);
    plan->item_capacity = FIRST_ITEMS;
    plan->item_count = plan->kernel_count = 0;
    plan->has_estimates = false;
    walk = cumo_node_start_walk();
}

void *
cumo_plan_allocate(cumo_plan *plan, size_t bytes)
{
    bytes = (bytes + 15) & ~(size_t)15;
    if (bytes > CHUNK_BYTES / 2) return cumo_scratch(plan->call, bytes);
    if (bytes > (size_t)(plan->end - plan->free)) {
        char *chunk = cumo_scratch(plan->call, CHUNK_BYTES);
        if (!chunk) return NULL;
        plan->free = chunk;
        plan->end = chunk + CHUNK_BYTES;
    }
    plan->free += bytes;
    return plan->free - bytes;
}

static cumo_item *
item_for(cumo_plan *plan, cumo_node *node)
{
    if (node->walk == walk) return cumo_item_of(plan, node);
    if (plan->item_count == plan->item_capacity) {
        cumo_item *items = cumo_plan_allocate(plan, 4 * (size_t)plan->item_capacity * sizeof *items);
        if (!items) return NULL;
        plan->items = memcpy(items, plan->items, (size_t)plan->item_count * sizeof *items);
        plan->item_capacity *= 4;
    }
    node->walk = walk;
    node->note = plan->item_count++;
    plan->items[node->note] = (cumo_item){.node = node, .storage = node->storage, .kernel = -1};
    return cumo_item_of(plan, node);
}

bool
cumo_plan_add_root(cumo_plan *plan, cumo_node *node, cumo_flush_reason reason)
{
    cumo_item *item = cumo_call_claim(plan->call, &node->storage->claim) ? item_for(plan, node) : NULL;
    if (!item) return false;
    if (!item->is_root) item->reason = reason;
    item->is_root = true;
    return true;
}

static int
compare_ages(const void *left, const void *right)
{
    uint64_t a = ((const cumo_item *)left)->node->serial;
    uint64_t b = ((const cumo_item *)right)->node->serial;
    return (a > b) - (a < b);
}

static void
append_after_operands(const cumo_plan *plan, cumo_node *node, cumo_item *ordered, int *count)
{
    if (!node || node->note < 0) return;
    const cumo_item *item = cumo_item_of(plan, node);
    node->note = -1;
    for (int i = 0; i < node->arity; i++)
        append_after_operands(plan, cumo_operand_node(&node->operands[i]), ordered, count);
    ordered[(*count)++] = *item;
}

static void
number_items(const cumo_plan *plan)
{
    for (int i = 0; i < plan->item_count; i++) plan->items[i].node->note = i;
}

/* Age is not enough once a write has pointed readers at newer copies. */
static bool
order_by_edges(cumo_plan *plan)
{
    cumo_item *ordered = cumo_plan_allocate(plan, (size_t)plan->item_count * sizeof *ordered);
    if (!ordered) return false;
    int count = 0;
    for (int i = 0; i < plan->item_count; i++) {
        if (plan->items[i].node->is_early) append_after_operands(plan, plan->items[i].node, ordered, &count);
    }
    for (int i = 0; i < plan->item_count; i++) append_after_operands(plan, plan->items[i].node, ordered, &count);
    plan->items = ordered;
    number_items(plan);
    return true;
}

bool
cumo_collect_window(cumo_plan *plan)
{
    bool goes_by_age = true;
    if (plan->goal && !item_for(plan, plan->goal->node)) return false;
    for (int i = 0; i < plan->item_count; i++) {
        const cumo_node *node = plan->items[i].node;
        for (int j = 0; j < node->arity; j++) {
            cumo_storage *storage = node->operands[j].storage;
            if (!storage || cumo_operand_repeats(node->operands, j)) continue;
            if (!cumo_call_claim(plan->call, &storage->claim)) return false;
            if (!storage->node) continue;
            cumo_item *operand = item_for(plan, storage->node);
            if (!operand) return false;
            operand->consumers++;
            goes_by_age &= storage->node->serial < node->serial;
        }
        goes_by_age &= !node->is_early;
    }
    if (plan->item_count > 1) qsort(plan->items, (size_t)plan->item_count, sizeof *plan->items, compare_ages);
    number_items(plan);
    return goes_by_age || order_by_edges(plan);
}
