/* Takes from a tape what knowing all of it shows to be needless: work that nothing reads, copies of constants, and
 * copies of an input's new values back into it. */
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "kernel/dead_code.h"
#include "runtime/replay/replay.h"

static bool
is_needed(const cumo_command *command, const bool *needed)
{
    CUMO_EACH (reference, command->references) {
        if (reference->writes && needed[reference->slot]) return true;
    }
    return command->is_effect || command->kind == CUMO_COMMAND_CHECK;
}

static bool
lies_in(const void *field, const void *start, size_t bytes)
{
    return (uintptr_t)field - (uintptr_t)start < bytes;
}

/* Makes the command's references follow the program's accesses. Without `numbers`, all of the program has gone. */
static void
follow_accesses(cumo_command *command, cumo_program *program, const int *numbers)
{
    int kept = 0;
    CUMO_EACH (reference, command->references) {
        if (!numbers && lies_in((const void *)reference->field, program, sizeof *program)) continue;
        if (numbers && lies_in((const void *)reference->field, program->accesses, sizeof program->accesses)) {
            int number = numbers[((char *)reference->field - (char *)program->accesses) / sizeof *program->accesses];
            if (number < 0) continue;
            reference->field = &program->accesses[number].data;
        }
        command->references.items[kept++] = *reference;
    }
    command->references.count = kept;
}

/* The scheduler stores what may be wanted later. The first phase leads the others, so it stays even if it is idle. */
static void
drop_dead_stores(cumo_command *command, bool *needed)
{
    cumo_phases *phases = &command->job.kernel;
    for (int phase = phases->count - 1; phase >= 0; phase--) {
        cumo_program *program = (cumo_program *)phases->programs[phase];
        bool is_dead[CUMO_MAX_ACCESSES] = {false};
        int numbers[CUMO_MAX_ACCESSES];
        int live = 0;
        for (int i = 0; i < program->access_count; i++) {
            if (!cumo_program_stores(program, i)) continue;
            is_dead[i] = !needed[cumo_tape_slot_at(program->accesses[i].data)];
            live += !is_dead[i];
        }
        if (live == 0 && phase > 0) {
            follow_accesses(command, program, NULL);
            free(program);
            for (int i = phase + 1; i < phases->count; i++) phases->programs[i - 1] = phases->programs[i];
            phases->count--;
            continue;
        }
        if (live > 0) cumo_program_drop_stores(program, is_dead, numbers);
        if (live > 0) follow_accesses(command, program, numbers);
        for (int i = 0; i < program->access_count; i++) {
            if (program->accesses[i].data) needed[cumo_tape_slot_at(program->accesses[i].data)] = true;
        }
    }
}

/* A slot that only ever holds a constant becomes another name for it. Nothing then needs the copy. */
static bool
drop_dead_commands(cumo_call *call, cumo_replay *replay, const cumo_write_back *writes, int count)
{
    cumo_tape *tape = &replay->tape;
    bool *needed = cumo_scratch(call, (size_t)tape->slots.count);
    if (!needed) return false;
    for (int i = 0; i < tape->slots.count; i++) needed[i] = tape->slots.items[i].role >= CUMO_SLOT_INPUT;
    for (int i = 0; i < count; i++) needed[writes[i].slot] = true;
    for (int i = 0; i < tape->slots.count; i++) {
        if (!needed[i] && tape->slots.items[i].source >= 0) replay->cells[i].home = tape->slots.items[i].source;
    }

    cumo_command **commands = tape->commands.items;
    int first = tape->commands.count;
    for (int i = first - 1; i >= 0; i--) {
        if (!is_needed(commands[i], needed)) {
            cumo_command_free(commands[i]);
            continue;
        }
        if (commands[i]->kind == CUMO_COMMAND_KERNEL) drop_dead_stores(commands[i], needed);
        CUMO_EACH (reference, commands[i]->references) {
            needed[reference->slot] = false; /* If it is another name, it is the constant that is needed. */
            reference->slot = replay->cells[reference->slot].home;
            needed[reference->slot] = true;
        }
        commands[--first] = commands[i];
    }
    tape->commands.count -= first;
    if (first > 0)
        memmove((void *)commands, (void *)(commands + first), (size_t)tape->commands.count * sizeof(cumo_command *));
    return true;
}

