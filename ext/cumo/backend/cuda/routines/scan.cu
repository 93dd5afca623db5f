/* Running sums and products. */
#include <cub/device/device_scan.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>

#include "backend/cuda/routines/primitives.cuh"
#include "kernel/formulas/range.h"

namespace
{

// For integers, one functor for both ops halves what there is to compile, and a scan waits on memory anyway.
struct Combine {
    bool multiplies;

    template <typename Real> __device__ Real operator()(Real x, Real y) const
    {
        return multiplies ? x * y : x + y;
    }

    __device__ float2 operator()(float2 x, float2 y) const
    {
        return {x.x + y.x, x.y + y.y};
    }
    __device__ double2 operator()(double2 x, double2 y) const
    {
        return {x.x + y.x, x.y + y.y};
    }
    __device__ cumo_wide_real operator()(cumo_wide_real x, cumo_wide_real y) const
    {
        return cumo_multiply_wide_real(x, y);
    }
    __device__ cumo_wide_complex operator()(cumo_wide_complex x, cumo_wide_complex y) const
    {
        return cumo_multiply_wide_complex(x, y);
    }
};

// Neighbouring rows only need to differ, so one bit of the row's number is key enough.
struct RowParity {
    int64_t length;
    uint64_t reciprocal; // 2**64 / length, rounded up, where that divides exactly; else 0.
    __host__ __device__ int operator()(int64_t i) const
    {
        return static_cast<int>(
            (reciprocal ? static_cast<int64_t>(static_cast<__uint128_t>(i) * reciprocal >> 64) : i / length) & 1);
    }
};

struct Same {
    __device__ bool operator()(int x, int y) const
    {
        return x == y;
    }
};

template <typename Element> constexpr bool IS_COMPLEX = !cuda::std::is_arithmetic_v<Element>;

// A column's sum runs in double precision, since one by one a float would stall. A product of floats runs in a wider
// range as well, since the product of a stretch may overflow though no running product does.
template <typename Element, bool Multiplies> struct Widen {
    using Sum = cuda::std::conditional_t<IS_COMPLEX<Element>, double2, double>;
    using Product = cuda::std::conditional_t<IS_COMPLEX<Element>, cumo_wide_complex, cumo_wide_real>;
    using Total = cuda::std::conditional_t<cuda::std::is_integral_v<Element>, Element,
                                           cuda::std::conditional_t<Multiplies, Product, Sum>>;

    __device__ Total operator()(Element x) const
    {
        if constexpr (cuda::std::is_same_v<Total, cumo_wide_complex>) {
            return cumo_make_wide_complex(cumo_make_dcomplex(x.x, x.y), 0);
        } else if constexpr (cuda::std::is_same_v<Total, cumo_wide_real>) {
            return cumo_make_wide_real(x, 0);
        } else if constexpr (IS_COMPLEX<Element>) {
            return {x.x, x.y};
        } else {
            return x;
        }
    }
};

template <typename Element> struct Narrow {
    template <typename Total> __device__ Element operator()(Total total) const
    {
        if constexpr (cuda::std::is_same_v<Total, cumo_wide_complex>) {
            cumo_dcomplex z = cumo_narrow_wide_complex(total);
            return (*this)(double2{z.re, z.im});
        } else if constexpr (cuda::std::is_same_v<Total, cumo_wide_real>) {
            return static_cast<Element>(cumo_narrow_wide_real(total));
        } else if constexpr (IS_COMPLEX<Element>) {
            return {static_cast<decltype(Element::x)>(total.x), static_cast<decltype(Element::y)>(total.y)};
        } else {
            return static_cast<Element>(total);
        }
    }
};

// There may be few columns for the card, so they are spread widely, and each has many loads in flight.
constexpr int COLUMN_BLOCK = 32;
constexpr int BATCH_BYTES = 256;

template <typename Element, bool Multiplies>
__global__ void
__launch_bounds__(COLUMN_BLOCK) scan_columns(cumo_scan job)
{
    constexpr int BATCH = BATCH_BYTES / sizeof(Element);
    int64_t number = blockIdx.x * int64_t{COLUMN_BLOCK} + threadIdx.x;
    if (number >= job.rows * job.columns) return;
    int64_t first = number / job.columns * job.length * job.columns + number % job.columns;
    const Element *source = static_cast<const Element *>(job.source) + first;
    Element *result = static_cast<Element *>(job.result) + first;
    Widen<Element, Multiplies> widen;
    auto total = widen(*result = *source);
    auto load = [&] { return *(source += job.columns); };
    auto add = [&](Element x) {
        *(result += job.columns) = Narrow<Element>{}(total = Combine{Multiplies}(total, widen(x)));
    };

    // One batch arrives while the one before it is added up.
    int64_t left = job.length - 1;
    if (left >= BATCH) {
        Element arrived[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++) arrived[i] = load();
        for (left -= BATCH; left >= BATCH; left -= BATCH) {
            Element coming[BATCH];
#pragma unroll
            for (int i = 0; i < BATCH; i++) coming[i] = load();
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                add(arrived[i]);
                arrived[i] = coming[i];
            }
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++) add(arrived[i]);
    }
    for (; left > 0; left--) add(load());
}

