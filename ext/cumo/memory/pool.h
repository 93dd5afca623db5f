/* A best-fit cache of memory blocks. The system's allocators are slow and can
 * stall a device, so released blocks are kept, split and merged here. A pool
 * does no locking of its own. */
#ifndef CUMO_POOL_H
#define CUMO_POOL_H
#include <stddef.h>

#include "base/error.h"

typedef struct {
    /* Returns NULL when memory runs out; fills `error` only for any other failure. */
    void *(*allocate)(int device, size_t bytes, cumo_error *error);
    void (*deallocate)(int device, void *address, size_t bytes);
    /* Answers whether a stream has passed the event, and if so destroys it. */
    bool (*retire_event)(int device, void *event);
    size_t alignment; /* A power of two, which `allocate` honours. */
    /* Gives back what the back end itself keeps of this memory. May be NULL. */
    void (*trim)(int device);
    /* Gives back the pages of a range, which stays allocated. Only cumo_pool_release_idle needs it. */
    void (*discard)(void *address, size_t bytes);
} cumo_allocator;

typedef struct cumo_pool cumo_pool;

typedef struct cumo_block {
    char *address;
    size_t bytes;

    /* The rest is the pool's. */
    cumo_pool *pool;
    struct cumo_block *before, *after;   /* Neighbours in the same chunk. */
    struct cumo_block *smaller, *larger; /* Children in the tree of free blocks. */
    struct cumo_block *next_in_list;
    void *event;
    size_t chunk_bytes;
    int tier;
    int idle_rounds;
    bool is_free;
    bool is_cold; /* Its pages are new, or were discarded. */
} cumo_block;

#define CUMO_POOL_TIERS 3

/* Merging a small block and splitting it off again costs more than a loop over it. So a pool may keep such blocks as
 * they are, in a bin for each size, until it would otherwise have to grow. */
#define CUMO_POOL_BINS 128

struct cumo_pool {
    const cumo_allocator *allocator;
    int device;
    bool caching; /* When false, each new block is one allocation, given back on release. */
    bool has_bins;
    size_t used_bytes, fenced_bytes, total_bytes, free_blocks;
    size_t peak_bytes;                  /* The most that `used_bytes` has been. Its reader may lower it. */
    size_t cold_bytes, discarded_bytes; /* Running totals: handed out in cold blocks, and discarded. */
    cumo_block *free_trees[CUMO_POOL_TIERS];
    cumo_block *fenced;
    size_t binned_blocks;
    cumo_block *bins[CUMO_POOL_BINS]; /* By size in units of the alignment. */
};

/* Returns a block of at least `bytes`, which the caller owns until it releases it.
 * Otherwise returns NULL and leaves the pool usable; if `error` is still clear, memory ran out. */
cumo_block *cumo_pool_acquire(cumo_pool *pool, size_t bytes, cumo_error *error);

/* Never fails. Queued kernels may still use the block: its next owner queues behind them on the same stream. */
void cumo_pool_release(cumo_block *block);

/* Releases a block that another stream still uses. The pool takes the event, and reuses the block only after it. */
void cumo_pool_release_after(cumo_block *block, void *event);

/* Gives every wholly free chunk back to the allocator. */
void cumo_pool_trim(cumo_pool *pool);

/* Gives back the memory that has stayed free since `rounds` calls ago: whole chunks, and the pages of gaps in others.
 */
void cumo_pool_release_idle(cumo_pool *pool, int rounds);

#endif
