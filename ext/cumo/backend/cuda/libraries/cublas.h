/* Matrix products on cuBLAS, which is opened on first use. */
#ifndef CUMO_CUDA_CUBLAS_H
#define CUMO_CUDA_CUBLAS_H
#include "backend/cuda/libraries/cublas_plans.h"
#include "backend/jobs/jobs.h"
#include "base/threads/call.h"

bool cumo_cublas_multiply(cumo_call *call, int place, const cumo_product *product);

/* For other users of cuBLAS. The library is there once a handle is. */
void *cumo_cublas_handle(cumo_call *call, int place);
void *cumo_cublas_library(void);
bool cumo_cublas_check(int status, const char *function, cumo_error *error);

/* The plan is NULL for a product that gets none, and is valid until the next is looked for. */
bool cumo_cublas_find_plan(cumo_call *call, int place, const cumo_product *product, bool allows_tf32,
                           const cumo_gemm_plan **plan);

/* Queues the product on the stream that `device` names. */
bool cumo_cublas_run_plan(cumo_call *call, const cumo_device *device, const cumo_gemm_plan *plan,
                          const cumo_product *product, void *workspace);

#endif