static void
find_lifetimes(const cumo_tape *tape, cumo_lifetime *lives)
{
    for (int i = 0; i < tape->slots.count; i++) lives[i] = (cumo_lifetime){-1, -1};
    for (int i = 0; i < tape->commands.count; i++) {
        tape->commands.items[i]->number = i;
        CUMO_EACH (reference, tape->commands.items[i]->references) {
            if (lives[reference->slot].first < 0) lives[reference->slot].first = i;
            lives[reference->slot].last = i;
        }
    }
}

static bool
is_in(const cumo_program *program, const cumo_instruction *instruction, int slot)
{
    bool accesses = instruction->op == CUMO_OP_LOAD || instruction->op == CUMO_OP_STORE;
    return accesses && cumo_tape_slot_at(program->accesses[instruction->slot].data) == slot;
}

static bool
coincide(const cumo_access *a, const cumo_access *b)
{
    return a->pattern == b->pattern && a->offset == b->offset && a->dtype == b->dtype;
}

/* Whether the kernel may store `fresh` over `old`. It must load only the element that it replaces, and be done with
 * that by the time it has the new one, since the CPU loads and stores without copying. */
static bool
can_store_over(const cumo_command *command, int fresh, int old)
{
    const cumo_program *program = command->job.kernel.programs[0];
    if (command->job.kernel.count > 1 || cumo_program_reduces(program)) return false;
    CUMO_EACH (reference, command->references) {
        if (reference->slot == old && reference->writes) return false;
    }

    const cumo_instruction *code = program->map.instructions;
    const cumo_instruction *end = code + program->map.length;
    const cumo_instruction *store = NULL;
    for (const cumo_instruction *i = code; i < end; i++) {
        if (i->op == CUMO_OP_LOOP || (is_in(program, i, fresh) && (store || i->op == CUMO_OP_LOAD))) return false;
        if (is_in(program, i, fresh)) store = i;
    }
    for (const cumo_instruction *i = code; store && i < end; i++) {
        if (is_in(program, i, old) && !coincide(&program->accesses[i->slot], &program->accesses[store->slot]))
            return false;
        for (int j = 0; i > code + store->operands[0] && i != store && j < cumo_op_arity(i->op); j++) {
            if (is_in(program, &code[i->operands[j]], old)) return false;
        }
    }
    return store != NULL;
}

/* Libraries may count on memory that is better aligned than an input's. */
static bool
can_take_place_of(const cumo_tape *tape, const cumo_lifetime *lives, int fresh, int input)
{
    int first = lives[fresh].first;
    if (first < 0 || lives[input].last > first || tape->slots.items[fresh].writers > 1) return false;
    const cumo_command *writer = tape->commands.items[first];
    return writer->kind == CUMO_COMMAND_KERNEL && (lives[input].last < first || can_store_over(writer, fresh, input));
}

bool
cumo_replay_prune(cumo_call *call, cumo_replay *replay, const cumo_write_back *writes, int count, cumo_lifetime *lives)
{
    cumo_tape *tape = &replay->tape;
    if (!drop_dead_commands(call, replay, writes, count)) return false;
    find_lifetimes(tape, lives);
    for (const cumo_write_back *write = writes; write < writes + count; write++) {
        if (can_take_place_of(tape, lives, write->slot, write->input)) {
            replay->cells[write->slot].home = write->input;
        } else if (!cumo_tape_add_copy(call, write->input, write->slot, write->bytes)) {
            return false;
        }
    }
    find_lifetimes(tape, lives);
    return true;
}
