#include "backend/cuda/launch.h"

#include <stdlib.h>

#include "backend/cuda/kernels/module.h"
#include "backend/cuda/resource.h"

#define UNKNOWN (-1)
#define MAX_PARAMETER_BYTES 32768

typedef struct cumo_function {
    CUfunction function;
    cumo_module *module; /* NULL if the user loaded it. */
    const char *signature;
    int max_threads, static_shared_bytes, max_shared_bytes;
    int parameter_count; /* Or UNKNOWN. */
    uint16_t parameter_sizes[CUMO_MAX_KERNEL_ARGUMENTS + 1];
} cumo_function;

static bool
read_limits(cumo_error *error, cumo_function *own)
{
    return CUMO_DRIVER(error, cuFuncGetAttribute, &own->max_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                       own->function) &&
           CUMO_DRIVER(error, cuFuncGetAttribute, &own->static_shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                       own->function) &&
           CUMO_DRIVER(error, cuFuncGetAttribute, &own->max_shared_bytes,
                       CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, own->function);
}

/* The driver tells the count only by refusing the first index past it. */
static void
read_parameters(cumo_function *own)
{
    size_t offset = 0;
    size_t size = 0;
    if (!cumo_driver.parameter_info) return;
    own->parameter_count = 0;
    while (own->parameter_count <= CUMO_MAX_KERNEL_ARGUMENTS &&
           cumo_driver.parameter_info(own->function, (size_t)own->parameter_count, &offset, &size) == CUDA_SUCCESS) {
        own->parameter_sizes[own->parameter_count++] = (uint16_t)size;
    }
}

static bool
find_in_source(cumo_call *call, const cumo_device *device, const cumo_custom_kernel *kernel, cumo_function *found)
{
    cumo_module *loaded = cumo_module_trim(call, device) ? cumo_module_for(call, device, &kernel->source) : NULL;
    if (!loaded) return false;
    found->module = loaded;
    found->signature = loaded->signature;
    CUresult status = cumo_driver.cuModuleGetFunction(&found->function, loaded->module, kernel->entry);
    if (status != CUDA_ERROR_NOT_FOUND) return cumo_driver_check(status, "cuModuleGetFunction", &call->error);
    return cumo_fail(call, CUMO_ERROR_COMPILE, "the source has no kernel %s: declare it extern \"C\" __global__",
                     kernel->entry);
}

/* The claim keeps the module loaded until the call ends. */
static CUfunction
find_loaded(cumo_call *call, int place, const cumo_custom_kernel *kernel)
{
    cumo_resource *function = cumo_resource_look_up(CUMO_RESOURCE_FUNCTION, kernel->handle);
    if (!function) return cumo_fail_null(call, CUMO_ERROR_CUDA, "the module of %s was unloaded", kernel->entry);
    if (function->device != place) {
        return cumo_fail_null(call, CUMO_ERROR_ARGUMENT, "%s is loaded on device %d, and cannot run on device %d",
                              kernel->entry, function->device, place);
    }
    return cumo_call_claim(call, &function->owner->claim) ? function->object : NULL;
}

const char *
cumo_cuda_prepare(cumo_call *call, int place, cumo_custom_kernel *kernel)
{
    bool has_source = kernel->source.text != NULL;
    CUfunction loaded = has_source ? NULL : find_loaded(call, place, kernel);
    if (!has_source && !loaded) return NULL;
    if (kernel->functions[place]) return kernel->functions[place]->signature;

    cumo_function found = {.function = loaded, .signature = "", .parameter_count = UNKNOWN};
    const cumo_device *device = cumo_device_enter(place, &call->error);
    if (!device || (has_source && !find_in_source(call, device, kernel, &found)) || !read_limits(&call->error, &found))
        return NULL;
    if (!has_source) read_parameters(&found);

    /* Another thread may have been here while this one compiled. */
    if (kernel->functions[place]) return found.signature;
    kernel->functions[place] = malloc(sizeof found);
    if (!kernel->functions[place]) return cumo_fail_null(call, CUMO_ERROR_HOST_MEMORY, "out of host memory");
    *kernel->functions[place] = found;
    if (found.module) ++*(kernel->module_users[place] = &found.module->users);
    return found.signature;
}

static bool
check_parameters(cumo_call *call, const cumo_function *own, const cumo_launch_job *job)
{
    if (own->parameter_count == UNKNOWN) return true;
    if (own->parameter_count != job->parameter_count) {
        return cumo_fail(call, CUMO_ERROR_ARGUMENT, "wrong number of arguments for %s (given %d, expected %d)",
                         job->kernel->entry, job->parameter_count, own->parameter_count);
    }
    for (int i = 0; i < job->parameter_count; i++) {
        if (own->parameter_sizes[i] == job->parameters[i].size) continue;
        return cumo_fail(call, CUMO_ERROR_TYPE, "argument %d of %s takes %d bytes, but was given %zu", i + 1,
                         job->kernel->entry, own->parameter_sizes[i], job->parameters[i].size);
    }
    return true;
}

