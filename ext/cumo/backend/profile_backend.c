/* Stands in front of the real back ends while a profile is open, and knows how many bytes each job must move. */
#include <stdlib.h>

#include "backend/profile.h"

#define BANDWIDTH_BYTES CUMO_MIB(256) /* Several times any cache. */
#define BANDWIDTH_TRIALS 3
#define DEVICE_COPIES 16 /* In a trial, so that the wait at its end counts for little. */

static double
bytes_of(cumo_dtype dtype, int64_t count)
{
    return (double)cumo_dtype_bytes(dtype, count);
}

static double
access_bytes(const cumo_program *program, const cumo_access *access)
{
    int64_t elements = 1;
    int64_t entries = 0;
    for (int axis = 0; axis < program->rank; axis++) {
        const cumo_step *step = &program->patterns[access->pattern][axis];
        if (step->stride != 0) elements *= program->extents[axis];
        if (step->table) entries += program->extents[axis];
    }
    return (access->data ? bytes_of(access->dtype, elements) : 0) + bytes_of(CUMO_INT64, entries);
}

static bool
is_stored(const cumo_program *program, int access)
{
    for (int i = 0; i < program->map.length; i++) {
        const cumo_instruction *instruction = &program->map.instructions[i];
        if (instruction->op == CUMO_OP_LOAD && instruction->slot == access) return false;
    }
    return true;
}

/* Loads that begin close together, as a stencil's do, share their trips to memory. */
static bool
repeats_a_load(const cumo_program *program, int access)
{
    const cumo_access *own = &program->accesses[access];
    for (int i = 0; i < access && !is_stored(program, access); i++) {
        const cumo_access *earlier = &program->accesses[i];
        bool is_near = llabs(earlier->offset - own->offset) < program->size / 2;
        if (earlier->data == own->data && earlier->pattern == own->pattern && is_near) return true;
    }
    return false;
}

static double
program_bytes(const cumo_program *program)
{
    double bytes = 0;
    for (int i = 0; i < program->access_count; i++)
        bytes += repeats_a_load(program, i) ? 0 : access_bytes(program, &program->accesses[i]);
    return bytes;
}

static bool
is_met_earlier(const cumo_phases *phases, int phase, const cumo_access *access)
{
    for (int i = 0; i < phase; i++) {
        for (int j = 0; j < phases->programs[i]->access_count; j++) {
            if (phases->programs[i]->accesses[j].data == access->data) return true;
        }
    }
    return false;
}

/* What an earlier phase has touched comes from a cache. */
static double
phases_bytes(const cumo_phases *phases)
{
    double bytes = 0;
    for (int phase = 0; phase < phases->count; phase++) {
        const cumo_program *program = phases->programs[phase];
        bytes += program_bytes(program);
        for (int i = 0; i < program->access_count; i++) {
            const cumo_access *access = &program->accesses[i];
            if (!is_stored(program, i) && !repeats_a_load(program, i) && is_met_earlier(phases, phase, access))
                bytes -= access_bytes(program, access);
        }
    }
    return bytes;
}

static void
add_number(cumo_call *call, cumo_topic topic, int64_t number)
{
    cumo_flow_add(&call->flow, (cumo_fact){topic, .number = number});
}

static void
explain_launch(cumo_call *call, const cumo_event *event)
{
#define ACTIVITY_ID(id, name) #id,
    static const char *const ids[] = {CUMO_EACH_ACTIVITY(ACTIVITY_ID)};
    cumo_flow_launch(&call->flow);
    cumo_flow_add(&call->flow, (cumo_fact){CUMO_FACT_KIND, .name = ids[event->activity], .origin = event->origin,
                                           .number = event->place});
    add_number(call, CUMO_FACT_BYTES, (int64_t)event->bytes);
    add_number(call, CUMO_FACT_THREAD, (int64_t)call->caller);
}

/* A program may run while a job's operands are being made ready, so the runtime names its sources. One that runs in
 * order is a job of its own. */
static void
explain_program(cumo_call *call, const cumo_program *program)
{
    add_number(call, CUMO_FACT_SIZE, program->size);
    if (program->in_order) cumo_flow_take_sources(&call->flow, 0);
}

/* The extents end with a negative one. */
static void
explain_job(cumo_call *call, const int64_t *extents)
{
    while (*extents >= 0) add_number(call, CUMO_FACT_EXTENT, *extents++);
    cumo_flow_take_sources(&call->flow, 0);
}

