#include "backend/tape.h"

#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"

/* No real address has the mark, so a mistaken use of one of these faults at once. */
#define MARK ((uintptr_t)1 << 62)
#define OFFSET_BITS 42
#define MOST_SLOTS (1 << 20)

static void *
address_of(int slot)
{
    return (void *)(MARK | (uintptr_t)slot << OFFSET_BITS);
}

int
cumo_tape_slot_at(const void *address)
{
    return (int)(((uintptr_t)address & ~MARK) >> OFFSET_BITS);
}

static bool
lack_memory(cumo_call *call)
{
    return cumo_fail(call, CUMO_ERROR_HOST_MEMORY, "out of host memory for a compiled block");
}

static bool
has_room(cumo_call *call)
{
    const cumo_tape *tape = call->tape;
    if (!tape) return cumo_fail_escaped(call);
    return (tape->commands.count < CUMO_MOST_COMMANDS && tape->slots.count < MOST_SLOTS) ||
           cumo_fail(
               call, CUMO_ERROR_TRACE,
               "a compiled block has at most %d kernels: compile one round of its loop, and call that in the loop",
               CUMO_MOST_COMMANDS);
}

void *
cumo_tape_add_slot(cumo_call *call, size_t bytes)
{
    if (bytes >> OFFSET_BITS != 0)
        return cumo_fail_null(call, CUMO_ERROR_RANGE, "a compiled block cannot hold an array of %zu bytes", bytes);
    cumo_slot *slot = has_room(call) ? cumo_list_add(call, &call->tape->slots) : NULL;
    if (!slot) return NULL;
    *slot = (cumo_slot){.bytes = bytes, .source = -1};
    return address_of(call->tape->slots.count - 1);
}

/* A field that is NULL needs none. */
static bool
add_reference(cumo_call *call, cumo_command *command, const void *field, bool writes, bool fills)
{
    uintptr_t address = (uintptr_t) * (void *const *)field;
    if (!address) return true;
    int slot = cumo_tape_slot_at(*(void *const *)field);
    if (!(address & MARK) || slot >= call->tape->slots.count) return cumo_fail_escaped(call);
    cumo_reference *reference = cumo_list_add(call, &command->references);
    if (!reference) return false;
    *reference =
        (cumo_reference){(void **)field, slot, address - (uintptr_t)address_of(slot), writes, command, .fills = fills};
    return true;
}

static bool
add_references(cumo_call *call, cumo_command *command, const cumo_program *program)
{
    for (int i = 0; i < program->access_count; i++) {
        const void *field = (const void *)&program->accesses[i].data;
        if (!add_reference(call, command, field, cumo_program_stores(program, i), false)) return false;
    }
    for (int i = 0; i < program->pattern_count; i++) {
        for (int axis = 0; axis < program->rank; axis++) {
            const void *field = (const void *)&program->patterns[i][axis].table;
            if (!add_reference(call, command, field, false, false)) return false;
        }
    }
    return true;
}

static cumo_command *
new_command(cumo_call *call, cumo_command_kind kind, size_t job_bytes)
{
    size_t bytes = (size_t)cumo_max(sizeof(cumo_command), (int64_t)(offsetof(cumo_command, job) + job_bytes));
    cumo_command *command = has_room(call) ? calloc(1, bytes) : NULL;
    if (!command) return lack_memory(call), NULL;
    command->kind = kind;
    command->allows_tf32 = call->allows_tf32;
    command->origin = call->origin;
    if (call->authors) command->authors = *call->authors;
    return command;
}

/* Takes the command, whose job and references are filled in unless the call has failed. */
static bool
add(cumo_call *call, cumo_command *command)
{
    cumo_tape *tape = call->tape;
    cumo_command **entry = call->error.kind == CUMO_OK ? cumo_list_add(call, &tape->commands) : NULL;
    if (!entry) return cumo_command_free(command), false;
    *entry = command;
    CUMO_EACH (reference, command->references) {
        if (!reference->writes) continue;
        tape->slots.items[reference->slot].writers++;
        tape->slots.items[reference->slot].source = -1;
    }
    return true;
}

void
cumo_tape_add_fact(cumo_call *call, cumo_fact fact, const void *stored)
{
    cumo_command *command = call->tape->commands.items[call->tape->commands.count - 1];
    cumo_command_fact *entry = cumo_list_add(call, &command->facts);
    if (entry) *entry = (cumo_command_fact){fact, stored ? cumo_tape_slot_at(stored) : -1};
    if (!entry) call->error.kind = CUMO_OK;
}

