#include "runtime/readers.h"

#include <stdlib.h>
#include <string.h>

#include "backend/backend.h"
#include "base/overlap.h"
#include "base/threads/fork.h"
#include "base/thresholds.h"
#include "runtime/flush.h"
#include "runtime/record.h"

/* A reader on the host would have to fetch all of a large array again, for the few elements that it reads. */
static bool
loses_host_copy(const cumo_overwrite *write, const cumo_operand *reader)
{
    return write->writer && write->writer->place != CUMO_HOST && reader->node->place == CUMO_HOST &&
           !cumo_is_small(write->storage->count);
}

static bool
belongs_to_writer(const cumo_overwrite *write, const cumo_operand *reader)
{
    const cumo_node *writer = write->writer;
    if (!writer) return false;
    if (reader->node->storage == cumo_update_saved(writer)->storage) return true;
    return reader->node == writer && cumo_layouts_coincide(reader->layout, write->layout) &&
           cumo_layout_is_distinct(write->layout);
}

bool
cumo_endangers(const cumo_overwrite *write, const cumo_operand *reader)
{
    if (cumo_operand_is_base(reader) || belongs_to_writer(write, reader)) return false;
    return (write->is_crowded && reader->node != write->writer) || loses_host_copy(write, reader) ||
           cumo_layouts_may_overlap(reader->layout, write->layout);
}

cumo_operand *
cumo_next_endangered(const cumo_overwrite *write, const cumo_operand *previous)
{
    cumo_operand *reader = previous ? previous->next_reader : write->storage->readers;
    while (reader && !cumo_endangers(write, reader)) reader = reader->next_reader;
    return reader;
}

static cumo_storage *
record_part(cumo_call *call, cumo_storage *storage, cumo_layout *part, int reader_place)
{
    bool prefers_host = reader_place == CUMO_HOST || cumo_devices_are_lost;
    int place = prefers_host && storage->host_current ? CUMO_HOST : cumo_storage_device(storage);
    return cumo_record_copy(call, storage, part, place);
}

static bool
save_whole(cumo_call *call, cumo_storage *storage, cumo_operand **readers, int64_t count)
{
    cumo_layout *all = cumo_layout_dense(call, &(cumo_shape){1, {storage->count}}, 0);
    cumo_storage *saved = all ? record_part(call, storage, all, readers[0]->node->place) : NULL;
    if (!saved || !cumo_flush_alone(call, &saved, 1, CUMO_FLUSH_WRITTEN)) return false;
    for (int64_t i = 0; i < count; i++) cumo_operand_redirect(readers[i], saved, readers[i]->layout);
    return true;
}

static int
compare_parts(const void *left, const void *right)
{
    const cumo_layout *a = (*(cumo_operand *const *)left)->layout;
    const cumo_layout *b = (*(cumo_operand *const *)right)->layout;
    if (a->offset != b->offset) return a->offset < b->offset ? -1 : 1;
    return (a->size > b->size) - (a->size < b->size);
}

/* Gives the copy of reader number `first`'s part to those from it on that read the same. */
static bool
share_copy(cumo_call *call, cumo_operand **readers, int64_t first, int64_t count, cumo_storage **copies)
{
    const cumo_operand *reader = readers[first];
    cumo_storage *copy = record_part(call, reader->storage, reader->layout, reader->node->place);
    for (int64_t i = first; i < count && compare_parts(&readers[i], &readers[first]) == 0; i++) {
        const cumo_layout *own = readers[i]->layout;
        if (cumo_layout_same_shape(own, reader->layout) && cumo_layouts_coincide(own, reader->layout)) copies[i] = copy;
    }
    return copy != NULL;
}

/* Sorting brings the readers of one part close together. The copies go into few plans, so that they share launches. */
static bool
save_parts(cumo_call *call, cumo_operand **readers, int64_t count, cumo_flush_reason reason)
{
    qsort(readers, (size_t)count, sizeof(cumo_operand *), compare_parts);
    size_t bytes = (size_t)count * sizeof(cumo_storage *);
    cumo_storage **copies = (cumo_storage **)cumo_scratch(call, bytes);
    if (!copies) return false;
    memset((void *)copies, 0, bytes);

    cumo_storage *roots[CUMO_PLAN_ROOTS];
    int root_count = 0;
    for (int64_t i = 0; i < count; i++) {
        if (copies[i]) continue;
        if (!share_copy(call, readers, i, count, copies)) return false;
        roots[root_count++] = copies[i];
        if (root_count < CUMO_PLAN_ROOTS) continue;
        if (!cumo_flush_alone(call, roots, root_count, reason)) return false;
        root_count = 0;
    }
    if (!cumo_flush_alone(call, roots, root_count, reason)) return false;
    for (int64_t i = 0; i < count; i++) {
        cumo_layout *compact = cumo_layout_compact(call, readers[i]->layout);
        if (!compact) return false;
        cumo_operand_redirect(readers[i], copies[i], compact);
    }
    return true;
}

