/* cuDNN's execution plans for a convolution, by its graph interface. */
#ifndef CUMO_CUDA_CUDNN_PLANS_H
#define CUMO_CUDA_CUDNN_PLANS_H
#include "backend/cuda/libraries/cudnn.h"

typedef struct {
    void *descriptor, *configuration;
    size_t workspace_bytes;
    bool mixes_windows; /* As FFT and Winograd do. */
} cumo_cudnn_plan;

/* Which plans will do. None ever rounds its operands or its sums further than the dtype does, TF32 apart. */
typedef struct {
    bool allows_tf32;
    bool is_plain; /* None that cuDNN marks as using atomics, FFT or Winograd. */
    size_t most_workspace;
} cumo_cudnn_demands;

/* Makes up to `room` plans, in the order of cuDNN's estimates, and returns how many. With none, the error is set.
 * This takes long. */
int cumo_cudnn_plans_make(void *handle, const cumo_neural_job *job, cumo_cudnn_demands demands, cumo_cudnn_plan *plans,
                          int room, cumo_error *error);

bool cumo_cudnn_plan_run(void *handle, const cumo_cudnn_plan *plan, const cumo_neural_job *job, void *workspace,
                         cumo_error *error);

void cumo_cudnn_plan_destroy(const cumo_cudnn_plan *plan);

#endif