static void
describe_store(cumo_call *call, const void *target, cumo_dtype dtype, int64_t size)
{
    cumo_fact store = {CUMO_FACT_STORE, size, "immediate", call->origin, call->origin, .dtype = dtype};
    cumo_tape_add_fact(call, store, target);
}

static bool
run_phases(cumo_call *call, int place, const cumo_phases *phases)
{
    cumo_command *command = new_command(call, CUMO_COMMAND_KERNEL, 0);
    if (!command) return false;
    cumo_phases *own = &command->job.kernel;
    own->rows = phases->rows;
    for (; own->count < phases->count && call->error.kind == CUMO_OK; own->count++) {
        const cumo_program *program = own->programs[own->count] = cumo_program_duplicate(phases->programs[own->count]);
        if (!program || !add_references(call, command, program)) lack_memory(call);
    }
    return add(call, command);
}

static bool
run(cumo_call *call, int place, const cumo_program *program)
{
    return run_phases(call, place, &(cumo_phases){.count = 1, .rows = 1, .programs = {program}});
}

/* For the tape's own kernels, whose last access is their only store. */
static bool
add_kernel(cumo_call *call, const cumo_program *program, const char *op)
{
    if (!run(call, CUMO_TRACED, program)) return false;
    const cumo_access *store = &program->accesses[program->access_count - 1];
    cumo_tape_add_fact(call, (cumo_fact){CUMO_FACT_OP, .name = op, .origin = call->origin}, NULL);
    describe_store(call, store->data, store->dtype, program->size);
    return true;
}

static bool
add_copy_of_bytes(cumo_call *call, void *target, int source, size_t bytes)
{
    cumo_program program;
    cumo_program_start_run(&program, (int64_t)bytes);
    program.accesses[program.access_count++] = (cumo_access){.dtype = CUMO_UINT8, .data = address_of(source)};
    program.accesses[program.access_count++] = (cumo_access){.dtype = CUMO_UINT8, .data = target};
    cumo_emit_store(&program.map, 1, cumo_emit_load(&program.map, 0, CUMO_UINT8));
    return add_kernel(call, &program, "copy");
}

bool
cumo_tape_add_copy(cumo_call *call, int target, int source, size_t bytes)
{
    return add_copy_of_bytes(call, address_of(target), source, bytes);
}

static bool
upload(cumo_call *call, int place, void *target, const void *source, size_t bytes)
{
    void *address = cumo_tape_add_slot(call, bytes);
    if (!address) return false;
    int number = cumo_tape_slot_at(address);
    cumo_slot *slots = call->tape->slots.items;
    slots[number].constant = malloc(bytes);
    if (!slots[number].constant) return lack_memory(call);
    slots[number].role = CUMO_SLOT_CONSTANT;
    memcpy(slots[number].constant, source, bytes);
    if (!add_copy_of_bytes(call, target, number, bytes)) return false;

    cumo_slot *filled = &slots[cumo_tape_slot_at(target)];
    if (filled->writers == 1 && target == address_of(cumo_tape_slot_at(target))) filled->source = number;
    return true;
}

/* A table of segments holds addresses, which change from run to run. So each segment becomes a kernel. */
static bool
add_join(cumo_call *call, const cumo_join *job)
{
    const cumo_segment *segments = job->segments;
    cumo_dtype written = job->dtype == CUMO_BIT ? CUMO_UINT8 : job->dtype;
    for (const cumo_segment *own = segments; own < segments + job->segment_count; own++) {
        int64_t length = (own + 1 < segments + job->segment_count ? own[1].start : job->length) - own->start;
        cumo_program program;
        cumo_program_start_run(&program, job->rows * length);
        program.rank = program.kept_rank = program.pattern_count = program.access_count = 2;
        program.extents[0] = job->rows;
        program.extents[1] = length;
        program.reach = cumo_max(job->rows * job->length,
                                 own->offset + job->rows * llabs(own->row_stride) + length * llabs(own->stride));
        program.patterns[0][0] = (cumo_step){.stride = own->row_stride};
        program.patterns[0][1] = (cumo_step){.stride = own->stride};
        program.patterns[1][0] = (cumo_step){.stride = job->length};
        program.patterns[1][1] = (cumo_step){.stride = 1};
        program.accesses[0] = (cumo_access){job->dtype, 0, (void *)own->data, .offset = own->offset};
        program.accesses[1] = (cumo_access){written, 1, job->result, .offset = own->start};
        cumo_code *code = &program.map;
        cumo_emit_store(code, 1, cumo_emit_cast(code, cumo_emit_load(code, 0, job->dtype), written));
        if (!add_kernel(call, &program, "join")) return false;
    }
    return true;
}

