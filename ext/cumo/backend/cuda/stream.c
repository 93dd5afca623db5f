#include <dlfcn.h>

#include "backend/backend.h"
#include "backend/cuda/driver.h"
#include "backend/cuda/library.h"
#include "base/settings.h"

/* A wait refers to the event's latest record, so one event a device serves them all. */
static CUevent events[CUMO_MAX_DEVICES];

static CUresult (*record_context)(CUcontext context, CUevent event); /* NULL with a driver before CUDA 12.5. */
static CUresult (*synchronize_context)(void);

static bool
bind_context_functions(cumo_error *error)
{
    if (synchronize_context) return true;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    (void)cumo_library_bind(driver, "cuda", &(cumo_symbol){"cuCtxRecordEvent", &record_context}, 1, &(cumo_error){0});
    return cumo_library_bind(driver, "cuda", &(cumo_symbol){"cuCtxSynchronize", &synchronize_context}, 1, error);
}

static bool
order(CUevent event, CUstream first, CUstream second, cumo_error *error)
{
    return first == second ||
           (CUMO_DRIVER(error, cuEventRecord, event, first) && CUMO_DRIVER(error, cuStreamWaitEvent, second, event, 0));
}

/* The stream that a consumer once named may be destroyed by now, and need not be the only one that it used. */
static bool
follow_all(const cumo_device *device, CUevent event, cumo_error *error)
{
    if (!bind_context_functions(error)) return false;
    if (record_context && record_context(device->context, event) == CUDA_SUCCESS)
        return CUMO_DRIVER(error, cuStreamWaitEvent, device->stream, event, 0);
    return cumo_driver_check(synchronize_context(), "cuCtxSynchronize", error);
}

static bool
verify(int place, const void *address, cumo_error *error)
{
    int owner = -1;
    CUresult status =
        cumo_driver.cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, (CUdeviceptr)address);
    if (status != CUDA_ERROR_INVALID_VALUE && !cumo_driver_check(status, "cuPointerGetAttribute", error)) return false;
    return (status == CUDA_SUCCESS && owner == cumo_card_of(place)) ||
           cumo_error_fail(error, CUMO_ERROR_ARGUMENT, "%p is not in the memory of device %d", address, place);
}

bool
cumo_cuda_stream(cumo_call *call, int place, const cumo_stream_job *job)
{
    cumo_error *error = &call->error;
    const cumo_device *device = cumo_device_enter(place, error);
    if (!device || (!events[place] && !CUMO_DRIVER(error, cuEventCreate, &events[place], CU_EVENT_DISABLE_TIMING)))
        return false;
    bool is_named = job->other != CUMO_NO_STREAM;
    switch (job->operation) {
    case CUMO_STREAM_IDENTIFY: *job->own = (intptr_t)device->stream; return true;
    case CUMO_STREAM_LEAD: return !is_named || order(events[place], device->stream, (CUstream)job->other, error);
    case CUMO_STREAM_FOLLOW: return !is_named || order(events[place], (CUstream)job->other, device->stream, error);
    case CUMO_STREAM_FOLLOW_ALL: return follow_all(device, events[place], error);
    default: return verify(place, job->address, error);
    }
}
