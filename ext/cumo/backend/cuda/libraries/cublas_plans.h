/* cuBLAS chooses a kernel anew at each call, which for small matrices takes longer than launching it.
 * Its cuBLASLt interface lets the choice be kept. Needs the engine lock. */
#ifndef CUMO_CUDA_CUBLAS_PLANS_H
#define CUMO_CUDA_CUBLAS_PLANS_H
#include "backend/cuda/driver.h"
#include "backend/jobs/jobs.h"

typedef struct cumo_gemm_plan cumo_gemm_plan;

/* A product's cudaDataTypes and its cublasComputeType. */
typedef struct {
    int32_t operands, result, scale, compute;
} cumo_gemm_types;

/* `library` is cuBLAS, which brings cuBLASLt with it. Without that, there are no plans. */
void cumo_gemm_plans_bind(void *library);

/* NULL for a product that is better left to cuBLAS's plain interface. Valid until the next call. */
const cumo_gemm_plan *cumo_gemm_plan_for(void *handle, const cumo_device *device, const cumo_product *product,
                                         cumo_gemm_types types);

size_t cumo_gemm_plan_workspace(const cumo_gemm_plan *plan);

/* Returns cuBLAS's status. */
int cumo_gemm_plan_run(const cumo_gemm_plan *plan, void *handle, const cumo_device *device, const cumo_product *product,
                       const void *one, const void *zero, void *workspace);

#endif
