/* The system's BLAS, opened on first need: loading one takes time and starts threads. */
#ifndef CUMO_CPU_BLAS_H
#define CUMO_CPU_BLAS_H
#include "backend/backend.h"

/* Whether there is a BLAS, and its `int` sizes can describe the product. */
bool cumo_blas_can_multiply(const cumo_product *product);

/* Computes one product of the batch, whose matrices start at the given addresses.
 * The result's pitch may exceed its width only if it is not a vector. */
void cumo_blas_multiply(const cumo_product *product, const void *left, const void *right, void *result,
                        int64_t result_pitch);

const char *cumo_blas_name(void);

#endif