double
cumo_cost_of_part(const cumo_operand *reader)
{
    return (double)(cumo_dtype_bytes(reader->storage->dtype, reader->layout->size) + CUMO_LAUNCH_COST_BYTES);
}

/* Keeps the reader's node alive, and other threads from computing it. */
static bool
hold_reader(cumo_call *call, const cumo_operand *reader)
{
    cumo_storage *result = reader->node->storage;
    return cumo_call_claim(call, &result->claim) && cumo_borrow(call, result);
}

bool
cumo_save_for_readers(cumo_call *call, const cumo_overwrite *write)
{
    cumo_storage *storage = write->storage;
    if (!cumo_next_endangered(write, NULL)) return true;

    cumo_operand **readers = cumo_scratch(call, (size_t)storage->reader_count * sizeof(cumo_operand *));
    if (!readers) return false;
    int64_t count = 0;
    double cost_of_parts = 0;
    for (cumo_operand *reader = NULL; (reader = cumo_next_endangered(write, reader));) {
        if (!hold_reader(call, reader)) return false;
        readers[count++] = reader;
        cost_of_parts += cumo_cost_of_part(reader);
    }
    if (count == 0) return true;
    return cost_of_parts >= (double)cumo_storage_bytes(storage) ? save_whole(call, storage, readers, count)
                                                                : save_parts(call, readers, count, CUMO_FLUSH_WRITTEN);
}

bool
cumo_clear_readers(cumo_call *call, cumo_storage *storage, const cumo_layout *layout)
{
    return cumo_flush_due_readers(call, storage) &&
           cumo_save_for_readers(call, &(cumo_overwrite){storage, layout, NULL, cumo_is_crowded(storage)});
}

/* Neighbouring readers with one layout, as in x * x, will share a copy. */
static bool
is_mostly_unread(const cumo_storage *storage)
{
    double allowance = (double)cumo_storage_bytes(storage) / CUMO_ABANDONED_SHARE;
    for (const cumo_operand *reader = storage->readers; reader && allowance >= 0; reader = reader->next_reader) {
        if (!reader->next_reader || reader->next_reader->layout != reader->layout)
            allowance -= cumo_cost_of_part(reader);
    }
    return allowance >= 0;
}

static bool
detach_readers(cumo_call *call, cumo_storage *storage)
{
    if (!cumo_call_claim(call, &storage->claim)) return false;
    cumo_operand **readers = cumo_scratch(call, (size_t)storage->reader_count * sizeof(cumo_operand *));
    if (!readers) return false;
    int64_t count = 0;
    for (cumo_operand *reader = storage->readers; reader; reader = reader->next_reader) {
        if (!hold_reader(call, reader)) return false;
        readers[count++] = reader;
    }
    return save_parts(call, readers, count, CUMO_FLUSH_MEMORY);
}

bool
cumo_release_abandoned_storage(cumo_call *call)
{
    size_t first_loan = call->loan_count;
    for (cumo_storage *storage; (storage = cumo_borrow(call, cumo_storage_first_abandoned()));) {
        if (call->keeps_lock && storage->block) break; /* A device's copy may have to be compiled. */
        if (is_mostly_unread(storage)) (void)detach_readers(call, storage);
        cumo_return_loans(call, first_loan + 1);
        if (call->error.kind == CUMO_ERROR_INTERRUPTED) return false;

        /* This only saves memory, so it waits for no other thread, and a reader fails where it is needed. */
        bool is_in_use = call->error.kind == CUMO_ERROR_BUSY;
        call->error.kind = CUMO_OK;
        if (is_in_use) break;
        cumo_storage_dismiss_abandoned(storage);
        cumo_return_loans(call, first_loan);
    }
    return true;
}