#define OF_SHAPE(...) explain_job(call, (const int64_t[]){__VA_ARGS__, -1})
#define SHAPELESS OF_SHAPE(-1)

#define DEFINE_TIMED(name, type, activity, bytes, explanation)                                           \
    static bool timed_##name(cumo_call *call, int place, const type *job)                                \
    {                                                                                                    \
        cumo_timing timing;                                                                              \
        cumo_profile_begin(call, &timing, activity, place, bytes);                                       \
        if (!cumo_profile_end(call, cumo_plain_backend_at(place)->name(call, place, job))) return false; \
        if (!cumo_is_explaining()) return true;                                                          \
        explain_launch(call, &timing.event);                                                             \
        explanation;                                                                                     \
        return true;                                                                                     \
    }

DEFINE_TIMED(run, cumo_program, cumo_program_reduces(job) ? CUMO_ACTIVITY_REDUCTION : CUMO_ACTIVITY_ELEMENTWISE,
             program_bytes(job), explain_program(call, job))
DEFINE_TIMED(run_phases, cumo_phases, CUMO_ACTIVITY_REDUCTION, phases_bytes(job),
             add_number(call, CUMO_FACT_PHASES, job->count))
DEFINE_TIMED(multiply, cumo_product, CUMO_ACTIVITY_PRODUCT,
             bytes_of(job->dtype, job->batch *((job->rows + job->columns) * job->inner + job->rows * job->columns)),
             OF_SHAPE(job->batch, job->rows, job->inner, job->columns))
DEFINE_TIMED(sort, cumo_sort, CUMO_ACTIVITY_SORT,
             2 * bytes_of(job->dtype, job->rows * job->length) +
                 bytes_of(CUMO_INT64, job->origins ? job->rows * job->length : 0),
             OF_SHAPE(job->rows, job->length))
DEFINE_TIMED(scan, cumo_scan, CUMO_ACTIVITY_SCAN, 2 * bytes_of(job->dtype, job->rows * job->length * job->columns),
             OF_SHAPE(job->rows, job->length, job->columns))
DEFINE_TIMED(select, cumo_selection, CUMO_ACTIVITY_SELECTION,
             bytes_of(CUMO_BIT, job->length) + bytes_of(CUMO_INT64, job->count), OF_SHAPE(job->length))
DEFINE_TIMED(join, cumo_join, CUMO_ACTIVITY_JOIN, 2 * bytes_of(job->dtype, job->rows * job->length),
             OF_SHAPE(job->rows, job->length))
DEFINE_TIMED(histogram, cumo_histogram, CUMO_ACTIVITY_HISTOGRAM,
             bytes_of(job->bin_dtype, job->rows * job->length) +
                 bytes_of(job->dtype, job->rows *(job->bin_count + (job->weights ? job->length : 0))),
             OF_SHAPE(job->rows, job->length))
DEFINE_TIMED(group_sum, cumo_group_sum, CUMO_ACTIVITY_REDUCTION,
             bytes_of(job->dtype, job->rows * job->width) + bytes_of(CUMO_INT64, job->rows + job->groups * job->width),
             OF_SHAPE(job->rows, job->width))
DEFINE_TIMED(linalg, cumo_linalg_job, CUMO_ACTIVITY_LINALG, job->bytes, OF_SHAPE(job->batch, job->rows, job->columns))
DEFINE_TIMED(neural, cumo_neural_job, CUMO_ACTIVITY_NEURAL, job->bytes,
             OF_SHAPE(job->windows.batch, job->windows.channels, CUMO_VOLUME(&job->windows, image)))
DEFINE_TIMED(sparse, cumo_sparse_job, CUMO_ACTIVITY_SPARSE, job->bytes, OF_SHAPE(job->left.rows, job->left.columns))
DEFINE_TIMED(launch, cumo_launch_job, CUMO_ACTIVITY_LAUNCH, job->bytes,
             OF_SHAPE(job->geometry.grid[0], job->geometry.grid[1], job->geometry.grid[2]))
DEFINE_TIMED(copy_across, cumo_crossing, CUMO_ACTIVITY_CROSSING, (double)job->bytes, SHAPELESS)
DEFINE_TIMED(feed, cumo_feed_job, CUMO_ACTIVITY_FEED, job->bytes, SHAPELESS)
DEFINE_TIMED(collective, cumo_collective_job, CUMO_ACTIVITY_COLLECTIVE, job->bytes, SHAPELESS)

