/* From CUDA source to a module, through the disk cache and outside the engine lock. An interrupt ends the wait for a
 * compile, which then finishes alone and leaves its cubin in the cache. */
#ifndef CUMO_CUDA_MODULE_H
#define CUMO_CUDA_MODULE_H
#include <stdatomic.h>

#include "backend/cuda/driver.h"
#include "backend/cuda/kernels/compiler.h"

typedef struct {
    CUmodule module;
    const char *signature; /* See CUMO_SIGNATURE_MARK. */
    atomic_long users;     /* It rises only under the engine lock. A finalizer may lower it. */
} cumo_module;

/* The module of this source on the device. There is one for each source. To keep it loaded, the caller counts itself
 * among its users before it leaves the lock. */
cumo_module *cumo_module_for(cumo_call *call, const cumo_device *device, const cumo_cuda_source *source);

/* If many of the device's modules have no users, waits for their last launches and unloads them. */
bool cumo_module_trim(cumo_call *call, const cumo_device *device);

#endif
