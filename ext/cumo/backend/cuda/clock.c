/* A mark is an event on the stream. Errors are left for the work itself to report. */
#include "backend/cuda/clock.h"

#include "backend/cuda/driver.h"

static void *
mark(int place)
{
    const cumo_device *device = cumo_device_enter(place, &(cumo_error){0});
    CUevent event;
    if (!device || cumo_driver.cuEventCreate(&event, CU_EVENT_DEFAULT) != CUDA_SUCCESS) return NULL;
    cumo_driver.cuEventRecord(event, device->stream);
    return event;
}

static bool
has_passed(int place, void *event)
{
    return cumo_device_enter(place, &(cumo_error){0}) && cumo_driver.cuEventQuery(event) == CUDA_SUCCESS;
}

static double
seconds_between(void *first, void *second)
{
    float milliseconds = 0;
    cumo_driver.elapsed_time(&milliseconds, first, second);
    return milliseconds * 1e-3;
}

static void
forget(int place, void *event)
{
    cumo_device_enter_to_release(place);
    cumo_driver.cuEventDestroy(event);
}

const cumo_clock cumo_cuda_clock = {mark, has_passed, seconds_between, forget};
