/* The pools of the host and of each device, and the policy that says when the
 * language's collector, which cannot see this memory, should run. */
#ifndef CUMO_MEMORY_H
#define CUMO_MEMORY_H
#include "base/threads/call.h"
#include "memory/pool.h"
#include "memory/traced.h"

/* A place is a device's number, CUMO_TRACED or this. */
#define CUMO_HOST (-1)

typedef enum { CUMO_COLLECT_NOTHING, CUMO_COLLECT_MINOR, CUMO_COLLECT_MAJOR } cumo_collection;

extern const cumo_allocator cumo_host_allocator;

/* For fresh host memory: faulting in small pages costs more than filling them. */
void cumo_advise_huge_pages(void *address, size_t bytes);

/* A device's pool needs the back end to be open. */
cumo_pool *cumo_memory_pool(int place);

/* Whether anything has been allocated at `place`. */
bool cumo_memory_is_in_use(int place);

/* Fails with the sizes when memory runs out. Never collects: the binding does, between calls. */
cumo_block *cumo_memory_acquire(cumo_call *call, int place, size_t bytes);

/* Counts another library's memory that arrays have come to hold, or have let go, towards the next collection. */
void cumo_memory_count_imported(int place, int64_t bytes);

/* A little host memory that the device's kernels can write. */
cumo_block *cumo_memory_acquire_mailbox(cumo_call *call, int device, size_t bytes);

/* Fails, before a call's first allocation, if a collection is due. That is the latest moment for one: by then the
 * last result has usually left the stack, where the collector would take it for alive. */
bool cumo_memory_may_grow(cumo_call *call);

/* Whether a call has had to allocate although one was due. Needs no lock. */
bool cumo_memory_collection_is_overdue(void);

/* Reports a collection whose garbage has been released, and how many objects the language has left.
 * Returns the one that should follow it. */
cumo_collection cumo_memory_collected(cumo_collection finished, size_t objects);

/* The most garbage that any pool allows, leaving aside what a pool allows for the size of its live data. */
size_t cumo_memory_allowance(void);

/* Gives the free chunks of every pool back. */
void cumo_memory_trim(void);

void cumo_memory_set_caching(bool caching);

#endif
