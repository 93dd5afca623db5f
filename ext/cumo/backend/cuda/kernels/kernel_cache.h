/* The kernels loaded on each device, found by a binary key so that a launch builds no text. */
#ifndef CUMO_CUDA_KERNEL_CACHE_H
#define CUMO_CUDA_KERNEL_CACHE_H
#include "backend/cuda/driver.h"
#include "backend/cuda/kernels/plan.h"

/* Loads or compiles the kernel on first use, outside the engine lock. It may be unloaded once the caller leaves the
 * lock. */
CUfunction cumo_kernel_for(cumo_call *call, const cumo_device *device, const cumo_launch_plan *plans, int count);

#endif
