/* The CUDA objects that users hold by handle. A handle is a serial number, not an
 * address, so one that is made up, destroyed or of another kind never reaches CUDA. */
#ifndef CUMO_CUDA_RESOURCE_H
#define CUMO_CUDA_RESOURCE_H
#include "base/threads/call.h"

typedef enum {
    CUMO_RESOURCE_PROGRAM,
    CUMO_RESOURCE_CONTEXT,
    CUMO_RESOURCE_LINK,
    CUMO_RESOURCE_MODULE,
    CUMO_RESOURCE_FUNCTION,
} cumo_resource_kind;

typedef struct cumo_resource {
    struct cumo_resource *next;
    int64_t handle;
    cumo_resource_kind kind;
    cumo_claim claim;
    int device;
    void *object;
    struct cumo_resource *owner; /* A function's module. */
    void *cubin;                 /* A completed link's result, which the driver owns. */
    size_t cubin_size;
} cumo_resource;

/* A claimed entry on the call's device, for the caller to fill or remove. */
cumo_resource *cumo_resource_add(cumo_call *call, cumo_resource_kind kind);

/* The entry of an object that users may ask for more than once. */
cumo_resource *cumo_resource_intern(cumo_call *call, cumo_resource_kind kind, void *object);

/* NULL if the handle is not alive. */
cumo_resource *cumo_resource_look_up(cumo_resource_kind kind, int64_t handle);

/* Claims the entry, so that no other thread destroys it while this call is away. */
cumo_resource *cumo_resource_find(cumo_call *call, cumo_resource_kind kind, int64_t handle);

/* Also removes the entries that it owns. */
void cumo_resource_remove(cumo_resource *resource);

#endif
