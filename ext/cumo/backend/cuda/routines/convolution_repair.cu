#include "backend/cuda/routines/convolution_repair.h"

#include "backend/cuda/routines/primitives.cuh"
#include "backend/cuda/routines/reals.cuh"

namespace
{

constexpr int RESULTS_A_THREAD = 8;

/* A place in a tensor, or among the terms of a sum. */
struct Place {
    int64_t outer, inner, along[CUMO_SPATIAL_AXES];
};

using Extent = int64_t cumo_slide::*;

template <typename R> struct Convolution {
    using Element = typename R::Element;
    using Working = typename R::Working;

    cumo_windows windows;
    cumo_neural_operation operation;
    const Element *x, *w, *y;

    template <Extent Length> __device__ int64_t volume() const
    {
        return windows.axes[0].*Length * windows.axes[1].*Length * windows.axes[2].*Length;
    }

    /* The place of an element in [outer][inner][spatial...]. */
    template <Extent Length> __device__ Place place_of(int64_t position, int64_t inners) const
    {
        Place place;
#pragma unroll
        for (int a = CUMO_SPATIAL_AXES - 1; a >= 0; a--) {
            place.along[a] = position % windows.axes[a].*Length;
            position /= windows.axes[a].*Length;
        }
        place.inner = position % inners;
        place.outer = position / inners;
        return place;
    }

    template <Extent Length> __device__ Working at(const Element *tensor, int64_t plane, const int64_t *along) const
    {
#pragma unroll
        for (int a = 0; a < CUMO_SPATIAL_AXES; a++) plane = plane * windows.axes[a].*Length + along[a];
        return R::widen(tensor[plane]);
    }

    /* What a weight meets in a window: an element of x, or a zero of the padding. */
    __device__ Working under(int64_t plane, const Place &window, const Place &weight) const
    {
        int64_t along[CUMO_SPATIAL_AXES];
#pragma unroll
        for (int a = 0; a < CUMO_SPATIAL_AXES; a++) {
            const cumo_slide &axis = windows.axes[a];
            along[a] = window.along[a] * axis.stride + weight.along[a] - axis.pad;
            if (along[a] < 0 || along[a] >= axis.image) return 0;
        }
        return at<&cumo_slide::image>(x, plane, along);
    }

    __device__ Working term_of_y(const Place &window, int64_t term) const
    {
        Place weight = place_of<&cumo_slide::kernel>(term, windows.channels);
        return under(window.outer * windows.channels + weight.inner, window, weight) *
               at<&cumo_slide::kernel>(w, window.inner * windows.channels + weight.inner, weight.along);
    }

    __device__ Working term_of_w(const Place &weight, int64_t term) const
    {
        Place window = place_of<&cumo_slide::result>(term, 1);
        return under(window.outer * windows.channels + weight.inner, window, weight) *
               at<&cumo_slide::result>(y, window.outer * windows.filters + weight.outer, window.along);
    }

    /* A weight adds nothing unless some window puts it on this element. */
    __device__ Working term_of_x(const Place &element, int64_t term) const
    {
        Place weight = place_of<&cumo_slide::kernel>(term, 1);
        int64_t window[CUMO_SPATIAL_AXES];
#pragma unroll
        for (int a = 0; a < CUMO_SPATIAL_AXES; a++) {
            const cumo_slide &axis = windows.axes[a];
            int64_t start = element.along[a] + axis.pad - weight.along[a];
            window[a] = start / axis.stride;
            if (start < 0 || start % axis.stride != 0 || window[a] >= axis.result) return 0;
        }
        return at<&cumo_slide::result>(y, element.outer * windows.filters + weight.outer, window) *
               at<&cumo_slide::kernel>(w, weight.outer * windows.channels + element.inner, weight.along);
    }

    /* The lanes of a warp share the terms. Each stops at a NaN, so data that is all NaN takes no long time. */
    template <typename Term> __device__ static Working sum(int64_t count, Term term)
    {
        Working total = 0;
        for (int64_t i = threadIdx.x % WARP; i < count && !isnan(total); i += WARP) total += term(i);
        return warp_sum(total);
    }

    __device__ Working result_at(int64_t position) const
    {
        if (operation == CUMO_NEURAL_CONV) {
            Place window = place_of<&cumo_slide::result>(position, windows.filters);
            return sum(windows.channels * volume<&cumo_slide::kernel>(),
                       [&](int64_t i) { return term_of_y(window, i); });
        }
        if (operation == CUMO_NEURAL_CONV_GRAD_W) {
            Place weight = place_of<&cumo_slide::kernel>(position, windows.channels);
            return sum(windows.batch * volume<&cumo_slide::result>(), [&](int64_t i) { return term_of_w(weight, i); });
        }
        Place element = place_of<&cumo_slide::image>(position, windows.channels);
        return sum(windows.filters * volume<&cumo_slide::kernel>(), [&](int64_t i) { return term_of_x(element, i); });
    }
};

/* The bound on registers keeps enough threads resident to read finite results at the memory's speed. */
template <typename R>
__global__ void
__launch_bounds__(BLOCK, 4) repair_kernel(Convolution<R> convolution, typename R::Element *results, int64_t count)
{
    int64_t first = blockIdx.x * int64_t{BLOCK * RESULTS_A_THREAD} + threadIdx.x;
    unsigned spoilt = 0;
#pragma unroll
    for (int i = 0; i < RESULTS_A_THREAD; i++) {
        int64_t position = first + i * BLOCK;
        typename R::Element result = position < count ? results[position] : 0;
        spoilt |= unsigned(!isfinite(R::widen(result))) << i;
    }
    if (!__any_sync(ALL_LANES, spoilt)) return;

    unsigned own_lane = threadIdx.x % WARP;
#pragma unroll 1
    for (int i = 0; i < RESULTS_A_THREAD; i++) {
        for (unsigned lanes = __ballot_sync(ALL_LANES, spoilt >> i & 1); lanes != 0; lanes &= lanes - 1) {
            unsigned lane = __ffs(lanes) - 1;
            int64_t position = first - own_lane + lane + i * BLOCK;
            auto result = convolution.result_at(position);
            if (lane == own_lane) results[position] = R::narrow(result);
        }
    }
}

template <typename R>
cudaError_t
launch(cudaStream_t stream, const cumo_neural_job &job)
{
    auto tensor = [&](cumo_tensor which) { return static_cast<typename R::Element *>(job.tensors[which]); };
    cumo_tensor written = cumo_neural_writes(&job, CUMO_TENSOR_Y)   ? CUMO_TENSOR_Y
                          : cumo_neural_writes(&job, CUMO_TENSOR_W) ? CUMO_TENSOR_W
                                                                    : CUMO_TENSOR_X;
    int64_t count = cumo_tensor_size(&job.windows, written);
    Convolution<R> convolution = {job.windows, job.operation, tensor(CUMO_TENSOR_X), tensor(CUMO_TENSOR_W),
                                  tensor(CUMO_TENSOR_Y)};
    unsigned blocks = (count - 1) / (BLOCK * RESULTS_A_THREAD) + 1;
    repair_kernel<<<blocks, BLOCK, 0, stream>>>(convolution, tensor(written), count);
    return cudaGetLastError();
}

} // namespace

const char *
cumo_cuda_repair_convolution(void *stream, const cumo_neural_job *job)
{
    auto queue = static_cast<cudaStream_t>(stream);
    return message_of(with_reals(job->dtype, [&](auto reals) { return launch<decltype(reals)>(queue, *job); }));
}
