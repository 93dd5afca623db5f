/* Sparse matrices as three arrays. The caller vouches for the indices, as backend/jobs/sparse_job.h describes. */
#ifndef CUMO_EXPR_SPARSE_H
#define CUMO_EXPR_SPARSE_H
#include "backend/jobs/sparse_job.h"
#include "graph/array.h"

enum { CUMO_CSR_OFFSETS, CUMO_CSR_INDICES, CUMO_CSR_VALUES, CUMO_CSR_PARTS };

typedef struct {
    cumo_array *parts[CUMO_CSR_PARTS];
    int64_t columns;
} cumo_csr_arrays;

/* The product with a dense vector or matrix, in the dtype of the values. */
cumo_array *cumo_sparse_times_dense(cumo_call *call, const cumo_csr_arrays *left, cumo_csr_facts facts,
                                    cumo_array *factor);

/* The sum or product of two matrices, in the dtype of the left one's values. Waits to learn the result's size. */
bool cumo_sparse_combine(cumo_call *call, cumo_sparse_routine routine, const cumo_csr_arrays *left,
                         const cumo_csr_arrays *right, cumo_csr_arrays *result);

#endif
