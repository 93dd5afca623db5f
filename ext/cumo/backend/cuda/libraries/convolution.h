/* Convolutions on cuDNN. The first of each kind and size chooses an algorithm, which is kept. */
#ifndef CUMO_CUDA_CONVOLUTION_H
#define CUMO_CUDA_CONVOLUTION_H
#include "backend/jobs/neural_job.h"
#include "base/threads/call.h"

bool cumo_cuda_convolve(cumo_call *call, int place, void *handle, const cumo_neural_job *job);

#endif
