/* The launch of a user's kernel, as the driver takes it. */
#ifndef CUMO_CUDA_LAUNCH_H
#define CUMO_CUDA_LAUNCH_H
#include "backend/cuda/driver.h"
#include "backend/jobs/launch_job.h"

typedef struct {
    CUDA_KERNEL_NODE_PARAMS node;
    void *values[CUMO_MAX_KERNEL_ARGUMENTS + 1]; /* They point into the job. */
} cumo_users_launch;

/* The job has passed cumo_cuda_check_launch at that place. */
void cumo_describe_users_launch(cumo_users_launch *launch, int place, const cumo_launch_job *job);

#endif
