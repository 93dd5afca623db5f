#include "core/memory.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "core/arithmetic.h"
#include "core/backend.h"
#include "core/settings.h"
#include "core/stats.h"
#include "core/thresholds.h"

#define HUGE_PAGE CUMO_MIB(2)

typedef struct {
    cumo_pool pool;
    size_t live_bytes;     /* In use after the last major collection. */
    size_t collect_above;  /* More than this in use asks for a collection. */
    int minor_collections; /* Since the last major one. */
} place_memory;

static place_memory places[1 + CUMO_MAX_DEVICES];
static atomic_bool collection_due;

#define EACH_OPEN_PLACE                                                                   \
    for (place_memory *memory = places; memory < places + 1 + CUMO_MAX_DEVICES; memory++) \
        if (memory->pool.allocator)

static void *
host_allocate(int device, size_t bytes, cumo_error *error)
{
    void *address;
    if (posix_memalign(&address, bytes >= HUGE_PAGE ? HUGE_PAGE : CUMO_CACHE_LINE, bytes) != 0) return NULL;
#ifdef MADV_HUGEPAGE
    /* Faulting in small pages costs more than the kernel that first fills them. */
    if (bytes > HUGE_PAGE) madvise(address, bytes, MADV_HUGEPAGE);
#endif
    return address;
}

static void
host_deallocate(int device, void *address, size_t bytes)
{
    free(address);
}

const cumo_allocator cumo_host_allocator = {
    .allocate = host_allocate, .deallocate = host_deallocate, .alignment = CUMO_CACHE_LINE};

/* Garbage may grow to the size of the live data, so the cost of collecting stays in proportion. */
static size_t
garbage_budget(const place_memory *memory)
{
    size_t least = memory->pool.allocator == &cumo_host_allocator ? CUMO_HOST_GARBAGE_BYTES : CUMO_DEVICE_GARBAGE_BYTES;
    return memory->live_bytes > least ? memory->live_bytes : least;
}

static place_memory *
memory_at(int place)
{
    place_memory *memory = &places[place + 1];
    if (!memory->pool.allocator) {
        memory->pool = (cumo_pool){
            .allocator = cumo_backend_at(place)->allocator, .device = place, .caching = cumo_setting.memory_pool};
        memory->collect_above = garbage_budget(memory);
    }
    return memory;
}

cumo_pool *
cumo_memory_pool(int place)
{
    return &memory_at(place)->pool;
}

bool
cumo_memory_is_in_use(int place)
{
    return places[place + 1].pool.allocator != NULL;
}

cumo_block *
cumo_memory_acquire(cumo_call *call, int place, size_t bytes)
{
    place_memory *memory = memory_at(place);
    cumo_block *block = cumo_pool_acquire(&memory->pool, bytes, &call->error);
    if (!block) {
        char where[32] = "the host";
        if (place != CUMO_HOST) snprintf(where, sizeof where, "device %d", place);
        return cumo_fail_null(call, place == CUMO_HOST ? CUMO_ERROR_HOST_MEMORY : CUMO_ERROR_DEVICE_MEMORY,
                              "out of memory on %s: cannot allocate %zu bytes; arrays hold %zu bytes and the pool %zu",
                              where, bytes, memory->pool.used_bytes, memory->pool.total_bytes);
    }
    cumo_stats.allocations++;
    if (memory->pool.used_bytes > memory->collect_above) atomic_store(&collection_due, true);
    return block;
}

bool
cumo_memory_wants_collection(void)
{
    return atomic_load_explicit(&collection_due, memory_order_relaxed);
}

/* Returns whether only a major collection can tell what is still alive here. */
static bool
note_collection(place_memory *memory, cumo_collection finished)
{
    cumo_pool *pool = &memory->pool;
    size_t used = pool->used_bytes;
    memory->minor_collections = finished == CUMO_COLLECT_MAJOR ? 0 : memory->minor_collections + 1;
    if (finished == CUMO_COLLECT_MAJOR || used < memory->live_bytes) memory->live_bytes = used;

    /* The limit moves only when it is far off. A steady loop then peaks at the same size in every cycle. */
    size_t budget = garbage_budget(memory);
    if (memory->collect_above < used + budget / 2 || memory->collect_above > used + 2 * budget) {
        memory->collect_above = used + budget;
    }

    /* The host's memory is shared with the rest of the process, so a past peak is not kept. */
    if (pool->device == CUMO_HOST && pool->total_bytes - used > 4 * budget + CUMO_HOST_SPARE_BYTES)
        cumo_pool_trim(pool);

    /* An array that outlives a minor collection becomes old, and may have died since without a minor one noticing. */
    bool is_stale = budget == memory->live_bytes && memory->minor_collections > CUMO_MINORS_PER_MAJOR;
    return is_stale || used > memory->live_bytes + budget;
}

cumo_collection
cumo_memory_collected(cumo_collection finished)
{
    bool wants_major = false;
    if (finished != CUMO_COLLECT_NOTHING) cumo_stats.collections++;
    EACH_OPEN_PLACE wants_major |= note_collection(memory, finished);
    atomic_store(&collection_due, false);
    return wants_major && finished == CUMO_COLLECT_MINOR ? CUMO_COLLECT_MAJOR : CUMO_COLLECT_NOTHING;
}

void
cumo_memory_trim(void)
{
    EACH_OPEN_PLACE cumo_pool_trim(&memory->pool);
}

void
cumo_memory_set_caching(bool caching)
{
    cumo_setting.memory_pool = caching;
    EACH_OPEN_PLACE memory->pool.caching = caching;
}
