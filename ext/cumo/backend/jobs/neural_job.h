/* Convolution, pooling and batch normalisation of dense tensors, laid out as (batch, channel, spatial...). */
#ifndef CUMO_NEURAL_JOB_H
#define CUMO_NEURAL_JOB_H
#include "base/dtype.h"

#define CUMO_SPATIAL_AXES 3
#define CUMO_TENSOR_ALIGNMENT 16      /* Bytes. Tensor cores need it. */
#define CUMO_NORM_SMALL_UNIT 0x1p-600 /* Scales a channel of doubles whose variance would overflow. */

typedef enum {
    CUMO_NEURAL_CONV,           /* y from x and w */
    CUMO_NEURAL_CONV_TRANSPOSE, /* x from y and w */
    CUMO_NEURAL_CONV_GRAD_W,    /* w from x and y */
    CUMO_NEURAL_POOL,           /* y from x */
    CUMO_NEURAL_POOL_BACKWARD,  /* gx from x, y and gy */
    CUMO_NEURAL_NORM,           /* y, mean and inv_std from x, gamma and beta; updates both running ones, or neither */
    CUMO_NEURAL_NORM_BACKWARD,  /* gx, ggamma and gbeta from x, gamma and gy, and both mean and inv_std or neither */
    CUMO_NEURAL_OPERATIONS
} cumo_neural_operation;

typedef enum {
    CUMO_TENSOR_X,
    CUMO_TENSOR_GX,
    CUMO_TENSOR_Y,
    CUMO_TENSOR_GY,
    CUMO_TENSOR_W,
    /* The rest have one element for each channel, of at least 32 bits. */
    CUMO_TENSOR_GAMMA,
    CUMO_TENSOR_BETA,
    CUMO_TENSOR_GGAMMA,
    CUMO_TENSOR_GBETA,
    CUMO_TENSOR_MEAN,
    CUMO_TENSOR_INV_STD,
    CUMO_TENSOR_RUNNING_MEAN,
    CUMO_TENSOR_RUNNING_VAR,
    CUMO_TENSORS
} cumo_tensor;

/* cuDNN's numbers, which users pass. The maxima differ only in whether gradients are added in a fixed order. */
typedef enum {
    CUMO_POOL_MAX,
    CUMO_POOL_MEAN_WITH_PADDING,
    CUMO_POOL_MEAN,
    CUMO_POOL_MAX_DETERMINISTIC,
} cumo_pooling;

/* How a window slides along one spatial axis. */
typedef struct {
    int64_t image, kernel, stride, pad, result;
} cumo_slide;

/* x is [batch][channels][image...], w [filters][channels][kernel...] and y [batch][filters][result...]. None is
 * empty. With fewer spatial axes, the first ones have extent 1. Normalisation has a window of one element. */
typedef struct {
    int64_t batch, channels, filters;
    cumo_slide axes[CUMO_SPATIAL_AXES];
} cumo_windows;

typedef struct {
    cumo_neural_operation operation;
    cumo_dtype dtype;
    cumo_windows windows;
    cumo_pooling pooling;
    bool is_deterministic; /* Every run must give the same bits. */
    double epsilon, decay;
    void *tensors[CUMO_TENSORS]; /* Aligned. What is written overlaps nothing that is read. */
    double bytes;                /* What it must read and write, for the profiler. */
} cumo_neural_job;

#define CUMO_VOLUME(windows, extent) ((windows)->axes[0].extent * (windows)->axes[1].extent * (windows)->axes[2].extent)

/* Whether the last two spatial axes say it all. */
static inline bool
cumo_is_flat(const cumo_windows *windows)
{
    return windows->axes[0].image == 1 && windows->axes[0].pad == 0;
}

static inline int64_t
cumo_tensor_size(const cumo_windows *windows, cumo_tensor tensor)
{
    if (tensor <= CUMO_TENSOR_GX) return windows->batch * windows->channels * CUMO_VOLUME(windows, image);
    if (tensor <= CUMO_TENSOR_GY) return windows->batch * windows->filters * CUMO_VOLUME(windows, result);
    if (tensor == CUMO_TENSOR_W) return windows->filters * windows->channels * CUMO_VOLUME(windows, kernel);
    return windows->channels;
}

static inline cumo_dtype
cumo_tensor_dtype(cumo_dtype dtype, cumo_tensor tensor)
{
    return tensor <= CUMO_TENSOR_W ? dtype : cumo_dtype_working(dtype);
}

static inline bool
cumo_neural_writes(const cumo_neural_job *job, cumo_tensor tensor)
{
    switch (job->operation) {
    case CUMO_NEURAL_CONV_TRANSPOSE: return tensor == CUMO_TENSOR_X;
    case CUMO_NEURAL_CONV_GRAD_W: return tensor == CUMO_TENSOR_W;
    case CUMO_NEURAL_POOL_BACKWARD:
    case CUMO_NEURAL_NORM_BACKWARD:
        return tensor == CUMO_TENSOR_GX || tensor == CUMO_TENSOR_GGAMMA || tensor == CUMO_TENSOR_GBETA;
    default: return tensor == CUMO_TENSOR_Y || tensor >= CUMO_TENSOR_MEAN;
    }
}

static inline bool
cumo_pools_maxima(const cumo_neural_job *job)
{
    return job->pooling == CUMO_POOL_MAX || job->pooling == CUMO_POOL_MAX_DETERMINISTIC;
}

static inline bool
cumo_neural_convolves(const cumo_neural_job *job)
{
    return job->operation >= CUMO_NEURAL_CONV && job->operation <= CUMO_NEURAL_CONV_GRAD_W;
}

/* The multiplications of a convolution. */
static inline double
cumo_convolution_work(const cumo_windows *windows)
{
    return (double)cumo_tensor_size(windows, CUMO_TENSOR_Y) *
           (double)(windows->channels * CUMO_VOLUME(windows, kernel));
}

/* base/threads/call.h is not valid C++, and a kernel reads this header. */
struct cumo_call;
bool cumo_cpu_neural(struct cumo_call *call, int place, const cumo_neural_job *job);
bool cumo_cuda_neural(struct cumo_call *call, int place, const cumo_neural_job *job);

#endif
