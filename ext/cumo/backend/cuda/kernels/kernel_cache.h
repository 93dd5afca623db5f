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

/* A kernel's parameters, as the driver takes them. */
typedef struct {
    uint64_t words[CUMO_MAX_PARAMETER_WORDS];
    void *pointers[CUMO_MOST_PHASES];
} cumo_kernel_arguments;

static inline void
cumo_pack_arguments(cumo_kernel_arguments *arguments, const cumo_launch_plan *plans, int count)
{
    uint64_t *end = arguments->words;
    for (int i = 0; i < count; i++) {
        arguments->pointers[i] = end;
        end = cumo_plan_pack(&plans[i], end);
    }
}

#endif
