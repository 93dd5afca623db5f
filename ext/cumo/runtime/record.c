#include "runtime/record.h"

#include "backend/profile.h"
#include "base/thresholds.h"
#include "graph/range.h"
#include "runtime/flush.h"

static bool
describe_operand(cumo_call *call, const cumo_array *array, bool needs_memory, cumo_operand *operand)
{
    *operand =
        (cumo_operand){.source = array->source, .dtype = array->dtype, .value = array->value, .layout = array->layout};
    if (array->source != CUMO_FROM_STORAGE) return true;
    cumo_storage *storage = cumo_array_storage(call, array);
    if (!storage) return false;
    if (needs_memory || !cumo_node_is_constant(storage->node)) {
        operand->storage = storage;
        return true;
    }
    cumo_scalar constant = cumo_node_constant(storage->node);
    cumo_node_consume(storage->node);
    *operand = (cumo_operand){
        .source = CUMO_FROM_SCALAR, .dtype = constant.dtype, .value = constant.as, .layout = cumo_layout_point()};
    return true;
}

static double
weight_of(const cumo_node *node)
{
    return node->weight;
}

static int
find_long_windows(const cumo_operand *operands, int arity, cumo_storage **roots)
{
    int count = 0;
    for (int i = 0; i < arity; i++) {
        cumo_node *node = cumo_operand_node(&operands[i]);
        if (!node) continue;
        node->window = (int)cumo_node_total(node, weight_of);
        if (node->window > CUMO_WINDOW_OPS / 2) roots[count++] = node->storage;
    }
    return count;
}

/* The cut follows from the ops alone, so a loop is cut at the same places each round. Due nodes are stored in any
 * case, so a cut behind them costs nothing. */
static CUMO_APART bool
cut_long_windows(cumo_call *call, const cumo_operand *operands, int arity)
{
    cumo_storage *roots[CUMO_FUNCTION_ARGUMENTS];
    if (find_long_windows(operands, arity, roots) == 0) return true;
    if (!cumo_flush_own_due(call)) return false;
    int count = find_long_windows(operands, arity, roots);
    return count == 0 || cumo_flush_all(call, roots, count, CUMO_FLUSH_TOO_LARGE);
}

/* The bound only tells when to count. */
static bool
limit_window(cumo_call *call, const cumo_operand *operands, int arity)
{
    return cumo_window_bound(operands, arity, &(uint64_t){0}) < CUMO_WINDOW_OPS ||
           cut_long_windows(call, operands, arity);
}

cumo_storage *
cumo_record(cumo_call *call, const cumo_node_form *form, cumo_array *const *operands, int arity)
{
    cumo_operand described[CUMO_FUNCTION_ARGUMENTS];
    for (int i = 0; i < arity; i++) {
        if (!describe_operand(call, operands[i], form->job_bytes > 0, &described[i])) return NULL;
    }
    if (form->region) {
        cumo_dtype dtype = form->operation.result;
        described[arity++] = (cumo_operand){.dtype = dtype, .layout = form->region, .storage = form->base};
        described[arity++] = (cumo_operand){.dtype = dtype, .layout = form->shape};
    }
    if (!limit_window(call, described, arity)) return NULL;
    call->may_collect = false; /* Running again would count the consumers twice, and so change kernels. */
    cumo_storage *storage = cumo_node_make(call, form, described, arity);
    if (storage) storage->node->last_profile = cumo_last_profile;
    if (storage && cumo_dtype_is_integer(storage->dtype)) cumo_range_derive(storage->node);
    return storage;
}

cumo_storage *
cumo_record_copy_as(cumo_call *call, cumo_node_form form, cumo_storage *storage, cumo_layout *part)
{
    cumo_buffer buffer = {.count = storage->count, .storage = storage};
    cumo_array source = {.source = CUMO_FROM_STORAGE, .dtype = storage->dtype, .layout = part, .buffer = &buffer};
    form.operation = (cumo_operation){CUMO_OP_CAST, storage->dtype, storage->dtype};
    form.shape = part ? cumo_layout_compact(call, part) : NULL;
    return form.shape ? cumo_record(call, &form, (cumo_array *[]){&source}, 1) : NULL;
}
