#include "ops/exchange/snapshot.h"

#include "ops/apply.h"
#include "runtime/flush.h"

cumo_array *
cumo_snapshot(cumo_call *call, cumo_array *array)
{
    if (!array) return NULL;
    if (array->layout->size == 0) return cumo_copy(call, array, array->dtype);
    const cumo_storage *storage = cumo_evaluate(call, array);
    if (!storage) return NULL;
    if (storage->pin) return cumo_copy(call, array, array->dtype);

    /* What is copied is always one dense run, so that any view of the copy is a view of the source too. */
    cumo_layout *layout = array->layout;
    cumo_shape length = {1, {layout->dense ? layout->size : storage->count}};
    cumo_array *run =
        cumo_array_view(call, array, cumo_layout_dense(call, &length, layout->dense ? layout->offset : 0));
    cumo_layout *shape = run ? cumo_layout_compact(call, run->layout) : NULL;
    cumo_operation operation = cumo_operation_of(CUMO_OP_CAST, array->dtype);
    cumo_storage *copy = shape ? cumo_node_new(call, operation, &run, 1, shape, cumo_storage_home(storage)) : NULL;
    if (!copy) return NULL;
    cumo_node_consume(copy->node); /* Otherwise Cumo.synchronize would compute it. */
    return cumo_array_view(call, cumo_array_of_storage(call, copy, shape),
                           layout->dense ? cumo_layout_compact(call, layout) : layout);
}

/* The operand of a node that only copies a dense run of storage, or else NULL. */
static const cumo_operand *
copied_run(const cumo_storage *copy)
{
    const cumo_node *node = copy->node;
    if (!node || node->region || node->operation.op != CUMO_OP_CAST || node->operation.dtype != copy->dtype)
        return NULL;
    const cumo_operand *run = &node->operands[0];
    bool is_plain = run->storage && run->dtype == copy->dtype;
    return is_plain && run->layout->dense && run->layout->size == copy->count ? run : NULL;
}

cumo_array *
cumo_snapshot_source(cumo_call *call, cumo_array *view)
{
    const cumo_storage *copy = cumo_array_storage(call, view);
    if (!copy) return NULL;

    /* Writes may have left the old values pending, or their memory promised to an update. */
    const cumo_operand *run;
    while ((run = copied_run(copy))) {
        const cumo_node *obstacle = run->storage->node ? run->storage->node : cumo_storage_successor(run->storage);
        if (!obstacle || (!run->storage->node && run->storage->in_buffer)) break;
        size_t loans = call->loan_count;
        if (!cumo_flush(call, cumo_borrow(call, obstacle->storage), CUMO_FLUSH_WRITTEN)) return NULL;
        cumo_return_loans(call, loans);
    }
    if (!run) return view;
    bool is_sole_owner = cumo_references(run->storage) == 1;
    cumo_storage *source = cumo_borrow(call, run->storage);
    if (!source || !cumo_call_claim(call, &source->claim)) return NULL;

    /* No array can write this storage any more. Left pending, it would count as memory to win back by copying it. */
    if (is_sole_owner && source->count == copy->count) {
        cumo_buffer_attach(view->buffer, source);
        return view;
    }

    /* This buffer only borrows the storage, which stays in its own. */
    cumo_array whole = {.source = CUMO_FROM_STORAGE, .dtype = view->dtype};
    whole.buffer = cumo_new(call, sizeof *whole.buffer, NULL);
    if (!whole.buffer) return NULL;
    whole.buffer->count = source->count;
    whole.buffer->storage = source;
    const cumo_layout *own = view->layout;
    return cumo_array_view(call, &whole,
                           cumo_layout_new(call, own->axes, own->rank, own->offset + run->layout->offset));
}
