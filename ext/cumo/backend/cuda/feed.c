#include <stdlib.h>

#include "backend/backend.h"
#include "backend/cuda/driver.h"
#include "backend/cuda/routines/assemble.h"

/* Copies run on a stream of their own, and two events for each slot keep it in step with the device's. */
typedef struct {
    cumo_conveyor functions;
    const cumo_device *device;
    CUstream stream;
    CUevent sent[CUMO_MOST_SLOTS], released[CUMO_MOST_SLOTS];
} copy_stream;

static copy_stream *
enter(cumo_conveyor *self, cumo_error *error)
{
    copy_stream *copies = (copy_stream *)self;
    return cumo_device_enter(copies->device->number, error) ? copies : NULL;
}

static bool
await_slot(cumo_conveyor *self, int slot, cumo_error *error)
{
    const copy_stream *copies = enter(self, error);
    return copies && CUMO_DRIVER(error, cuEventSynchronize, copies->sent[slot]);
}

static bool
send_slot(cumo_conveyor *self, int slot, void *twin, const void *source, size_t bytes, cumo_error *error)
{
    const copy_stream *copies = enter(self, error);
    return copies && CUMO_DRIVER(error, cuStreamWaitEvent, copies->stream, copies->released[slot], 0) &&
           CUMO_DRIVER(error, cuMemcpyHtoDAsync, (CUdeviceptr)twin, source, bytes, copies->stream) &&
           CUMO_DRIVER(error, cuEventRecord, copies->sent[slot], copies->stream);
}

static bool
receive_slot(cumo_conveyor *self, int slot, cumo_error *error)
{
    const copy_stream *copies = enter(self, error);
    return copies && CUMO_DRIVER(error, cuStreamWaitEvent, copies->device->stream, copies->sent[slot], 0);
}

static bool
release_slot(cumo_conveyor *self, int slot, cumo_error *error)
{
    const copy_stream *copies = enter(self, error);
    return copies && CUMO_DRIVER(error, cuEventRecord, copies->released[slot], copies->device->stream);
}

/* Errors are of no use here: the process is exiting, or the device's next call reports them. */
static void
close_stream(cumo_conveyor *self)
{
    const copy_stream *copies = (copy_stream *)self;
    cumo_device_enter_to_release(copies->device->number);
    if (copies->stream) {
        cumo_driver.cuStreamSynchronize(copies->stream);
        cumo_driver.cuStreamDestroy(copies->stream);
        for (int slot = 0; slot < CUMO_MOST_SLOTS; slot++) {
            if (copies->sent[slot]) cumo_driver.cuEventDestroy(copies->sent[slot]);
            if (copies->released[slot]) cumo_driver.cuEventDestroy(copies->released[slot]);
        }
    }
    free(self);
}

static bool
open_stream(const cumo_device *device, cumo_conveyor **conveyor, cumo_error *error)
{
    copy_stream *copies = malloc(sizeof *copies);
    if (!copies) return cumo_error_fail(error, CUMO_ERROR_HOST_MEMORY, "out of host memory");
    *copies = (copy_stream){{await_slot, send_slot, receive_slot, release_slot, close_stream}, .device = device};
    bool going = CUMO_DRIVER(error, cuStreamCreate, &copies->stream, CU_STREAM_NON_BLOCKING);
    for (int slot = 0; going && slot < CUMO_MOST_SLOTS; slot++) {
        /* Readers sleep while the device is behind. And queued kernels may still use a twin for its last owner. */
        going =
            CUMO_DRIVER(error, cuEventCreate, &copies->sent[slot], CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC) &&
            CUMO_DRIVER(error, cuEventCreate, &copies->released[slot], CU_EVENT_DISABLE_TIMING) &&
            CUMO_DRIVER(error, cuEventRecord, copies->released[slot], device->stream);
    }
    if (going) {
        *conveyor = &copies->functions;
    } else {
        close_stream(&copies->functions);
    }
    return going;
}

bool
cumo_cuda_feed(cumo_call *call, int place, const cumo_feed_job *job)
{
    const cumo_device *device = cumo_device_enter(place, &call->error);
    if (!device) return false;
    if (job->conveyor) return open_stream(device, job->conveyor, &call->error);
    const char *failure = cumo_cuda_assemble(device->stream, job->batch);
    return !failure || cumo_fail(call, CUMO_ERROR_CUDA,
                                 "the loader's kernel failed on this sm_%d card: %s. If Cumo was built for another "
                                 "card, install it again",
                                 device->architecture, failure);
}
