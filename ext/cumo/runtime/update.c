#include "runtime/update.h"

#include "backend/backend.h"
#include "base/arithmetic.h"
#include "base/overlap.h"
#include "base/threads/fork.h"
#include "base/thresholds.h"
#include "runtime/copies.h"
#include "runtime/execute.h"
#include "runtime/flush.h"
#include "runtime/readers.h"
#include "runtime/record.h"

/* The body may point the reader elsewhere. */
#define EACH_ENDANGERED(u)                                                      \
    for (cumo_operand *reader = cumo_next_endangered(&(u)->write, NULL), *next; \
         reader && (next = cumo_next_endangered(&(u)->write, reader), true); reader = next)

typedef struct {
    cumo_call *call;
    cumo_buffer *buffer;
    cumo_storage *old, *result;
    cumo_node *node;
    cumo_overwrite write;
    bool waits;
    cumo_storage *undone; /* If not NULL, what the endangered readers get once the write is certain. */
} update;

/* What becomes of the readers that need old values from the region. */
typedef enum {
    SAVE_PARTS,  /* Each gets a copy of what it reads. */
    SAVE_REGION, /* They get the new values with the region put back, which is computed only if they are. */
    COPY_REST,   /* They keep the old storage, and the update goes into a copy of what it leaves. */
} remedy;

cumo_storage *
cumo_storage_or_zeros(cumo_call *call, const cumo_array *target)
{
    cumo_buffer *buffer = target->buffer;
    if (!cumo_call_claim(call, &buffer->claim)) return NULL;
    if (buffer->storage || buffer->count == 0) return cumo_array_storage(call, target);

    int place;
    cumo_dtype dtype = target->dtype;
    cumo_array *zero = cumo_array_of_integer(call, dtype, 0);
    cumo_layout *all = zero ? cumo_layout_dense(call, &(cumo_shape){1, {buffer->count}}, 0) : NULL;
    if (!all || !cumo_place_for(call, buffer->count, &place)) return NULL;
    cumo_storage *zeros = cumo_node_new(call, (cumo_operation){CUMO_OP_CAST, dtype, dtype}, &zero, 1, all, place);
    if (zeros) cumo_buffer_attach(buffer, zeros);
    return zeros;
}

cumo_storage *
cumo_storage_for_writing(cumo_call *call, const cumo_array *target)
{
    cumo_storage *storage = cumo_storage_or_zeros(call, target);
    return cumo_flush(call, storage, CUMO_FLUSH_WRITTEN) ? storage : NULL;
}

static bool
record(update *u, cumo_call *call, const cumo_array *target, cumo_node_form form, cumo_array *const *operands)
{
    form.region = target->layout;
    form.count = target->buffer->count;
    *u = (update){call, target->buffer, .old = target->buffer->storage};
    u->result = cumo_record(call, &form, operands, cumo_op_arity(form.operation.op));
    if (!u->result) return false;
    u->node = u->result->node;
    u->write = (cumo_overwrite){u->old, target->layout, u->node, false};
    return true;
}

static void
set_base(const update *u, cumo_storage *base)
{
    cumo_operand_redirect(cumo_update_base(u->node), base, u->node->region);
}

/* Leaves no trace of an update that has not run. */
static bool
give_up(const update *u)
{
    cumo_node_withdraw(u->node);
    cumo_node_retire(u->result);
    return false;
}

/* An update of storage that is still in its buffer leaves the memory where it is. */
static bool
run(const update *u)
{
    bool stays = u->old && cumo_update_base(u->node)->storage == u->old;
    if (!cumo_flush(u->call, u->result, CUMO_FLUSH_ASSIGNED)) return false;
    if (!stays) cumo_buffer_attach(u->buffer, u->result);
    return true;
}

/* A device's small writes wait for the next plan, so that several can share a launch. A forked child is told at once
 * that it has no device. */
static bool
may_wait(const cumo_array *target, int place, cumo_array *const *operands, int arity)
{
    for (int i = 0; i < arity; i++) {
        if (operands[i]->buffer && operands[i]->buffer->storage->pin) return false;
    }
    return place != CUMO_HOST && cumo_setting.fusion && !cumo_devices_are_lost &&
           cumo_dtype_bytes(target->dtype, target->layout->size) <= CUMO_DEFERRED_WRITE_BYTES;
}

