#include "ops/write.h"

#include "backend/backend.h"
#include "base/overlap.h"
#include "base/thresholds.h"
#include "memory/element.h"
#include "memory/pin.h"
#include "ops/apply.h"
#include "ops/reduce.h"
#include "ops/routines/order.h"
#include "ops/subscript.h"
#include "ops/view.h"
#include "runtime/direct.h"
#include "runtime/flush.h"
#include "runtime/readers.h"

static bool
is_only_on_device(const cumo_array *array)
{
    const cumo_storage *storage = array->buffer ? array->buffer->storage : NULL;
    return storage && !storage->host_current && !cumo_node_is_generator(storage->node) &&
           cumo_storage_home(storage) != CUMO_HOST;
}

static bool
write_at(cumo_call *call, cumo_array *target, cumo_operation operation, cumo_array *const *operands, cumo_layout *shape,
         int place)
{
    return cumo_update_part(call, target, (cumo_node_form){operation, .shape = shape, .place = place}, operands);
}

static bool
write_part(cumo_call *call, cumo_array *target, cumo_operation operation, cumo_array *const *operands,
           cumo_layout *shape)
{
    /* A host write makes the device's whole block stale, so it is the storage that must be small. */
    cumo_array *involved[CUMO_MAX_ARITY + 1] = {target};
    int arity = cumo_op_arity(operation.op);
    for (int i = 0; i < arity; i++) {
        /* Unreadable operands fail here, before the target is given storage that one of them might share. */
        involved[1 + i] = operands[i];
        if (!operands[i] || (operands[i]->source == CUMO_FROM_STORAGE && !cumo_array_storage(call, operands[i])))
            return false;
    }

    int place;
    cumo_storage *storage = cumo_storage_or_zeros(call, target);
    if (!storage || !cumo_node_place(call, involved, 1 + arity, storage->count, &place)) return false;
    if (!storage->pin) return write_at(call, target, operation, operands, shape, place);

    /* Pinned storage is written where it is. The value is computed first if that spares the host from fetching the
     * operands, or if one of them is the same memory under another name, which its readers do not show. */
    place = storage->pin->place;
    bool is_direct = true;
    for (int i = 0; i < arity; i++) {
        if (cumo_arrays_alias(target, operands[i]) || (place == CUMO_HOST && is_only_on_device(operands[i])))
            is_direct = false;
    }
    if (is_direct) return write_at(call, target, operation, operands, shape, place);
    cumo_array *value = cumo_defer(call, operation, operands, shape);
    return cumo_evaluate(call, value) &&
           write_at(call, target, cumo_operation_of(CUMO_OP_CAST, target->dtype), &value, shape, place);
}

/* A write to all of an array ends the plan of the write before, so a loop of them has the same kernels each round. */
static bool
is_due(const cumo_storage *storage)
{
    return storage && storage->node && storage->node->list == CUMO_NODES_DUE && !storage->node->job;
}

static bool
write_whole(cumo_call *call, cumo_array *target, cumo_operation operation, cumo_array *const *operands,
            cumo_layout *shape)
{
    int place;
    int arity = cumo_op_arity(operation.op);
    cumo_buffer *buffer = target->buffer;
    if (!cumo_call_claim(call, &buffer->claim) || (buffer->storage && !cumo_array_storage(call, target))) return false;
    if (!(is_due(buffer->storage) ? cumo_flush_due : cumo_make_room_for_due)(call)) return false;
    int home = buffer->storage ? cumo_storage_home(buffer->storage) : CUMO_HOST;
    if (home != CUMO_HOST) call->device = home;
    return cumo_node_place(call, operands, arity, shape->size, &place) && cumo_narrow_device(call, &home, place) &&
           cumo_update_whole(call, target, (cumo_node_form){operation, .shape = shape, .place = place}, operands);
}

static bool
write_distinct(cumo_call *call, cumo_array *target, cumo_operation operation, cumo_array *const *operands)
{
    cumo_layout *shape = target ? cumo_layout_compact(call, target->layout) : NULL;
    if (!shape) return false;
    const cumo_storage *storage = target->buffer->storage;
    bool is_whole =
        shape->size == target->buffer->count && cumo_layout_is_distinct(target->layout) && !(storage && storage->pin);
    return (is_whole ? write_whole : write_part)(call, target, operation, operands, shape);
}

bool
cumo_store_agreeing(cumo_call *call, cumo_array *target, cumo_array *value)
{
    return value && write_distinct(call, target, cumo_operation_of(CUMO_OP_CAST, value->dtype), &value);
}

/* Narrows both arrays to the last occurrence of each index, so that no two threads store different values to one
 * element. */
