#include "runtime/replay/replay.h"

#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/threads/fork.h"
#include "runtime/explain.h"

#define ALIGNMENT 256

static cumo_replay *newest_keeper;
static size_t kept_bytes;

/* Points each reference at its cell, and lists it there. */
static void
link_references(cumo_replay *replay)
{
    cumo_tape *tape = &replay->tape;
    for (int i = 0; i < tape->slots.count; i++) replay->cells[i].is_used = false;
    replay->first_write = tape->commands.count;
    CUMO_EACH (command, tape->commands) {
        replay->has_effects |= (*command)->is_effect;
        if ((*command)->is_effect) replay->first_write = (int)cumo_min(replay->first_write, (*command)->number);
        CUMO_EACH (reference, (*command)->references) {
            cumo_cell *cell = cumo_replay_cell(replay, reference->slot);
            cumo_slot_role role = tape->slots.items[cell - replay->cells].role;
            reference->next = cell->references;
            cell->references = reference;
            cell->is_used = true;
            cell->is_written |= reference->writes;
            (*command)->moves |= role == CUMO_SLOT_RESULT;
            if (role == CUMO_SLOT_INPUT && reference->writes)
                replay->first_write = (int)cumo_min(replay->first_write, (*command)->number);
        }
    }
}

/* A job counts by the words of its largest operand. */
static int64_t
count_elements(const cumo_tape *tape, const cumo_command *command)
{
    int64_t most = 0;
    if (command->kind == CUMO_COMMAND_KERNEL) {
        for (int i = 0; i < command->job.kernel.count; i++)
            most = cumo_max(most, command->job.kernel.programs[i]->size);
        return most;
    }
    bool multiplies_halves = command->kind == CUMO_COMMAND_PRODUCT && cumo_dtype_is_half(command->job.product.dtype);
    if (multiplies_halves || command->kind == CUMO_COMMAND_NEURAL || command->kind == CUMO_COMMAND_LAUNCH)
        return INT64_MAX;
    CUMO_EACH (reference, command->references)
        most = cumo_max(most, (int64_t)(tape->slots.items[reference->slot].bytes / 4));
    return most;
}

