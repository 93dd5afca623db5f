#include "memory/memory.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/arithmetic.h"
#include "base/settings.h"
#include "base/stats.h"
#include "base/thresholds.h"
#include "memory/transport.h"

#define HUGE_PAGE CUMO_MIB(2)
#define HABIT 3           /* So many useful major collections show that a loop needs them. */
#define WRITTEN_SHARE 0.6 /* Of a kernel's traffic: about half, and a margin. */

typedef struct {
    cumo_pool pool, mailboxes;
    size_t imported_bytes;
    size_t live_bytes;         /* In use after the last major collection. */
    size_t collect_above;      /* More than this in use asks for a collection. */
    int64_t minor_collections; /* Since the last major one. */

    cumo_device_memory device;
    size_t after_minor;    /* In use after the last minor collection. */
    int64_t useful_majors; /* How many major ones in a row have found garbage. */
    int64_t last_interval; /* Collections from the last major one but one to the last. */
    size_t earned_bytes;
} place_memory;

/* The host waits for its collections, so it counts as ten times as fast as it is, and they take a tenth. */
const cumo_transport_functions *cumo_transport;

static const cumo_device_memory host_memory = {.bytes = CUMO_MIB(2048), .bytes_per_second = 2e11};

static place_memory places[1 + CUMO_MAX_DEVICES];
static bool collection_due;
static atomic_bool collection_overdue;

#define EACH_OPEN_PLACE                                                                   \
    for (place_memory *memory = places; memory < places + 1 + CUMO_MAX_DEVICES; memory++) \
        if (memory->pool.allocator)

static void
advise_whole_huge_pages(void *address, size_t bytes, int advice)
{
    size_t skipped = -(uintptr_t)address & (HUGE_PAGE - 1);
    if (bytes >= skipped + HUGE_PAGE) madvise((char *)address + skipped, (bytes - skipped) & ~(HUGE_PAGE - 1), advice);
}

void
cumo_advise_huge_pages(void *address, size_t bytes)
{
    advise_whole_huge_pages(address, bytes, MADV_HUGEPAGE);
}

static void *
host_allocate(int device, size_t bytes, cumo_error *error)
{
    void *address;
    if (posix_memalign(&address, bytes >= HUGE_PAGE ? HUGE_PAGE : CUMO_CACHE_LINE, bytes) != 0) return NULL;
    cumo_advise_huge_pages(address, bytes);
    return address;
}

static void
host_deallocate(int device, void *address, size_t bytes)
{
    free(address);
}

/* `free` alone keeps the pages of all but the largest allocations. Only whole huge pages go, so none is split. */
static void
host_discard(void *address, size_t bytes)
{
    advise_whole_huge_pages(address, bytes, MADV_DONTNEED);
}

const cumo_allocator cumo_host_allocator = {
    .allocate = host_allocate, .deallocate = host_deallocate, .alignment = CUMO_CACHE_LINE, .discard = host_discard};

static size_t
held_bytes(const place_memory *memory)
{
    return memory->pool.used_bytes + memory->imported_bytes;
}

static size_t
least_budget(const place_memory *memory)
{
    size_t least = memory->pool.allocator == &cumo_host_allocator ? CUMO_HOST_GARBAGE_BYTES : CUMO_DEVICE_GARBAGE_BYTES;
    return memory->earned_bytes > least ? memory->earned_bytes : least;
}

/* Garbage may grow to half the size of the live data, so the cost of collecting stays in proportion. */
static size_t
garbage_budget(const place_memory *memory)
{
    size_t least = least_budget(memory);
    return memory->live_bytes / 2 > least ? memory->live_bytes / 2 : least;
}

size_t
cumo_memory_allowance(void)
{
    size_t most = 0;
    EACH_OPEN_PLACE most = least_budget(memory) > most ? least_budget(memory) : most;
    return most;
}

/* A collection is free while the device still has work queued, so garbage may also grow to what the device writes
 * in the time of one. That time is reckoned, not measured, so that a program holds the same memory on every run. */
static void
note_cost(place_memory *memory, cumo_collection finished, size_t objects)
{
    size_t used = held_bytes(memory);
    if (finished == CUMO_COLLECT_MAJOR) {
        bool found_garbage = used + garbage_budget(memory) / 2 < memory->after_minor;
        memory->useful_majors = found_garbage ? memory->useful_majors + 1 : 0;
        memory->last_interval = memory->minor_collections + 1;
        return;
    }
    memory->after_minor = used;
    double majors_a_minor =
        memory->useful_majors < HABIT ? 0 : 1 / (double)cumo_max(memory->last_interval, memory->minor_collections);
    double seconds =
        (double)(objects + CUMO_INTERPRETER_OBJECTS) * (CUMO_MINOR_SECONDS + majors_a_minor * CUMO_MAJOR_SECONDS);
    double most = fmin(2.0 * (double)garbage_budget(memory), (double)memory->device.bytes / CUMO_GARBAGE_SHARE);
    memory->earned_bytes = (size_t)fmin(WRITTEN_SHARE * memory->device.bytes_per_second * seconds, most);
}

