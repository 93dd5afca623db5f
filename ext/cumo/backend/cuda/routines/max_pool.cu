#include "backend/cuda/routines/max_pool.h"

#include "backend/cuda/routines/primitives.cuh"
#include "backend/cuda/routines/reals.cuh"

namespace
{

template <typename R, int FirstAxis> struct WindowMaximum {
    using Element = typename R::Element;

    cumo_windows windows;
    const Element *x;
    Element *y;

    __device__ void operator()(int64_t i) const
    {
        /* The part of the window that lies in the image, which is never empty. */
        unsigned first[CUMO_SPATIAL_AXES] = {0, 0, 0};
        unsigned end[CUMO_SPATIAL_AXES] = {1, 1, 1};
        unsigned plane = i;
#pragma unroll
        for (int a = CUMO_SPATIAL_AXES - 1; a >= FirstAxis; a--) {
            const cumo_slide &axis = windows.axes[a];
            int start = plane % unsigned(axis.result) * unsigned(axis.stride) - unsigned(axis.pad);
            plane /= unsigned(axis.result);
            first[a] = max(start, 0);
            end[a] = min(start + unsigned(axis.kernel), unsigned(axis.image));
        }
        unsigned rows = windows.axes[1].image;
        unsigned columns = windows.axes[2].image;
        unsigned layer = plane * unsigned(windows.axes[0].image);
        Element best = x[((layer + first[0]) * rows + first[1]) * columns + first[2]];
        for (unsigned depth = first[0]; depth < end[0]; depth++) {
            for (unsigned row = first[1]; row < end[1]; row++) {
                const Element *line = x + ((layer + depth) * rows + row) * columns;
#pragma unroll 1
                for (unsigned column = first[2]; column < end[2]; column++) {
                    Element element = line[column];
                    auto value = R::widen(element);
                    if (value > R::widen(best) || isnan(value)) best = element;
                }
            }
        }
        y[i] = best;
    }
};

template <typename R>
cudaError_t
launch(cudaStream_t stream, const cumo_neural_job &job)
{
    using Element = typename R::Element;
    const auto *x = static_cast<const Element *>(job.tensors[CUMO_TENSOR_X]);
    auto *y = static_cast<Element *>(job.tensors[CUMO_TENSOR_Y]);
    int64_t count = cumo_tensor_size(&job.windows, CUMO_TENSOR_Y);
    return cumo_is_flat(&job.windows) ? for_each(stream, count, WindowMaximum<R, 1>{job.windows, x, y})
                                      : for_each(stream, count, WindowMaximum<R, 0>{job.windows, x, y});
}

} // namespace

const char *
cumo_cuda_max_pool(void *stream, const cumo_neural_job *job)
{
    auto queue = static_cast<cudaStream_t>(stream);
    return message_of(with_reals(job->dtype, [&](auto reals) { return launch<decltype(reals)>(queue, *job); }));
}
