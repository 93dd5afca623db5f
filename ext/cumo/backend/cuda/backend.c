/* The CUDA back end's entry points. */
#include "backend/backend.h"

#include <stdio.h>
#include <stdlib.h>

#include "backend/cuda/clock.h"
#include "backend/cuda/copy.h"
#include "backend/cuda/graphs/commands.h"
#include "backend/cuda/graphs/queue.h"
#include "backend/cuda/kernels/compiler.h"
#include "backend/cuda/kernels/kernel_cache.h"
#include "backend/cuda/libraries/cublas.h"
#include "backend/cuda/libraries/cudnn.h"
#include "backend/cuda/libraries/cusparse.h"
#include "backend/cuda/routines/routine.h"
#include "backend/cuda/wait.h"

static void *
allocate(int place, size_t bytes, cumo_error *error)
{
    CUdeviceptr address = 0;
    if (!cumo_device_enter(place, error)) return NULL;
    CUresult status = cumo_driver.cuMemAlloc(&address, bytes);
    if (status == CUDA_ERROR_OUT_OF_MEMORY || !cumo_driver_check(status, "cuMemAlloc", error)) return NULL;
    return (void *)address;
}

typedef struct allocation {
    int place;
    void *address;
    struct allocation *next;
} allocation;

static void
give_back(const allocation *memory)
{
    cumo_driver.cuStreamSynchronize(cumo_device_enter_to_release(memory->place)->stream);
    cumo_driver.cuMemFree((CUdeviceptr)memory->address);
}

/* Errors are of no use here: the process is exiting, or is a forked child that owns nothing on the device.
 * While a kernel cannot be launched, memory that it may need waits for a later time. */
static void
deallocate(int place, void *address, size_t bytes)
{
    static allocation *waiting;
    allocation own = {place, address, waiting};
    if (!cumo_queue_empty(&(cumo_error){0})) {
        allocation *kept = malloc(sizeof *kept);
        if (kept) *(waiting = kept) = own;
        return;
    }
    give_back(&own);
    for (allocation *earlier; (earlier = waiting); free(earlier)) {
        waiting = earlier->next;
        give_back(earlier);
    }
}

static cumo_device_memory
describe_memory(int place)
{
    cumo_device_memory memory = {0};
    int kilohertz = 0;
    int bus_bits = 0;
    CUdevice device;
    if (cumo_driver.cuDeviceGet(&device, cumo_card_of(place)) != CUDA_SUCCESS) return memory;
    cumo_driver.cuDeviceTotalMem(&memory.bytes, device);
    cumo_driver.cuDeviceGetAttribute(&kilohertz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, device);
    cumo_driver.cuDeviceGetAttribute(&bus_bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, device);
    memory.bytes_per_second = 2 * 1e3 * kilohertz * bus_bits / 8; /* Two transfers a cycle. */
    return memory;
}

typedef struct {
    const cumo_device *device;
    cumo_error *error;
} wait_job;

static void
wait_for_stream(void *argument)
{
    const wait_job *job = argument;
    (void)cumo_await_stream(job->device->stream, job->error);
}

static bool
retire_mark(int place, void *mark)
{
    if (!mark || !cumo_cuda_clock.has_passed(place, mark)) return false;
    cumo_cuda_clock.forget(place, mark);
    return true;
}

/* The waits that the profiler adds are not on record. It goes on after one that fails, so they must not stop.
 * After an interrupt a queued kernel may still write its result to the call's mailbox. */
static bool
synchronize(cumo_call *call, int place)
{
    wait_job job = {cumo_device_enter(place, &call->error), &call->error};
    if (!job.device) return false;
    if (!call->has_waited) {
        cumo_call_unlocked(call, wait_for_stream, &job);
    } else if (!cumo_call_stoppable(call, wait_for_stream, &job) && call->error.kind == CUMO_ERROR_INTERRUPTED) {
        cumo_call_leave_loans(call, 0, retire_mark, place, cumo_cuda_clock.mark(place));
    }
    return call->error.kind == CUMO_OK;
}