static place_memory *
memory_at(int place)
{
    place_memory *memory = &places[place + 1];
    if (!memory->pool.allocator) {
        memory->pool = (cumo_pool){.allocator = cumo_transport->allocator(place),
                                   .device = place,
                                   .caching = cumo_setting.memory_pool,
                                   .has_bins = place == CUMO_HOST};
        if (!cumo_transport->describe(place, &memory->device)) memory->device = host_memory;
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

static void
note_growth(const place_memory *memory)
{
    if (collection_due) atomic_store(&collection_overdue, true);
    if (held_bytes(memory) > memory->collect_above) collection_due = true;
}

/* A slot of the call's tape counts towards no collection. */
static cumo_block *
acquire_traced(cumo_call *call, int place, size_t bytes)
{
    static cumo_pool pool = {.device = CUMO_TRACED};
    if (place != CUMO_TRACED) return cumo_fail_untraceable(call, "work on a chosen device"), NULL;
    pool.allocator = cumo_transport->allocator(place);
    cumo_block *block = cumo_pool_acquire(&pool, bytes, &call->error);
    return block ? block : cumo_fail_null(call, CUMO_ERROR_HOST_MEMORY, "out of host memory");
}

cumo_block *
cumo_memory_acquire(cumo_call *call, int place, size_t bytes)
{
    if (place == CUMO_TRACED || (call->tape && place != CUMO_HOST)) return acquire_traced(call, place, bytes);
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
    note_growth(memory);
    return block;
}

void
cumo_memory_count_imported(int place, int64_t bytes)
{
    place_memory *memory = memory_at(place);
    memory->imported_bytes += (size_t)bytes;
    if (bytes > 0) note_growth(memory);
}

cumo_block *
cumo_memory_acquire_mailbox(cumo_call *call, int device, size_t bytes)
{
    if (device == CUMO_TRACED) return cumo_fail_traced_read(call), NULL;
    cumo_pool *pool = &memory_at(device)->mailboxes;
    if (!pool->allocator)
        *pool = (cumo_pool){.allocator = cumo_transport->shared_allocator(device), .device = device, .caching = true};
    cumo_block *block = cumo_pool_acquire(pool, bytes, &call->error);
    return block ? block : cumo_fail_null(call, CUMO_ERROR_HOST_MEMORY, "out of pinned host memory");
}

bool
cumo_memory_may_grow(cumo_call *call)
{
    bool must_collect = collection_due && call->may_collect;
    call->may_collect = false;
    return !must_collect || cumo_fail(call, CUMO_ERROR_COLLECTION_DUE, "garbage must be collected first");
}

bool
cumo_memory_collection_is_overdue(void)
{
    return atomic_load_explicit(&collection_overdue, memory_order_relaxed);
}

/* Returns whether only a major collection can tell what is still alive here. */
static bool
note_collection(place_memory *memory, cumo_collection finished)
{
    cumo_pool *pool = &memory->pool;
    size_t used = held_bytes(memory);
    memory->minor_collections = finished == CUMO_COLLECT_MAJOR ? 0 : memory->minor_collections + 1;
    if (finished == CUMO_COLLECT_MAJOR || used < memory->live_bytes) memory->live_bytes = used;

    /* The limit moves only when it is far off. A steady loop then peaks at the same size in every cycle. */
    size_t budget = garbage_budget(memory);
    if (memory->collect_above < used + budget / 2 || memory->collect_above > used + 2 * budget) {
        memory->collect_above = used + budget;
    }

    /* The host's memory is shared with the rest of the process, so a past peak is not kept. */
    if (pool->device == CUMO_HOST && pool->total_bytes - pool->used_bytes > 4 * budget + CUMO_HOST_SPARE_BYTES)
        cumo_pool_trim(pool);

    /* An array that outlives a minor collection becomes old, and may have died since without a minor one noticing. */
    bool is_stale = budget == memory->live_bytes / 2 && memory->minor_collections > CUMO_MINORS_PER_MAJOR;
    return is_stale || used > memory->live_bytes + budget;
}

cumo_collection
cumo_memory_collected(cumo_collection finished, size_t objects)
{
    bool wants_major = false;
    if (finished != CUMO_COLLECT_NOTHING) cumo_stats.collections++;
    EACH_OPEN_PLACE if (finished != CUMO_COLLECT_NOTHING) note_cost(memory, finished, objects);
    EACH_OPEN_PLACE wants_major |= note_collection(memory, finished);
    collection_due = false;
    atomic_store(&collection_overdue, false);
    return wants_major && finished == CUMO_COLLECT_MINOR ? CUMO_COLLECT_MAJOR : CUMO_COLLECT_NOTHING;
}

static void
trim_place(place_memory *memory)
{
    const cumo_allocator *shared = cumo_transport->shared_allocator(memory->pool.device);
    cumo_pool_trim(&memory->pool);
    cumo_pool_trim(&memory->mailboxes);
    if (shared && shared->trim) shared->trim(memory->pool.device);
}

void
cumo_memory_trim(void)
{
    EACH_OPEN_PLACE trim_place(memory);
}

void
cumo_memory_set_caching(bool caching)
{
    cumo_setting.memory_pool = caching;
    EACH_OPEN_PLACE memory->pool.caching = caching;
}
