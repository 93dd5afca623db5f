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

typedef struct {
    cumo_call *call;
    cumo_command *command;
} adding;

static bool
add_reference(void *context, void **field, bool writes)
{
    const adding *a = context;
    int slot = cumo_tape_slot_at(*field);
    if (!((uintptr_t)*field & MARK) || slot >= a->call->tape->slots.count) return cumo_fail_escaped(a->call);
    cumo_reference *reference = cumo_list_add(a->call, &a->command->references);
    if (reference)
        *reference = (cumo_reference){field, slot, (uintptr_t)*field - (uintptr_t)address_of(slot), writes, a->command};
    return reference != NULL;
}

static cumo_command *
new_command(cumo_call *call, cumo_command_kind kind)
{
    cumo_command *command = has_room(call) ? calloc(1, sizeof *command) : NULL;
    if (!command) return lack_memory(call), NULL;
    command->kind = kind;
    command->allows_tf32 = call->allows_tf32;
    command->origin = call->origin;
    if (call->authors) command->authors = *call->authors;
    return command;
}

/* Takes the command, whose job is filled in unless the call has failed. */
static bool
add(cumo_call *call, cumo_command *command)
{
    cumo_tape *tape = call->tape;
    bool is_whole =
        call->error.kind == CUMO_OK && cumo_command_each_address(command, add_reference, &(adding){call, command});
    cumo_command **entry = is_whole ? cumo_list_add(call, &tape->commands) : NULL;
    if (!entry) return cumo_command_free(command), false;
    *entry = command;
    CUMO_EACH (reference, command->references) {
        if (!reference->writes) continue;
        tape->slots.items[reference->slot].writers++;
        tape->slots.items[reference->slot].source = -1;
    }
    return true;
}

#define DEFINE_RECORDER(name, type, KIND, member)                       \
    static bool name(cumo_call *call, int place, const type *given)     \
    {                                                                   \
        cumo_command *command = new_command(call, CUMO_COMMAND_##KIND); \
        if (command) command->job.member = *given;                      \
        return command && add(call, command);                           \
    }
DEFINE_RECORDER(multiply, cumo_product, PRODUCT, product)
DEFINE_RECORDER(sort, cumo_sort, SORT, sort)
DEFINE_RECORDER(scan, cumo_scan, SCAN, scan)
DEFINE_RECORDER(histogram, cumo_histogram, HISTOGRAM, histogram)
DEFINE_RECORDER(group_sum, cumo_group_sum, GROUP_SUM, group_sum)
DEFINE_RECORDER(neural, cumo_neural_job, NEURAL, neural)
DEFINE_RECORDER(times_dense, cumo_sparse_job, SPARSE, sparse)

static bool
run_phases(cumo_call *call, int place, const cumo_phases *phases)
{
    cumo_command *command = new_command(call, CUMO_COMMAND_KERNEL);
    if (!command) return false;
    cumo_phases *own = &command->job.kernel;
    own->rows = phases->rows;
    for (; own->count < phases->count && call->error.kind == CUMO_OK; own->count++) {
        own->programs[own->count] = cumo_program_duplicate(phases->programs[own->count]);
        if (!own->programs[own->count]) lack_memory(call);
    }
    return add(call, command);
}

static bool
run(cumo_call *call, int place, const cumo_program *program)
{
    return run_phases(call, place, &(cumo_phases){.count = 1, .rows = 1, .programs = {program}});
}

static bool
add_copy_of_bytes(cumo_call *call, void *target, int source, size_t bytes)
{
    cumo_program program;
    cumo_program_start_run(&program, (int64_t)bytes);
    program.accesses[program.access_count++] = (cumo_access){.dtype = CUMO_UINT8, .data = address_of(source)};
    program.accesses[program.access_count++] = (cumo_access){.dtype = CUMO_UINT8, .data = target};
    cumo_emit_store(&program.map, 1, cumo_emit_load(&program.map, 0, CUMO_UINT8));
    return run(call, CUMO_TRACED, &program);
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
join(cumo_call *call, int place, const cumo_join *job)
{
    if (!has_room(call)) return false;
    const cumo_slot *slots = call->tape->slots.items;
    const cumo_segment *segments = slots[slots[cumo_tape_slot_at(job->segments)].source].constant;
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
        program.accesses[0] = (cumo_access){job->dtype, 0, (void *)own->data, own->offset};
        program.accesses[1] = (cumo_access){written, 1, job->result, own->start};
        cumo_code *code = &program.map;
        cumo_emit_store(code, 1, cumo_emit_cast(code, cumo_emit_load(code, 0, job->dtype), written));
        if (!run(call, place, &program)) return false;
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
    return run(call, CUMO_TRACED, &program) ? call->tape->commands.items[call->tape->commands.count - 1] : NULL;
}

bool
cumo_tape_add_check(cumo_call *call, const void *flag, const cumo_error *error)
{
    cumo_command *command = new_command(call, CUMO_COMMAND_CHECK);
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
    return add(call, command);
}

#define DEFINE_REFUSAL(name, type, what)                                   \
    static bool refuse_##name(cumo_call *call, int place, const type *job) \
    {                                                                      \
        return cumo_fail_untraceable(call, what);                          \
    }
DEFINE_REFUSAL(copy_across, cumo_crossing, "a copy between devices")
DEFINE_REFUSAL(read_file, cumo_file_read, "loading a file")
DEFINE_REFUSAL(select, cumo_selection, "selecting by a mask")
DEFINE_REFUSAL(linalg, cumo_linalg_job, "a factorisation")
DEFINE_REFUSAL(launch, cumo_launch_job, "a tile kernel or one in CUDA C")
DEFINE_REFUSAL(stream, cumo_stream_job, "sharing memory with another library")
DEFINE_REFUSAL(feed, cumo_feed_job, "loading a batch")
DEFINE_REFUSAL(collective, cumo_collective_job, "a call between ranks")

static bool
sparse(cumo_call *call, int place, const cumo_sparse_job *job)
{
    return job->routine == CUMO_SPARSE_TIMES_DENSE ? times_dense(call, place, job)
                                                   : cumo_fail_untraceable(call, "making a sparse matrix");
}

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
        .multiply = multiply,
        .sort = sort,
        .scan = scan,
        .select = refuse_select,
        .join = join,
        .histogram = histogram,
        .group_sum = group_sum,
        .linalg = refuse_linalg,
        .neural = neural,
        .sparse = sparse,
        .launch = refuse_launch,
        .stream = refuse_stream,
        .feed = refuse_feed,
        .collective = refuse_collective,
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
