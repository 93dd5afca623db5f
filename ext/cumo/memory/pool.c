#include "memory/pool.h"

#include <stdint.h>
#include <stdlib.h>

#include "base/thresholds.h"

#define UNCACHED (-1)
#define CHUNK_GRANULE CUMO_MIB(2)

/* A block keeps its whole chunk from the system. So small requests have chunks of their own size class, and a large
 * one takes no part of a chunk that is over this many times its size. */
#define LARGEST_CHUNK_RATIO 4

static const struct {
    size_t largest_request, smallest_chunk;
} tiers[CUMO_POOL_TIERS] = {
    {CUMO_KIB(512), CUMO_MIB(2)},
    {CUMO_MIB(8), CUMO_MIB(16)},
    {SIZE_MAX, 0},
};

static size_t
round_up(size_t bytes, size_t granule)
{
    return (bytes + granule - 1) & ~(granule - 1);
}

/* Free blocks form a treap, ordered by size and then address, and balanced by a hash of the address. */
static bool
precedes(const cumo_block *a, const cumo_block *b)
{
    return a->bytes != b->bytes ? a->bytes < b->bytes : (uintptr_t)a->address < (uintptr_t)b->address;
}

static uint64_t
priority(const cumo_block *block)
{
    uint64_t mixed = (uintptr_t)block->address * UINT64_C(0x9E3779B97F4A7C15);
    return (mixed ^ mixed >> 32) * UINT64_C(0xD6E8FEB86659FD93);
}

static void
insert_free(cumo_block *block)
{
    cumo_block **link = &block->pool->free_trees[block->tier];
    while (*link && priority(*link) > priority(block)) {
        link = precedes(block, *link) ? &(*link)->smaller : &(*link)->larger;
    }
    cumo_block **smaller = &block->smaller;
    cumo_block **larger = &block->larger;
    for (cumo_block *rest = *link; rest;) {
        if (precedes(rest, block)) {
            *smaller = rest;
            smaller = &rest->larger;
            rest = rest->larger;
        } else {
            *larger = rest;
            larger = &rest->smaller;
            rest = rest->smaller;
        }
    }
    *smaller = *larger = NULL;
    *link = block;
    block->is_free = true;
    block->idle_rounds = 0;
    block->pool->free_blocks++;
}

static void
remove_free(cumo_block *block)
{
    cumo_block **link = &block->pool->free_trees[block->tier];
    while (*link && *link != block) link = precedes(block, *link) ? &(*link)->smaller : &(*link)->larger;
    cumo_block *smaller = block->smaller;
    cumo_block *larger = block->larger;
    while (smaller && larger) {
        if (priority(smaller) > priority(larger)) {
            *link = smaller;
            link = &smaller->larger;
            smaller = smaller->larger;
        } else {
            *link = larger;
            link = &larger->smaller;
            larger = larger->smaller;
        }
    }
    *link = smaller ? smaller : larger;
    block->is_free = false;
    block->pool->free_blocks--;
}

/* The first free block that does not precede `bound`. */
static cumo_block *
first_free_from(cumo_block *tree, const cumo_block *bound)
{
    cumo_block *best = NULL;
    while (tree) {
        if (precedes(tree, bound)) {
            tree = tree->larger;
        } else {
            best = tree;
            tree = tree->smaller;
        }
    }
    return best;
}

/* The free block that follows `block`, which need not be free itself. */
static cumo_block *
next_free(cumo_block *tree, const cumo_block *block)
{
    return first_free_from(tree, &(cumo_block){.bytes = block->bytes, .address = block->address + 1});
}

static bool
is_whole_chunk(const cumo_block *block)
{
    return !block->before && !block->after;
}

static cumo_block *
allocate_chunk(cumo_pool *pool, size_t bytes, int tier, cumo_error *error)
{
    cumo_block *chunk = malloc(sizeof *chunk);
    char *address = chunk ? pool->allocator->allocate(pool->device, bytes, error) : NULL;
    if (!address) {
        free(chunk);
        return NULL;
    }
    *chunk = (cumo_block){
        .address = address, .bytes = bytes, .pool = pool, .chunk_bytes = bytes, .tier = tier, .is_cold = true};
    pool->total_bytes += bytes;
    return chunk;
}

