/* What memory needs of the back ends, which lie above it and supply this when the engine starts. */
#ifndef CUMO_TRANSPORT_H
#define CUMO_TRANSPORT_H
#include "base/dtype.h"
#include "base/threads/call.h"
#include "memory/pool.h"

typedef struct {
    size_t bytes;
    double bytes_per_second; /* By its specification; 0 when unknown. */
} cumo_device_memory;

/* A copy from another device, which is ordered with the queues of both. */
typedef struct {
    void *target;
    const void *source;
    int source_place;
    size_t bytes;
} cumo_crossing;

/* Writes `count` elements of `target` from records on the same device, which hold a position and a value each.
 * No position comes twice. A Bit's value is a byte. */
typedef struct {
    cumo_dtype dtype;
    void *target;
    int64_t target_count, count;
    const int64_t *positions;
    const void *values;
    size_t record_bytes;
} cumo_scatter;

typedef struct {
    const cumo_allocator *(*allocator)(int place);
    const cumo_allocator *(*shared_allocator)(int device);   /* Of host memory that the device can address. */
    bool (*describe)(int place, cumo_device_memory *memory); /* False for a place that is host memory. */

    /* As in backend/backend.h. */
    bool (*upload)(cumo_call *call, int place, void *target, const void *source, size_t bytes);
    bool (*download)(cumo_call *call, int place, void *target, const void *source, size_t bytes);
    bool (*copy_across)(cumo_call *call, int place, const cumo_crossing *job);
    bool (*synchronize)(cumo_call *call, int place);
    bool (*scatter)(cumo_call *call, int device, const cumo_scatter *job);
} cumo_transport_functions;

extern const cumo_transport_functions *cumo_transport;

#endif
