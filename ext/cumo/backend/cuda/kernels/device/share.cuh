/* A thread's share of the points behind one result: steps of RUN neighbours, a fixed spacing apart. A pass is UNROLL
 * steps, whose loads are in flight together. Where its first `Full` steps are known to exist, they are not checked. */

struct Share {
    Point kept;
    Index spacing;
    Index end;      // Of the whole steps.
    bool is_active; // If not, it repeats another's work, and stores nothing.
    Values<1> results;
};

// A band's results are BAND_ROWS neighbours along its axis, in one column of the next axis or in one of each half.
constexpr int BAND_ROWS = BAND / BAND_COLUMNS;

__device__ inline Point
in_band(const Parameters &p, Point point, int member)
{
    if constexpr (BAND > 1) point.at[BAND_AXIS] += member / BAND_COLUMNS;
    if constexpr (BAND_COLUMNS > 1) point.at[BAND_AXIS + 1] += member % BAND_COLUMNS * Index(p.header.columns);
    return point;
}

template <int Full>
__device__ inline bool
has_step(const Share &share, Index first, int step)
{
    return step < Full || first + step * share.spacing < share.end;
}

// A step past the end gets point 0, which is safe to load.
template <int Full>
__device__ inline Point
point_of(const Parameters &p, const Share &share, Index first, int step)
{
    Point point = share.kept;
    locate<KEPT_RANK, RANK>(p, has_step<Full>(share, first, step) ? first + step * share.spacing : 0, point);
    return point;
}

template <int Full, int Steps = UNROLL>
__device__ inline void
load_pass(const Parameters &p, const Share &share, Index first, Values<WIDTH> (&values)[UNROLL][BAND], int from = 0)
{
#pragma unroll
    for (int step = from; step < from + Steps && step < UNROLL; step++) {
        Point point = point_of<Full>(p, share, first, step);
#pragma unroll
        for (int row = 0; row < BAND; row++) load_values(p, in_band(p, point, row), values[step][row]);
    }
}

#define CUMO_SPREAD_RESULT(access, Kind, Element, pattern, move) \
    if constexpr (move == CUMO_MOVE_RESULT) values.a##access.lanes[lane] = share.results.a##access.lanes[0];

// Gives every lane what earlier phases found for the row.
template <int Width>
__device__ inline void
spread_results(const Share &share, Values<Width> &values)
{
#pragma unroll
    for (int lane = 0; HOLDS_ROWS && lane < Width; lane++) {
        CUMO_LOADS(CUMO_SPREAD_RESULT)
    }
}