static void
deallocate_chunk(cumo_block *chunk)
{
    cumo_pool *pool = chunk->pool;
    pool->total_bytes -= chunk->bytes;
    pool->allocator->deallocate(pool->device, chunk->address, chunk->bytes);
    free(chunk);
}

/* Keeps the first `bytes` of the block and frees the rest. */
static void
split(cumo_block *block, size_t bytes)
{
    cumo_block *rest = block->bytes > bytes ? malloc(sizeof *rest) : NULL;
    if (!rest) return;
    *rest = (cumo_block){.address = block->address + bytes,
                         .bytes = block->bytes - bytes,
                         .pool = block->pool,
                         .before = block,
                         .after = block->after,
                         .chunk_bytes = block->chunk_bytes,
                         .tier = block->tier,
                         .is_cold = block->is_cold};
    if (rest->after) rest->after->before = rest;
    block->after = rest;
    block->bytes = bytes;
    insert_free(rest);
}

static void
absorb_next(cumo_block *block)
{
    cumo_block *next = block->after;
    block->bytes += next->bytes;
    block->after = next->after;
    if (block->after) block->after->before = block;
    free(next);
}

static void
recycle(cumo_block *block)
{
    if (block->tier == UNCACHED) {
        deallocate_chunk(block);
        return;
    }
    if (block->after && block->after->is_free) {
        remove_free(block->after);
        absorb_next(block);
    }
    if (block->before && block->before->is_free) {
        block = block->before;
        remove_free(block);
        absorb_next(block);
    }
    block->is_cold = false;
    insert_free(block);
}

static cumo_block **
bin_for(cumo_pool *pool, size_t bytes)
{
    size_t units = bytes >> __builtin_ctzl(pool->allocator->alignment);
    return pool->has_bins && units < CUMO_POOL_BINS ? &pool->bins[units] : NULL;
}

static cumo_block *
take_binned(cumo_block **bin)
{
    cumo_block *block = *bin;
    *bin = block->next_in_list;
    block->pool->binned_blocks--;
    return block;
}

static void
empty_bins(cumo_pool *pool)
{
    for (int i = 0; i < CUMO_POOL_BINS && pool->binned_blocks > 0; i++) {
        while (pool->bins[i]) recycle(take_binned(&pool->bins[i]));
    }
}

static void
recycle_fenced(cumo_pool *pool)
{
    for (cumo_block **link = &pool->fenced; *link;) {
        cumo_block *block = *link;
        if (pool->allocator->retire_event(pool->device, block->event)) {
            *link = block->next_in_list;
            pool->fenced_bytes -= block->bytes;
            recycle(block);
        } else {
            link = &block->next_in_list;
        }
    }
}

/* Takes the smallest free block that holds `bytes`, among those of a suitable chunk. */
static cumo_block *
take_best_fit(cumo_pool *pool, int tier, size_t bytes, bool (*suits)(const cumo_block *block, size_t bytes))
{
    cumo_block *tree = pool->free_trees[tier];
    cumo_block *block = first_free_from(tree, &(cumo_block){.bytes = bytes});
    while (block && !suits(block, bytes)) block = next_free(tree, block);
    if (block) remove_free(block);
    return block;
}

static bool
is_in_proportion(const cumo_block *block, size_t bytes)
{
    return block->chunk_bytes <= tiers[block->tier].smallest_chunk || block->chunk_bytes / LARGEST_CHUNK_RATIO <= bytes;
}

static bool
is_pinned_already(const cumo_block *block, size_t bytes)
{
    return !is_whole_chunk(block);
}

