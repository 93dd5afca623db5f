/* The work that back ends hand to libraries. All addresses are valid where the job runs. */
#ifndef CUMO_JOBS_H
#define CUMO_JOBS_H
#include "core/dtype.h"

typedef struct {
    const void *data;
    bool transposed;     /* Stored column by column. */
    int64_t pitch;       /* Elements from one stored row, or column, to the next. */
    int64_t batch_pitch; /* 0 when every product shares this matrix. */
} cumo_matrix;

/* result[batch][rows][columns] = left[rows][inner] x right[inner][columns], for a float or complex dtype. */
typedef struct {
    cumo_dtype dtype;
    int64_t batch, rows, inner, columns;
    cumo_matrix left, right;
    void *result;
} cumo_product;

/* Sorts each row of dense unsigned keys, of which only the low `key_bits` vary. Equal keys keep their order. */
typedef struct {
    cumo_dtype dtype; /* UInt32 or UInt64 */
    int key_bits;
    int64_t rows, length;
    const void *keys;
    void *sorted;
    int64_t *origins; /* Where in `keys` each sorted key stood; NULL when not wanted. */
} cumo_sort;

/* The running sum or product of each dense row. Elements are at least 32 bits wide. */
typedef struct {
    cumo_dtype dtype;
    bool multiplies;
    int64_t rows, length;
    const void *source;
    void *result;
} cumo_scan;

/* Lists, in order, the positions of the set bits among the first `length`. */
typedef struct {
    int64_t length;
    const void *bits;
    int64_t *positions;
} cumo_selection;

#endif
