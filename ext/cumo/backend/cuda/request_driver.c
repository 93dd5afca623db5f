/* The driver for users. Modules go into the engine's own contexts, where its arrays are. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "backend/backend.h"
#include "backend/cuda/driver.h"
#include "backend/cuda/resource.h"
#include "backend/cuda_request.h"
#include "base/stats.h"
#include "memory/storage.h"

#define FATBINARY_MAGIC "\x50\xED\x55\xBA"

typedef struct {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t body_size;
} fatbinary_header;

static const cumo_device *
enter(cumo_call *call, int device)
{
    const cumo_backend *backend = cumo_backend_open(call);
    if (!backend) return NULL;
    if (strcmp(backend->name, "cuda") == 0) return cumo_device_enter(device, &call->error);
    return cumo_fail_null(call, CUMO_ERROR_CUDA, "a GPU is needed, but Cumo runs on the CPU (%s)",
                          cumo_backend_description());
}

static bool
fits(uint64_t offset, uint64_t length, size_t size)
{
    return offset <= size && length <= size - offset;
}

/* The driver is given no size, and would read past the end of an image that was cut short. */
static bool
check_whole(cumo_call *call, const cumo_request_argument *image)
{
    bool whole = true;
    if (strncmp(image->bytes, ELFMAG, SELFMAG) == 0) {
        Elf64_Ehdr header = {0};
        whole = image->size >= sizeof header;
        if (whole) memcpy(&header, image->bytes, sizeof header);
        whole = whole && fits(header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize, image->size) &&
                fits(header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize, image->size);
    } else if (strncmp(image->bytes, FATBINARY_MAGIC, strlen(FATBINARY_MAGIC)) == 0) {
        fatbinary_header header = {0};
        whole = image->size >= sizeof header;
        if (whole) memcpy(&header, image->bytes, sizeof header);
        whole = whole && fits(header.header_size, header.body_size, image->size);
    }
    return whole || cumo_fail(call, CUMO_ERROR_CUDA, "the image is cut short at %zu bytes", image->size);
}

static bool
allocate_result(cumo_call *call, cumo_request *request, size_t size)
{
    request->bytes = (cumo_blob){malloc(size + 1), size};
    return request->bytes.bytes || cumo_fail(call, CUMO_ERROR_HOST_MEMORY, "out of host memory for %zu bytes", size);
}

/* Gives out the handle of a new entry, or removes the entry if its object could not be made. */
static bool
hand_out(cumo_request *request, cumo_resource *resource, bool made, void *object)
{
    resource->object = object;
    request->numbers[0] = resource->handle;
    if (!made) cumo_resource_remove(resource);
    return made;
}

static bool
read_fact(cumo_call *call, cumo_request *request)
{
    int first = (int)request->arguments[0].number;
    int fact = 0;
    CUdevice device = 0;
    bool known;
    if (request->name == CUMO_REQUEST_cudaDriverGetVersion) {
        known = CUMO_DRIVER(&call->error, cuDriverGetVersion, &fact);
    } else if (request->name == CUMO_REQUEST_cuDeviceGet) {
        known = CUMO_DRIVER(&call->error, cuDeviceGet, &fact, first);
    } else {
        /* The runtime and the driver number their attributes alike. */
        known = CUMO_DRIVER(&call->error, cuDeviceGet, &device, cumo_card_of((int)request->arguments[1].number)) &&
                CUMO_DRIVER(&call->error, cuDeviceGetAttribute, &fact, (CUdevice_attribute)first, device);
    }
    request->numbers[0] = fact;
    return known;
}

static bool
name_context(cumo_call *call, cumo_request *request, const cumo_device *device)
{
    const cumo_resource *resource = cumo_resource_intern(call, CUMO_RESOURCE_CONTEXT, device->context);
    if (resource) request->numbers[0] = resource->handle;
    return resource != NULL;
}

static bool
create_link(cumo_call *call, cumo_request *request)
{
    CUlinkState state = NULL;
    cumo_resource *resource = cumo_resource_add(call, CUMO_RESOURCE_LINK);
    if (!resource) return false;
    bool made = CUMO_DRIVER(&call->error, cuLinkCreate, 0, NULL, NULL, &state);
    return hand_out(request, resource, made, state);
}

/* The driver may compile PTX in each of these jobs, so they run outside the lock. */
typedef struct {
    cumo_resource *resource;
    const cumo_request_argument *arguments;
    cumo_error *error;
    CUmodule module;
} jit_job;

static bool
run_jit(cumo_call *call, cumo_work work, jit_job *job)
{
    job->error = &call->error;
    cumo_call_unlocked(call, work, job);
    return call->error.kind == CUMO_OK;
}

static void
add_input(void *argument)
{
    const jit_job *job = argument;
    CUjitInputType type = (CUjitInputType)job->arguments[1].number;
    const cumo_request_argument *input = &job->arguments[2];
    size_t size = type == CU_JIT_INPUT_PTX ? strlen(input->bytes) + 1 : input->size;
    (void)CUMO_DRIVER(job->error, cuLinkAddData, job->resource->object, type, input->bytes, size,
                      job->arguments[3].bytes, 0, NULL, NULL);
}

