/* Matrix products on cuBLAS, which is opened on first use. */
#ifndef CUMO_CUDA_CUBLAS_H
#define CUMO_CUDA_CUBLAS_H
#include "backend/jobs/jobs.h"
#include "base/threads/call.h"

bool cumo_cuda_multiply(cumo_call *call, int place, const cumo_product *product);

/* For other users of cuBLAS. The library is there once a handle is. */
void *cumo_cublas_handle(cumo_call *call, int place);
void *cumo_cublas_library(void);
bool cumo_cublas_check(int status, const char *function, cumo_error *error);

#endif
