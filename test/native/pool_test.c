/* Drives the pool against an allocator that only hands out addresses. Usage: pool_test SCENARIO SEED */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/thresholds.h"
#include "memory/pool.h"

#define ALIGNMENT 256
#define MAX_BLOCKS 96
#define MAX_CHUNKS 4096
#define STEPS 6000

#define CHECK(condition) check(condition, #condition, __LINE__)

typedef struct {
    uintptr_t start;
    size_t bytes;
} span;

/* A block that the pool must not hand out: an owned one, or one that waits for its event. */
typedef struct {
    enum { VACANT, OWNED, FENCED } state;
    bool event_passed;
    cumo_block *block;
    span extent;
} holding;

static struct {
    span chunks[MAX_CHUNKS];
    int chunk_count;
    uintptr_t next_address;
    size_t allocated, capacity, discarded;
    bool broken;
} device = {.next_address = CUMO_MIB(1), .capacity = SIZE_MAX};

static holding holdings[MAX_BLOCKS];
static uint64_t random_state;

static void
check(bool holds, const char *text, int line)
{
    if (holds) return;
    fprintf(stderr, "line %d: %s\n", line, text);
    exit(EXIT_FAILURE);
}

static size_t
random_below(size_t bound)
{
    random_state = random_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (size_t)(random_state >> 24) % bound;
}

