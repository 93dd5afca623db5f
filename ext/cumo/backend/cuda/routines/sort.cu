/* Radix sorts. Rows are sorted all together by key and then stably by row, which
 * fills the card for any shape and needs no segmented sort to be compiled. */
#include <cub/device/device_radix_sort.cuh>

#include "backend/cuda/routines/primitives.cuh"

namespace
{

struct Number {
    int64_t *positions;
    __device__ void operator()(int64_t i) const
    {
        positions[i] = i;
    }
};

struct FindRow {
    const int64_t *origins;
    int64_t length;
    uint64_t *rows;
    __device__ void operator()(int64_t i) const
    {
        rows[i] = origins[i] / length;
    }
};

template <typename Key> struct Fetch {
    const Key *keys;
    const int64_t *origins;
    Key *sorted;
    __device__ void operator()(int64_t i) const
    {
        sorted[i] = keys[origins[i]];
    }
};

template <typename Key>
cudaError_t
sort_pairs(cumo_cub_context *cub, const Key *keys, Key *sorted, const int64_t *values, int64_t *moved, int64_t count,
           int bits)
{
    return cub::DeviceRadixSort::SortPairs(cub->scratch, cub->scratch_bytes, keys, sorted, values, moved, count, 0,
                                           bits, stream_of(cub));
}

template <typename Key>
cudaError_t
sort_with_origins(cumo_cub_context *context, const cumo_sort &job)
{
    const auto *keys = static_cast<const Key *>(job.keys);
    auto *sorted = static_cast<Key *>(job.sorted);
    int64_t count = job.rows * job.length;
    int row_bits = 64 - __builtin_clzll(job.rows);

    // The scratch memory starts with arrays of 64-bit words, and CUB gets the rest.
    size_t array_bytes = (count * sizeof(int64_t) + 255) / 256 * 256;
    size_t own_bytes = array_bytes * (job.rows == 1 ? 1 : 4);
    cumo_cub_context by_key = {context->stream, nullptr, 0};
    cumo_cub_context by_row = by_key;
    if (!context->scratch) {
        cudaError_t status = sort_pairs<Key>(&by_key, keys, sorted, nullptr, nullptr, count, job.key_bits);
        if (!status && job.rows > 1)
            status = sort_pairs<uint64_t>(&by_row, nullptr, nullptr, nullptr, nullptr, count, row_bits);
        context->scratch_bytes = own_bytes + std::max(by_key.scratch_bytes, by_row.scratch_bytes);
        return status;
    }
    char *memory = static_cast<char *>(context->scratch);
    cumo_cub_context cub = {context->stream, memory + own_bytes, context->scratch_bytes - own_bytes};
    auto *positions = reinterpret_cast<int64_t *>(memory);
    cudaStream_t stream = stream_of(context);

    cudaError_t status = for_each(stream, count, Number{positions});
    if (job.rows == 1)
        return status ? status : sort_pairs(&cub, keys, sorted, positions, job.origins, count, job.key_bits);

    auto *in_key_order = reinterpret_cast<int64_t *>(memory + array_bytes);
    auto *rows = reinterpret_cast<uint64_t *>(memory + 2 * array_bytes);
    auto *sorted_rows = reinterpret_cast<uint64_t *>(memory + 3 * array_bytes);
    int64_t *origins = job.origins ? job.origins : positions;
    if (!status) status = sort_pairs(&cub, keys, sorted, positions, in_key_order, count, job.key_bits);
    if (!status) status = for_each(stream, count, FindRow{in_key_order, job.length, rows});
    if (!status) status = sort_pairs<uint64_t>(&cub, rows, sorted_rows, in_key_order, origins, count, row_bits);
    return status ? status : for_each(stream, count, Fetch<Key>{keys, origins, sorted});
}

template <typename Key>
cudaError_t
sort(cumo_cub_context *context, const cumo_sort &job)
{
    if (job.rows > 1 || job.origins) return sort_with_origins<Key>(context, job);
    return cub::DeviceRadixSort::SortKeys(context->scratch, context->scratch_bytes, static_cast<const Key *>(job.keys),
                                          static_cast<Key *>(job.sorted), job.length, 0, job.key_bits,
                                          stream_of(context));
}

} // namespace

const char *
cumo_cub_sort(cumo_cub_context *context, const void *sort_job)
{
    const auto &job = *static_cast<const cumo_sort *>(sort_job);
    return message_of(job.dtype == CUMO_UINT64 ? sort<uint64_t>(context, job) : sort<uint32_t>(context, job));
}