static void
link_inputs(void *argument)
{
    const jit_job *job = argument;
    cumo_resource *link = job->resource;
    if (!CUMO_DRIVER(job->error, cuLinkComplete, link->object, &link->cubin, &link->cubin_size)) link->cubin = NULL;
}

static void
load_image(void *argument)
{
    jit_job *job = argument;
    (void)CUMO_DRIVER(job->error, cuModuleLoadData, &job->module, job->arguments[0].bytes);
}

static bool
serve_link(cumo_call *call, cumo_request *request)
{
    cumo_resource *link = cumo_resource_find(call, CUMO_RESOURCE_LINK, request->arguments[0].number);
    if (!link || !enter(call, link->device)) return false;
    jit_job job = {.resource = link, .arguments = request->arguments};

    if (request->name == CUMO_REQUEST_cuLinkAddData) {
        int64_t type = request->arguments[1].number;
        if (type < CU_JIT_INPUT_CUBIN || type > CU_JIT_INPUT_LIBRARY)
            return cumo_fail(call, CUMO_ERROR_CUDA, "%lld is no CU_JIT_INPUT_ type", (long long)type);
        if (link->cubin) return cumo_fail(call, CUMO_ERROR_CUDA, "the link is already complete");
        return check_whole(call, &request->arguments[2]) && run_jit(call, add_input, &job);
    }
    if (request->name == CUMO_REQUEST_cuLinkComplete) {
        if (!link->cubin && !run_jit(call, link_inputs, &job)) return false;
        if (!allocate_result(call, request, link->cubin_size)) return false;
        if (link->cubin) memcpy(request->bytes.bytes, link->cubin, link->cubin_size);
        return true;
    }
    CUlinkState state = link->object;
    cumo_resource_remove(link);
    return CUMO_DRIVER(&call->error, cuLinkDestroy, state);
}

static bool
load_module(cumo_call *call, cumo_request *request)
{
    jit_job job = {.arguments = request->arguments};
    if (!check_whole(call, &request->arguments[0]) || !enter(call, call->device)) return false;
    cumo_resource *resource = cumo_resource_add(call, CUMO_RESOURCE_MODULE);
    if (!resource) return false;
    bool made = run_jit(call, load_image, &job);
    return hand_out(request, resource, made, job.module);
}

static bool
find_function(cumo_call *call, cumo_request *request, cumo_resource *module)
{
    CUfunction function = NULL;
    if (!CUMO_DRIVER(&call->error, cuModuleGetFunction, &function, module->object, request->arguments[1].bytes))
        return false;
    cumo_resource *resource = cumo_resource_intern(call, CUMO_RESOURCE_FUNCTION, function);
    if (!resource) return false;
    resource->owner = module;
    resource->device = module->device;
    request->numbers[0] = resource->handle;
    return true;
}

static bool
read_global(cumo_call *call, cumo_request *request, const cumo_resource *module)
{
    CUdeviceptr address = 0;
    size_t size = 0;
    if (!CUMO_DRIVER(&call->error, cuModuleGetGlobal, &address, &size, module->object, request->arguments[1].bytes) ||
        !allocate_result(call, request, size)) {
        return false;
    }
    cumo_stats.syncs++;
    call->has_waited = true;
    cumo_stats.bytes_to_host += size;
    return cumo_backend_at(module->device)->download(call, module->device, request->bytes.bytes, (void *)address, size);
}

static bool
serve_module(cumo_call *call, cumo_request *request)
{
    cumo_resource *module = cumo_resource_find(call, CUMO_RESOURCE_MODULE, request->arguments[0].number);
    if (!module || !enter(call, module->device)) return false;
    if (request->name == CUMO_REQUEST_cuModuleGetFunction) return find_function(call, request, module);
    if (request->name == CUMO_REQUEST_cuModuleGetGlobal) return read_global(call, request, module);

    /* Its kernels may still be queued. */
    if (!cumo_wait_for(call, module->device)) return false;
    CUmodule loaded = module->object;
    cumo_resource_remove(module);
    return CUMO_DRIVER(&call->error, cuModuleUnload, loaded);
}

bool
cumo_cuda_serve_driver(cumo_call *call, cumo_request *request)
{
    switch (request->name) {
    case CUMO_REQUEST_cuLinkAddData:
    case CUMO_REQUEST_cuLinkComplete:
    case CUMO_REQUEST_cuLinkDestroy: return serve_link(call, request);
    case CUMO_REQUEST_cuModuleGetFunction:
    case CUMO_REQUEST_cuModuleGetGlobal:
    case CUMO_REQUEST_cuModuleUnload: return serve_module(call, request);
    case CUMO_REQUEST_cuModuleLoadData: return load_module(call, request);
    default: break;
    }
    const cumo_device *device = enter(call, call->device);
    if (!device) return false;
    if (request->name == CUMO_REQUEST_cuCtxGetCurrent) return name_context(call, request, device);
    return request->name == CUMO_REQUEST_cuLinkCreate ? create_link(call, request) : read_fact(call, request);
}