static size_t
lay_out(cumo_replay *replay, cumo_slot_role role)
{
    size_t bytes = 0;
    for (int i = 0; i < replay->tape.slots.count; i++) {
        const cumo_slot *slot = &replay->tape.slots.items[i];
        if (slot->role != role || !replay->cells[i].is_used) continue;
        replay->cells[i].offset = bytes;
        bytes += (slot->bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    }
    return bytes;
}

static bool
gather_constants(cumo_call *call, cumo_replay *replay)
{
    size_t bytes = lay_out(replay, CUMO_SLOT_CONSTANT);
    if (bytes == 0) return true;
    cumo_storage *storage = cumo_storage_new(call, CUMO_UINT8, (int64_t)bytes);
    char *memory = storage ? cumo_storage_reserve(call, storage, CUMO_HOST) : NULL;
    if (!memory) return false;
    memset(memory, 0, bytes);
    for (int i = 0; i < replay->tape.slots.count; i++) {
        cumo_slot *slot = &replay->tape.slots.items[i];
        if (slot->constant && replay->cells[i].is_used)
            memcpy(memory + replay->cells[i].offset, slot->constant, slot->bytes);
        free(slot->constant);
        slot->constant = NULL;
    }
    cumo_storage_wrote(storage, CUMO_HOST);
    replay->constants = cumo_retain(storage);
    return true;
}

bool
cumo_replay_plan(cumo_call *call, cumo_replay *replay, const cumo_write_back *writes, int count)
{
    int slots = replay->tape.slots.count;
    cumo_lifetime *lives = cumo_scratch(call, (size_t)slots * sizeof *lives);
    replay->cells = lives ? calloc((size_t)slots + 1, sizeof *replay->cells) : NULL;
    if (!replay->cells) return cumo_fail(call, CUMO_ERROR_HOST_MEMORY, "out of host memory for a compiled block");
    for (int i = 0; i < slots; i++) replay->cells[i].home = i;
    if (!cumo_replay_prune(call, replay, writes, count, lives) || !cumo_replay_share_memory(call, replay, lives))
        return false;
    link_references(replay);
    CUMO_EACH (command, replay->tape.commands)
        replay->most_elements = cumo_max(replay->most_elements, count_elements(&replay->tape, *command));
    replay->temporary_bytes = lay_out(replay, CUMO_SLOT_TEMPORARY);
    return gather_constants(call, replay);
}

static void
drop_batches(cumo_replay *replay)
{
    CUMO_EACH (batch, replay->batches) {
        if (batch->graph && !cumo_devices_are_lost) replay->graphs->destroy(batch->graph);
    }
    replay->batches.count = 0;
}

/* Returns the temporaries, which the caller releases. */
static cumo_storage *
stop_keeping(cumo_replay *replay)
{
    cumo_storage *temporaries = replay->temporaries;
    if (!temporaries) return NULL;
    *replay->link = replay->older;
    if (replay->older) replay->older->link = replay->link;
    kept_bytes -= replay->temporary_bytes;
    replay->temporaries = NULL;
    return temporaries;
}

void
cumo_replay_trim(void)
{
    while (newest_keeper) cumo_release(stop_keeping(newest_keeper));
}

/* Those that have waited longest for another run make room. */
static void
keep(cumo_replay *replay, cumo_storage *temporaries)
{
    if (replay->temporary_bytes > CUMO_KEPT_REPLAY_BYTES) return;
    while (kept_bytes + replay->temporary_bytes > CUMO_ALL_KEPT_REPLAY_BYTES) {
        cumo_replay *oldest = newest_keeper;
        while (oldest->older) oldest = oldest->older;
        cumo_release(stop_keeping(oldest));
    }
    replay->temporaries = cumo_retain(temporaries);
    replay->older = newest_keeper;
    replay->link = &newest_keeper;
    if (newest_keeper) newest_keeper->link = &replay->older;
    newest_keeper = replay;
    kept_bytes += replay->temporary_bytes;
}

/* While it runs, the temporaries are the call's alone: an interrupt may leave a routine running in them. */
static cumo_storage *
borrow_temporaries(cumo_call *call, cumo_replay *replay)
{
    if (!replay->temporaries) return cumo_storage_new(call, CUMO_UINT8, (int64_t)replay->temporary_bytes);
    cumo_storage *temporaries = cumo_borrow(call, replay->temporaries);
    if (temporaries) cumo_release(stop_keeping(replay));
    return temporaries;
}

static void
bind(cumo_replay *replay, char *constants, char *temporaries)
{
    for (int i = 0; i < replay->tape.slots.count; i++) {
        cumo_cell *cell = &replay->cells[i];
        cumo_slot_role role = replay->tape.slots.items[i].role;
        if (!cell->is_used) continue;
        if (role < CUMO_SLOT_INPUT)
            cell->address = (role == CUMO_SLOT_CONSTANT ? constants : temporaries) + cell->offset;
        if (role == CUMO_SLOT_INPUT && replay->batches.count > 0 && cell->address != replay->cells[cell->twin].address)
            drop_batches(replay);
        if (cell->address == cell->bound) continue;
        for (cumo_reference *reference = cell->references; reference; reference = reference->next) {
            cumo_command *command = reference->command;
            *reference->field = cell->address + reference->offset;
            command->has_changed = true;
            if (!cell->bound || command->moves || command->kind == CUMO_COMMAND_KERNEL ||
                command->kind == CUMO_COMMAND_LAUNCH)
                continue;

            /* A graph holds a library's addresses for good. Temporaries that were given back will stay put again. */
            command->moves = role >= CUMO_SLOT_INPUT || replay->temporary_bytes > CUMO_KEPT_REPLAY_BYTES;
            drop_batches(replay);
        }
        cell->bound = cell->address;
    }
}

/* A graph's kernel may load two inputs that have one address only once, so it serves only while they stay together. */
static void
find_twins(cumo_replay *replay)
{
    for (int i = 0; i < replay->tape.slots.count; i++) {
        cumo_cell *cell = &replay->cells[i];
        if (!cell->is_used || replay->tape.slots.items[i].role != CUMO_SLOT_INPUT) continue;
        cell->twin = 0;
        while (!replay->cells[cell->twin].is_used || replay->cells[cell->twin].address != cell->address) cell->twin++;
    }
}

static bool
make_batches(cumo_call *call, cumo_replay *replay, int place)
{
    cumo_command *const *commands = replay->tape.commands.items;
    int count = replay->tape.commands.count;
    find_twins(replay);
    for (int i = 0; i < count; i++) {
        if (commands[i]->kind == CUMO_COMMAND_KERNEL)
            cumo_plain_backend_at(place)->expect(call, place, &commands[i]->job.kernel);
    }
    for (int first = 0, end; first < count; first = end) {
        bool accepts = true;
        for (end = first; end < count; end++) {
            if (!replay->graphs->accepts(call, place, commands[end], &accepts)) return false;
            if (!accepts) break;
        }
        cumo_command_batch *batch = cumo_list_add(call, &replay->batches);
        if (!batch) return false;
        *batch = (cumo_command_batch){first, .count = (int)cumo_max(end - first, 1)};
        if (end > first) batch->graph = replay->graphs->make(call, place, commands + first, batch->count);
        if (end > first && !batch->graph) return false;
        end = first + batch->count;
    }
    return true;
}

static bool
run_batch(cumo_call *call, cumo_replay *replay, const cumo_command_batch *batch, int place)
{
    cumo_command *const *commands = replay->tape.commands.items + batch->first;
    bool writes = batch->first + batch->count > replay->first_write;
    if (batch->graph && !cumo_is_profiling()) {
        if (!replay->graphs->run(call, batch->graph)) return false;
        call->is_committed |= writes;
        return true;
    }
    for (int i = 0; i < batch->count; i++) {
        call->is_committed |= batch->first + i >= replay->first_write;
        if (!cumo_command_run(call, place, commands[i])) {
            /* A kernel takes its memory before it writes, so the first one leaves the call free to start again. */
            if (batch->first + i == replay->first_write && cumo_error_lacks_memory(&call->error) &&
                commands[i]->kind == CUMO_COMMAND_KERNEL)
                call->is_committed = false;
            return false;
        }
        if (cumo_is_explaining()) cumo_explain_command(call, commands[i], replay->tape.slots.items);
    }
    return true;
}

static bool
run_batches(cumo_call *call, cumo_replay *replay, int place)
{
    replay->graphs = cumo_plain_backend_at(place)->graphs;
    if (!replay->graphs)
        return run_batch(call, replay, &(cumo_command_batch){.count = replay->tape.commands.count}, place);
    if (replay->batches.count == 0 && !make_batches(call, replay, place)) return drop_batches(replay), false;
    CUMO_EACH (batch, replay->batches) {
        if (!run_batch(call, replay, batch, place)) return false;
    }
    return true;
}

static bool
prepare_effects(cumo_call *call, const cumo_replay *replay, int place)
{
    CUMO_EACH (command, replay->tape.commands) {
        if ((*command)->is_effect && !cumo_command_prepare(call, place, *command)) return false;
    }
    return true;
}

bool
cumo_replay_run(cumo_call *call, cumo_replay *replay, int place)
{
    char *constants = NULL;
    char *memory = NULL;
    cumo_storage *temporaries = NULL;
    if (replay->has_effects && !prepare_effects(call, replay, place)) return false;
    if (replay->constants) {
        constants = cumo_borrow(call, replay->constants) ? cumo_storage_read(call, replay->constants, place) : NULL;
        if (!constants) return false;
    }
    if (replay->temporary_bytes > 0) {
        temporaries = borrow_temporaries(call, replay);
        memory = temporaries ? cumo_storage_reserve(call, temporaries, place) : NULL;
        if (!memory) return false;
    }
    bind(replay, constants, memory);
    call->may_collect = false;
    call->flow.source_count = 0; /* Each command names its own. */
    if (run_batches(call, replay, place)) {
        if (temporaries) keep(replay, temporaries);
        return true;
    }
    if (call->is_committed &&
        (cumo_error_lacks_memory(&call->error) || call->error.kind >= CUMO_ERROR_COLLECTION_DUE)) {
        cumo_error cause = call->error;
        call->error.kind = CUMO_OK;
        cumo_fail(call, CUMO_ERROR_RUNTIME, "a compiled block has made only some of its writes: %s", cause.message);
    }
    return false;
}

void
cumo_replay_clear(cumo_replay *replay)
{
    drop_batches(replay);
    cumo_release(stop_keeping(replay));
    cumo_release(replay->constants);
    cumo_tape_clear(&replay->tape);
    free(replay->batches.items);
    free(replay->cells);
}
