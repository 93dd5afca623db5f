#include "runtime/flush.h"

#include "backend/backend.h"
#include "backend/profile.h"
#include "base/overlap.h"
#include "base/settings.h"
#include "base/thresholds.h"
#include "runtime/direct.h"
#include "runtime/kernel.h"

bool
cumo_flush(cumo_call *call, cumo_storage *storage, cumo_flush_reason reason)
{
    if (!storage || !cumo_call_claim(call, &storage->claim)) return false;
    if (!storage->node) return true;
    storage->node->reason = reason;
    bool fills = cumo_is_direct_fill(storage->node) && !cumo_is_profiling();
    return (fills ? cumo_fill_directly : cumo_kernel_evaluate)(call, storage->node);
}

bool
cumo_flush_if_due(cumo_call *call, cumo_storage *pending)
{
    const cumo_node *node = pending->node;
    for (int i = 0; i < node->arity; i++) {
        const cumo_storage *read = node->operands[i].storage;
        if (read && read->pin) return cumo_flush(call, pending, CUMO_FLUSH_DEMANDED);
    }
    return cumo_setting.fusion || cumo_flush(call, pending, CUMO_FLUSH_UNFUSED);
}

cumo_storage *
cumo_evaluate(cumo_call *call, const cumo_array *array)
{
    cumo_storage *storage = cumo_array_storage(call, array);
    return cumo_flush(call, storage, CUMO_FLUSH_DEMANDED) ? storage : NULL;
}

bool
cumo_flush_is_aligned(const cumo_node *node, const cumo_layout *view, const cumo_layout *shape)
{
    return view->size == shape->size && cumo_layout_same_shape(view, node->shape) &&
           cumo_layouts_coincide(view, node->shape);
}

typedef struct {
    uint64_t walk;
    cumo_expression_size size;
    const cumo_operand *inputs[CUMO_FUSE_MAX_INPUTS];
} census;

static void
count_input(census *found, const cumo_operand *input)
{
    for (int i = 0; i < found->size.inputs && i < CUMO_FUSE_MAX_INPUTS; i++) {
        const cumo_operand *known = found->inputs[i];
        if (known->storage == input->storage && cumo_layouts_coincide(known->layout, input->layout)) return;
    }
    if (found->size.inputs < CUMO_FUSE_MAX_INPUTS) found->inputs[found->size.inputs] = input;
    found->size.inputs++;
}

static void
count_operands(census *found, const cumo_operand *operands, int arity)
{
    for (int i = 0; i < arity; i++) {
        cumo_node *node = cumo_operand_node(&operands[i]);
        if (!node) {
            if (operands[i].source != CUMO_FROM_SCALAR) count_input(found, &operands[i]);
        } else if (node->walk != found->walk) {
            node->walk = found->walk;
            found->size.ops += cumo_node_weight(node);
            count_operands(found, node->operands, node->arity);
        }
    }
}

/* The exact size of an op over these operands. */
static cumo_expression_size
measure(const cumo_operand *operands, int arity, int weight)
{
    census found = {.walk = cumo_node_start_walk(), .size = {.ops = weight}};
    count_operands(&found, operands, arity);
    return found.size;
}

/* Counts what operands share more than once, which saves a walk while the expression is small. */
static cumo_expression_size
estimate(const cumo_operand *operands, int arity, int weight)
{
    cumo_expression_size size = {.ops = weight};
    for (int i = 0; i < arity; i++) {
        const cumo_node *node = cumo_operand_node(&operands[i]);
        size.ops += node ? node->ops : 0;
        size.inputs += node ? node->inputs : operands[i].source != CUMO_FROM_SCALAR;
    }
    return size;
}

static bool
is_too_large(cumo_expression_size size)
{
    return size.ops > CUMO_FUSE_MAX_OPS || size.inputs > CUMO_FUSE_MAX_INPUTS;
}

static cumo_expression_size
remeasure(cumo_node *node)
{
    cumo_expression_size size = measure(node->operands, node->arity, cumo_node_weight(node));
    node->ops = size.ops;
    node->inputs = size.inputs;
    return size;
}

