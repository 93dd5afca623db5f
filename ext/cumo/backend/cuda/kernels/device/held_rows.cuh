/* Phases that hold their rows in registers. A thread's whole share of a row is one pass, and it has the same share in
 * each such phase. Between `start` and `run`, the kernel hands a phase what it needs from earlier ones. */
#include "backend/cuda/kernels/device/share.cuh"
#if CUMO_REDUCES
#include "backend/cuda/kernels/device/folding.cuh"
#endif

// The planner rounds many steps up to an even number.
constexpr int FULL_STEPS = UNROLL > 4 ? UNROLL - 2 : UNROLL - 1;

// Whether a load goes to memory for each row. Others are in registers, or stay in the cache.
__device__ constexpr bool
is_streamed(int pattern, int move)
{
    return move < CUMO_MOVE_UNIFORM &&
           (RANK - KEPT_RANK >= CUMO_KNOWN_AXES || zero_strides(pattern) >> (RANK - KEPT_RANK) == 0);
}

#define CUMO_NOTE_STREAM(access, Kind, Element, pattern, move) || is_streamed(pattern, move)
constexpr bool HAS_STREAMS = false CUMO_LOADS(CUMO_NOTE_STREAM);
constexpr int STEPS_AT_ONCE = CUMO_REDUCES || STARTS_EARLY ? UNROLL : HAS_STREAMS ? 4 : 1;

struct Row {
    Share share;
    Index first;
    Values<WIDTH> values[UNROLL][1];
};

// Few blocks fit beside each other, and each loads only at its start. Asking early keeps the memory busy meanwhile.
template <typename Access, typename Element>
__device__ inline void
prefetch_row(const Parameters &p, Index number, cumo_uint32 lanes)
{
    constexpr int LINE = 128 / sizeof(Element);
    Point point = {};
    locate<0, KEPT_RANK>(p, min(number + Index(p.header.rows_ahead), Index(p.header.size) - 1), point);
#pragma unroll
    for (int i = 0; i * LINE < UNROLL * RUN; i++) {
        Index at = ((threadIdx.x & (lanes - 1)) + i * lanes) * LINE;
        locate<KEPT_RANK, RANK>(p, min(at, Index(p.header.reduced) - 1), point);
        Access::template prefetch<Element>(p, point);
    }
}

#define CUMO_PREFETCH_ROW(access, Kind, Element, pattern, move) \
    if constexpr (PREFETCHES && is_streamed(pattern, move))     \
        prefetch_row<Kind<access, pattern, move>, Element>(p, number, lanes);

__device__ __forceinline__ void
start(const Parameters &p, Row &row)
{
    cumo_uint32 lanes = cumo_uint32(p.header.lanes);
    int lane_bits = __popc(lanes - 1);
    Index number = Index(blockIdx.x) * (CUMO_BLOCK_THREADS >> lane_bits) + (threadIdx.x >> lane_bits);
    row.share.kept = {};
    locate<0, KEPT_RANK>(p, min(number, Index(p.header.size) - 1), row.share.kept);
    row.share.spacing = lanes * RUN;
    row.share.end = Index(p.header.reduced);
    row.share.is_active = number < Index(p.header.size);
    row.first = (threadIdx.x & (lanes - 1)) * RUN;
    load_pass<FULL_STEPS, STEPS_AT_ONCE>(p, row.share, row.first, row.values);
    CUMO_LOADS(CUMO_PREFETCH_ROW)
}

#if CUMO_REDUCES
__device__ __forceinline__ void
run(const Parameters &p, Row &row)
{
    Share &share = row.share;
    Total totals[1] = {identity(p)};
    fold_pass<FULL_STEPS>(p, share, row.first, row.values, totals);
    fold_lanes(p, totals);
    finish(p, totals[0], share.results, 0);
    store_results(p, share.kept, share.is_active && row.first == 0, share.results);
}
#else
__device__ __forceinline__ void
run(const Parameters &p, Row &row)
{
    Share &share = row.share;
#pragma unroll
    for (int step = 0; step < UNROLL; step++) {
        if (step > 0 && step % STEPS_AT_ONCE == 0)
            load_pass<FULL_STEPS, STEPS_AT_ONCE>(p, share, row.first, row.values, step);
        spread_results(share, row.values[step][0]);
        map(p, row.values[step][0]);
        bool counts = share.is_active && has_step<FULL_STEPS>(share, row.first, step);
        store_values(p, point_of<FULL_STEPS>(p, share, row.first, step), counts, row.values[step][0]);
    }

    // If a row has one point, every lane has computed it.
    if constexpr (WIDTH == 1) memcpy(&share.results, &row.values[0][0], sizeof share.results);
}
#endif
