/* The neural network primitives, on cuDNN where its answers are right. Pooling has no algorithm to choose. */
#include <limits.h>

#include "backend/cuda/libraries/convolution.h"
#include "backend/cuda/libraries/cudnn.h"
#include "backend/cuda/routines/max_pool.h"
#include "backend/cuda/routines/normalisation.h"

#define MOST_POOLED_CHANNELS 65535

enum { PROPAGATE_NAN = 1 };

/* They belong to no device, and are set afresh for each job, under the engine lock. */
static struct {
    void *x, *y, *pooling;
} descriptors;

static void
narrow(const int64_t *wide, int64_t count, int *integers)
{
    for (int64_t i = 0; i < count; i++) integers[i] = (int)wide[i];
}

static bool
describe_tensor(cumo_error *error, void **descriptor, cumo_dtype dtype, cumo_cudnn_layout layout)
{
    int extents[2 + CUMO_SPATIAL_AXES];
    int strides[2 + CUMO_SPATIAL_AXES];
    int64_t size = layout.extents[0] * layout.strides[0];
    if (size > INT_MAX) {
        return cumo_error_fail(error, CUMO_ERROR_CUDNN,
                               "cuDNN pools at most %d elements, not %lld: use smaller batches", INT_MAX,
                               (long long)size);
    }
    narrow(layout.extents, layout.rank, extents);
    narrow(layout.strides, layout.rank, strides);
    return (*descriptor || CUMO_CUDNN(error, cudnnCreateTensorDescriptor, descriptor)) &&
           CUMO_CUDNN(error, cudnnSetTensorNdDescriptor, *descriptor, cumo_cudnn_type(dtype), (int)layout.rank, extents,
                      strides);
}

static bool
describe_pooling(cumo_error *error, const cumo_neural_job *job)
{
    cumo_cudnn_window window = cumo_cudnn_window_of(&job->windows);
    int kernel[CUMO_SPATIAL_AXES];
    int pad[CUMO_SPATIAL_AXES];
    int stride[CUMO_SPATIAL_AXES];
    narrow(window.kernel, window.rank, kernel);
    narrow(window.pad, window.rank, pad);
    narrow(window.stride, window.rank, stride);
    bool fixes_order = job->is_deterministic && cumo_pools_maxima(job);
    return (descriptors.pooling || CUMO_CUDNN(error, cudnnCreatePoolingDescriptor, &descriptors.pooling)) &&
           CUMO_CUDNN(error, cudnnSetPoolingNdDescriptor, descriptors.pooling,
                      fixes_order ? CUMO_POOL_MAX_DETERMINISTIC : job->pooling, PROPAGATE_NAN, (int)window.rank, kernel,
                      pad, stride);
}

static bool
take_maxima(cumo_error *error, int place, const cumo_neural_job *job)
{
    const cumo_device *device = cumo_device_enter(place, error);
    const char *failure = device ? cumo_cuda_max_pool(device->stream, job) : NULL;
    return failure ? cumo_error_fail(error, CUMO_ERROR_CUDA, "max pooling failed: %s", failure) : device != NULL;
}

static bool
pool(cumo_error *error, int place, void *handle, const cumo_neural_job *job)
{
    /* Planes are independent, so they may all count as images, of which cuDNN can launch more. */
    cumo_windows windows = job->windows;
    if (windows.channels > MOST_POOLED_CHANNELS) {
        windows.batch *= windows.channels;
        windows.channels = windows.filters = 1;
    }
    if (!describe_tensor(error, &descriptors.x, job->dtype, cumo_cudnn_layout_of(&windows, CUMO_TENSOR_X)) ||
        !describe_tensor(error, &descriptors.y, job->dtype, cumo_cudnn_layout_of(&windows, CUMO_TENSOR_Y)) ||
        !describe_pooling(error, job)) {
        return false;
    }
    if (job->operation == CUMO_NEURAL_POOL && cumo_pools_maxima(job)) return take_maxima(error, place, job);
    void *const *t = job->tensors;
    const void *one = cumo_cudnn_factor(job->dtype, true);
    const void *zero = cumo_cudnn_factor(job->dtype, false);
    if (job->operation == CUMO_NEURAL_POOL) {
        return CUMO_CUDNN(error, cudnnPoolingForward, handle, descriptors.pooling, one, descriptors.x, t[CUMO_TENSOR_X],
                          zero, descriptors.y, t[CUMO_TENSOR_Y]);
    }
    return CUMO_CUDNN(error, cudnnPoolingBackward, handle, descriptors.pooling, one, descriptors.y, t[CUMO_TENSOR_Y],
                      descriptors.y, t[CUMO_TENSOR_GY], descriptors.x, t[CUMO_TENSOR_X], zero, descriptors.x,
                      t[CUMO_TENSOR_GX]);
}

static bool
normalise(cumo_error *error, int place, const cumo_neural_job *job)
{
    const cumo_device *device = cumo_device_enter(place, error);
    const char *failure = device ? cumo_cuda_normalise(device->stream, job) : NULL;
    return failure ? cumo_error_fail(error, CUMO_ERROR_CUDA, "batch normalisation failed: %s", failure)
                   : device != NULL;
}

bool
cumo_cuda_neural(cumo_call *call, int place, const cumo_neural_job *job)
{
    if (job->operation >= CUMO_NEURAL_NORM) return normalise(&call->error, place, job);
    void *handle = cumo_cudnn_handle(call, place);
    if (!handle) return false;
    return cumo_neural_convolves(job) ? cumo_cuda_convolve(call, place, handle, job)
                                      : pool(&call->error, place, handle, job);
}
