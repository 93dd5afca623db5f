/* Calls the routines of primitives.h. */
#ifndef CUMO_CUDA_ROUTINE_H
#define CUMO_CUDA_ROUTINE_H
#include "backend/cuda/driver.h"
#include "backend/cuda/routines/primitives.h"

typedef const char *(*cumo_cub_routine)(cumo_cub_context *context, const void *job);

static inline bool
cumo_cub_call(cumo_call *call, const cumo_device *device, cumo_cub_routine routine, cumo_cub_context *context,
              const void *job)
{
    const char *failure = routine(context, job);
    return !failure ||
           cumo_fail(call, CUMO_ERROR_CUDA,
                     "CUB failed on this sm_%d card: %s. If Cumo was built for another card, install it again",
                     device->architecture, failure);
}

#endif
