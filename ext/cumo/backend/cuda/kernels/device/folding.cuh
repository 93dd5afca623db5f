/* The order of a reduction. Each thread folds its share in order, the lanes within a warp fold as a tree, and the warps
 * follow each other. Nothing in that order depends on timing, on WIDTH, on UNROLL or on BAND. */

constexpr int COLUMNS = BY_COLUMNS ? WIDTH : 1;
constexpr int OUTPUTS = BAND * COLUMNS;

// Folds the points after a share's last whole run. They are few, so it is short rather than fast: the results rotate
// through the first place.
__device__ inline void
fold_tail(const Parameters &p, const Share &share, Total (&totals)[OUTPUTS])
{
#pragma unroll 1
    for (int output = 0; output < OUTPUTS; output++) {
        Point point = in_band(p, share.kept, output / COLUMNS);
        point.at[VECTOR_AXIS] += output % COLUMNS;
        Total total = totals[0];
#pragma unroll 1
        for (Index at = share.end; at < min(Index(share.end + RUN), Index(p.header.reduced)); at++) {
            Total term[1];
            Values<1> values;
            locate<KEPT_RANK, RANK>(p, at, point);
            load_values(p, point, values);
            map(p, values, term);
            store_values(p, point, share.is_active, values);
            total = combine(p, total, term[0]);
        }
#pragma unroll
        for (int i = 0; i < OUTPUTS; i++) totals[i] = i + 1 < OUTPUTS ? totals[(i + 1) % OUTPUTS] : total;
    }
}

__device__ inline Total
fold_terms(const Parameters &p, Total total, const Total (&terms)[UNROLL * RUN], const bool (&counts)[UNROLL])
{
#pragma unroll
    for (int step = 0; step < UNROLL; step++) {
        Total next = total;
#pragma unroll
        for (int i = 0; i < RUN; i++) next = combine(p, next, terms[step * RUN + i]);
        if (counts[step]) total = next;
    }
    return total;
}

// Folds and stores what load_pass has loaded.
template <int Full>
__device__ inline void
fold_pass(const Parameters &p, const Share &share, Index first, Values<WIDTH> (&values)[UNROLL][BAND],
          Total (&totals)[OUTPUTS])
{
    bool counts[UNROLL];
    Total terms[OUTPUTS][UNROLL * RUN];
#pragma unroll
    for (int step = 0; step < UNROLL; step++) {
        counts[step] = has_step<Full>(share, first, step);
#pragma unroll
        for (int row = 0; row < BAND; row++) {
            Total mapped[WIDTH];
            spread_results(share, values[step][row]);
            map(p, values[step][row], mapped);
#pragma unroll
            for (int lane = 0; lane < WIDTH; lane++)
                terms[row * COLUMNS + lane % COLUMNS][step * RUN + lane / COLUMNS] = mapped[lane];
        }
    }

#pragma unroll
    for (int i = 0; i < OUTPUTS; i++) totals[i] = fold_terms(p, totals[i], terms[i], counts);
#pragma unroll
    for (int step = 0; step < UNROLL; step++)
        store_values(p, point_of<Full>(p, share, first, step), share.is_active && counts[step], values[step][0]);
}

// The total of the warp's thread of that number, modulo 32.
__device__ inline Total
total_of(const Total &own, int thread)
{
    cumo_uint32 words[sizeof own / 4];
    memcpy(words, &own, sizeof words);
#pragma unroll
    for (int i = 0; i < sizeof own / 4; i++) words[i] = __shfl_sync(~0U, words[i], thread);
    Total other;
    memcpy(&other, words, sizeof words);
    return other;
}

// Leaves each result's total in its lane 0, and in a phase that holds its rows, in every lane.
__device__ inline void
fold_lanes(const Parameters &p, Total (&totals)[OUTPUTS])
{
    int spacing = BY_COLUMNS ? int(p.header.lane_spacing) : 1;
    int span = int(p.header.lanes) * spacing;
#pragma unroll 1
    for (int distance = min(span, 32) / 2; distance >= spacing; distance /= 2) {
#pragma unroll
        for (int i = 0; i < OUTPUTS; i++)
            totals[i] = combine(p, totals[i], total_of(totals[i], threadIdx.x ^ distance));
    }
    if (span <= 32) {
        if (HOLDS_ROWS) totals[0] = total_of(totals[0], threadIdx.x & -span);
        return;
    }

    constexpr int WARP_SLOTS = BY_COLUMNS ? 32 : 1;
    constexpr int SLOTS = CUMO_BLOCK_THREADS / 32 * WARP_SLOTS;
    constexpr int TOGETHER = sizeof totals * SLOTS <= 24576 ? OUTPUTS : 1;
    __shared__ Total slots[TOGETHER][SLOTS];
    int seat = threadIdx.x & (spacing - 1);
    int own = (threadIdx.x & -span) / 32 * WARP_SLOTS + seat;
#pragma unroll
    for (int first = 0; first < OUTPUTS; first += TOGETHER) {
        if (first > 0) __syncthreads();
#pragma unroll
        for (int i = 0; i < TOGETHER; i++) {
            if (threadIdx.x % 32 == seat) slots[i][threadIdx.x / 32 * WARP_SLOTS + seat] = totals[first + i];
        }
        __syncthreads();
        if (!HOLDS_ROWS && (threadIdx.x & (span - 1)) != seat) continue;
        if (HOLDS_ROWS) totals[0] = slots[0][own];
#pragma unroll 1
        for (int warp = 1; warp < span / 32; warp++) {
#pragma unroll
            for (int i = 0; i < TOGETHER; i++)
                totals[first + i] = combine(p, totals[first + i], slots[i][own + warp * WARP_SLOTS]);
        }
    }
}
