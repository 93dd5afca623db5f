/* A block of threads takes one channel through all its passes, in double precision. */
#include "backend/cuda/routines/normalisation.h"

#include "backend/cuda/routines/primitives.cuh"
#include "backend/cuda/routines/reals.cuh"

namespace
{

constexpr unsigned MOST_THREADS = 1024;
constexpr unsigned RUNS_A_THREAD = 4;

/* Adds up each of the two over the block, in a fixed order. Every thread gets the totals. */
__device__ void
block_sums(double &first, double &second)
{
    __shared__ double partial[2][MOST_THREADS / WARP];
    unsigned lane = threadIdx.x % WARP;
    first = warp_sum(first);
    second = warp_sum(second);
    if (lane == 0) {
        partial[0][threadIdx.x / WARP] = first;
        partial[1][threadIdx.x / WARP] = second;
    }
    __syncthreads();
    bool has_warp = lane < blockDim.x / WARP;
    first = warp_sum(has_warp ? partial[0][lane] : 0.0);
    second = warp_sum(has_warp ? partial[1][lane] : 0.0);
    __syncthreads();
}

/* The statistics are those of the elements times `unit`. */
struct Statistics {
    double mean, variance, inv_std, unit;
};

/* A thread moves a run of `Width` elements at a time. */
template <typename R, int Width> struct Channel {
    using Element = typename R::Element;
    using Working = typename R::Working;
    static constexpr bool IS_DOUBLE = std::is_same_v<Working, double>;

    struct alignas(Width * sizeof(Element)) Run {
        Element elements[Width];
    };

    cumo_neural_job job;
    unsigned plane_runs;

    __device__ unsigned runs() const
    {
        return unsigned(job.windows.batch) * plane_runs;
    }
    __device__ double count() const
    {
        return double(runs()) * Width;
    }

    __device__ Run *address(cumo_tensor tensor, unsigned run) const
    {
        unsigned plane = run / plane_runs * unsigned(job.windows.channels) + blockIdx.x;
        return static_cast<Run *>(job.tensors[tensor]) + (plane * plane_runs + run % plane_runs);
    }

    __device__ Working &own(cumo_tensor tensor) const
    {
        return static_cast<Working *>(job.tensors[tensor])[blockIdx.x];
    }

    __device__ static double deviation(Element x, const Statistics &s)
    {
        return IS_DOUBLE ? R::widen(x) * s.unit - s.mean : R::widen(x) - s.mean;
    }

    /* Finds the mean and the variance from the distances to an estimate of the mean. */
    __device__ void refine(Statistics &s) const
    {
        double sum = 0, squares = 0;
#pragma unroll 2
        for (unsigned run = threadIdx.x; run < runs(); run += blockDim.x) {
            Run x = *address(CUMO_TENSOR_X, run);
#pragma unroll
            for (int i = 0; i < Width; i++) {
                double distance = deviation(x.elements[i], s);
                sum += distance;
                squares = fma(distance, distance, squares);
            }
        }
        block_sums(sum, squares);
        double shift = sum / count();
        double variance = squares / count() - shift * shift;
        s.mean += shift;
        s.variance = variance < 0 ? 0 : variance;
    }

    /* The first element is the first estimate. What that costs in digits, only doubles lack and need a pass for. */
    __device__ Statistics measure(double unit) const
    {
        Statistics s = {R::widen(address(CUMO_TENSOR_X, 0)->elements[0]) * unit, 0, 0, unit};
        refine(s);
        if (IS_DOUBLE) refine(s);
        s.inv_std = 1 / sqrt(s.variance + job.epsilon * unit * unit);
        return s;
    }

    __device__ Statistics statistics() const
    {
        Statistics s = measure(1);
        return !IS_DOUBLE || isfinite(s.variance) ? s : measure(CUMO_NORM_SMALL_UNIT);
    }

    __device__ void blend(cumo_tensor tensor, double kept, double value) const
    {
        if (job.tensors[tensor]) own(tensor) = Working((kept == 0 ? 0 : kept * own(tensor)) + (1 - kept) * value);
    }

    __device__ void forward() const
    {
        Statistics s = statistics();
        double scale = own(CUMO_TENSOR_GAMMA) * s.inv_std;
        double beta = own(CUMO_TENSOR_BETA);
#pragma unroll 2
        for (unsigned run = threadIdx.x; run < runs(); run += blockDim.x) {
            Run x = *address(CUMO_TENSOR_X, run);
#pragma unroll
            for (int i = 0; i < Width; i++)
                x.elements[i] = R::narrow(Working(fma(deviation(x.elements[i], s), scale, beta)));
            *address(CUMO_TENSOR_Y, run) = x;
        }
        if (threadIdx.x > 0) return;
        blend(CUMO_TENSOR_MEAN, 0, s.mean / s.unit);
        blend(CUMO_TENSOR_INV_STD, 0, s.inv_std * s.unit);
        blend(CUMO_TENSOR_RUNNING_MEAN, job.decay, s.mean / s.unit);
        blend(CUMO_TENSOR_RUNNING_VAR, job.decay, s.variance * count() / fmax(count() - 1, 1.0) / s.unit / s.unit);
    }

    __device__ void backward() const
    {
        Statistics s = job.tensors[CUMO_TENSOR_MEAN] ? Statistics{own(CUMO_TENSOR_MEAN), 0, own(CUMO_TENSOR_INV_STD), 1}
                                                     : statistics();
        double gbeta = 0, ggamma = 0;
        for (unsigned run = threadIdx.x; run < runs(); run += blockDim.x) {
            Run x = *address(CUMO_TENSOR_X, run);
            Run gy = *address(CUMO_TENSOR_GY, run);
#pragma unroll
            for (int i = 0; i < Width; i++) {
                double gradient = R::widen(gy.elements[i]);
                gbeta += gradient;
                ggamma = fma(gradient, deviation(x.elements[i], s) * s.inv_std, ggamma);
            }
        }
        block_sums(gbeta, ggamma);
        double level = gbeta / count();
        double slope = ggamma / count() * s.inv_std;
        double scale = own(CUMO_TENSOR_GAMMA) * s.inv_std * s.unit;
        for (unsigned run = threadIdx.x; run < runs(); run += blockDim.x) {
            Run x = *address(CUMO_TENSOR_X, run);
            Run gy = *address(CUMO_TENSOR_GY, run);
#pragma unroll
            for (int i = 0; i < Width; i++) {
                double rest = fma(-slope, deviation(x.elements[i], s), R::widen(gy.elements[i]) - level);
                x.elements[i] = R::narrow(Working(scale * rest));
            }
            *address(CUMO_TENSOR_GX, run) = x;
        }
        if (threadIdx.x > 0) return;
        blend(CUMO_TENSOR_GBETA, 0, gbeta);
        blend(CUMO_TENSOR_GGAMMA, 0, ggamma);
    }
};

template <typename C>
__global__ void
__launch_bounds__(MOST_THREADS) forward_kernel(C channel)
{
    channel.forward();
}

template <typename C>
__global__ void
__launch_bounds__(MOST_THREADS) backward_kernel(C channel)
{
    channel.backward();
}

template <typename R, int Width>
cudaError_t
launch(cudaStream_t stream, const cumo_neural_job &job)
{
    Channel<R, Width> channel = {job, unsigned(CUMO_VOLUME(&job.windows, image) / Width)};
    unsigned threads = WARP;
    while (threads < MOST_THREADS && threads * RUNS_A_THREAD < job.windows.batch * channel.plane_runs) threads *= 2;
    if (job.operation == CUMO_NEURAL_NORM) {
        forward_kernel<<<unsigned(job.windows.channels), threads, 0, stream>>>(channel);
    } else {
        backward_kernel<<<unsigned(job.windows.channels), threads, 0, stream>>>(channel);
    }
    return cudaGetLastError();
}

} // namespace

const char *
cumo_cuda_normalise(void *stream, const cumo_neural_job *job)
{
    auto queue = static_cast<cudaStream_t>(stream);
    return message_of(with_reals(job->dtype, [&](auto reals) {
        using R = decltype(reals);
        constexpr int WIDTH = CUMO_TENSOR_ALIGNMENT / sizeof(typename R::Element);
        bool has_whole_runs = CUMO_VOLUME(&job->windows, image) % WIDTH == 0;
        return has_whole_runs ? launch<R, WIDTH>(queue, *job) : launch<R, 1>(queue, *job);
    }));
}
