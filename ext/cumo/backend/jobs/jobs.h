/* The work that back ends hand to libraries. All addresses are valid where the job runs. */
#ifndef CUMO_JOBS_H
#define CUMO_JOBS_H
#include "base/dtype.h"

typedef struct {
    const void *data;
    bool transposed;     /* Stored column by column. */
    int64_t pitch;       /* Elements from one stored row, or column, to the next. */
    int64_t batch_pitch; /* 0 when every product shares this matrix. */
} cumo_matrix;

/* result[batch][rows][columns] = left[rows][inner] x right[inner][columns], for a float or complex dtype.
 * Only a back end that `multiplies_halves` takes those. */
typedef struct {
    cumo_dtype dtype;
    int64_t batch, rows, inner, columns;
    cumo_matrix left, right;
    void *result;
    bool unrounded; /* The sums of products of halves are stored as the SFloats that they are. */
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

/* The running sum or product along the middle axis of dense [rows][length][columns]. Elements are at least 32 bits
 * wide. */
typedef struct {
    cumo_dtype dtype;
    bool multiplies;
    int64_t rows, length, columns;
    const void *source;
    void *result;
} cumo_scan;

/* Lists, in order, the positions of the set bits among the first `length`. */
typedef struct {
    int64_t length;
    const void *bits;
    int64_t *positions;
    int64_t count; /* Of the set bits. */
} cumo_selection;

/* One source of a join. Element i of its row r is at position offset + r * row_stride + i * stride. */
typedef struct {
    const void *data;
    int64_t offset, row_stride, stride;
    int64_t start; /* Where in a row of the result it begins. It ends where the next begins. */
} cumo_segment;

/* Lays the segments' rows side by side, as dense rows. Bit sources are packed. They give bytes, except on the host. */
typedef struct {
    cumo_dtype dtype;
    int64_t rows, length;
    int64_t segment_count;
    const cumo_segment *segments;
    void *result;
} cumo_join;

/* For each dense row, sums the weights, or ones, by bin. Totals start from zero, and are UInt32, UInt64, SFloat or
 * DFloat. An element whose bin is outside 0...bin_count is skipped. */
typedef struct {
    cumo_dtype dtype;
    bool keeps_largest; /* Instead of the sum, for unsigned weights. */
    int64_t rows, length, bin_count;
    cumo_dtype bin_dtype; /* Int32 or Int64 */
    const void *bins;
    const void *weights; /* May be NULL. */
    void *totals;
} cumo_histogram;

#endif
