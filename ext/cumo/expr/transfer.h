/* Between arrays and the host's plain memory. */
#ifndef CUMO_TRANSFER_H
#define CUMO_TRANSFER_H
#include "core/array.h"

/* A new array that holds a copy of packed, row-major elements. */
cumo_array *cumo_from_bytes(cumo_call *call, cumo_dtype dtype, const cumo_shape *shape, const void *bytes);

/* Writes the elements, converted to `dtype`, packed and row-major. Spare bits of a last byte are 0. */
bool cumo_to_bytes(cumo_call *call, cumo_array *array, cumo_dtype dtype, void *bytes);

/* Reads the element at a position of the array's storage. */
bool cumo_read_element(cumo_call *call, const cumo_array *array, int64_t position, cumo_scalar *value);

bool cumo_read_first(cumo_call *call, const cumo_array *array, cumo_scalar *value);

#endif