/* Holds back the follower's queue until the leader's has come as far as it now reaches. Leaves the follower current. */
static bool
follow(const cumo_device *follower, const cumo_device *leader, cumo_error *error)
{
    CUevent event = NULL;
    if (!cumo_device_enter(leader->number, error) ||
        !CUMO_DRIVER(error, cuEventCreate, &event, CU_EVENT_DISABLE_TIMING))
        return false;
    bool follows = CUMO_DRIVER(error, cuEventRecord, event, leader->stream) &&
                   cumo_device_enter(follower->number, error) &&
                   CUMO_DRIVER(error, cuStreamWaitEvent, follower->stream, event, 0);
    cumo_driver.cuEventDestroy(event);
    return follows;
}

/* The source's queue waits too, since its pool may hand out the block again at once. */
static bool
copy_across(cumo_call *call, int place, const cumo_crossing *job)
{
    const cumo_device *from = cumo_device_enter(job->source_place, &call->error);
    const cumo_device *to = from ? cumo_device_enter(place, &call->error) : NULL;
    return to && follow(to, from, &call->error) &&
           CUMO_DRIVER(&call->error, cuMemcpyPeerAsync, (CUdeviceptr)job->target, to->context, (CUdeviceptr)job->source,
                       from->context, job->bytes, to->stream) &&
           follow(from, to, &call->error);
}

static bool
launch_plans(cumo_call *call, const cumo_device *device, cumo_launch_plan *plans, int count)
{
    cumo_loaded_kernel kernel;
    if (!cumo_kernel_for(call, device, plans, count, &kernel)) return false;

    cumo_block *partials = NULL;
    if (plans->partial_bytes > 0) {
        partials = cumo_memory_acquire(call, device->number, plans->partial_bytes);
        if (!partials) return false;
        plans->header.partials = partials->address;
        plans->header.arrivals = (cumo_uint32 *)device->arrivals;
    }
    cumo_kernel_launch launch;
    uint64_t words[CUMO_MAX_PARAMETER_WORDS];
    cumo_describe_launch(&launch, kernel, plans, count, words);
    bool launched = cumo_queue_add(call, device, &launch);
    cumo_pool_release(partials);
    return launched;
}

static bool
run(cumo_call *call, int place, const cumo_program *program)
{
    const cumo_device *device = cumo_device_find(place, &call->error);
    if (!device) return false;
    cumo_launch_plan plan;
    cumo_plan_program(&plan, program, device->multiprocessors);
    return launch_plans(call, device, &plan, 1);
}

static bool
run_phases(cumo_call *call, int place, const cumo_phases *phases)
{
    for (int first = 0, count; first < phases->count; first += count) {
        const cumo_device *device = cumo_device_find(place, &call->error);
        if (!device) return false;
        cumo_launch_plan plans[CUMO_MOST_PHASES];
        count = cumo_plan_phases(plans, phases, first, device->multiprocessors);
        if (first > 0) cumo_count_launch(place);
        if (!launch_plans(call, device, plans, count)) return false;
    }
    return true;
}

static void
expect(cumo_call *call, int place, const cumo_phases *phases)
{
    const cumo_device *device = cumo_device_find(place, &(cumo_error){0});
    for (int first = 0, count; device && first < phases->count; first += count) {
        cumo_launch_plan plans[CUMO_MOST_PHASES];
        count = cumo_plan_phases(plans, phases, first, device->multiprocessors);
        cumo_expect_kernel(device, plans, count);
    }
}

static bool
multiply(cumo_call *call, int place, const cumo_product *product)
{
    const cumo_device *device = cumo_device_find(place, &call->error);
    if (!device) return false;
    cumo_product_plan plan;
    if (!cumo_takes_product(device, product, call->allows_tf32, &plan))
        return cumo_cublas_multiply(call, place, product);

    cumo_loaded_kernel kernel;
    if (!cumo_product_kernel_for(call, device, &plan, &kernel)) return false;
    cumo_block *partials = NULL;
    if (plan.partial_bytes > 0) {
        partials = cumo_memory_acquire(call, place, plan.partial_bytes);
        if (!partials) return false;
        plan.partials = partials->address;
        plan.arrivals = (cumo_uint32 *)device->arrivals;
    }
    cumo_kernel_launch launch;
    uint64_t words[CUMO_MAX_PARAMETER_WORDS];
    cumo_describe_product(&launch, kernel, &plan, words);
    bool launched = cumo_queue_add(call, device, &launch);
    cumo_pool_release(partials);
    return launched;
}