/* Copies and waits are timed on the host, which is who they hold up. */
static void
begin_copy(cumo_call *call, cumo_timing *timing, cumo_activity crossing, int place, size_t bytes)
{
    bool crosses = place != CUMO_HOST;
    cumo_profile_begin(call, timing, crosses ? crossing : CUMO_ACTIVITY_HOST_COPY, CUMO_HOST,
                       (double)(crosses ? bytes : 2 * bytes));
}

static bool
upload(cumo_call *call, int place, void *target, const void *source, size_t bytes)
{
    cumo_timing timing;
    begin_copy(call, &timing, CUMO_ACTIVITY_UPLOAD, place, bytes);
    return cumo_profile_end(call, cumo_plain_backend_at(place)->upload(call, place, target, source, bytes));
}

static bool
download(cumo_call *call, int place, void *target, const void *source, size_t bytes)
{
    cumo_timing timing;
    begin_copy(call, &timing, CUMO_ACTIVITY_DOWNLOAD, place, bytes);
    return cumo_profile_end(call, cumo_plain_backend_at(place)->download(call, place, target, source, bytes));
}

static bool
read_file(cumo_call *call, int place, const cumo_file_read *job)
{
    cumo_timing timing;
    begin_copy(call, &timing, CUMO_ACTIVITY_UPLOAD, place, job->bytes);
    return cumo_profile_end(call, cumo_plain_backend_at(place)->read_file(call, place, job));
}

static bool
stream(cumo_call *call, int place, const cumo_stream_job *job)
{
    return cumo_plain_backend_at(place)->stream(call, place, job);
}

static bool
synchronize(cumo_call *call, int place)
{
    cumo_timing timing;
    cumo_profile_begin(call, &timing, CUMO_ACTIVITY_WAIT, CUMO_HOST, 0);
    return cumo_profile_end(call, cumo_plain_backend_at(place)->synchronize(call, place));
}

const cumo_backend cumo_profiled_backend = {
    .upload = upload,
    .download = download,
    .copy_across = timed_copy_across,
    .read_file = read_file,
    .synchronize = synchronize,
    .run = timed_run,
    .run_phases = timed_run_phases,
    .multiply = timed_multiply,
    .sort = timed_sort,
    .scan = timed_scan,
    .select = timed_select,
    .join = timed_join,
    .histogram = timed_histogram,
    .group_sum = timed_group_sum,
    .linalg = timed_linalg,
    .neural = timed_neural,
    .sparse = timed_sparse,
    .launch = timed_launch,
    .stream = stream,
    .feed = timed_feed,
    .collective = timed_collective,
};

/* Copies one half of the block to the other. Both halves are filled first: fresh pages read too fast. */
static bool
time_copies(cumo_call *call, int place, void *memory, double *bandwidth)
{
    const cumo_backend *backend = cumo_plain_backend_at(place);
    int copies = backend->clock ? DEVICE_COPIES : 1;
    cumo_program program;
    cumo_program_start_run(&program, BANDWIDTH_BYTES / sizeof(int64_t));
    program.access_count = 2;
    cumo_emit_store(&program.map, 1, cumo_emit_load(&program.map, 0, CUMO_INT64));

    *bandwidth = 0;
    for (int trial = -2; trial < BANDWIDTH_TRIALS; trial++) {
        double start = cumo_now();
        for (int i = 0; i < 2; i++)
            program.accesses[i] =
                (cumo_access){.dtype = CUMO_INT64, .data = (char *)memory + ((trial + i) & 1) * BANDWIDTH_BYTES};
        for (int i = 0; i < copies; i++) {
            if (!backend->run(call, place, &program)) return false;
        }
        if (!backend->synchronize(call, place)) return false;
        double measured = 2.0 * BANDWIDTH_BYTES * copies / (cumo_now() - start);
        if (trial >= 0 && measured > *bandwidth) *bandwidth = measured;
    }
    return true;
}

bool
cumo_measure_bandwidth(cumo_call *call, int place, double *bandwidth)
{
    /* Not from the pool, which would keep it. */
    const cumo_allocator *allocator = cumo_plain_backend_at(place)->allocator;
    char *memory = allocator->allocate(place, 2 * BANDWIDTH_BYTES, &call->error);
    *bandwidth = 0;
    if (!memory) return call->error.kind == CUMO_OK;
    bool measured = time_copies(call, place, memory, bandwidth);
    allocator->deallocate(place, memory, 2 * BANDWIDTH_BYTES);
    return measured;
}
