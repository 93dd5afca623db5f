/* Elementwise kernels with transposed operands. A block takes a square of TILE_AXIS and the last
 * axis. It reads those operands along TILE_AXIS into shared memory, so every access is coalesced. */
#pragma once

// The extra column keeps a column's elements in different banks.
template <typename Element, int Move> struct Tile {
    static constexpr int SIDE = Move == CUMO_MOVE_TILED ? CUMO_TILE_SIDE : 1;
    Element cells[SIDE][SIDE + 1];
};

#define CUMO_DECLARE_TILE(access, Kind, Element, pattern, move) __shared__ Tile<Element, move> tile##access;
#define CUMO_STAGE_TILE(access, Kind, Element, pattern, move)         \
    if constexpr (move == CUMO_MOVE_TILED) {                          \
        Vector<Element, 1> value;                                     \
        Kind<access, pattern, CUMO_MOVE_EACH>::load(p, point, value); \
        tile##access.cells[slow][fast] = value.lanes[0];              \
    }
#define CUMO_READ_TILE(access, Kind, Element, pattern, move) \
    if constexpr (move == CUMO_MOVE_TILED) values.a##access.lanes[0] = tile##access.cells[fast][slow];

__device__ inline bool
move_within_tile(const Parameters &p, const Point &corner, int row, int column, Point &point)
{
    point = corner;
    point.at[TILE_AXIS] = corner.at[TILE_AXIS] * CUMO_TILE_SIDE + row;
    point.at[RANK - 1] = corner.at[RANK - 1] * CUMO_TILE_SIDE + column;
    return point.at[TILE_AXIS] < Index(p.axes[TILE_AXIS].extent) && point.at[RANK - 1] < Index(p.axes[RANK - 1].extent);
}

extern "C" __global__ void
__launch_bounds__(CUMO_BLOCK_THREADS) cumo_kernel(const Parameters p)
{
    constexpr int ROWS_AT_ONCE = CUMO_BLOCK_THREADS / CUMO_TILE_SIDE;
    CUMO_LOADS(CUMO_DECLARE_TILE)
    int fast = threadIdx.x % CUMO_TILE_SIDE;
    Point corner;
    Point point;
    locate<0, RANK>(p, blockIdx.x, corner);

#pragma unroll
    for (int pass = 0; pass < CUMO_TILE_SIDE; pass += ROWS_AT_ONCE) {
        int slow = pass + threadIdx.x / CUMO_TILE_SIDE;
        if (!move_within_tile(p, corner, fast, slow, point)) continue;
        CUMO_LOADS(CUMO_STAGE_TILE)
    }
    __syncthreads();
#pragma unroll
    for (int pass = 0; pass < CUMO_TILE_SIDE; pass += ROWS_AT_ONCE) {
        int slow = pass + threadIdx.x / CUMO_TILE_SIDE;
        if (!move_within_tile(p, corner, slow, fast, point)) continue;
        Values<1> values;
        load_values(p, point, values);
        CUMO_LOADS(CUMO_READ_TILE)
        map(p, values, 0);
        store_values(p, point, true, values);
    }
}
