/* Batch normalisation and its gradient. cuDNN's own squares in single precision, where a large variance overflows. */
#ifndef CUMO_CUDA_NORMALISATION_H
#define CUMO_CUDA_NORMALISATION_H
#include "backend/jobs/neural_job.h"

#ifdef __cplusplus
extern "C" {
#endif

/* For tensors of at most INT_MAX elements. Returns NULL, or the CUDA runtime's message. */
const char *cumo_cuda_normalise(void *stream, const cumo_neural_job *job);

#ifdef __cplusplus
}
#endif
#endif
