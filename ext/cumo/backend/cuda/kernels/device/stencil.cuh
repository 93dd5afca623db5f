/* Elementwise kernels whose rows share loads. A thread takes BAND rows of one column.
 * Shifted views go through one base address and constant shifts, so the compiler makes each distinct one once. */

template <int Access, int Pattern, typename Element>
__device__ inline void
load_shared(const Parameters &p, const Point &top, int row, Vector<Element, 1> &value)
{
    const auto *data = static_cast<const Vector<Element, 1> *>(p.accesses[base_of(Access)].data);
    value = data[position_of<Pattern>(p, top, 0) + (row + shift_of(Access)) * Position(p.strides[Pattern][BAND_AXIS])];
}

#define CUMO_LOAD_SHARED(access, Kind, Element, pattern, move) \
    if constexpr (move == CUMO_MOVE_SHARED) load_shared<access, pattern>(p, top, i, values[i].a##access);

template <int Rows>
__device__ inline void
map_column(const Parameters &p, const Point &top)
{
    Point points[Rows];
    Values<1> values[Rows];
#pragma unroll
    for (int i = 0; i < Rows; i++) {
        points[i] = top;
        points[i].at[BAND_AXIS] += i;
        load_values(p, points[i], values[i]);
        CUMO_LOADS(CUMO_LOAD_SHARED)
    }
#pragma unroll
    for (int i = 0; i < Rows; i++) {
        map(p, values[i], 0);
        store_values(p, points[i], true, values[i]);
    }
}

__device__ __forceinline__ void
run(const Parameters &p)
{
    Index number = Index(blockIdx.x) * CUMO_BLOCK_THREADS + threadIdx.x;
    if (number >= Index(p.header.size)) return;
    Point top;
    locate<0, RANK>(p, number, top);
    top.at[BAND_AXIS] *= BAND;
    if (top.at[BAND_AXIS] + BAND <= Index(p.header.rows)) return map_column<BAND>(p, top);
#pragma unroll 1
    for (; top.at[BAND_AXIS] < Index(p.header.rows); top.at[BAND_AXIS]++) map_column<1>(p, top);
}
