#include "backend/cuda/libraries/handle.h"

#include <pthread.h>

#include "backend/profile.h"

static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;

typedef struct {
    cumo_handles *library;
    const cumo_device *device;
    cumo_error *error;
} start_job;

static void
start(void *argument)
{
    const start_job *job = argument;
    cumo_handles *library = job->library;
    int number = job->device->number;
    pthread_mutex_lock(&start_lock);
    if (!library->is_bound) library->is_bound = library->bind(job->error);
    if (library->is_bound && !library->handles[number] && cumo_device_enter(number, job->error))
        library->handles[number] = library->create(job->device, job->error);
    pthread_mutex_unlock(&start_lock);
}

void *
cumo_handle_for(cumo_call *call, cumo_handles *library, int place)
{
    start_job job = {library, cumo_device_enter(place, &call->error), &call->error};
    if (!job.device) return NULL;
    if (!library->handles[place]) {
        double began = cumo_now();
        cumo_call_unlocked(call, start, &job);
        cumo_profile_note(call, CUMO_ACTIVITY_LOAD, began);
    }
    return library->handles[place];
}
