/* The kernel that gathers and transforms all the columns of a batch. */
#ifndef CUMO_CUDA_ASSEMBLE_H
#define CUMO_CUDA_ASSEMBLE_H
#include "backend/jobs/feed_job.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Returns NULL, or the CUDA runtime's message. */
const char *cumo_cuda_assemble(void *stream, const cumo_batch *batch);

#ifdef __cplusplus
}
#endif
#endif
