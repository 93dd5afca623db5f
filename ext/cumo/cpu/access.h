/* Moves a block of elements between an array, in any layout, and a contiguous register. */
#ifndef CUMO_CPU_ACCESS_H
#define CUMO_CPU_ACCESS_H
#include "op/program.h"

/* A run of the space's axes in the order in which blocks walk them, outermost first. */
typedef struct {
    const cumo_program *program;
    int rank;
    int axes[CUMO_PROGRAM_RANK];
    bool dense[CUMO_MAX_PATTERNS]; /* The pattern's position is the point's number in the walk. */
} cumo_walk;

/* Consecutive points of a walk. */
typedef struct {
    const cumo_walk *walk;
    int64_t first;
    int count;
    int64_t coordinates[CUMO_PROGRAM_RANK]; /* Of the first point, by the walk's axes. */
} cumo_block_span;

/* Walks `rank` axes from `first_axis`, wrapping round to axis 0. */
void cumo_walk_start(cumo_walk *walk, const cumo_program *program, int first_axis, int rank);

void cumo_span_start(cumo_block_span *span, const cumo_walk *walk, int64_t first, int count);

/* The address of the span's elements if they lie contiguous and unpacked, else NULL. */
void *cumo_span_address(const cumo_block_span *span, const cumo_access *access);

void cumo_span_gather(const cumo_block_span *span, const cumo_access *access, void *values);
void cumo_span_scatter(const cumo_block_span *span, const cumo_access *access, const void *values);

/* Writes `count` copies of one element. */
void cumo_fill_elements(void *values, const void *element, size_t size, int count);

#endif
