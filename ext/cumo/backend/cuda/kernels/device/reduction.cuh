/* Reductions that loop over their points. By rows, a thread takes runs of RUN reduced points for BAND results. By
 * columns, it takes single reduced points for WIDTH neighbouring results in each of BAND rows. If several blocks share
 * a result, one of them folds their totals in the order of their numbers. */
#include "backend/cuda/kernels/device/share.cuh"

#include "backend/cuda/kernels/device/folding.cuh"

template <int Full>
__device__ inline void
take_pass(const Parameters &p, const Share &share, Index first, Total (&totals)[OUTPUTS])
{
    Values<WIDTH> values[UNROLL][BAND];
    load_pass<Full>(p, share, first, values);
    fold_pass<Full>(p, share, first, values, totals);
}

__device__ inline void
fold_share(const Parameters &p, const Share &share, Index first, Total (&totals)[OUTPUTS])
{
#pragma unroll 1
    for (Index at = first; at < share.end; at += UNROLL * share.spacing) {
        if constexpr (HAS_FULL_PASSES) {
            if (has_step<0>(share, at, UNROLL - 1)) {
                take_pass<UNROLL>(p, share, at, totals);
                continue;
            }
        }
        take_pass<1>(p, share, at, totals);
    }
    if constexpr (HAS_TAIL) {
        // The last run may be short.
        if (share.end == Index(p.header.reduced) || first != Index(p.header.tail_share)) return;
        fold_tail(p, share, totals);
    }
}

// Another block wrote it, so it must not come from this multiprocessor's cache.
__device__ inline Total
read_partial(const Total *partial)
{
    cumo_uint64 words[sizeof(Total) / 8];
#pragma unroll
    for (int i = 0; i < sizeof(Total) / 8; i++) words[i] = __ldcg(reinterpret_cast<const cumo_uint64 *>(partial) + i);
    Total total;
    memcpy(&total, words, sizeof words);
    return total;
}

// The barriers extend one thread's release and acquire to its whole block.
__device__ inline bool
is_last_to_arrive(const Parameters &p)
{
    cumo_uint32 count = 0;
    __syncthreads();
    if (threadIdx.x == 0) {
        cumo_uint32 *counter = &p.header.arrivals[blockIdx.x];
#if __CUDA_ARCH__ >= 700
        asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                     : "=r"(count)
                     : "l"(counter), "r"(gridDim.y - 1)
                     : "memory");
#else
        __threadfence();
        count = atomicInc(counter, gridDim.y - 1);
        __threadfence();
#endif
    }
    return __syncthreads_or(count == gridDim.y - 1);
}

// Folds the totals of every lanes-th block from `first` on. Several are loaded at once.
__device__ inline void
fold_partials(const Parameters &p, const Total *partials, cumo_uint32 first, Total (&totals)[OUTPUTS])
{
    constexpr int AT_ONCE = sizeof totals <= 32 ? 4 : 2;
    cumo_uint32 lanes = cumo_uint32(p.header.lanes);
#pragma unroll 1
    for (; first < gridDim.y; first += AT_ONCE * lanes) {
        Total loaded[AT_ONCE][OUTPUTS];
#pragma unroll
        for (int step = 0; step < AT_ONCE; step++) {
            const Total *own = partials + min(first + step * lanes, gridDim.y - 1) * Index(p.header.size);
#pragma unroll
            for (int i = 0; i < OUTPUTS; i++) loaded[step][i] = read_partial(own + i);
        }
#pragma unroll
        for (int step = 0; step < AT_ONCE; step++) {
#pragma unroll
            for (int i = 0; i < OUTPUTS; i++) {
                Total next = combine(p, totals[i], loaded[step][i]);
                if (first + step * lanes < gridDim.y) totals[i] = next;
            }
        }
    }
}

#if __CUDA_ARCH__ >= 900
#define CUMO_CLUSTER_OF(blocks) __cluster_dims__(1, blocks, 1)
#else
#define CUMO_CLUSTER_OF(blocks)
#endif

// Where a thread stands in the grid.
struct Seat {
    cumo_uint32 lane;
    cumo_uint32 in_block; // Which of the block's groups of lanes it is in.
    Index result;         // Its first.
    Index first;          // Of the points in its share.
    Share share;
};

__device__ inline Seat
find_seat(const Parameters &p)
{
    cumo_uint32 lanes = cumo_uint32(p.header.lanes);
    int lane_bits = __popc(lanes - 1);
    int spacing_bits = BY_COLUMNS ? __popc(cumo_uint32(p.header.lane_spacing) - 1) : 0;
    cumo_uint32 in_block =
        (threadIdx.x >> (spacing_bits + lane_bits) << spacing_bits) + (threadIdx.x & ((1 << spacing_bits) - 1));
    Seat seat;
    seat.in_block = in_block;
    seat.lane = threadIdx.x >> spacing_bits & (lanes - 1);
    seat.result = (Index(blockIdx.x) * (CUMO_BLOCK_THREADS >> lane_bits) + in_block) * COLUMNS;
    seat.first = ((IS_SPLIT ? blockIdx.y : 0) * lanes + seat.lane) * RUN;
    seat.share = {{}, (IS_SPLIT ? gridDim.y : 1) * lanes * RUN, Index(p.header.reduced) / RUN * RUN, true};
    locate<0, KEPT_RANK>(p, seat.result, seat.share.kept);
    return seat;
}

#define CUMO_PREFETCH_STEP(access, Kind, Element, pattern, move) \
    if constexpr (zero_strides(pattern) == 0 && TABLES == 0)     \
        Kind<access, pattern, move>::template prefetch<Element>(p, point);

