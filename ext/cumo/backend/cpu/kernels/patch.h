/* Moves a rectangle of elements between an array and a register, which holds it row by row. */
#ifndef CUMO_CPU_PATCH_H
#define CUMO_CPU_PATCH_H
#include "kernel/program.h"

/* The element in row r and column c is at `start`, plus r steps `down`, plus c steps `across`. */
typedef struct {
    int64_t start;
    cumo_step down, across;
    int rows, columns;
    int pitch; /* Elements from one row to the next in the register. */
} cumo_patch;

static inline int64_t
cumo_step_offset(const cumo_step *step, int64_t coordinate)
{
    return step->stride * (step->table ? step->table[coordinate * step->table_step] : coordinate);
}

static inline bool
cumo_step_is_contiguous(const cumo_step *step)
{
    return !step->table && step->stride == 1;
}

/* Bits are packed in `data` and are bytes in `values`. Without `data`, gathers the positions themselves. */
void cumo_patch_gather(const cumo_patch *patch, cumo_dtype dtype, const void *data, void *values);
void cumo_patch_scatter(const cumo_patch *patch, cumo_dtype dtype, void *data, const void *values);

/* Starts fetching the patch into the cache, if its rows or its columns are contiguous. */
void cumo_patch_prefetch(const cumo_patch *patch, cumo_dtype dtype, const void *data);

/* Writes `count` copies of one element. */
void cumo_fill_elements(void *values, const void *element, size_t size, int count);

#endif