static bool
run_primitive(cumo_call *call, int place, cumo_cub_routine routine, const void *job)
{
    const cumo_device *device = cumo_device_enter(place, &call->error);
    if (!device) return false;
    cumo_cub_context context = {.stream = device->stream};
    cumo_block *scratch = cumo_cub_call(call, device, routine, &context, job)
                              ? cumo_memory_acquire(call, place, context.scratch_bytes)
                              : NULL;
    if (!scratch) return false;
    context.scratch = scratch->address;
    bool ran = cumo_cub_call(call, device, routine, &context, job);
    cumo_pool_release(scratch);
    return ran;
}

static bool
sort(cumo_call *call, int place, const cumo_sort *job)
{
    return run_primitive(call, place, cumo_cub_sort, job);
}

static bool
scan(cumo_call *call, int place, const cumo_scan *job)
{
    return run_primitive(call, place, cumo_cub_scan, job);
}

static bool
select_bits(cumo_call *call, int place, const cumo_selection *job)
{
    return run_primitive(call, place, cumo_cub_select, job);
}

static bool
join(cumo_call *call, int place, const cumo_join *job)
{
    return run_primitive(call, place, cumo_cub_join, job);
}

static bool
histogram(cumo_call *call, int place, const cumo_histogram *job)
{
    return run_primitive(call, place, cumo_cub_histogram, job);
}

static bool
group_sum(cumo_call *call, int place, const cumo_group_sum *job)
{
    return run_primitive(call, place, cumo_cub_group_sum, job);
}

static bool
open_library(cumo_call *call, int place, cumo_library library)
{
    switch (library) {
    case CUMO_LIBRARY_BLAS: return cumo_cublas_handle(call, place) != NULL;
    case CUMO_LIBRARY_NEURAL: return cumo_cudnn_handle(call, place) != NULL;
    case CUMO_LIBRARY_SPARSE: return cumo_cusparse_handle(call, place) != NULL;
    default: return true;
    }
}

const cumo_backend *
cumo_cuda_open(char *text, size_t capacity)
{
    static const cumo_allocator allocator = {.allocate = allocate, .deallocate = deallocate, .alignment = 256};
    static cumo_backend backend = {
        .name = "cuda",
        .multiplies_halves = true,
        .allocator = &allocator,
        .shared_allocator = &cumo_pinned_allocator,
        .clock = &cumo_cuda_clock,
        .graphs = &cumo_cuda_graphs,
        .describe_memory = describe_memory,
        .open_library = open_library,
        .upload = cumo_cuda_upload,
        .download = cumo_cuda_download,
        .copy_across = copy_across,
        .read_file = cumo_cuda_read_file,
        .synchronize = synchronize,
        .expect = expect,
        .run = run,
        .run_phases = run_phases,
        .multiply = multiply,
        .sort = sort,
        .scan = scan,
        .select = select_bits,
        .join = join,
        .histogram = histogram,
        .group_sum = group_sum,
        .linalg = cumo_cuda_linalg,
        .neural = cumo_cuda_neural,
        .sparse = cumo_cuda_sparse,
        .launch = cumo_cuda_launch,
        .stream = cumo_cuda_stream,
        .feed = cumo_cuda_feed,
        .collective = cumo_cuda_collective,
    };
    cumo_error error = {0};
    const cumo_driver_facts *driver = cumo_driver_start(&error);
    if (!driver || !cumo_compiler_start(driver->major_version, &error)) {
        snprintf(text, capacity, "%s", error.message);
        return NULL;
    }
    if (!cumo_compiler_supports(driver->first_architecture)) {
        snprintf(text, capacity,
                 "the installed NVRTC cannot compile for the %s (sm_%d): install a CUDA Toolkit that supports it",
                 driver->first_name, driver->first_architecture);
        return NULL;
    }
    snprintf(text, capacity, "%s", driver->first_name);
    backend.device_count = driver->device_count;
    return &backend;
}
