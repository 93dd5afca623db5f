/* Running sums and products, and the positions of set bits. */
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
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
    __host__ __device__ int operator()(int64_t i) const
    {
        return static_cast<int>(i / length & 1);
    }
};

struct Same {
    __device__ bool operator()(int x, int y) const
    {
        return x == y;
    }
};

struct IsSet {
    const uint32_t *words;
    __device__ bool operator()(int64_t i) const
    {
        return words[i >> 5] >> (i & 31) & 1;
    }
};

template <typename Element>
cudaError_t
scan(cumo_cub_context *context, const cumo_scan &job)
{
    const auto *source = static_cast<const Element *>(job.source);
    auto *result = static_cast<Element *>(job.result);
    Combine combine{job.multiplies};
    if (job.rows == 1) {
        return cub::DeviceScan::InclusiveScan(context->scratch, context->scratch_bytes, source, result, combine,
                                              job.length, stream_of(context));
    }
    auto keys = thrust::make_transform_iterator(thrust::counting_iterator<int64_t>(0), RowParity{job.length});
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

const char *
cumo_cub_select(cumo_cub_context *context, const void *selection)
{
    const auto &job = *static_cast<const cumo_selection *>(selection);
    return message_of(cub::DeviceSelect::If(context->scratch, context->scratch_bytes,
                                            thrust::counting_iterator<int64_t>(0), job.positions,
                                            thrust::make_discard_iterator(), job.length,
                                            IsSet{static_cast<const uint32_t *>(job.bits)}, stream_of(context)));
}