/* Whether the operands are those of `fill` or `seq`, which may wait until the elements are needed. */
static bool
are_no_arrays(cumo_array *const *operands, int arity)
{
    for (int i = 0; i < arity; i++) {
        if (operands[i]->buffer && !cumo_node_is_constant(operands[i]->buffer->storage->node)) return false;
    }
    return true;
}

static bool
is_at(const cumo_storage *storage, int place)
{
    return place == CUMO_HOST ? storage->host_current : cumo_storage_device(storage) == place;
}

/* With every element replaced, pending readers can simply keep the old storage. */
static bool
run_whole(const update *u)
{
    if (u->old && !cumo_flush_due_readers(u->call, u->old)) return false;
    if (!u->old || !is_at(u->old, u->node->place) || cumo_next_endangered(&u->write, NULL)) return run(u);
    if (cumo_stages_node(u->node)) {
        if (run(u)) return true;
        if (!cumo_staging_gives_way(u->call)) return false;
    }
    set_base(u, u->old);
    return run(u);
}

bool
cumo_update_whole(cumo_call *call, const cumo_array *target, cumo_node_form form, cumo_array *const *operands)
{
    int arity = cumo_op_arity(form.operation.op);
    bool is_lazy = cumo_setting.fusion && are_no_arrays(operands, arity);
    if (!target->layout->dense || !(is_lazy || may_wait(target, form.place, operands, arity))) {
        update u;
        return record(&u, call, target, form, operands) && (run_whole(&u) || give_up(&u));
    }

    /* In order and with no base, it is a plain map, which fuses with what reads it. */
    cumo_storage *value = cumo_record(call, &form, operands, arity);
    if (!value) return false;
    if (!is_lazy) cumo_node_set_due(value->node, true);
    cumo_buffer_attach(target->buffer, value);
    return true;
}

/* The update's own kernel can save the region for such a reader. */
static bool
reads_just_region(const update *u, const cumo_operand *reader)
{
    const cumo_layout *region = u->node->region;
    return reader->node->place == u->node->place && !u->old->pin && cumo_layout_is_distinct(region) &&
           cumo_layout_same_shape(reader->layout, region) && cumo_layouts_coincide(reader->layout, region);
}

static bool
is_due(const cumo_node *node)
{
    return node->list == CUMO_NODES_DUE;
}

/* It stops counting at `most`. Due readers cost nothing, since they are computed instead. */
static double
cost_of_parts(const update *u, double most)
{
    double region = 0;
    double others = 0;
    EACH_ENDANGERED(u)
    {
        if (is_due(reader->node)) continue;
        if (reads_just_region(u, reader)) {
            region = (double)cumo_dtype_bytes(u->old->dtype, u->node->region->size);
        } else {
            others += cumo_cost_of_part(reader);
        }
        if (region + others >= most) break;
    }
    return region + others;
}

/* Through how many updates the readers would then look back, or 0 if that is no way for them. */
static int
depth_of_undoing(const update *u)
{
    const cumo_layout *region = u->node->region;
    if (cumo_storage_bytes(u->old) < CUMO_UNDONE_BYTES || !cumo_layout_is_distinct(region)) return 0;
    int64_t depth = 1;
    EACH_ENDANGERED(u)
    {
        if (reader->node == u->node || reader->node->place != u->node->place) return 0;
        depth = cumo_max(depth, reader->node->undone + 1);
    }
    return depth <= CUMO_MOST_UNDONE && (depth + 1) * region->size <= u->old->count / 2 ? (int)depth : 0;
}

static remedy
choose_remedy(const update *u, bool may_undo)
{
    double whole = (double)cumo_storage_bytes(u->old);
    double cost = u->old->pin ? 0 : cost_of_parts(u, whole);
    if (cost < whole / 2) return SAVE_PARTS;
    if (may_undo && depth_of_undoing(u) > 0) return SAVE_REGION;
    return cost >= whole || cumo_leaves_thin_border(u->old, u->node->region, u->node->place) ? COPY_REST : SAVE_PARTS;
}

static cumo_node *
pending_update(const cumo_storage *storage)
{
    return storage && storage->node && storage->node->region ? storage->node : NULL;
}