static bool
write_last_occurrences(cumo_call *call, cumo_array *target, cumo_array *value)
{
    for (int axis = 0; target && value && axis < target->layout->rank; axis++) {
        cumo_survivors survivors;
        if (!cumo_find_survivors(call, &target->layout->axes[axis], &survivors)) return false;
        target = cumo_pick_survivors(call, target, axis, survivors);
        value = cumo_pick_survivors(call, value, axis, survivors);
    }
    return cumo_store_agreeing(call, target, value);
}

static double
count_loop(const cumo_node *node)
{
    return node->function && node->function->loops;
}

/* No interrupt stops a write in place, so a user's loop, which may never end, is not fused into one on the CPU. */
static bool
finish_loops(cumo_call *call, cumo_array *const *operands, int arity)
{
    for (int i = 0; i < arity; i++) {
        const cumo_storage *storage = operands[i] && operands[i]->buffer ? operands[i]->buffer->storage : NULL;
        cumo_node *node = storage ? storage->node : NULL;
        bool loops = node && cumo_is_done_at_once(node->place) && cumo_node_total(node, count_loop) > 0;
        if (loops && !cumo_evaluate(call, operands[i])) return false;
    }
    return true;
}

bool
cumo_write(cumo_call *call, cumo_array *target, cumo_operation operation, cumo_array *const *operands)
{
    if (!target) return false;
    if (target->layout->size == 0) return true;
    if (!finish_loops(call, operands, cumo_op_arity(operation.op))) return false;
    operation.result = target->dtype;
    if (cumo_is_direct_write(target, operands, cumo_op_arity(operation.op)))
        return cumo_write_directly(call, target, operation, operands);

    cumo_scalar constant;
    bool is_fill = operation.op == CUMO_OP_CAST && operands[0] && cumo_array_constant(operands[0], &constant);
    if (is_fill || cumo_layout_is_distinct(target->layout)) return write_distinct(call, target, operation, operands);
    cumo_array *value = cumo_defer(call, operation, operands, cumo_layout_compact(call, target->layout));
    return write_last_occurrences(call, target, value);
}

bool
cumo_store(cumo_call *call, cumo_array *target, cumo_array *source)
{
    if (!target || !source) return false;
    const cumo_layout *own = target->layout;
    cumo_layout *shape = cumo_layout_broadcast(call, target->layout, source->layout);
    if (!shape) return false;
    if (shape->size != own->size) {
        return cumo_fail(call, CUMO_ERROR_SHAPE, "cannot store shape %s in shape %s",
                         cumo_layout_describe(source->layout).text, cumo_layout_describe(own).text);
    }
    while (target && target->layout->rank < shape->rank) target = cumo_expand_dims(call, target, 0);
    return target && cumo_write(call, target, cumo_operation_of(CUMO_OP_CAST, target->dtype), &source);
}

/* Whether rewriting every element beats listing the mask's places. A large array is worth a wait to find out, and with
 * its mask computed it is written in place. */
static bool
check_selecting(cumo_call *call, const cumo_array *target, cumo_array *mask, bool *selects)
{
    const cumo_layout *layout = target->layout;
    if (layout->size == 0 || !cumo_layout_same_shape(layout, mask->layout) || cumo_layout_has_index(layout) ||
        !cumo_layout_is_distinct(layout))
        return true;
    const cumo_storage *bits = cumo_array_storage(call, mask);
    const cumo_storage *storage = bits ? cumo_storage_or_zeros(call, target) : NULL;
    if (!storage) return false;
    int home = cumo_storage_home(bits);
    int own = cumo_storage_home(storage);
    if (storage->pin || (home != CUMO_HOST && own != CUMO_HOST && home != own)) return true;
    if (layout->size <= CUMO_SELECTED_ELEMENTS) {
        *selects = bits->node || home != CUMO_HOST;
        return true;
    }
    int64_t count;
    if (!cumo_evaluate(call, mask) || !cumo_count(call, mask, &count)) return false;
    *selects = count > layout->size / CUMO_SPARSE_SHARE;
    return true;
}

bool
cumo_fill_where(cumo_call *call, cumo_array *target, cumo_array *mask, cumo_array *number)
{
    bool selects = false;
    if (!target || !mask || !number || !check_selecting(call, target, mask, &selects)) return false;
    if (selects) {
        return cumo_write(call, target, cumo_operation_of(CUMO_OP_SELECT, target->dtype),
                          (cumo_array *[CUMO_MAX_ARITY]){mask, number, target});
    }
    cumo_subscript subscript = {CUMO_SUBSCRIPT_ARRAY, .array = mask};
    return cumo_store(call, cumo_select(call, target, &subscript, 1, false, &(cumo_axis_set){0}), number);
}

bool
cumo_write_element(cumo_call *call, cumo_array *target, int64_t position, cumo_scalar value)
{
    cumo_storage *storage = cumo_storage_for_writing(call, target);
    cumo_layout element = {.dense = true, .size = 1, .offset = position};
    return storage && cumo_clear_readers(call, storage, &element) && cumo_element_write(call, storage, position, value);
}
