/* Tensor cores run at a fraction of their speed unless every row of every matrix starts at a multiple of 16 bytes.
 * For a large product it pays to copy other matrices into larger ones, with zeros around them. */
#ifndef CUMO_PADDING_H
#define CUMO_PADDING_H
#include "backend/jobs/jobs.h"
#include "graph/array.h"

/* Whether the product of these factors would run on tensor cores, and sooner if they were padded. */
bool cumo_padding_pays(const cumo_call *call, const cumo_product *product, const cumo_layout *left,
                       const cumo_layout *right);

/* The matrices in `dtype`, with sides that tensor cores like. It is the array itself if that will do. */
cumo_array *cumo_pad(cumo_call *call, cumo_array *array, cumo_dtype dtype);

/* A view of each matrix's first rows and columns, for an array without index tables. */
cumo_array *cumo_corner(cumo_call *call, cumo_array *array, int64_t rows, int64_t columns);

#endif
