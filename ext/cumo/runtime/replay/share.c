/* Lets temporaries whose lives do not overlap share memory, and finds which commands must wait for which. */
#include <stdlib.h>
#include <string.h>

#include "runtime/replay/replay.h"

/* Sharing makes a command wait for the memory's last users. That is worth it if it waits for them anyway, if they are
 * long past, or if the memory is so large that its kernels fill the card alone. */
#define HORIZON 64
#define LARGE_BYTES CUMO_MIB(8)
#define LARGE_POINTS (1 << 22)
#define MOST_WASTE 4 /* A slot takes no memory that is more than this many times its size. */
#define SEARCHED 256 /* Of the memory that was freed last. */

/* A cell's users: its last writer, and the readers since. */
typedef struct {
    int writer;
    cumo_reference *readers;
} users;

typedef struct {
    cumo_call *call;
    cumo_replay *replay;
    cumo_slot *slots;
    users *users;
    uint64_t *ancestors; /* For each command, a bit for each of the HORIZON before it that it waits for. */
    int *free, free_count;
    int last_large;
} sharing;

static int
home_of(const sharing *s, int slot)
{
    return (int)(cumo_replay_cell(s->replay, slot) - s->replay->cells);
}

static bool
waits_for(const sharing *s, const cumo_command *command, int earlier)
{
    int distance = command->number - earlier;
    return earlier < 0 || distance == 0 || (distance <= HORIZON && s->ancestors[command->number] >> (distance - 1) & 1);
}

static bool
depend(const sharing *s, cumo_command *command, int earlier)
{
    if (waits_for(s, command, earlier)) return true;
    int *entry = cumo_list_add(s->call, &command->dependencies);
    if (!entry) return false;
    *entry = earlier;
    int distance = command->number - earlier;
    if (distance <= HORIZON) s->ancestors[command->number] |= (s->ancestors[earlier] << 1 | 1) << (distance - 1);
    return true;
}

static bool
depend_on_users(const sharing *s, cumo_command *command, const cumo_reference *reference)
{
    const users *earlier = &s->users[home_of(s, reference->slot)];
    for (const cumo_reference *reader = earlier->readers; reference->writes && reader; reader = reader->next) {
        if (!depend(s, command, reader->command->number)) return false;
    }
    return depend(s, command, earlier->writer);
}

static bool
is_past(const sharing *s, const cumo_command *command, int earlier)
{
    return command->number - earlier > HORIZON || waits_for(s, command, earlier);
}

static bool
is_idle(const sharing *s, const cumo_command *command, int cell)
{
    for (const cumo_reference *reader = s->users[cell].readers; reader; reader = reader->next) {
        if (!is_past(s, command, reader->command->number)) return false;
    }
    return is_past(s, command, s->users[cell].writer);
}

/* Memory may grow to fit, since it has no offset yet. A result's own size is fixed, so it takes in what is no larger.
 */
static void
find_memory(sharing *s, const cumo_command *command, int slot)
{
    size_t bytes = s->slots[slot].bytes;
    bool is_result = s->slots[slot].role == CUMO_SLOT_RESULT;
    if (is_result && bytes < LARGE_BYTES) return;
    int best = -1;
    size_t least_difference = SIZE_MAX;
    for (int i = s->free_count - 1; i >= 0 && i >= s->free_count - SEARCHED; i--) {
        size_t own = s->slots[s->free[i]].bytes;
        size_t difference = own > bytes ? own - bytes : bytes - own;
        bool fits = own <= (is_result ? 1 : MOST_WASTE) * bytes && MOST_WASTE * own >= bytes;
        if (!fits || difference >= least_difference || (bytes < LARGE_BYTES && !is_idle(s, command, s->free[i])))
            continue;
        best = i;
        least_difference = difference;
    }
    if (best < 0) return;

    int cell = s->free[best];
    memmove(&s->free[best], &s->free[best + 1], (size_t)(--s->free_count - best) * sizeof *s->free);
    if (is_result) {
        s->replay->cells[cell].home = slot;
        s->users[slot] = s->users[cell];
    } else {
        s->replay->cells[slot].home = cell;
        if (s->slots[cell].bytes < bytes) s->slots[cell].bytes = bytes;
    }
}

