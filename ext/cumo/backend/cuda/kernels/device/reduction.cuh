/* Reductions. Each thread folds its share in order, the lanes of a block fold as a tree, and
 * the last block to finish folds the partial results in the order of their numbers. Nothing in
 * that order depends on timing, on WIDTH or on UNROLL.
 *
 * By rows, a thread takes runs of RUN reduced points for BAND results. By columns, it takes
 * single reduced points for WIDTH neighbouring results. */

constexpr int OUTPUTS = BY_COLUMNS ? WIDTH : BAND;
constexpr int TOTAL_WORDS = sizeof(Total) / 4;

// The last band may be short, and then repeats its last row.
__device__ inline Point
in_band(const Parameters &p, Point point, int row)
{
    if (BAND > 1) point.at[BAND_AXIS] = min(point.at[BAND_AXIS] * BAND + row, Index(p.header.rows - 1));
    return point;
}

// Folds Unroll vectors, `spacing` reduced points apart, into the totals. If Checked, any
// but the first may be past the end: it then loads the first again, and does not count.
template <int Width, int Unroll, bool Checked>
__device__ inline void
fold(const Parameters &p, const Point &kept, Index first, Index spacing, Total (&totals)[OUTPUTS])
{
    Point points[Unroll];
    Values<Width> values[Unroll][BAND];
    bool counts[Unroll];
#pragma unroll
    for (int i = 0; i < Unroll; i++) {
        counts[i] = !Checked || i == 0 || first + i * spacing + RUN <= Index(p.header.reduced);
        points[i] = kept;
        locate<KEPT_RANK, RANK>(p, counts[i] ? first + i * spacing : first, points[i]);
#pragma unroll
        for (int row = 0; row < BAND; row++) load_values(p, in_band(p, points[i], row), values[i][row]);
    }
#pragma unroll
    for (int i = 0; i < Unroll; i++) {
#pragma unroll
        for (int at = 0; at < BAND * Width; at++) {
            Total &total = totals[BY_COLUMNS ? at : at / Width];
            Total next = combine(p, total, map(p, values[i][at / Width], at % Width));
            if (counts[i]) total = next;
        }
        store_values(p, points[i], counts[i], values[i][0]);
    }
}

__device__ inline void
fold_share(const Parameters &p, const Point &kept, Index share, Index shares, Total (&totals)[OUTPUTS])
{
    constexpr int FEWER = (UNROLL + 1) / 2;
    Index reduced = Index(p.header.reduced);
    Index spacing = shares * RUN;
    Index at = share * RUN;
#pragma unroll 1
    for (; at + (UNROLL - 1) * spacing + RUN <= reduced; at += UNROLL * spacing) {
        fold<WIDTH, UNROLL, false>(p, kept, at, spacing, totals);
    }
    if constexpr (UNROLL > 1) {
#pragma unroll 1
        for (Index next = at; next + RUN <= reduced; next += FEWER * spacing) {
            fold<WIDTH, FEWER, true>(p, kept, next, spacing, totals);
        }
    }
    if constexpr (RUN > 1) {
        // The last run may be short.
        Index whole = reduced / RUN * RUN;
        while (at < whole) at += spacing;
#pragma unroll 1
        for (Index single = at; single < reduced; single++) fold<1, 1, false>(p, kept, single, 0, totals);
    }
}

// The total of the thread `distance` further on in the block.
__device__ inline Total
total_further_on(const Total &own, int distance)
{
    __shared__ Total exchange[CUMO_BLOCK_THREADS];
    Total other;
    if (distance >= 32) {
        __syncthreads();
        exchange[threadIdx.x] = own;
        __syncthreads();
        return exchange[(threadIdx.x + distance) % CUMO_BLOCK_THREADS];
    }
    cumo_uint32 words[TOTAL_WORDS];
    memcpy(words, &own, sizeof words);
#pragma unroll
    for (int i = 0; i < TOTAL_WORDS; i++) words[i] = __shfl_down_sync(~0U, words[i], distance);
    memcpy(&other, words, sizeof words);
    return other;
}

// Leaves each result's total in its lane 0.
__device__ inline void
fold_lanes(const Parameters &p, Total (&totals)[OUTPUTS])
{
#pragma unroll 1
    for (int half = int(p.header.lanes) / 2; half > 0; half /= 2) {
#pragma unroll
        for (int i = 0; i < OUTPUTS; i++) {
            totals[i] = combine(p, totals[i], total_further_on(totals[i], half * int(p.header.lane_spacing)));
        }
    }
}

// Another block wrote it, so it must not come from this multiprocessor's cache.
__device__ inline Total
read_partial(const Total *partial)
{
    cumo_uint32 words[TOTAL_WORDS];
#pragma unroll
    for (int i = 0; i < TOTAL_WORDS; i++) words[i] = __ldcg(reinterpret_cast<const cumo_uint32 *>(partial) + i);
    Total total;
    memcpy(&total, words, sizeof words);
    return total;
}

__device__ inline bool
is_last_to_arrive(const Parameters &p)
{
    __shared__ bool is_last;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) is_last = atomicInc(&p.header.arrivals[blockIdx.x], gridDim.y - 1) == gridDim.y - 1;
    __syncthreads();
    __threadfence();
    return is_last;
}

__device__ __forceinline__ void
run(const Parameters &p)
{
    cumo_uint32 lanes = cumo_uint32(p.header.lanes);
    int lane_bits = __popc(lanes - 1);
    int spacing_bits = BY_COLUMNS ? __popc(cumo_uint32(p.header.lane_spacing) - 1) : 0;
    cumo_uint32 seats = CUMO_BLOCK_THREADS >> lane_bits;
    cumo_uint32 lane = threadIdx.x >> spacing_bits & (lanes - 1);
    cumo_uint32 seat =
        (threadIdx.x >> (spacing_bits + lane_bits) << spacing_bits) + (threadIdx.x & ((1 << spacing_bits) - 1));
    Index kept_size = Index(p.header.size);
    Index result = (Index(blockIdx.x) * seats + seat) * (OUTPUTS / BAND);
    bool active = result < kept_size;

    Point point = {};
    Total totals[OUTPUTS];
    locate<0, KEPT_RANK>(p, result, point);
#pragma unroll
    for (int i = 0; i < OUTPUTS; i++) totals[i] = identity(p);
    if (active) fold_share(p, point, blockIdx.y * lanes + lane, gridDim.y * lanes, totals);
    fold_lanes(p, totals);

    if (!IS_PHASE && BAND == 1 && gridDim.y > 1) {
        Total *partials = static_cast<Total *>(p.header.partials) + result;
#pragma unroll
        for (int i = 0; i < OUTPUTS; i++) {
            if (active && lane == 0) partials[blockIdx.y * kept_size + i] = totals[i];
            totals[i] = identity(p);
        }
        if (!is_last_to_arrive(p)) return;
#pragma unroll 4
        for (cumo_uint32 split = active ? lane : gridDim.y; split < gridDim.y; split += lanes) {
#pragma unroll
            for (int i = 0; i < OUTPUTS; i++)
                totals[i] = combine(p, totals[i], read_partial(partials + split * kept_size + i));
        }
        fold_lanes(p, totals);
    }

#pragma unroll
    for (int row = 0; row < BAND; row++) {
        Values<OUTPUTS / BAND> values;
#pragma unroll
        for (int i = 0; i < OUTPUTS / BAND; i++) finish(p, totals[row + i], values, i);
        bool exists = BAND == 1 || point.at[BAND_AXIS] * BAND + row < Index(p.header.rows);
        store_results(p, in_band(p, point, row), active && lane == 0 && exists, values);
    }
}
