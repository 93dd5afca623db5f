/* Finds the kernel for launch plans, compiling it if need be. */
#ifndef CUMO_CUDA_KERNEL_CACHE_H
#define CUMO_CUDA_KERNEL_CACHE_H
#include "backend/cuda/kernels/module.h"
#include "backend/cuda/kernels/plan.h"

typedef struct {
    CUfunction function;
    cumo_module *module;
} cumo_loaded_kernel;

/* The plans are the kernel's phases. It stays loaded until the call leaves the lock, or while its module has users. */
bool cumo_kernel_for(cumo_call *call, const cumo_device *device, const cumo_launch_plan *plans, int count,
                     cumo_loaded_kernel *kernel);

/* Starts to compile it in the background, unless it is loaded. */
void cumo_expect_kernel(const cumo_device *device, const cumo_launch_plan *plans, int count);

#endif
