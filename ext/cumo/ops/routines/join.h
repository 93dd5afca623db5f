/* Joins any number of arrays in one launch. */
#ifndef CUMO_JOIN_H
#define CUMO_JOIN_H
#include "graph/array.h"

/* Concatenates along an axis. An array with fewer axes gets leading ones, and an empty vector is left out. */
cumo_array *cumo_concatenate(cumo_call *call, cumo_array **arrays, int64_t count, int64_t axis, cumo_dtype dtype);

/* All the arrays' elements, one array after another, in a shape that has as many. */
cumo_array *cumo_join_flat(cumo_call *call, cumo_array **arrays, int64_t count, const cumo_shape *shape,
                           cumo_dtype dtype);

/* A flat copy of the array's bytes as elements of another dtype. Neither is Bit. */
cumo_array *cumo_reinterpret(cumo_call *call, cumo_array *array, cumo_dtype dtype);

#endif
