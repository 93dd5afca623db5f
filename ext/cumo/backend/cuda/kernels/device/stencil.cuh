/* Elementwise kernels whose neighbouring points share loads. A thread takes WIDTH columns of BAND rows. Shifted views
 * go through one base address and constant shifts, so the compiler makes each distinct load once.
 *
 * Vectors start HEAD points into a row, where the stores are aligned. The last blocks take the points on either side of
 * them, one a thread. */

// Picks the elements out of the one or two aligned vectors that they lie in. `origin` is where its base is in the row.
template <int Access, typename Element, int Width>
__device__ inline void
load_shared(const Element *origin, Vector<Element, Width> &values)
{
    constexpr int PHASE = phase_of(base_of(Access)) % Width;
    constexpr int START = PHASE + column_shift_of(Access), SKIPPED = START & (Width - 1);
    const auto *vectors = reinterpret_cast<const Vector<Element, Width> *>(origin + (START - SKIPPED - PHASE));
    values = vectors[0];
    if constexpr (SKIPPED > 0) {
        Vector<Element, Width> low = values, high = vectors[1];
#pragma unroll
        for (int lane = 0; lane < Width; lane++)
            values.lanes[lane] = (lane + SKIPPED < Width ? low : high).lanes[(lane + SKIPPED) % Width];
    }
}

// Rows that an index table picks have no constant distance, and no shifts.
#define CUMO_LOCATE_SHARED(access, Kind, Element, pattern, move) \
    const Position top##access = move == CUMO_MOVE_SHARED ? position_of<pattern>(p, top, 0) : 0;
#define CUMO_LOAD_SHARED(access, Kind, Element, pattern, move)                                                    \
    if constexpr (move == CUMO_MOVE_SHARED) {                                                                     \
        constexpr int BASE = base_of(access), SHIFT = shift_of(access);                                           \
        constexpr bool IS_GATHERED = table_of(pattern, BAND_AXIS) >= 0;                                           \
        Position position = IS_GATHERED ? position_of<pattern>(p, points[i], 0)                                   \
                                        : top##access + (i + SHIFT) * stride_of<pattern>(p, BAND_AXIS);           \
        load_shared<access>(static_cast<const Element *>(p.accesses[BASE].data) + position, values[i].a##access); \
    }

// The first `skipped` rows are another thread's to store.
template <int Width, int Rows>
__device__ inline void
map_patch(const Parameters &p, const Point &top, Index skipped)
{
    Point points[Rows];
    Values<Width> values[Rows];
    CUMO_LOADS(CUMO_LOCATE_SHARED)
#pragma unroll
    for (int i = 0; i < Rows; i++) {
        points[i] = top;
        points[i].at[BAND_AXIS] += i;
        load_values(p, points[i], values[i]);
        CUMO_LOADS(CUMO_LOAD_SHARED)
    }
#pragma unroll
    for (int i = 0; i < Rows; i++) {
        map(p, values[i]);
        store_values(p, points[i], i + 1 == Rows || i >= skipped, values[i]);
    }
}

__device__ inline void
map_edge(const Parameters &p, Index number)
{
    if (number >= Index(p.header.edge_points)) return;
    Index row = number / Index(p.header.edge_columns);
    Index column = number - row * Index(p.header.edge_columns);
    Point point;
    locate<0, RANK - 1>(p, row / BAND, point);
    point.at[RANK - 1] = column < HEAD ? column : column + Index(p.header.columns) * WIDTH;
    if constexpr (BAND > 1) {
        point.at[BAND_AXIS] = point.at[BAND_AXIS] * BAND + row % BAND;
        if (point.at[BAND_AXIS] >= Index(p.header.rows)) return;
    }
    map_patch<1, 1>(p, point, 0);
}

__device__ __forceinline__ void
run(const Parameters &p)
{
    if constexpr (HAS_TAIL) {
        Index full_blocks = Index(p.header.full_blocks);
        if (blockIdx.x >= full_blocks)
            return map_edge(p, (blockIdx.x - full_blocks) * CUMO_BLOCK_THREADS + threadIdx.x);
    }
    Index number = Index(blockIdx.x) * CUMO_BLOCK_THREADS + threadIdx.x;
    if (number >= Index(p.header.size)) return;
    Point top;
    locate<0, RANK>(p, number, top);
    top.at[RANK - 1] = HEAD + top.at[RANK - 1] * WIDTH;
    Index skipped = BAND > 1 ? place_band<BAND>(p, top) : 0;
    map_patch<WIDTH, BAND>(p, top, skipped);
}
