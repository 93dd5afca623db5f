/* The positions of set bits. CUB's select tests every position; a warp can skip through words. */
#include "backend/cuda/routines/primitives.cuh"

namespace
{

constexpr int WARP = 32;
constexpr int GROUP_BITS = WARP * 32; // A word for each thread of a warp.

struct Words {
    cumo_selection job;

    // Without the bits past the end.
    __device__ uint32_t operator[](int64_t i) const
    {
        int64_t rest = job.length - 32 * i;
        if (rest <= 0) return 0;
        return static_cast<const uint32_t *>(job.bits)[i] & (rest < 32 ? (1U << rest) - 1 : ~0U);
    }
};

struct CountGroup {
    Words words;
    uint64_t *counts;

    __device__ void operator()(int64_t i) const
    {
        int count = __popc(words[i]);
        for (int distance = WARP / 2; distance > 0; distance /= 2) count += __shfl_down_sync(~0U, count, distance);
        if (i % WARP == 0) counts[i / WARP] = count;
    }
};

// The warp takes its words in turn, a bit to a thread, so that neighbours write neighbours.
struct ListGroup {
    Words words;
    const uint64_t *totals;

    __device__ void operator()(int64_t i) const
    {
        uint32_t own_word = words[i];
        uint32_t own_bit = 1U << i % WARP;
        int64_t group = i / WARP;
        int64_t *next = words.job.positions + (group > 0 ? totals[group - 1] : 0);
#pragma unroll 8
        for (int turn = 0; turn < WARP; turn++) {
            uint32_t word = __shfl_sync(~0U, own_word, turn);
            if (word & own_bit) next[__popc(word & (own_bit - 1))] = group * GROUP_BITS + turn * 32 + i % WARP;
            next += __popc(word);
        }
    }
};

} // namespace

const char *
cumo_cub_select(cumo_cub_context *context, const void *selection)
{
    Words words{*static_cast<const cumo_selection *>(selection)};
    int64_t groups = (words.job.length + GROUP_BITS - 1) / GROUP_BITS;
    size_t own_bytes = (groups * sizeof(uint64_t) + 255) / 256 * 256;
    auto *totals = static_cast<uint64_t *>(context->scratch);
    cumo_scan running_total = {CUMO_UINT64, false, 1, groups, 1, totals, totals};
    cumo_cub_context scan = {context->stream, nullptr, 0};
    if (!context->scratch) {
        const char *failure = cumo_cub_scan(&scan, &running_total);
        context->scratch_bytes = own_bytes + scan.scratch_bytes;
        return failure;
    }
    scan.scratch = static_cast<char *>(context->scratch) + own_bytes;
    scan.scratch_bytes = context->scratch_bytes - own_bytes;
    const char *failure = message_of(for_each(stream_of(context), groups * WARP, CountGroup{words, totals}));
    if (!failure) failure = cumo_cub_scan(&scan, &running_total);
    return failure ? failure : message_of(for_each(stream_of(context), groups * WARP, ListGroup{words, totals}));
}
