/* Between arrays and the host's plain memory. */
#ifndef CUMO_TRANSFER_H
#define CUMO_TRANSFER_H
#include "base/file.h"
#include "graph/array.h"

/* A new array that holds a copy of packed, row-major elements. */
cumo_array *cumo_from_bytes(cumo_call *call, cumo_dtype dtype, const cumo_shape *shape, const void *bytes);

/* A new array of whatever its memory held. Its maker fills all of it with the next two before anything reads it. */
cumo_array *cumo_blank(cumo_call *call, cumo_dtype dtype, const cumo_shape *shape);

/* Each fills a blank array from its byte `start` on. The second supplies the job's target. */
bool cumo_fill_from_bytes(cumo_call *call, const cumo_array *blank, size_t start, const void *source, size_t bytes);
bool cumo_fill_from_file(cumo_call *call, const cumo_array *blank, size_t start, cumo_file_read file);

/* Writes the elements, converted to `dtype`, packed and row-major. Spare bits of a last byte are 0. */
bool cumo_to_bytes(cumo_call *call, cumo_array *array, cumo_dtype dtype, void *bytes);

/* Reads the element at a position of the array's storage. */
bool cumo_read_element(cumo_call *call, const cumo_array *array, int64_t position, cumo_scalar *value);

bool cumo_read_first(cumo_call *call, const cumo_array *array, cumo_scalar *value);

#endif
