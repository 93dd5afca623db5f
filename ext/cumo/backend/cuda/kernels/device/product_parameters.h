/* The product kernel's one parameter, as both the launcher and the kernel see it. */
#ifndef CUMO_DEVICE_PRODUCT_PARAMETERS_H
#define CUMO_DEVICE_PRODUCT_PARAMETERS_H
#include "backend/cuda/kernels/device/parameters.h"

#define CUMO_PRODUCT_WARPS (CUMO_BLOCK_THREADS / 32)
#define CUMO_PRODUCT_BLOCKS 3       /* That a multiprocessor holds at once. */
#define CUMO_PRODUCT_TILE 16        /* The side of the square of results that a warp computes. */
#define CUMO_PRODUCT_CHUNK_BYTES 64 /* How far along the inner axis a warp goes in one round. */
#define CUMO_PRODUCT_VECTOR_BYTES 16

typedef struct {
    const void *data;
    cumo_int64 pitch, batch_pitch;
    cumo_int32 along_inner; /* Its stored lines run along the inner axis. */
    cumo_int32 is_aligned;  /* If so, each starts with an aligned vector. If not, each is all aligned pairs. */
} cumo_product_factor;

typedef struct {
    cumo_product_factor left, right;
    void *result;
    void *partials;        /* A tile for each block, if gridDim.y blocks share one. */
    cumo_uint32 *arrivals; /* See cumo_launch_header. */
    cumo_int32 rows, inner, columns;
    cumo_uint32 row_tiles, column_tiles, tiles; /* The last counts those of the whole batch. */
    cumo_int32 team_bits;                       /* 2 to this power of a block's warps share a tile. */
    cumo_int32 is_aligned;                      /* The result's rows consist of aligned vectors. */
} cumo_product_parameters;

#endif
