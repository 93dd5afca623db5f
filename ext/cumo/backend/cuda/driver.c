#include "backend/cuda/driver.h"

#include <dlfcn.h>
#include <pthread.h>

#include "backend/cuda/graphs/queue.h"
#include "backend/cuda/library.h"
#include "base/arithmetic.h"
#include "base/settings.h"

cumo_driver_functions cumo_driver;

static cumo_driver_facts facts;
static cumo_device devices[CUMO_MAX_DEVICES];
static bool is_forked_child;
static void *library;

static bool
fail_in_child(cumo_error *error)
{
    return cumo_error_fail(error, CUMO_ERROR_CUDA,
                           "CUDA cannot be used in a forked child once the parent has started it: fork before the "
                           "first large array or Cumo.backend, or start the child with spawn");
}

bool
cumo_driver_check(CUresult status, const char *function, cumo_error *error)
{
    if (status == CUDA_SUCCESS) return true;
    if (is_forked_child) return fail_in_child(error);
    const char *name = NULL;
    const char *text = NULL;
    cumo_driver.cuGetErrorName(status, &name);
    cumo_driver.cuGetErrorString(status, &text);
    return cumo_error_fail(error, status == CUDA_ERROR_OUT_OF_MEMORY ? CUMO_ERROR_DEVICE_MEMORY : CUMO_ERROR_CUDA,
                           "%s failed with %s (%d): %s", function, name ? name : "an unknown error", (int)status,
                           text ? text : "the driver gives no reason");
}

static bool
load_driver(cumo_error *error)
{
#define SYMBOL(name) {CUMO_QUOTE(name), &cumo_driver.name},
    const cumo_symbol symbols[] = {{"cuEventElapsedTime", &cumo_driver.elapsed_time},
                                   {"cuGraphAddDependencies", &cumo_driver.add_plain_edges},
                                   CUMO_EACH_DRIVER_FUNCTION(SYMBOL)};
    library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) return cumo_error_fail(error, CUMO_ERROR_CUDA, "libcuda.so.1 was not found: install NVIDIA's driver");
    (void)cumo_library_bind(library, "cuda", &(cumo_symbol){"cuFuncGetParamInfo", &cumo_driver.parameter_info}, 1,
                            &(cumo_error){0});
    (void)cumo_library_bind(library, "cuda", &(cumo_symbol){"cuGraphAddDependencies_v2", &cumo_driver.add_edges}, 1,
                            &(cumo_error){0});
    return cumo_library_bind(library, "cuda", symbols, sizeof symbols / sizeof *symbols, error);
}

static bool
read_architecture(CUdevice device, int *architecture, cumo_error *error)
{
    int major = 0;
    int minor = 0;
    bool known =
        CUMO_DRIVER(error, cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) &&
        CUMO_DRIVER(error, cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    *architecture = 10 * major + minor;
    return known;
}

static CUresult
refuse(void)
{
    return CUDA_ERROR_NOT_INITIALIZED;
}

/* The child shares the parent's connection to the card, so not even its finalizers may reach the driver. */
static void
note_fork(void)
{
#define REFUSE(name) cumo_driver.name = (__typeof__(cumo_driver.name))(void (*)(void))refuse;
    is_forked_child = true;
    CUMO_EACH_DRIVER_FUNCTION(REFUSE)
    REFUSE(elapsed_time)
    cumo_queue_forget();
}

const cumo_driver_facts *
cumo_driver_start(cumo_error *error)
{
    int version = 0;
    CUdevice first;
    if (facts.device_count > 0) return &facts;
    if (is_forked_child ? !fail_in_child(error) : !load_driver(error)) return NULL;

    cumo_error cause = {0};
    if (!CUMO_DRIVER(&cause, cuInit, 0) || !CUMO_DRIVER(&cause, cuDriverGetVersion, &version)) {
        cumo_error_set(error, CUMO_ERROR_CUDA, "%s. Check that nvidia-smi lists the card", cause.message);
        return NULL;
    }
    pthread_atfork(NULL, NULL, note_fork);
    facts.major_version = version / 1000;
    if (facts.major_version < CUDA_VERSION / 1000) {
        cumo_error_set(
            error, CUMO_ERROR_CUDA,
            "Cumo was built with CUDA %d and the driver runs only CUDA %d: upgrade the driver, or rebuild Cumo",
            CUDA_VERSION / 1000, facts.major_version);
        return NULL;
    }
    if (!CUMO_DRIVER(error, cuDeviceGet, &first, 0) || !read_architecture(first, &facts.first_architecture, error) ||
        !CUMO_DRIVER(error, cuDeviceGetName, facts.first_name, sizeof facts.first_name, first) ||
        !CUMO_DRIVER(error, cuDeviceGetCount, &facts.card_count)) {
        return NULL;
    }
    facts.device_count = (int)cumo_min(cumo_max(facts.card_count, cumo_setting.simulated_devices), CUMO_MAX_DEVICES);
    return &facts;
}

int
cumo_card_of(int device)
{
    return device >= facts.card_count && device < facts.device_count ? 0 : device;
}

/* A simulated device is a further context on the first card, so it shares no module, stream or handle with another. */
static bool
open_context(cumo_device *device, CUdevice card, cumo_error *error)
{
    if (device->number < facts.card_count) return CUMO_DRIVER(error, cuDevicePrimaryCtxRetain, &device->context, card);
    CUresult (*create)(CUcontext * context, unsigned flags, CUdevice card);
    return cumo_library_bind(library, "cuda", &(cumo_symbol){"cuCtxCreate_v2", &create}, 1, error) &&
           cumo_driver_check(create(&device->context, 0, card), "cuCtxCreate", error);
}

static bool
start_device(cumo_device *device, int number, cumo_error *error)
{
    CUdevice handle;
    device->number = number;
    return CUMO_DRIVER(error, cuDeviceGet, &handle, cumo_card_of(number)) &&
           read_architecture(handle, &device->architecture, error) &&
           CUMO_DRIVER(error, cuDeviceGetAttribute, &device->multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                       handle) &&
           CUMO_DRIVER(error, cuDeviceGetAttribute, &device->double_cost,
                       CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, handle) &&
           (device->context || open_context(device, handle, error)) &&
           CUMO_DRIVER(error, cuCtxSetCurrent, device->context) &&
           (device->stream || CUMO_DRIVER(error, cuStreamCreate, &device->stream, CU_STREAM_NON_BLOCKING)) &&
           (device->arrivals ||
            CUMO_DRIVER(error, cuMemAlloc, &device->arrivals, CUMO_ARRIVAL_COUNTERS * sizeof(uint32_t))) &&
           CUMO_DRIVER(error, cuMemsetD32Async, device->arrivals, 0, CUMO_ARRIVAL_COUNTERS, device->stream);
}

const cumo_device *
cumo_device_enter(int number, cumo_error *error)
{
    cumo_device *device = &devices[number];
    if (!cumo_queue_empty(error)) return NULL;
    if (device->is_started) return CUMO_DRIVER(error, cuCtxSetCurrent, device->context) ? device : NULL;
    device->is_started = start_device(device, number, error);
    return device->is_started ? device : NULL;
}

const cumo_device *
cumo_device_find(int number, cumo_error *error)
{
    return devices[number].is_started && !is_forked_child ? &devices[number] : cumo_device_enter(number, error);
}

const cumo_device *
cumo_device_enter_to_release(int number)
{
    cumo_driver.cuCtxSetCurrent(devices[number].context);
    return &devices[number];
}