static bool
check_geometry(cumo_call *call, const cumo_function *own, const cumo_launch_job *job)
{
    static const cumo_geometry largest = {.grid = {INT32_MAX, UINT16_MAX, UINT16_MAX}, .block = {1024, 1024, 64}};
    const cumo_geometry *given = &job->geometry;
    for (int i = 0; i < 3; i++) {
        bool is_grid = given->grid[i] > largest.grid[i];
        if (!is_grid && given->block[i] <= largest.block[i]) continue;
        return cumo_fail(call, CUMO_ERROR_ARGUMENT, "a %s is at most %lld along %c, not %lld",
                         is_grid ? "grid" : "block", (long long)(is_grid ? largest.grid : largest.block)[i], "xyz"[i],
                         (long long)(is_grid ? given->grid : given->block)[i]);
    }
    int64_t threads = given->block[0] * given->block[1] * given->block[2];
    return (threads > 0 && threads <= own->max_threads) ||
           cumo_fail(call, CUMO_ERROR_ARGUMENT, "a block of %s has 1 to %d threads, not %lld", job->kernel->entry,
                     own->max_threads, (long long)threads);
}

/* Asks for all that the card has, so that no other user of the function finds its limit lowered. */
static bool
raise_shared_limit(cumo_call *call, int place, cumo_function *own, const cumo_launch_job *job)
{
    CUdevice device = 0;
    int limit = 0;
    if (!CUMO_DRIVER(&call->error, cuDeviceGet, &device, cumo_card_of(place)) ||
        !CUMO_DRIVER(&call->error, cuDeviceGetAttribute, &limit, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                     device)) {
        return false;
    }
    limit -= own->static_shared_bytes;
    if (job->geometry.shared_bytes > limit) {
        return cumo_fail(call, CUMO_ERROR_ARGUMENT,
                         "%s asks for %lld bytes of shared memory, but the card has %d for it", job->kernel->entry,
                         (long long)job->geometry.shared_bytes, limit);
    }
    if (!CUMO_DRIVER(&call->error, cuFuncSetAttribute, own->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                     limit)) {
        return false;
    }
    own->max_shared_bytes = limit;
    return true;
}

static bool
check_launch(cumo_call *call, int place, const cumo_launch_job *job)
{
    cumo_function *own = job->kernel->functions[place];
    return check_parameters(call, own, job) && check_geometry(call, own, job) &&
           (job->geometry.shared_bytes <= own->max_shared_bytes || raise_shared_limit(call, place, own, job));
}

bool
cumo_cuda_check_launch(cumo_call *call, int place, const cumo_launch_job *job)
{
    return cumo_cuda_prepare(call, place, job->kernel) && cumo_device_enter(place, &call->error) &&
           check_launch(call, place, job);
}

void
cumo_describe_users_launch(cumo_users_launch *launch, int place, const cumo_launch_job *job)
{
    static char zeros[MAX_PARAMETER_BYTES];
    const cumo_geometry *shape = &job->geometry;
    void **values = launch->values;

    /* The driver reads as many as the kernel has, which it may not have told. */
    for (int i = 0; i < CUMO_MAX_KERNEL_ARGUMENTS; i++) values[i] = zeros;
    for (int i = 0; i < job->parameter_count; i++) values[i] = (void *)&job->parameters[i].value;
    if (job->kernel->is_checked) values[job->parameter_count] = (void *)&job->checks;
    launch->node = (CUDA_KERNEL_NODE_PARAMS){.func = job->kernel->functions[place]->function,
                                             .gridDimX = (unsigned)shape->grid[0],
                                             .gridDimY = (unsigned)shape->grid[1],
                                             .gridDimZ = (unsigned)shape->grid[2],
                                             .blockDimX = (unsigned)shape->block[0],
                                             .blockDimY = (unsigned)shape->block[1],
                                             .blockDimZ = (unsigned)shape->block[2],
                                             .sharedMemBytes = (unsigned)shape->shared_bytes,
                                             .kernelParams = values};
}

bool
cumo_cuda_launch(cumo_call *call, int place, const cumo_launch_job *job)
{
    const cumo_device *device = cumo_device_enter(place, &call->error);
    if (!device || !check_launch(call, place, job)) return false;
    cumo_users_launch launch;
    cumo_describe_users_launch(&launch, place, job);
    const CUDA_KERNEL_NODE_PARAMS *own = &launch.node;
    return CUMO_DRIVER(&call->error, cuLaunchKernel, own->func, own->gridDimX, own->gridDimY, own->gridDimZ,
                       own->blockDimX, own->blockDimY, own->blockDimZ, own->sharedMemBytes, device->stream,
                       launch.values, NULL);
}
