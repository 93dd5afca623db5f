/* The pools of the host and of each device, and the policy that says when the
 * language's collector, which cannot see this memory, should run. */
#ifndef CUMO_MEMORY_H
#define CUMO_MEMORY_H
#include "core/call.h"
#include "core/pool.h"

/* A place is a device's number, or this. */
#define CUMO_HOST (-1)

typedef enum { CUMO_COLLECT_NOTHING, CUMO_COLLECT_MINOR, CUMO_COLLECT_MAJOR } cumo_collection;

extern const cumo_allocator cumo_host_allocator;

/* A device's pool needs the back end to be open. */
cumo_pool *cumo_memory_pool(int place);

/* Whether anything has been allocated at `place`. */
bool cumo_memory_is_in_use(int place);

/* Fails with the sizes when memory runs out. Never collects: the binding does, between calls. */
cumo_block *cumo_memory_acquire(cumo_call *call, int place, size_t bytes);

/* Whether a minor collection is due. Needs no lock. */
bool cumo_memory_wants_collection(void);

/* Reports a collection whose garbage has been released. Returns the one that should follow it. */
cumo_collection cumo_memory_collected(cumo_collection finished);

/* Gives the free chunks of every pool back. */
void cumo_memory_trim(void);

void cumo_memory_set_caching(bool caching);

#endif