/* Whether the reader of an update's base is done with by the time that the update is. */
static bool
ends_with(const cumo_operand *reader, const cumo_node *earlier)
{
    return reader->node->storage == cumo_update_saved(earlier)->storage ||
           (reader->node == earlier && cumo_layouts_coincide(reader->layout, earlier->region));
}

/* Earlier updates that are still pending will hand on the readers of their bases. Those may need the region too. */
static bool
find_earlier_readers(const update *u, bool *found)
{
    int count = 0;
    for (const cumo_node *earlier = pending_update(u->old); earlier && !*found;) {
        cumo_storage *base = cumo_update_base(earlier)->storage;
        if (!base) break;
        if (!cumo_call_claim(u->call, &base->claim)) return false;
        for (const cumo_operand *reader = base->readers; reader && !*found; reader = reader->next_reader) {
            if (cumo_operand_is_base(reader) || ends_with(reader, earlier)) continue;
            *found = ++count > 2 * CUMO_MAX_IDLE_READERS || cumo_layouts_may_overlap(reader->layout, u->node->region);
        }
        earlier = pending_update(base);
    }
    return true;
}

/* Computes the old values, unless a later plan can do that just as well. */
static bool
settle_old(const update *u)
{
    bool is_needed = !u->waits || (cumo_storage_bytes(u->old) > CUMO_DEFERRED_WRITE_BYTES && !pending_update(u->old));
    return find_earlier_readers(u, &is_needed) && (!is_needed || cumo_flush(u->call, u->old, CUMO_FLUSH_WRITTEN));
}

static bool
has_marked_reader(const update *u, uint64_t walk)
{
    EACH_ENDANGERED(u) if (reader->node->walk == walk) return true;
    return false;
}

/* Looking back costs a copy of everything, so it is not for readers that due nodes are about to compute.
 * Nor can the update's own value look back through it. */
static bool
check_undoing(const update *u, bool *may_undo)
{
    uint64_t walk = cumo_node_start_walk();
    for (cumo_node *due = cumo_newest_node(CUMO_NODES_DUE); due; due = due->older) cumo_node_mark(due);
    if (has_marked_reader(u, walk) && !cumo_flush_own_due(u->call)) return false;
    walk = cumo_node_start_walk();
    cumo_node_mark(u->node);
    *may_undo = !has_marked_reader(u, walk);
    return true;
}

/* The readers of just the region read the copy from now on. */
static bool
save_region(const update *u)
{
    cumo_storage *saved = cumo_record_copy(u->call, u->old, u->node->region, u->node->place);
    if (!saved) return false;
    cumo_operand_redirect(cumo_update_saved(u->node), saved, u->node->shape);
    EACH_ENDANGERED(u) if (reads_just_region(u, reader)) cumo_operand_redirect(reader, saved, u->node->shape);
    return true;
}

static bool
save_parts(const update *u)
{
    bool needs_region = false;
    EACH_ENDANGERED(u) needs_region |= reads_just_region(u, reader);
    if (needs_region && !save_region(u)) return false;
    return !cumo_next_endangered(&u->write, NULL) ||
           (cumo_flush(u->call, u->old, CUMO_FLUSH_WRITTEN) && cumo_save_for_readers(u->call, &u->write));
}

static bool
undo_for_readers(update *u)
{
    int depth = depth_of_undoing(u);
    u->undone = save_region(u) ? cumo_record_undoing(u->call, u->node, depth) : NULL;
    return u->undone != NULL;
}

static bool
run_due_readers(const update *u)
{
    EACH_ENDANGERED(u) if (is_due(reader->node)) return cumo_flush_due_readers(u->call, u->old);
    return true;
}

/* Whatever must run before an update in place does so here. That may change the readers, and so the remedy. */
static bool
find_remedy(update *u, remedy *chosen)
{
    u->write.is_crowded = cumo_is_crowded(u->old);
    *chosen = choose_remedy(u, true);
    if (*chosen == COPY_REST) return true;
    if (!settle_old(u) || !run_due_readers(u)) return false;
    u->write.is_crowded = cumo_is_crowded(u->old);
    bool may_undo = choose_remedy(u, true) == SAVE_REGION;
    if (may_undo && !check_undoing(u, &may_undo)) return false;
    *chosen = choose_remedy(u, may_undo);
    return true;
}

