/* Elementwise kernels that load the same array through views some rows apart. A thread takes UNROLL rows of one column.
 * Such loads go through one base address and constant shifts, so the compiler makes each distinct one once. */

constexpr int DOWN = RANK - 2;

template <int Access, int Pattern, typename Element>
__device__ inline void
load_shared(const Parameters &p, const Point &top, int row, Vector<Element, 1> &value)
{
    const auto *data = static_cast<const Vector<Element, 1> *>(p.accesses[base_of(Access)].data);
    value = data[position_of<Pattern>(p, top, 0) + (row + shift_of(Access)) * Position(p.strides[Pattern][DOWN])];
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
        points[i].at[DOWN] += i;
        load_values(p, points[i], values[i]);
        CUMO_LOADS(CUMO_LOAD_SHARED)
    }
#pragma unroll
    for (int i = 0; i < Rows; i++) {
        map(p, values[i], 0);
        store_values(p, points[i], true, values[i]);
    }
}

// Along DOWN, the kernel's extent counts bands of UNROLL rows. The last may have fewer.
__device__ __forceinline__ void
run(const Parameters &p)
{
    Index number = Index(blockIdx.x) * CUMO_BLOCK_THREADS + threadIdx.x;
    if (number >= Index(p.header.size)) return;
    Point top;
    locate<0, RANK>(p, number, top);
    top.at[DOWN] *= UNROLL;
    if (top.at[DOWN] + UNROLL <= Index(p.header.rows)) return map_column<UNROLL>(p, top);
#pragma unroll 1
    for (; top.at[DOWN] < Index(p.header.rows); top.at[DOWN]++) map_column<1>(p, top);
}
