/* Serves memory/transport.h with whichever back end works at a place. */
#include "backend/backend.h"

static const cumo_allocator *
allocator(int place)
{
    return cumo_plain_backend_at(place)->allocator;
}

static const cumo_allocator *
shared_allocator(int device)
{
    return cumo_plain_backend_at(device)->shared_allocator;
}

static bool
describe(int place, cumo_device_memory *memory)
{
    const cumo_backend *backend = cumo_plain_backend_at(place);
    if (backend->describe_memory) *memory = backend->describe_memory(place);
    return backend->describe_memory != NULL;
}

static bool
upload(cumo_call *call, int place, void *target, const void *source, size_t bytes)
{
    return cumo_backend_at(place)->upload(call, place, target, source, bytes);
}

static bool
download(cumo_call *call, int place, void *target, const void *source, size_t bytes)
{
    return cumo_backend_at(place)->download(call, place, target, source, bytes);
}

static bool
copy_across(cumo_call *call, int place, const cumo_crossing *job)
{
    return cumo_backend_at(place)->copy_across(call, place, job);
}

static bool
synchronize(cumo_call *call, int place)
{
    return cumo_backend_at(place)->synchronize(call, place);
}

static bool
scatter(cumo_call *call, int device, const cumo_scatter *job)
{
    cumo_dtype held = job->dtype == CUMO_BIT ? CUMO_UINT8 : job->dtype;
    int64_t record_bytes = (int64_t)job->record_bytes;
    cumo_program program;
    cumo_program_start_run(&program, job->count);
    program.reach = job->target_count + job->count * record_bytes;
    program.pattern_count = program.access_count = 2;
    program.patterns[0][0] = (cumo_step){.stride = record_bytes / (int64_t)cumo_dtype_size(held)};
    program.patterns[1][0] = (cumo_step){1, job->positions, record_bytes / (int64_t)sizeof(int64_t)};
    program.accesses[0] = (cumo_access){.dtype = held, .pattern = 0, .data = (void *)job->values};
    program.accesses[1] = (cumo_access){.dtype = job->dtype, .pattern = 1, .data = job->target};

    cumo_code *code = &program.map;
    cumo_emit_store(code, 1, cumo_emit_cast(code, cumo_emit_load(code, 0, held), job->dtype));
    if (!cumo_backend_for_launch(device)->run(call, device, &program)) return false;
    if (!cumo_is_explaining()) return true;

    /* The launch for which the array is being made ready reads from this one. */
    cumo_flow_add(&call->flow, (cumo_fact){CUMO_FACT_OP, .name = "[]=", .origin = call->origin});
    cumo_flow_read(&call->flow, call->flow.launched);
    return true;
}

void
cumo_backend_serve_memory(void)
{
    static const cumo_transport_functions functions = {allocator, shared_allocator, describe,    upload,
                                                       download,  copy_across,      synchronize, scatter};
    cumo_transport = &functions;
}
