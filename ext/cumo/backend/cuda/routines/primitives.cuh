/* What the CUB wrappers share. */
#pragma once
#include <cuda_runtime.h>

#include "backend/cuda/routines/primitives.h"

inline const char *
message_of(cudaError_t status)
{
    return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

inline cudaStream_t
stream_of(const cumo_cub_context *context)
{
    return static_cast<cudaStream_t>(context->stream);
}

constexpr int BLOCK = 256;

template <typename Body>
__global__ void
for_each_kernel(int64_t count, Body body)
{
    int64_t i = blockIdx.x * int64_t{BLOCK} + threadIdx.x;
    if (i < count) body(i);
}

template <typename Body>
cudaError_t
for_each(cudaStream_t stream, int64_t count, Body body)
{
    for_each_kernel<<<(count + BLOCK - 1) / BLOCK, BLOCK, 0, stream>>>(count, body);
    return cudaGetLastError();
}