static bool
needs_memory(const sharing *s, int slot)
{
    cumo_slot_role role = s->slots[home_of(s, slot)].role;
    return !s->replay->cells[slot].is_used && (role == CUMO_SLOT_TEMPORARY || role == CUMO_SLOT_RESULT);
}

static int
compare_numbers(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void
drop_repeated_dependencies(cumo_command *command)
{
    int *numbers = command->dependencies.items;
    if (!numbers) return;
    qsort(numbers, (size_t)command->dependencies.count, sizeof *numbers, compare_numbers);
    int kept = 1;
    for (int i = 1; i < command->dependencies.count; i++) {
        if (numbers[i] != numbers[kept - 1]) numbers[kept++] = numbers[i];
    }
    command->dependencies.count = kept;
}

static void
become_user(sharing *s, cumo_command *command, cumo_reference *reference)
{
    int cell = home_of(s, reference->slot);
    users *own = &s->users[cell];
    if (reference->writes) {
        *own = (users){command->number, NULL};
    } else if (own->writer != command->number && !(own->readers && own->readers->command == command)) {
        reference->next = own->readers;
        own->readers = reference;
    }
}

/* Two such commands would only get in each other's way. */
static bool
fills_card(const sharing *s, const cumo_command *command)
{
    CUMO_EACH (reference, command->references) {
        const cumo_slot *slot = &s->slots[reference->slot];
        if (slot->bytes >= 2 * LARGE_BYTES &&
            (command->kind != CUMO_COMMAND_KERNEL || command->job.kernel.programs[0]->size >= LARGE_POINTS))
            return true;
    }
    return false;
}

static bool
place(sharing *s, cumo_command *command, const cumo_lifetime *lives, bool *is_freed)
{
    s->ancestors[command->number] = 0;
    if (fills_card(s, command)) {
        if (!depend(s, command, s->last_large)) return false;
        s->last_large = command->number;
    }
    CUMO_EACH (reference, command->references) {
        if (!needs_memory(s, reference->slot) && !depend_on_users(s, command, reference)) return false;
    }
    CUMO_EACH (reference, command->references) {
        bool is_new = needs_memory(s, reference->slot);
        s->replay->cells[reference->slot].is_used = true;
        if (!is_new) continue;
        find_memory(s, command, reference->slot);
        if (!depend_on_users(s, command, &(cumo_reference){.slot = reference->slot, .writes = true})) return false;
    }
    drop_repeated_dependencies(command);
    CUMO_EACH (reference, command->references) {
        int slot = reference->slot;
        int cell = home_of(s, slot);
        become_user(s, command, reference);
        if (lives[slot].last != command->number || is_freed[slot] || s->slots[cell].role != CUMO_SLOT_TEMPORARY)
            continue;
        is_freed[slot] = true;
        s->free[s->free_count++] = cell;
    }
    return true;
}

bool
cumo_replay_share_memory(cumo_call *call, cumo_replay *replay, const cumo_lifetime *lives)
{
    cumo_tape *tape = &replay->tape;
    size_t count = (size_t)tape->slots.count;
    sharing s = {call,
                 replay,
                 tape->slots.items,
                 .users = cumo_scratch(call, count * sizeof(users)),
                 .ancestors = cumo_scratch(call, (size_t)tape->commands.count * sizeof(uint64_t)),
                 .free = cumo_scratch(call, count * sizeof(int)),
                 .last_large = -1};
    bool *is_freed = cumo_scratch(call, count);
    if (!s.users || !s.ancestors || !s.free || !is_freed) return false;
    memset(is_freed, 0, count);
    for (size_t i = 0; i < count; i++) s.users[i] = (users){-1, NULL};
    CUMO_EACH (command, tape->commands) {
        if (!place(&s, *command, lives, is_freed)) return false;
    }
    return true;
}
