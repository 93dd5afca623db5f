#include "backend/backend.h"

/* The CPU's work is done when its call returns, so there is nothing to order. */
bool
cumo_cpu_stream(cumo_call *call, int place, const cumo_stream_job *job)
{
    if (job->operation == CUMO_STREAM_IDENTIFY) *job->own = CUMO_NO_STREAM;
    return true;
}