static size_t
aligned(size_t bytes)
{
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static bool
overlap(span a, span b)
{
    return a.start < b.start + b.bytes && b.start < a.start + a.bytes;
}

static bool
contains(span outer, span inner)
{
    return outer.start <= inner.start && inner.start + inner.bytes <= outer.start + outer.bytes;
}

static bool
is_held(span extent)
{
    for (int i = 0; i < MAX_BLOCKS; i++) {
        if (holdings[i].state != VACANT && overlap(holdings[i].extent, extent)) return true;
    }
    return false;
}

/* Chunks touch, so that a merge across two of them would show. */
static void *
allocate(int number, size_t bytes, cumo_error *error)
{
    if (device.broken) cumo_error_set(error, CUMO_ERROR_CUDA, "the device is lost");
    if (device.broken || bytes > device.capacity - device.allocated) return NULL;
    CHECK(device.chunk_count < MAX_CHUNKS);
    span chunk = device.chunks[device.chunk_count++] = (span){device.next_address, bytes};
    device.next_address += aligned(bytes);
    device.allocated += bytes;
    return (void *)chunk.start; /* NOLINT(performance-no-int-to-ptr) */
}

static void
deallocate(int number, void *address, size_t bytes)
{
    int i = 0;
    while (i < device.chunk_count && device.chunks[i].start != (uintptr_t)address) i++;
    CHECK(i < device.chunk_count && device.chunks[i].bytes == bytes);
    CHECK(!is_held(device.chunks[i]));
    device.chunks[i] = device.chunks[--device.chunk_count];
    device.allocated -= bytes;
}

static bool
retire_event(int number, void *event)
{
    holding *held = event;
    CHECK(held->state == FENCED);
    if (held->event_passed) held->state = VACANT;
    return held->event_passed;
}

static void
discard(void *address, size_t bytes)
{
    CHECK(!is_held((span){(uintptr_t)address, bytes}));
    device.discarded += bytes;
}

static const cumo_allocator allocator = {allocate, deallocate, retire_event, ALIGNMENT, NULL, discard};
static cumo_pool pool = {.allocator = &allocator, .caching = true};

static bool
acquire(holding *held, size_t bytes)
{
    cumo_error error = {0};
    cumo_block *block = cumo_pool_acquire(&pool, bytes, &error);
    CHECK(error.kind == CUMO_OK);
    if (!block) return false;

    span extent = {(uintptr_t)block->address, block->bytes};
    int homes = 0;
    for (int i = 0; i < device.chunk_count; i++) homes += contains(device.chunks[i], extent);
    CHECK(homes == 1 && !is_held(extent));
    CHECK(extent.start % ALIGNMENT == 0 && extent.bytes >= bytes && extent.bytes <= bytes + ALIGNMENT);
    *held = (holding){.state = OWNED, .block = block, .extent = extent};
    return true;
}

static void
release(holding *held)
{
    held->state = VACANT;
    cumo_pool_release(held->block);
}

static void
release_after_event(holding *held)
{
    held->state = FENCED;
    cumo_pool_release_after(held->block, held);
}

/* The size of the gap that starts at `start`: up to the next held block, or to the chunk's end. */
static size_t
gap_from(span chunk, uintptr_t start)
{
    uintptr_t end = chunk.start + chunk.bytes;
    for (int i = 0; i < MAX_BLOCKS; i++) {
        uintptr_t other = holdings[i].extent.start;
        if (holdings[i].state != VACANT && other >= start && other < end) end = other;
    }
    return end - start;
}

/* Lists what is free, from the test's own records alone. */
static size_t
find_gaps(span *gaps)
{
    size_t count = 0;
    for (int i = 0; i < device.chunk_count; i++) {
        span chunk = device.chunks[i];
        gaps[count] = (span){chunk.start, gap_from(chunk, chunk.start)};
        count += gaps[count].bytes > 0;
        for (int j = 0; j < MAX_BLOCKS; j++) {
            if (holdings[j].state == VACANT || !contains(chunk, holdings[j].extent)) continue;
            uintptr_t end = holdings[j].extent.start + holdings[j].extent.bytes;
            gaps[count] = (span){end, gap_from(chunk, end)};
            count += gaps[count].bytes > 0;
        }
    }
    return count;
}

static void
check_accounts(void)
{
    static span gaps[MAX_CHUNKS + MAX_BLOCKS + 1];
    size_t bytes[] = {[VACANT] = 0, [OWNED] = 0, [FENCED] = 0};
    for (int i = 0; i < MAX_BLOCKS; i++) bytes[holdings[i].state] += holdings[i].extent.bytes;
    CHECK(pool.used_bytes == bytes[OWNED] && pool.fenced_bytes == bytes[FENCED]);
    CHECK(pool.total_bytes == device.allocated);
    CHECK(pool.binned_blocks > 0 || pool.free_blocks == find_gaps(gaps));
}

static void
trim(void)
{
    cumo_pool_trim(&pool);
    for (int i = 0; i < device.chunk_count; i++) CHECK(is_held(device.chunks[i]));
}

static void
release_everything(void)
{
    for (int i = 0; i < MAX_BLOCKS; i++) {
        if (holdings[i].state == OWNED) release(&holdings[i]);
        holdings[i].event_passed = true;
    }
    check_accounts();
    trim();
    CHECK(device.chunk_count == 0 && pool.total_bytes == 0 && pool.free_blocks == 0 && pool.fenced_bytes == 0);
}

static void
churn(void)
{
    for (int step = 0; step < STEPS; step++) {
        holding *held = &holdings[random_below(MAX_BLOCKS)];
        if (held->state == VACANT) {
            CHECK(acquire(held, random_below((size_t)2 << random_below(30))) || device.capacity < SIZE_MAX);
        } else if (held->state == FENCED) {
            held->event_passed = true;
        } else {
            (random_below(4) == 0 ? release_after_event : release)(held);
        }
        if (random_below(200) == 0) trim();
        if (random_below(50) == 0) cumo_pool_release_idle(&pool, 1);
        check_accounts();
    }
}

static void
churn_in_scarce_memory(void)
{
    device.capacity = CUMO_MIB(40);
    churn();
}

static void
churn_without_caching(void)
{
    churn();
    pool.caching = false;
    churn();
}

static void
churn_with_bins(void)
{
    pool.has_bins = true;
    churn_in_scarce_memory();
}

/* Blocks in bins are merged again before the pool grows. */
static void
bins(void)
{
    pool.has_bins = true;
    device.capacity = CUMO_MIB(2);
    for (int i = 0; i < MAX_BLOCKS; i++) CHECK(acquire(&holdings[i], CUMO_KIB(20)));
    uintptr_t last = holdings[MAX_BLOCKS - 1].extent.start;
    for (int i = 0; i < MAX_BLOCKS; i++) release(&holdings[i]);
    CHECK(acquire(&holdings[0], CUMO_KIB(20)) && holdings[0].extent.start == last);
    release(&holdings[0]);
    for (int i = 0; i < 4; i++) CHECK(acquire(&holdings[i], CUMO_KIB(512)));
}

/* Every request is small, so that any gap may serve it. */
static void
best_fit(void)
{
    static span gaps[MAX_CHUNKS + MAX_BLOCKS + 1];
    for (int step = 0; step < STEPS; step++) {
        holding *held = &holdings[random_below(MAX_BLOCKS)];
        if (held->state == OWNED) release(held);
        size_t bytes = 1 + random_below(CUMO_KIB(200));
        size_t count = find_gaps(gaps);
        size_t best = SIZE_MAX;
        size_t taken = SIZE_MAX;
        CHECK(acquire(held, bytes));
        for (size_t i = 0; i < count; i++) {
            if (gaps[i].bytes >= bytes && gaps[i].bytes < best) best = gaps[i].bytes;
            if (contains(gaps[i], held->extent)) taken = gaps[i].bytes;
        }
        CHECK(taken == best);
    }
}

static void
fence(void)
{
    device.capacity = CUMO_MIB(64);
    CHECK(acquire(&holdings[0], device.capacity));
    release_after_event(&holdings[0]);
    trim();
    CHECK(!acquire(&holdings[1], device.capacity));
    holdings[0].event_passed = true;
    CHECK(acquire(&holdings[1], device.capacity));
}

static void
allocator_failure(void)
{
    cumo_error error = {0};
    CHECK(!acquire(&holdings[0], SIZE_MAX));
    device.broken = true;
    CHECK(!cumo_pool_acquire(&pool, 1, &error) && error.kind == CUMO_ERROR_CUDA);
    device.broken = false;

    /* The last bytes of a device can be had, though a chunk of the usual size cannot. */
    device.capacity = ALIGNMENT;
    CHECK(acquire(&holdings[0], ALIGNMENT) && !acquire(&holdings[1], 1));
}

static void
small_beside_huge(void)
{
    CHECK(acquire(&holdings[0], CUMO_MIB(1024)));
    release(&holdings[0]);
    CHECK(acquire(&holdings[1], 100) && acquire(&holdings[2], CUMO_MIB(1)));
    trim();
    CHECK(device.allocated <= CUMO_MIB(32));
}

static void
middling_beside_huge(void)
{
    static const size_t sizes[][2] = {{CUMO_MIB(254), CUMO_MIB(10)}, {CUMO_MIB(8192), CUMO_MIB(300)}};
    for (int i = 0; i < 2; i++) {
        CHECK(acquire(&holdings[0], sizes[i][0]));
        release(&holdings[0]);
        CHECK(acquire(&holdings[1], sizes[i][1]));
        trim();
        CHECK(device.allocated == sizes[i][1]);
        release_everything();
    }

    /* A gap in a chunk that is held anyway serves when nothing else can. */
    device.capacity = CUMO_MIB(256);
    CHECK(acquire(&holdings[0], device.capacity));
    release(&holdings[0]);
    CHECK(acquire(&holdings[0], CUMO_MIB(200)) && acquire(&holdings[1], CUMO_MIB(10)));
}

static void
idle_memory(void)
{
    CHECK(acquire(&holdings[0], CUMO_MIB(100)) && acquire(&holdings[1], CUMO_MIB(100)));
    release(&holdings[1]);
    for (int round = 0; round < 10; round++) {
        release(&holdings[0]);
        cumo_pool_release_idle(&pool, 2);
        CHECK(device.allocated == CUMO_MIB(round < 2 ? 200 : 100));
        CHECK(acquire(&holdings[0], CUMO_MIB(100)));
    }
    CHECK(pool.cold_bytes == CUMO_MIB(200));

    /* The gap beside a block that is in use is discarded, once. */
    release(&holdings[0]);
    CHECK(acquire(&holdings[0], CUMO_MIB(40)));
    for (int round = 0; round < 10; round++) cumo_pool_release_idle(&pool, 2);
    CHECK(device.allocated == CUMO_MIB(100) && device.discarded == CUMO_MIB(160));
}

int
main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"churn", churn},
        {"scarce", churn_in_scarce_memory},
        {"uncached", churn_without_caching},
        {"binned", churn_with_bins},
        {"bins", bins},
        {"best_fit", best_fit},
        {"fence", fence},
        {"failure", allocator_failure},
        {"pinning", small_beside_huge},
        {"proportion", middling_beside_huge},
        {"idle", idle_memory},
    };
    CHECK(argc == 3);
    random_state = strtoull(argv[2], NULL, 10);
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) != 0) continue;
        scenarios[i].run();
        release_everything();
        return EXIT_SUCCESS;
    }
    fprintf(stderr, "there is no scenario %s\n", argv[1]);
    return EXIT_FAILURE;
}