// CUB has tuned only the plain sum.
template <typename Element>
cudaError_t
sum_row(cumo_cub_context *context, const Element *source, Element *result, int64_t length)
{
    return cub::DeviceScan::InclusiveSum(context->scratch, context->scratch_bytes, source, result, length,
                                         stream_of(context));
}

template <typename Element>
cudaError_t
scan(cumo_cub_context *context, const cumo_scan &job)
{
    const auto *source = static_cast<const Element *>(job.source);
    auto *result = static_cast<Element *>(job.result);
    Combine combine{job.multiplies};
    if (job.columns > 1) {
        if (!context->scratch) return cudaSuccess;
        auto kernel = job.multiplies ? scan_columns<Element, true> : scan_columns<Element, false>;
        kernel<<<(job.rows * job.columns + COLUMN_BLOCK - 1) / COLUMN_BLOCK, COLUMN_BLOCK, 0, stream_of(context)>>>(
            job);
        return cudaGetLastError();
    }
    bool is_small = job.length > 1 && job.rows * job.length <= UINT32_MAX;
    RowParity parity{job.length, is_small ? UINT64_MAX / job.length + 1 : 0};
    auto keys = thrust::make_transform_iterator(thrust::counting_iterator<int64_t>(0), parity);
    auto scan_rows = [&](auto input, auto output) {
        return cub::DeviceScan::InclusiveScanByKey(context->scratch, context->scratch_bytes, keys, input, output,
                                                   combine, job.rows * job.length, Same{}, stream_of(context));
    };
    if constexpr (!cuda::std::is_integral_v<Element>) {
        using Enter = Widen<Element, true>;
        using Input = thrust::transform_iterator<Enter, const Element *, typename Enter::Total, typename Enter::Total>;
        if (job.multiplies)
            return scan_rows(Input(source, Enter{}), thrust::make_transform_output_iterator(result, Narrow<Element>{}));
    }
    if (job.rows > 1) return scan_rows(source, result);
    if constexpr (cuda::std::is_floating_point_v<Element>) {
        return sum_row(context, source, result, job.length);
    } else {
        if constexpr (cuda::std::is_integral_v<Element>) {
            if (!job.multiplies) return sum_row(context, source, result, job.length);
        }
        return cub::DeviceScan::InclusiveScan(context->scratch, context->scratch_bytes, source, result, combine,
                                              job.length, stream_of(context));
    }
}

} // namespace

const char *
cumo_cub_scan(cumo_cub_context *context, const void *scan_job)
{
    const auto &job = *static_cast<const cumo_scan *>(scan_job);
    switch (job.dtype) {
    case CUMO_INT32:
    case CUMO_UINT32: return message_of(scan<uint32_t>(context, job));
    case CUMO_SFLOAT: return message_of(scan<float>(context, job));
    case CUMO_DFLOAT: return message_of(scan<double>(context, job));
    case CUMO_SCOMPLEX: return message_of(scan<float2>(context, job));
    case CUMO_DCOMPLEX: return message_of(scan<double2>(context, job));
    default: return message_of(scan<uint64_t>(context, job));
    }
}
