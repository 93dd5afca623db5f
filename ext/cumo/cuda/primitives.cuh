/* What the CUB wrappers share. */
#pragma once
#include <cuda_runtime.h>

#include "cuda/primitives.h"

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
