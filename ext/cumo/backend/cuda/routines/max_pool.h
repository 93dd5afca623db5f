/* The maximum of each window. cuDNN's own turns a window of -Infinity into the lowest finite number. */
#ifndef CUMO_CUDA_MAX_POOL_H
#define CUMO_CUDA_MAX_POOL_H
#include "backend/jobs/neural_job.h"

#ifdef __cplusplus
extern "C" {
#endif

/* For tensors of at most INT_MAX elements. Returns NULL, or the CUDA runtime's message. */
const char *cumo_cuda_max_pool(void *stream, const cumo_neural_job *job);

#ifdef __cplusplus
}
#endif
#endif
