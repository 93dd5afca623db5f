#include "backend/cuda/wait.h"

#include <time.h>

#include "backend/profile.h"

/* A wait spins, as the driver's own does, until a nap's delay no longer counts beside it. */
#define SPIN_SECONDS 0.05
#define NAP_NANOSECONDS 50000

bool
cumo_await_event(CUevent event, cumo_error *error)
{
    double start = cumo_now();
    CUresult status;
    while ((status = cumo_driver.cuEventQuery(event)) == CUDA_ERROR_NOT_READY) {
        if (cumo_should_stop()) return false;
        if (cumo_now() - start > SPIN_SECONDS) nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    }
    return cumo_driver_check(status, "cuEventQuery", error);
}

/* Asking the stream needs no event, but other threads may keep it busy for ever. So only a short wait does. */
#define STREAM_SECONDS 0.002

bool
cumo_await_stream(CUstream stream, cumo_error *error)
{
    double start = cumo_now();
    CUresult status = cumo_driver.cuStreamQuery(stream);
    while (status == CUDA_ERROR_NOT_READY && cumo_now() - start < STREAM_SECONDS)
        status = cumo_driver.cuStreamQuery(stream);
    if (status != CUDA_ERROR_NOT_READY) return cumo_driver_check(status, "cuStreamQuery", error);

    CUevent event;
    if (!CUMO_DRIVER(error, cuEventCreate, &event, CU_EVENT_DISABLE_TIMING)) return false;
    bool has_passed = CUMO_DRIVER(error, cuEventRecord, event, stream) && cumo_await_event(event, error);
    cumo_driver.cuEventDestroy(event);
    return has_passed;
}
