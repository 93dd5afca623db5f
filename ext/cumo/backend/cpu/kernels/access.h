/* Moves a block of elements between an array, in any layout, and a contiguous register. */
#ifndef CUMO_CPU_ACCESS_H
#define CUMO_CPU_ACCESS_H
#include "backend/cpu/kernels/patch.h"

/* Some of the space's axes in the order in which blocks walk them, outermost first. */
typedef struct {
    const cumo_program *program;
    int rank;
    int axes[CUMO_PROGRAM_RANK];
    int64_t extents[CUMO_PROGRAM_RANK];
    int64_t cells[CUMO_PROGRAM_RANK]; /* How many points one step along each axis passes. */
    bool dense[CUMO_MAX_PATTERNS];    /* The pattern's position is the point's number in the walk. */
    bool all_dense;
} cumo_walk;

/* Consecutive points of a walk, or a tile: a rectangle in its last two axes. */
typedef struct {
    const cumo_walk *walk;
    int count;
    int tile_columns;                       /* 0 for consecutive points. */
    unsigned contiguous;                    /* The patterns that reach its points one element apart. */
    int64_t positions[CUMO_MAX_PATTERNS];   /* Of the first point, from an access's offset. */
    int64_t coordinates[CUMO_PROGRAM_RANK]; /* Of the first point, by the walk's axes, unless all is dense. */
} cumo_block_span;

/* Walks the first `rank` axes. */
void cumo_walk_start(cumo_walk *walk, const cumo_program *program, int rank);

/* Walks the first `outer_rank` kept axes, then the reduced ones, and then the other kept ones. */
void cumo_walk_start_reduced(cumo_walk *walk, const cumo_program *program, int outer_rank);

/* Walks every axis, with `axis` moved next to the innermost. */
void cumo_walk_start_tiled(cumo_walk *walk, const cumo_program *program, int axis);

void cumo_span_start(cumo_block_span *span, const cumo_walk *walk, int64_t first, int count);
void cumo_tile_start(cumo_block_span *tile, const cumo_walk *walk, int64_t first, int rows, int columns);

/* Where in the array the span's first element is. */
static inline int64_t
cumo_span_position(const cumo_block_span *span, const cumo_access *access)
{
    return access->offset + span->positions[access->pattern];
}

/* The address of the span's elements if they lie contiguous and unpacked, else NULL. */
static inline void *
cumo_span_address(const cumo_block_span *span, const cumo_access *access)
{
    if (!(span->contiguous >> access->pattern & 1) || !access->data || access->dtype == CUMO_BIT) return NULL;
    return (char *)access->data + cumo_span_position(span, access) * (int64_t)cumo_dtype_size(access->dtype);
}

void cumo_span_gather(const cumo_block_span *span, const cumo_access *access, void *values);
void cumo_span_scatter(const cumo_block_span *span, const cumo_access *access, const void *values);

/* Starts fetching a tile's elements into the cache. */
void cumo_tile_prefetch(const cumo_block_span *tile, const cumo_access *access);

#endif
