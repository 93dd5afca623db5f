/* A vendor library's handles, one a device, each made on first use. */
#ifndef CUMO_CUDA_HANDLE_H
#define CUMO_CUDA_HANDLE_H
#include "backend/cuda/driver.h"
#include "base/settings.h"

typedef struct {
    /* Opens the library and binds its functions. Called until it has succeeded once. */
    bool (*bind)(cumo_error *error);
    /* Makes a handle that works on the device's stream; NULL on failure. */
    void *(*create)(const cumo_device *device, cumo_error *error);

    bool is_bound;
    void *_Atomic handles[CUMO_MAX_DEVICES];
} cumo_handles;

/* Makes the device current, and returns its handle. The first time takes long, and leaves the engine lock. */
void *cumo_handle_for(cumo_call *call, cumo_handles *library, int place);

#endif