static bool
are_apart(const cumo_node *const *updates, int count)
{
    for (int i = 0; i < count; i++) {
        if (!cumo_layout_is_distinct(updates[i]->region)) return false;
        for (int j = 0; j < i; j++) {
            if (cumo_layouts_may_overlap(updates[i]->region, updates[j]->region)) return false;
        }
    }
    return true;
}

/* Updates that cover the storage between them need nothing to start from, so the zeros before them are never made. */
static void
drop_covered_base(const update *u)
{
    const cumo_node *updates[CUMO_MOST_DUE_NODES];
    int64_t left = u->old->count;
    int count = 0;
    for (const cumo_node *node = u->node; node && count < CUMO_MOST_DUE_NODES && u->old->dtype != CUMO_BIT;) {
        cumo_operand *base = cumo_update_base(node);
        if (!base->storage || !base->storage->node) return;
        updates[count++] = node;
        left -= node->region->size;
        if (left == 0 && are_apart(updates, count)) cumo_operand_redirect(base, NULL, node->region);
        if (left <= 0 || base->storage->reader_count > 1) return;
        node = pending_update(base->storage);
    }
}

static bool
finish(update *u)
{
    if (u->waits) {
        cumo_node_set_due(u->node, true);
        cumo_buffer_attach(u->buffer, u->result);
    } else if (run(u)) {
        u->write.writer = NULL;
    } else {
        return false;
    }
    if (!u->undone) return true;
    EACH_ENDANGERED(u) cumo_operand_redirect(reader, u->undone, reader->layout);
    if (!u->waits) cumo_move_readers(u->result, u->old);
    return true;
}

static bool
finish_part(update *u)
{
    if (!u->old->node && u->old->reader_count == 1) return finish(u);
    remedy chosen = SAVE_PARTS;
    if (!find_remedy(u, &chosen)) return false;
    if (chosen == COPY_REST) {
        cumo_storage *rest = cumo_record_rest(u->call, u->old, u->node->region, u->node->place);
        if (!rest) return false;
        set_base(u, rest);
        u->waits = u->waits && cumo_storage_bytes(u->old) <= CUMO_DEFERRED_WRITE_BYTES;
    } else {
        if (!(chosen == SAVE_REGION ? undo_for_readers(u) : save_parts(u))) return false;
        if (u->waits) drop_covered_base(u);
    }
    return finish(u);
}

/* Computes the new values on their own, where an interrupt can stop that. NULL with no error if memory is short. */
static cumo_array *
stage(const update *u)
{
    const cumo_node *node = u->node;
    cumo_node_form form = {node->operation, .shape = node->shape, .place = node->place};
    cumo_storage *value = cumo_node_make(u->call, &form, node->operands, cumo_node_inputs(node));
    if (!value) return NULL;
    value->node->last_profile = node->last_profile;
    cumo_node_withdraw(value->node); /* The update has counted as the consumer of its operands. */
    if (cumo_flush(u->call, value, CUMO_FLUSH_ASSIGNED)) return cumo_array_of_storage(u->call, value, node->shape);
    cumo_node_retire(value);
    cumo_staging_gives_way(u->call);
    return NULL;
}

bool
cumo_update_part(cumo_call *call, const cumo_array *target, cumo_node_form form, cumo_array *const *operands)
{
    update u;
    form.base = target->buffer->storage;
    bool waits = !form.base->pin && may_wait(target, form.place, operands, cumo_op_arity(form.operation.op));
    if ((waits && !cumo_make_room_for_due(call)) || !record(&u, call, target, form, operands)) return false;
    u.waits = waits;
    if (!cumo_stages_node(u.node) || choose_remedy(&u, true) == COPY_REST) return finish_part(&u) || give_up(&u);

    u.waits = false;
    cumo_array *staged = stage(&u);
    if (!staged) return (call->error.kind == CUMO_OK && finish_part(&u)) || give_up(&u);
    give_up(&u);
    form.operation = (cumo_operation){CUMO_OP_CAST, staged->dtype, staged->dtype};
    return record(&u, call, target, form, &staged) && (finish_part(&u) || give_up(&u));
}
