/* Histograms. Atomics on one address run one after another, so a total passes through two caches on its way out. A
 * thread holds that of its last bin, and a block those of the first bins to claim its slots in shared memory. Few bins
 * all get slots, in several copies. Of many, the frequent ones do, and the rare ones do not contend anyway. */
#include <algorithm>

#include "backend/cuda/routines/primitives.cuh"

namespace
{

using Word = unsigned long long; // What the atomics call 64 bits.

constexpr int SLOTS = 2048;
constexpr int MOST_COPIES = 32;
constexpr int BATCH = 4; // Loads that a thread has under way.
constexpr int64_t STEP = BATCH * BLOCK;
constexpr int64_t MOST_STEPS = 64;
constexpr int64_t ENOUGH_BLOCKS = 4096;
constexpr Word NO_BIN = ~Word{0};

template <typename Number> struct Sum {
    using Total = Number;

    __device__ static Total combine(Total x, Total y)
    {
        return x + y;
    }
    __device__ static void merge(Total *total, Total y)
    {
        atomicAdd(total, y);
    }
};

template <typename Number> struct Largest {
    using Total = Number;

    __device__ static Total combine(Total x, Total y)
    {
        return x > y ? x : y;
    }
    __device__ static void merge(Total *total, Total y)
    {
        atomicMax(total, y);
    }
};

// The element's place among the totals of all rows.
__device__ Word
bin_at(const cumo_histogram &job, int64_t i)
{
    int64_t bin = job.bin_dtype == CUMO_INT32 ? static_cast<const int32_t *>(job.bins)[i]
                                              : static_cast<const int64_t *>(job.bins)[i];
    if (Word(bin) >= Word(job.bin_count)) return NO_BIN;
    return job.rows == 1 ? bin : i / job.length * job.bin_count + bin;
}

template <typename Fold>
__global__ void
histogram_kernel(cumo_histogram job, int64_t share, int copies)
{
    using Total = typename Fold::Total;
    __shared__ Word owners[SLOTS];
    __shared__ Total cached[SLOTS];
    auto *totals = static_cast<Total *>(job.totals);
    const auto *weights = static_cast<const Total *>(job.weights);
    for (int slot = threadIdx.x; slot < SLOTS; slot += BLOCK) {
        owners[slot] = NO_BIN;
        cached[slot] = 0;
    }
    __syncthreads();

    Word held_bin = NO_BIN;
    Total held = 0;
    auto hand_over = [&] {
        if (held_bin == NO_BIN) return;
        unsigned slot = (unsigned(held_bin) * copies + (threadIdx.x & (copies - 1))) % SLOTS;
        Word owner = *static_cast<volatile Word *>(&owners[slot]);
        if (owner == NO_BIN) owner = atomicCAS(&owners[slot], NO_BIN, held_bin);
        if (owner == NO_BIN || owner == held_bin) {
            Fold::merge(&cached[slot], held);
        } else {
            Fold::merge(&totals[held_bin], held);
        }
    };

    int64_t start = blockIdx.x * share;
    int64_t end = start + share < job.rows * job.length ? start + share : job.rows * job.length;
    for (int64_t first = start + threadIdx.x; first < end; first += STEP) {
        Word bins[BATCH];
        Total values[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            int64_t i = first + k * BLOCK;
            values[k] = weights && i < end ? weights[i] : Total(1);
            bins[k] = i < end ? bin_at(job, i) : NO_BIN;
        }
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            if (bins[k] == NO_BIN) continue;
            if (bins[k] == held_bin) {
                held = Fold::combine(held, values[k]);
                continue;
            }
            hand_over();
            held_bin = bins[k];
            held = values[k];
        }
    }
    hand_over();
    __syncthreads();
    for (int slot = threadIdx.x; slot < SLOTS; slot += BLOCK) {
        if (owners[slot] != NO_BIN) Fold::merge(&totals[owners[slot]], cached[slot]);
    }
}

template <typename Fold>
const char *
histogram(cudaStream_t stream, const cumo_histogram &job)
{
    int64_t count = job.rows * job.length;
    int64_t bins = job.rows * job.bin_count;
    cudaError_t status = cudaMemsetAsync(job.totals, 0, bins * sizeof(typename Fold::Total), stream);
    if (status) return message_of(status);

    int64_t share = STEP * std::clamp<int64_t>(count / (STEP * ENOUGH_BLOCKS), 4, MOST_STEPS);
    int copies = 1;
    while (copies < MOST_COPIES && 2 * copies * bins <= SLOTS) copies *= 2;
    histogram_kernel<Fold><<<(count + share - 1) / share, BLOCK, 0, stream>>>(job, share, copies);
    return message_of(cudaGetLastError());
}

} // namespace

const char *
cumo_cub_histogram(cumo_cub_context *context, const void *histogram_job)
{
    const auto &job = *static_cast<const cumo_histogram *>(histogram_job);
    cudaStream_t stream = stream_of(context);
    if (!context->scratch) return nullptr;
    switch (job.dtype) {
    case CUMO_UINT32: return (job.keeps_largest ? histogram<Largest<unsigned>> : histogram<Sum<unsigned>>)(stream, job);
    case CUMO_UINT64: return (job.keeps_largest ? histogram<Largest<Word>> : histogram<Sum<Word>>)(stream, job);
    case CUMO_SFLOAT: return histogram<Sum<float>>(stream, job);
    default: return histogram<Sum<double>>(stream, job);
    }
}
