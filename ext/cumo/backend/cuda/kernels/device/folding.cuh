/* The order of a reduction. Each thread folds its share in order, the lanes within a warp fold as a tree, and the warps
 * follow each other. Nothing in that order depends on timing, on WIDTH, on UNROLL or on BAND.
 *
 * Sums of floats have double totals, which are slow. So each four points of a share are first added pairwise as floats.
 * If that overflows, they join the total one by one instead. */

constexpr int COLUMNS = BY_COLUMNS ? WIDTH : 1;
constexpr int OUTPUTS = BAND * COLUMNS;
constexpr int GROUP = 4;

#define CUMO_COUNT_SUM(number) +1
constexpr int NARROW_SUMS = 0 CUMO_NARROW_SUMS(CUMO_COUNT_SUM);

__device__ inline bool
is_finite(float x)
{
    return fabsf(x) <= 0x1.fffffep127F;
}

// Terms are floats that the map has widened, so narrowing them again costs nothing.
__device__ inline float
pairwise(double first, double second, double third, double fourth)
{
    return (float(first) + float(second)) + (float(third) + float(fourth));
}

#define CUMO_REPLACE_GROUP(n)                                                                             \
    if (float sum = pairwise(terms[0].t##n, terms[1].t##n, terms[2].t##n, terms[3].t##n); is_finite(sum)) \
        total.t##n = before.t##n + sum;

// Folds those of a share's next `count` points that are before `end`, one at a time and from memory. It serves rare
// cases, so it is short rather than fast: the results rotate through the first place.
__device__ inline void
fold_singly(const Parameters &p, const Share &share, Index first, int count, Index end, Total (&totals)[OUTPUTS])
{
#pragma unroll 1
    for (int output = 0; output < OUTPUTS; output++) {
        Point point = in_band(p, share.kept, output / COLUMNS);
        point.at[VECTOR_AXIS] += output % COLUMNS;
        Total total = totals[0];
        Total before = total;
        Total terms[GROUP] = {};
#pragma unroll 1
        for (int i = 0; i < (count + GROUP - 1) / GROUP * GROUP; i++) {
            Index at = first + i / RUN * share.spacing + i % RUN;
            Total term[1] = {};
            if (i < count && at < end) {
                Values<1> values;
                locate<KEPT_RANK, RANK>(p, at, point);
                load_values(p, point, values);
                CUMO_LOADS(CUMO_LOAD_AGAIN)
                spread_results(share, values);
                map(p, values, term);
                store_values(p, point, share.is_active, values);
                total = combine(p, total, term[0]);
            }
            terms[0] = terms[1], terms[1] = terms[2], terms[2] = terms[3], terms[3] = term[0];
            if (i % GROUP < GROUP - 1) continue;
            CUMO_NARROW_SUMS(CUMO_REPLACE_GROUP)
            before = total;
        }
#pragma unroll
        for (int i = 0; i < OUTPUTS; i++) totals[i] = i + 1 < OUTPUTS ? totals[(i + 1) % OUTPUTS] : total;
    }
}

// The sum of the group of one result's terms that starts at `first`.
__device__ inline float
group_sum(const Total (&terms)[UNROLL * RUN], double Total::*member, const bool (&counts)[UNROLL], int first)
{
    float own[GROUP];
#pragma unroll
    for (int i = 0, at = first; i < GROUP; i++, at++)
        own[i] = at < UNROLL * RUN && (RUN >= GROUP || counts[at / RUN]) ? float(terms[at].*member) : -0.0F;
    return RUN < GROUP || counts[first / RUN] ? (own[0] + own[1]) + (own[2] + own[3]) : 0;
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

#define CUMO_SUM_GROUP(n) \
    fits &= is_finite(sums[i][group][n] = group_sum(terms[i], &Total::t##n, counts, group * GROUP));
#define CUMO_ADD_GROUP(n) next[i].t##n = totals[i].t##n += sums[i][group][n];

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

    constexpr int GROUPS = NARROW_SUMS > 0 ? (UNROLL * RUN + GROUP - 1) / GROUP : 0;
    Total next[OUTPUTS];
    float sums[OUTPUTS][GROUPS + 1][ACCUMULATORS];
    bool fits = true;
#pragma unroll
    for (int i = 0; i < OUTPUTS; i++) {
        if constexpr (NARROW_SUMS < ACCUMULATORS) next[i] = fold_terms(p, totals[i], terms[i], counts);
#pragma unroll
        for (int group = 0; group < GROUPS; group++) {
            CUMO_NARROW_SUMS(CUMO_SUM_GROUP)
        }
    }
    if constexpr (NARROW_SUMS > 0) {
        if (__builtin_expect(!fits, false)) return fold_singly(p, share, first, UNROLL * RUN, share.end, totals);
    }
#pragma unroll
    for (int i = 0; i < OUTPUTS; i++) {
#pragma unroll
        for (int group = 0; group < GROUPS; group++) {
            CUMO_NARROW_SUMS(CUMO_ADD_GROUP)
        }
        totals[i] = next[i];
    }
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