static cumo_block *
acquire_cached(cumo_pool *pool, size_t bytes, cumo_error *error)
{
    cumo_block **bin = bin_for(pool, bytes);
    if (bin && *bin) {
        __builtin_prefetch((*bin)->next_in_list);
        return take_binned(bin);
    }

    int tier = 0;
    while (bytes > tiers[tier].largest_request) tier++;

    cumo_block *block = take_best_fit(pool, tier, bytes, is_in_proportion);
    if (!block && tier == 0 && pool->binned_blocks > 0) {
        empty_bins(pool);
        block = take_best_fit(pool, tier, bytes, is_in_proportion);
    }
    if (!block) {
        size_t roomy = round_up(bytes > tiers[tier].smallest_chunk ? bytes : tiers[tier].smallest_chunk, CHUNK_GRANULE);
        block = allocate_chunk(pool, roomy, tier, error);
        if (!block && error->kind == CUMO_OK && roomy > bytes) block = allocate_chunk(pool, bytes, tier, error);
    }
    /* Memory has run out. A trim would give back a chunk that is wholly free, but not the gaps in the others. */
    if (!block && error->kind == CUMO_OK) block = take_best_fit(pool, tier, bytes, is_pinned_already);
    if (!block) return NULL;
    split(block, bytes);
    if (block->is_cold) pool->cold_bytes += block->bytes;
    return block;
}

cumo_block *
cumo_pool_acquire(cumo_pool *pool, size_t bytes, cumo_error *error)
{
    if (bytes > SIZE_MAX / 2) return NULL;
    if (bytes == 0) bytes = 1;
    recycle_fenced(pool);
    cumo_block *block = pool->caching ? acquire_cached(pool, round_up(bytes, pool->allocator->alignment), error)
                                      : allocate_chunk(pool, bytes, UNCACHED, error);
    if (block) pool->used_bytes += block->bytes;
    if (pool->used_bytes > pool->peak_bytes) pool->peak_bytes = pool->used_bytes;
    return block;
}

void
cumo_pool_release(cumo_block *block)
{
    if (!block) return;
    cumo_pool *pool = block->pool;
    pool->used_bytes -= block->bytes;
    cumo_block **bin = block->tier == 0 ? bin_for(pool, block->bytes) : NULL;
    if (!bin) {
        recycle(block);
        return;
    }
    block->next_in_list = *bin;
    *bin = block;
    pool->binned_blocks++;
}

void
cumo_pool_release_after(cumo_block *block, void *event)
{
    cumo_pool *pool = block->pool;
    pool->used_bytes -= block->bytes;
    pool->fenced_bytes += block->bytes;
    block->event = event;
    block->next_in_list = pool->fenced;
    pool->fenced = block;
}

/* Links them by `next_in_list`, so that the caller may take them out of their trees as it goes. */
static cumo_block *
list_free_blocks(cumo_pool *pool)
{
    cumo_block *list = NULL;
    empty_bins(pool);
    for (int tier = 0; tier < CUMO_POOL_TIERS; tier++) {
        cumo_block *tree = pool->free_trees[tier];
        for (cumo_block *block = first_free_from(tree, &(cumo_block){0}); block; block = next_free(tree, block)) {
            block->next_in_list = list;
            list = block;
        }
    }
    return list;
}

static void
release_if_whole(cumo_block *block)
{
    if (!is_whole_chunk(block)) return;
    remove_free(block);
    deallocate_chunk(block);
}

void
cumo_pool_trim(cumo_pool *pool)
{
    recycle_fenced(pool);
    for (cumo_block *block = list_free_blocks(pool), *next; block; block = next) {
        next = block->next_in_list;
        release_if_whole(block);
    }
}

void
cumo_pool_release_idle(cumo_pool *pool, int rounds)
{
    for (cumo_block *block = list_free_blocks(pool), *next; block; block = next) {
        next = block->next_in_list;
        if (block->idle_rounds < rounds) {
            block->idle_rounds++;
            continue;
        }
        if (!block->is_cold) {
            pool->allocator->discard(block->address, block->bytes);
            pool->discarded_bytes += block->bytes;
            block->is_cold = true;
        }
        release_if_whole(block);
    }
}