static cumo_storage *
largest_operand(const cumo_operand *operands, int arity, bool by_inputs)
{
    cumo_storage *largest = NULL;
    int most = -1;
    for (int i = 0; i < arity; i++) {
        cumo_node *node = cumo_operand_node(&operands[i]);
        if (!node) continue;
        cumo_expression_size size = remeasure(node);
        int weight = by_inputs ? size.inputs : size.ops;
        if (weight > most) {
            most = weight;
            largest = node->storage;
        }
    }
    return largest;
}

static bool
admit_operand(cumo_call *call, const cumo_operand *operand, const cumo_layout *shape, int place)
{
    cumo_node *node = cumo_operand_node(operand);
    if (!node || cumo_node_is_generator(node)) return true;
    if (!cumo_flush_is_aligned(node, operand->layout, shape)) return cumo_flush(call, node->storage, CUMO_FLUSH_VIEWED);
    if (node->place != place) return cumo_flush(call, node->storage, CUMO_FLUSH_MOVED);
    if (node->consumers > 0 && node->ops > CUMO_FUSE_SHARED_OPS && remeasure(node).ops > CUMO_FUSE_SHARED_OPS) {
        return cumo_flush(call, node->storage, CUMO_FLUSH_SHARED);
    }
    return true;
}

bool
cumo_flush_admit(cumo_call *call, const cumo_operand *operands, int arity, const cumo_layout *shape, int place,
                 cumo_expression_size *size)
{
    for (int i = 0; i < arity; i++) {
        if (!admit_operand(call, &operands[i], shape, place)) return false;
    }
    int weight = size->ops;
    *size = estimate(operands, arity, weight);
    while (is_too_large(*size) && is_too_large(*size = measure(operands, arity, weight))) {
        cumo_storage *largest = largest_operand(operands, arity, size->ops <= CUMO_FUSE_MAX_OPS);
        if (!largest) break; /* A user's function may be too large by itself, and then fills its kernel. */
        if (!cumo_flush(call, largest, CUMO_FLUSH_TOO_LARGE)) return false;
    }
    for (int i = 0; i < arity; i++) {
        cumo_node *node = cumo_operand_node(&operands[i]);
        if (node && !cumo_operand_repeats(operands, i)) cumo_node_consume(node);
    }
    return true;
}

/* Computes the chosen nodes of one list, oldest first, while pending nodes keep `bytes` or more alive.
 * It leaves those that were made before profile number `since` opened. */
static bool
flush_chosen(cumo_call *call, bool consumed, bool (*is_chosen)(const cumo_node *), cumo_profile_number since,
             size_t bytes, cumo_flush_reason reason)
{
    /* Computing a node changes the list, and so may other threads meanwhile, so they are borrowed first. */
    size_t first_loan = call->loan_count;
    for (const cumo_node *node = cumo_newest_node(consumed); node; node = node->older) {
        if (node->last_profile >= since && is_chosen(node) && !cumo_borrow(call, node->storage)) return false;
    }
    while (call->loan_count > first_loan) {
        size_t last = call->loan_count - 1;
        if (cumo_storage_pending_bytes() >= bytes && !cumo_flush(call, (cumo_storage *)call->loans[last], reason))
            return false;
        cumo_return_loans(call, last);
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
    return flush_chosen(call, false, is_profiled_result, profile, 0, CUMO_FLUSH_DEMANDED);
}

bool
cumo_synchronize(cumo_call *call)
{
    if (!flush_chosen(call, false, is_in_array, 0, 0, CUMO_FLUSH_DEMANDED)) return false;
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
    for (int round = 0; round < CUMO_FUSE_MAX_OPS && cumo_storage_pending_bytes() > bytes; round++) {
        for (int consumed = 0; consumed < 2; consumed++) {
            if (!flush_chosen(call, consumed, reads_abandoned_storage, 0, bytes + 1, CUMO_FLUSH_MEMORY)) return false;
        }
    }
    return true;
}
