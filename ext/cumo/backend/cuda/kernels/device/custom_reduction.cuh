/* ReductionKernel's skeleton. A block has seats, and the threads of one seat share its reduced points. Each folds its
 * share in order, and then they fold as a tree. If the grid splits the points further, a second launch folds the
 * blocks' totals in the same way. Nothing in that order depends on timing or on the card.
 *
 * By rows, runs go along the reduced axes, and a seat has one result. BY_COLUMNS, they go along the kept axes, and a
 * seat has WIDTH results. */
#pragma once
#include "backend/cuda/kernels/device/custom_access.cuh"
#include "backend/cuda/kernels/device/custom_signature.cuh"

namespace cumo
{

// Neighbouring threads read neighbouring memory.
template <bool ByColumns> struct Seat {
    unsigned sharers;
    unsigned spacing = ByColumns ? BLOCK_THREADS / sharers : 1; // Between the threads of one seat.
    unsigned sharer = threadIdx.x / spacing & (sharers - 1);
    Index number = Index(blockIdx.x) * (BLOCK_THREADS / sharers) +
                   (ByColumns ? threadIdx.x & (spacing - 1) : threadIdx.x / sharers);
};

// Leaves the seat's total with its first thread.
template <auto Combine, bool ByColumns, typename Total>
__device__ inline void
fold_seat(const Seat<ByColumns> &seat, Total &total)
{
    __shared__ __align__(16) char room[BLOCK_THREADS * sizeof(Total)];
    Total *totals = reinterpret_cast<Total *>(room);

    // A thread hands its total over once, so no step overwrites what another still reads.
#pragma unroll 1
    for (unsigned half = seat.sharers / 2; half > 0; half /= 2) {
        if (seat.sharer >= half && seat.sharer < 2 * half) totals[threadIdx.x] = total;
        __syncthreads();
        if (seat.sharer < half) total = Combine(total, totals[threadIdx.x + half * seat.spacing]);
    }
}

template <typename Total, auto Identity, auto Combine, typename Map, typename Finish, typename... Inputs>
__device__ inline void
reduce_elements(const Axes<RANK> &along, const Axes<CROSS_RANK> &across, unsigned sharers, Total *partials, Map map,
                Finish finish, const Inputs &...inputs)
{
    constexpr int RESULTS = BY_COLUMNS ? WIDTH : 1;
    constexpr int RUN = WIDTH / RESULTS;
    constexpr int UNROLL = WIDTH > 1 ? 4 : 8;
    const Index kept = BY_COLUMNS ? along.size : across.size;
    const Index count = BY_COLUMNS ? across.size : along.size;
    const Seat<BY_COLUMNS> seat = {sharers};
    const Index result = seat.number * RESULTS;

    Lanes<Total, RESULTS> totals;
#pragma unroll
    for (int i = 0; i < RESULTS; i++) totals[i] = Identity();

    auto fold = [&](const auto &point, Index at) {
        auto each = [&](int lane, auto &&...values) {
            auto &total = totals[BY_COLUMNS ? lane : 0];
            total = Combine(total, map(BY_COLUMNS ? at : at + lane, Indexer{(long long)count}, values...));
        };
        visit(point, each, inputs...);
    };
    auto fold_run = [&](Index at) {
        fold(Point<WIDTH>{locate<WIDTH>(along, BY_COLUMNS ? result : at), locate<1>(across, BY_COLUMNS ? at : result)},
             at);
    };

    if (result < kept) {
        const Index step = Index(gridDim.y) * sharers * RUN;
        Index at = (Index(blockIdx.y) * sharers + seat.sharer) * RUN;
#pragma unroll 1
        for (; at + (UNROLL - 1) * step + RUN <= count; at += UNROLL * step) {
#pragma unroll
            for (int i = 0; i < UNROLL; i++) fold_run(at + i * step);
        }
#pragma unroll 1
        for (; at + RUN <= count; at += step) fold_run(at);
        if constexpr (RUN > 1) {
#pragma unroll 1
            for (; at < count; at++) fold(Point<1>{locate<1>(along, at), locate<1>(across, result)}, at);
        }
    }

#pragma unroll
    for (int i = 0; i < RESULTS; i++) {
        if (i > 0 && sharers > 1) __syncthreads();
        fold_seat<Combine>(seat, totals[i]);
    }
    if (result >= kept || seat.sharer != 0) return;
#pragma unroll
    for (int i = 0; i < RESULTS; i++) {
        if (gridDim.y > 1) {
            partials[blockIdx.y * kept + result + i] = totals[i];
        } else {
            finish(totals[i], Indexer{(long long)count}, result + i);
        }
    }
}

template <typename Total, auto Identity, auto Combine, typename Finish>
__device__ inline void
reduce_partials(Index kept, Index count, unsigned splits, unsigned sharers, const Total *partials, Finish finish)
{
    const Seat<true> seat = {sharers};
    Total total = Identity();
#pragma unroll 4
    for (unsigned split = seat.number < kept ? seat.sharer : splits; split < splits; split += sharers)
        total = Combine(total, partials[split * kept + seat.number]);
    fold_seat<Combine>(seat, total);
    if (seat.number < kept && seat.sharer == 0) finish(total, Indexer{(long long)count}, seat.number);
}

// Runs the user's last step on one element of each output, which is dense.
template <typename PostMap, typename... Operands>
__device__ inline void
store_result(Index result, PostMap post_map, const Operands &...operands)
{
    visit(
        Point<1>{{result}}, [&](int, auto &&...values) { post_map(values...); }, operands...);
}

} // namespace cumo
