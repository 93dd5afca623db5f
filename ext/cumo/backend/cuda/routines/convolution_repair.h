/* A Winograd or FFT convolution mixes neighbouring windows, so one NaN or infinity spoils results whose own windows do
 * not hold it. This computes again, as plain sums, the results that are not finite. */
#ifndef CUMO_CUDA_CONVOLUTION_REPAIR_H
#define CUMO_CUDA_CONVOLUTION_REPAIR_H
#include "backend/jobs/neural_job.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Returns NULL, or the CUDA runtime's message. */
const char *cumo_cuda_repair_convolution(void *stream, const cumo_neural_job *job);

#ifdef __cplusplus
}
#endif
#endif
