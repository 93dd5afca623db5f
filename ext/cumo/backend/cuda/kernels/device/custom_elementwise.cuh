/* ElementwiseKernel's skeleton. A thread takes one run. */
#pragma once
#include "backend/cuda/kernels/device/custom_access.cuh"

namespace cumo
{

constexpr int PATCH_ROWS = 32, PATCH_RUNS = 8;

// With PATCHES, a block takes a patch of 32 rows, and a warp takes 4 runs of 8 rows. So an operand whose neighbours
// in memory lie down the columns is read in whole sectors too. No run straddles.
__device__ inline Index
first_point(const Axes<RANK> &axes)
{
    if constexpr (!PATCHES) return (Index(blockIdx.x) * BLOCK_THREADS + threadIdx.x) * WIDTH;
    Index columns = axes.extents[RANK - 1];
    Index patches = (columns + PATCH_RUNS * WIDTH - 1) / (PATCH_RUNS * WIDTH);
    unsigned warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    Index row = blockIdx.x / patches * PATCH_ROWS + warp / 2 * 8 + lane / 4;
    Index column = (blockIdx.x % patches * PATCH_RUNS + warp % 2 * 4 + lane % 4) * WIDTH;
    return column < columns ? row * columns + column : axes.size;
}

template <typename Operation, typename... Operands>
__device__ inline void
map_elements(const Axes<RANK> &axes, Operation operation, const Operands &...operands)
{
    Index first = first_point(axes);
    auto each = [&](int lane, auto &&...values) { operation(first + lane, Indexer{(long long)axes.size}, values...); };
    if (first + WIDTH <= axes.size) {
        visit(Point<WIDTH>{locate<WIDTH>(axes, first)}, each, operands...);
    } else if constexpr (WIDTH > 1) {
#pragma unroll 1
        for (; first < axes.size; first++) visit(Point<1>{locate<1>(axes, first)}, each, operands...);
    }
}

} // namespace cumo
