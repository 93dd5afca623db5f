/* Orders a device's queue with the streams of other libraries in the process. Nothing here leaves the engine lock. */
#ifndef CUMO_STREAM_JOB_H
#define CUMO_STREAM_JOB_H
#include "base/threads/call.h"

/* A stream is CUDA's handle for it, as in DLPack's protocol, or one of these. */
#define CUMO_NO_STREAM ((intptr_t)-1)
#define CUMO_DEFAULT_STREAM ((intptr_t)1)

typedef enum {
    CUMO_STREAM_IDENTIFY,   /* Gives Cumo's own stream. */
    CUMO_STREAM_LEAD,       /* The other stream waits for what Cumo has queued. */
    CUMO_STREAM_FOLLOW,     /* Cumo waits for what the other stream has queued. */
    CUMO_STREAM_FOLLOW_ALL, /* The same for every stream of the device. */
    CUMO_STREAM_VERIFY,     /* Fails unless the device knows the address. A kernel that tried would ruin the context. */
} cumo_stream_operation;

typedef struct {
    cumo_stream_operation operation;
    intptr_t other;
    intptr_t *own;
    const void *address;
} cumo_stream_job;

bool cumo_cpu_stream(cumo_call *call, int place, const cumo_stream_job *job);
bool cumo_cuda_stream(cumo_call *call, int place, const cumo_stream_job *job);

#endif