bool
cumo_tape_add_job(cumo_call *call, const cumo_traced_job *job)
{
    if (job->primitive == CUMO_PRIMITIVE_JOIN) return add_join(call, job->description);
    cumo_command *command = new_command(call, (cumo_command_kind)job->primitive, job->description_bytes);
    if (!command) return false;
    command->is_effect = job->is_effect;
    char *description = memcpy((char *)command + offsetof(cumo_command, job), job->description, job->description_bytes);
    const cumo_job_field *end = job->fields + job->field_count;
    for (const cumo_job_field *field = job->fields; field < end; field++) {
        if (!add_reference(call, command, description + field->offset, field->writes, field->fills)) break;
    }
    if (!add(call, command)) return false;
    for (const cumo_job_field *field = job->fields; field < end; field++) {
        if (field->writes) describe_store(call, *(void **)(description + field->offset), field->dtype, field->size);
    }
    return true;
}

cumo_command *
cumo_tape_add_number(cumo_call *call, void *target, cumo_dtype dtype)
{
    cumo_program program;
    cumo_program_start_run(&program, 1);
    program.accesses[program.access_count++] = (cumo_access){.dtype = dtype, .data = target, .whole = true};
    cumo_emit_store(&program.map, 0, cumo_emit_scalar(&program, &program.map, cumo_scalar_from_integer(dtype, 0)));
    return add_kernel(call, &program, "number") ? call->tape->commands.items[call->tape->commands.count - 1] : NULL;
}

bool
cumo_tape_add_check(cumo_call *call, const void *flag, const cumo_error *error)
{
    cumo_command *command = new_command(call, CUMO_COMMAND_CHECK, 0);
    if (!command) return false;
    command->job.check = (cumo_check){flag, calloc(1, sizeof *error)};
    const cumo_line *line = call->origin ? cumo_line_at(call->origin) : NULL;
    if (!command->job.check.error) {
        lack_memory(call);
    } else if (line) {
        cumo_error_set(command->job.check.error, error->kind, "%s, at %s:%d", error->message, line->path, line->number);
    } else {
        *command->job.check.error = *error;
    }
    add_reference(call, command, (const void *)&command->job.check.flag, false, false);
    return add(call, command);
}

#define DEFINE_REFUSAL(name, type, what)                                   \
    static bool refuse_##name(cumo_call *call, int place, const type *job) \
    {                                                                      \
        return cumo_fail_untraceable(call, what);                          \
    }
DEFINE_REFUSAL(copy_across, cumo_crossing, "a copy between devices")
DEFINE_REFUSAL(read_file, cumo_file_read, "loading a file")
DEFINE_REFUSAL(stream, cumo_stream_job, "sharing memory with another library")

static bool
synchronize(cumo_call *call, int place)
{
    return call->tape ? cumo_fail_traced_read(call) : cumo_fail_escaped(call);
}

static bool
download(cumo_call *call, int place, void *target, const void *source, size_t bytes)
{
    return synchronize(call, place);
}

static void *
allocate(int place, size_t bytes, cumo_error *error)
{
    return cumo_tape_add_slot(cumo_call_current(), bytes);
}

static void
deallocate(int place, void *address, size_t bytes)
{
}

const cumo_backend *
cumo_tape_backend(const cumo_backend *real)
{
    static const cumo_allocator allocator = {.allocate = allocate, .deallocate = deallocate, .alignment = 256};
    static const cumo_clock queue = {0}; /* Its work is not done at once, and is never timed. */
    static cumo_backend backend = {
        .name = "tape",
        .allocator = &allocator,
        .clock = &queue,
        .upload = upload,
        .download = download,
        .copy_across = refuse_copy_across,
        .read_file = refuse_read_file,
        .synchronize = synchronize,
        .run = run,
        .run_phases = run_phases,
        .stream = refuse_stream,
    };
    backend.multiplies_halves = real->multiplies_halves;
    return &backend;
}

void
cumo_tape_clear(cumo_tape *tape)
{
    CUMO_EACH (command, tape->commands) cumo_command_free(*command);
    CUMO_EACH (slot, tape->slots) free(slot->constant);
    free((void *)tape->commands.items);
    free(tape->slots.items);
    *tape = (cumo_tape){0};
}
