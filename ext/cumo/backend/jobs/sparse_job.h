/* Sums and products of sparse matrices. All addresses are valid where the job runs, and no operand is empty. */
#ifndef CUMO_SPARSE_JOB_H
#define CUMO_SPARSE_JOB_H
#include "base/dtype.h"
#include "base/threads/call.h"

/* Compressed rows: row r has the entries from offsets[r] up to offsets[r + 1], whose column indices strictly rise.
 * Back ends trust that, and that the indices are in range. The three sizes fit in 32 bits. */
typedef struct {
    int64_t rows, columns, count;
    int32_t *offsets, *indices;
    void *values;
} cumo_csr;

/* A result whose number of entries the back end finds out. Its extents and the room for its offsets are given. */
typedef struct cumo_csr_result {
    cumo_csr matrix;
    /* Fills in the rest of the matrix. With a count of 0 there is nothing more to write. */
    bool (*reserve)(cumo_call *call, struct cumo_csr_result *result, int64_t count);
} cumo_csr_result;

/* What lets a back end prepare for many products with one matrix. */
typedef struct {
    uint64_t pattern; /* Jobs with the same number have the same offsets and indices. */
    int64_t longest_row;
} cumo_csr_facts;

typedef enum {
    CUMO_SPARSE_TIMES_DENSE,  /* product[left.rows][width] = left x factor[left.columns][width] */
    CUMO_SPARSE_TIMES_SPARSE, /* result = left x right */
    CUMO_SPARSE_PLUS_SPARSE,  /* result = left + right, for real dtypes */
} cumo_sparse_routine;

typedef struct {
    cumo_sparse_routine routine;
    cumo_dtype dtype; /* SFloat, DFloat, SComplex or DComplex. */
    double bytes;     /* What it must read and write, for the profiler. */
    cumo_csr left, right;
    cumo_csr_result *result;
    cumo_csr_facts facts;
    int64_t width;
    const void *factor;
    void *product;
} cumo_sparse_job;

bool cumo_cpu_sparse(cumo_call *call, int place, const cumo_sparse_job *job);
bool cumo_cuda_sparse(cumo_call *call, int place, const cumo_sparse_job *job);

#endif
