/* Elementwise kernels. A thread of a full block takes UNROLL vectors of WIDTH elements,
 * and issues all its loads first. The remaining blocks take one element a thread: the first HEAD, and the last. */

template <int Width, int Unroll>
__device__ inline void
map_points(const Parameters &p, Index first, bool active)
{
    Point points[Unroll];
    Values<Width> values[Unroll] = {};
#pragma unroll
    for (int i = 0; i < Unroll; i++) {
        locate<0, RANK>(p, first + i * CUMO_BLOCK_THREADS * Width, points[i]);
        if (active) load_values(p, points[i], values[i]);
    }
#pragma unroll
    for (int i = 0; i < Unroll; i++) {
        map(p, values[i]);
        store_values(p, points[i], active, values[i]);
    }
}

// As a phase, a block takes the points of its own rows, which start at a multiple of WIDTH.
__device__ inline void
map_rows(const Parameters &p)
{
    constexpr Index STEP = CUMO_BLOCK_THREADS * WIDTH;
    Index first = blockIdx.x * Index(p.header.block_points);
    Index end = min(first + Index(p.header.block_points), Index(p.header.size));
    Index at = first + threadIdx.x * WIDTH;
#pragma unroll 1
    for (; at + (UNROLL - 1) * STEP + WIDTH <= end; at += UNROLL * STEP) map_points<WIDTH, UNROLL>(p, at, true);
#pragma unroll 1
    for (; UNROLL > 1 && at + WIDTH <= end; at += STEP) map_points<WIDTH, 1>(p, at, true);
#pragma unroll 1
    for (; WIDTH > 1 && at < end; at++) map_points<1, 1>(p, at, true);
}

__device__ __forceinline__ void
run(const Parameters &p)
{
    if constexpr (IS_PHASE) return map_rows(p);
    constexpr Index BLOCK_POINTS = CUMO_BLOCK_THREADS * WIDTH * UNROLL;
    Index full_blocks = Index(p.header.full_blocks);
    if (BLOCK_POINTS > CUMO_BLOCK_THREADS && blockIdx.x < full_blocks) {
        map_points<WIDTH, UNROLL>(p, HEAD + blockIdx.x * BLOCK_POINTS + threadIdx.x * WIDTH, true);
    } else {
        Index vectors_end = full_blocks * BLOCK_POINTS;
        Index number = vectors_end + (blockIdx.x - full_blocks) * CUMO_BLOCK_THREADS + threadIdx.x;
        if constexpr (HEAD > 0) {
            if (number - vectors_end < HEAD) number -= vectors_end;
        }
        map_points<1, 1>(p, number, number < Index(p.header.size));
    }
}
