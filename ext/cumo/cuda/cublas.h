/* Matrix products on cuBLAS, which is opened on first use. */
#ifndef CUMO_CUDA_CUBLAS_H
#define CUMO_CUDA_CUBLAS_H
#include "core/call.h"
#include "core/jobs.h"

bool cumo_cuda_multiply(cumo_call *call, int place, const cumo_product *product);

#endif
