/* Running sums and products. */
#include <cub/device/device_scan.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "cuda/primitives.cuh"

namespace
{

// One functor for both ops halves what there is to compile, and a scan waits on memory anyway.
struct Combine {
    bool multiplies;

    template <typename Real> __device__ Real operator()(Real x, Real y) const
    {
        return multiplies ? x * y : x + y;
    }

    __device__ float2 operator()(float2 x, float2 y) const
    {
        return complex(x, y);
    }
    __device__ double2 operator()(double2 x, double2 y) const
    {
        return complex(x, y);
    }

    template <typename Complex> __device__ Complex complex(Complex a, Complex b) const
    {
        return multiplies ? Complex{a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x} : Complex{a.x + b.x, a.y + b.y};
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

// A column's total runs in double precision, since one by one a float would stall.
template <typename Element>
__device__ Element
widen(Element x)
{
    return x;
}
__device__ double
widen(float x)
{
    return x;
}
__device__ double2
widen(float2 x)
{
    return {x.x, x.y};
}

template <typename Element, typename Total>
__device__ void
narrow(Element &x, Total total)
{
    x = static_cast<Element>(total);
}
__device__ void
narrow(float2 &x, double2 total)
{
    x = {static_cast<float>(total.x), static_cast<float>(total.y)};
}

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
    auto total = widen(*result = *source);
    auto load = [&] { return *(source += job.columns); };
    auto add = [&](Element x) { narrow(*(result += job.columns), total = Combine{Multiplies}(total, widen(x))); };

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
    if constexpr (cuda::std::is_arithmetic_v<Element>) {
        // CUB has tuned only the plain sum.
        if (job.rows == 1 && !job.multiplies)
            return cub::DeviceScan::InclusiveSum(context->scratch, context->scratch_bytes, source, result, job.length,
                                                 stream_of(context));
    }
    if (job.rows == 1) {
        return cub::DeviceScan::InclusiveScan(context->scratch, context->scratch_bytes, source, result, combine,
                                              job.length, stream_of(context));
    }
    bool is_small = job.length > 1 && job.rows * job.length <= UINT32_MAX;
    RowParity parity{job.length, is_small ? UINT64_MAX / job.length + 1 : 0};
    auto keys = thrust::make_transform_iterator(thrust::counting_iterator<int64_t>(0), parity);
    return cub::DeviceScan::InclusiveScanByKey(context->scratch, context->scratch_bytes, keys, source, result, combine,
                                               job.rows * job.length, Same{}, stream_of(context));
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