// In a graph this runs before the earlier kernels have ended, so a matrix is on its way while they make its vector.
__device__ inline void
prefetch_share(const Parameters &p)
{
    Seat seat = find_seat(p);
    if (seat.result >= Index(p.header.size)) return;
#pragma unroll 1
    for (Index at = seat.first; at < seat.share.end; at += seat.share.spacing) {
        Point point = point_of<1>(p, seat.share, at, 0);
        CUMO_LOADS(CUMO_PREFETCH_STEP)
    }
}

// These two fold the totals of a result's blocks into lane 0 of one of them, and return false in the others.
__device__ inline bool
fold_many_blocks(const Parameters &p, const Seat &seat, bool active, Total (&totals)[OUTPUTS])
{
#pragma unroll 1
    for (bool is_final = false;; is_final = true) {
        fold_lanes(p, totals);
        if (is_final) return true;
        Total *partials = static_cast<Total *>(p.header.partials) + seat.result;
#pragma unroll
        for (int i = 0; i < OUTPUTS; i++) {
            if (active && seat.lane == 0) partials[blockIdx.y * Index(p.header.size) + i] = totals[i];
            totals[i] = identity(p);
        }
        if (!is_last_to_arrive(p)) return false;
        if (active) fold_partials(p, partials, seat.lane, totals);
    }
}

// Since Hopper, the blocks of a cluster can read each other's shared memory, which is much sooner than global memory.
__device__ inline bool
fold_cluster(const Parameters &p, const Seat &seat, bool active, Total (&totals)[OUTPUTS])
{
    fold_lanes(p, totals);
    bool has_totals = active && seat.lane == 0;
#if __CUDA_ARCH__ >= 900
    __shared__ Total partials[32][OUTPUTS];
#pragma unroll
    for (int i = 0; i < OUTPUTS; i++) {
        if (has_totals) partials[seat.in_block][i] = totals[i];
    }
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    if (blockIdx.y > 0) {
        // Its memory must last until the first block has ended.
        asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
        return false;
    }
    auto partial = [&](int block, int i) {
        const Total *remote;
        asm("mapa.u64 %0, %1, %2;" : "=l"(remote) : "l"(partials[seat.in_block]), "r"(block));
        return remote[i];
    };
#else
    Total *partials = static_cast<Total *>(p.header.partials) + seat.result;
#pragma unroll
    for (int i = 0; i < OUTPUTS; i++) {
        if (has_totals) partials[blockIdx.y * Index(p.header.size) + i] = totals[i];
    }
    if (!is_last_to_arrive(p)) return false;
    auto partial = [&](int block, int i) { return read_partial(partials + block * Index(p.header.size) + i); };
#endif
    if (!has_totals) return false;
#pragma unroll
    for (int block = 0; block < CLUSTER; block++) {
#pragma unroll
        for (int i = 0; i < OUTPUTS; i++)
            totals[i] = block == 0 ? partial(0, i) : combine(p, totals[i], partial(block, i));
    }
    return true;
}

#define CUMO_TOUCH(access, Kind, Element, pattern, move)                          \
    if constexpr (cumo_uint64(zero_strides(pattern)) >> (RANK - KEPT_RANK) & 1) { \
        Vector<Element, 1> value;                                                 \
        cumo_uint8 byte;                                                          \
        Kind<access, pattern, CUMO_MOVE_EACH>::load(p, point, value);             \
        memcpy(&byte, &value, 1);                                                 \
        touched |= byte;                                                          \
    }

// A block's threads all need the same rows of one operand, and would wait for memory together at every step. So each
// first loads from another step of those rows. A prefetch does not fill this cache, and an unused load is dropped.
__device__ inline cumo_uint32
touch_band(const Parameters &p, const Seat &seat)
{
    cumo_uint32 touched = 0;
    Point point = point_of<0>(p, seat.share, seat.first, seat.in_block / BAND_ROWS % 8);
    point = in_band(p, point, seat.in_block % BAND_ROWS * BAND_COLUMNS);
    CUMO_LOADS(CUMO_TOUCH)
    return touched;
}

__device__ __forceinline__ void
run(const Parameters &p)
{
    Seat seat = find_seat(p);
    Share &share = seat.share;
    bool active = seat.result < Index(p.header.size);
    Index skipped = BAND > 1 ? place_band<BAND_ROWS>(p, share.kept) : 0;
    Total totals[OUTPUTS];
#pragma unroll
    for (int i = 0; i < OUTPUTS; i++) totals[i] = identity(p);
    cumo_uint32 touched = 0;
    if constexpr (BAND_COLUMNS > 1) touched = active ? touch_band(p, seat) : 0;
    if (active) fold_share(p, share, seat.first, totals);
    if (touched & p.header.zero) *p.header.arrivals = 0; // Never.
    if constexpr (CLUSTER > 0) {
        if (!fold_cluster(p, seat, active, totals)) return;
    } else if constexpr (IS_SPLIT) {
        if (!fold_many_blocks(p, seat, active, totals)) return;
    } else {
        fold_lanes(p, totals);
    }

    if (!active || seat.lane != 0) return;
#pragma unroll
    for (int row = 0; row < BAND; row++) {
        Values<COLUMNS> values;
#pragma unroll
        for (int i = 0; i < COLUMNS; i++) finish(p, totals[row * COLUMNS + i], values, i);
        store_results(p, in_band(p, share.kept, row), row / BAND_COLUMNS >= skipped, values);
    }
}
