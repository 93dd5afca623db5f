/* Matrix products on BLAS. */
#ifndef CUMO_PRODUCT_H
#define CUMO_PRODUCT_H
#include "graph/array.h"

/* Multiplies over the last two axes, in a float or complex dtype. Leading axes broadcast as a batch. */
cumo_array *cumo_matmul(cumo_call *call, cumo_array *left, cumo_array *right, cumo_dtype dtype);

/* The same for two arrays of one dtype, but halves give their sums as SFloat. */
cumo_array *cumo_matmul_unrounded(cumo_call *call, cumo_array *left, cumo_array *right);

#endif
