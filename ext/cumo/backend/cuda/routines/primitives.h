/* The kernels, most of them CUB's, that nvcc compiles when the gem is built.
 *
 * As in CUB, a call with no scratch memory only sets `scratch_bytes`, and a second
 * call does the work. Each returns NULL, or the CUDA runtime's message. */
#ifndef CUMO_CUDA_PRIMITIVES_H
#define CUMO_CUDA_PRIMITIVES_H
#include "backend/jobs/jobs.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    void *stream;
    void *scratch;
    size_t scratch_bytes;
} cumo_cub_context;

const char *cumo_cub_sort(cumo_cub_context *context, const void *sort);
const char *cumo_cub_scan(cumo_cub_context *context, const void *scan);
const char *cumo_cub_select(cumo_cub_context *context, const void *selection);
const char *cumo_cub_join(cumo_cub_context *context, const void *join);
const char *cumo_cub_histogram(cumo_cub_context *context, const void *histogram);
const char *cumo_cub_group_sum(cumo_cub_context *context, const void *group_sum);

#ifdef __cplusplus
}
#endif
#endif
