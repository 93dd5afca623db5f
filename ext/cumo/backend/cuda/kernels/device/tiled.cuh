/* Elementwise kernels with transposed operands. A block takes one tile. It reads those operands
 * down its columns into shared memory, and does all else along its rows, so every access is coalesced. */

constexpr int CELLS_A_THREAD = TILE_ROWS * TILE_COLUMNS / CUMO_BLOCK_THREADS;

// The padding keeps a row's elements in different banks.
template <typename Element, bool Staged> struct Tile {
    Element cells[Staged ? TILE_COLUMNS : 1]
                 [Staged ? TILE_ROWS + (sizeof(Element) < 4 && TILE_ROWS > 4 ? 4 / sizeof(Element) : 1) : 1];
};

struct Corner {
    Point outer;
    Index row, column;
};

// A cell past an edge gets the nearest point, which is safe to load, and false.
__device__ inline bool
locate_cell(const Parameters &p, const Corner &corner, int row, int column, Point &point)
{
    bool has_row = corner.row + row < Index(p.header.rows);
    bool has_column = corner.column + column < Index(p.header.columns);
    point = corner.outer;
    locate<ROW_AXIS, COLUMN_AXIS>(p, min(corner.row + row, Index(p.header.rows) - 1), point);
    locate<COLUMN_AXIS, RANK>(p, min(corner.column + column, Index(p.header.columns) - 1), point);
    return has_row && has_column;
}

// Where a thread's cell number `step` lies, when threads run along a side of this length.
template <int Side>
__device__ inline void
find_cell(int step, int &along, int &across)
{
    along = threadIdx.x % Side + step * CUMO_BLOCK_THREADS % Side;
    across = threadIdx.x / Side + step * CUMO_BLOCK_THREADS / Side;
}

template <typename Access, typename Element>
__device__ inline void
stage(const Parameters &p, const Corner &corner, Tile<Element, true> &tile)
{
    Vector<Element, 1> values[CELLS_A_THREAD];
    int row, column;
#pragma unroll
    for (int step = 0; step < CELLS_A_THREAD; step++) {
        Point point;
        find_cell<TILE_ROWS>(step, row, column);
        locate_cell(p, corner, row, column, point);
        Access::load(p, point, values[step]);
    }
#pragma unroll
    for (int step = 0; step < CELLS_A_THREAD; step++) {
        find_cell<TILE_ROWS>(step, row, column);
        tile.cells[column][row] = values[step].lanes[0];
    }
}

template <typename Access, typename Element>
__device__ inline void
stage(const Parameters &, const Corner &, Tile<Element, false> &)
{
}

#define CUMO_STAGE_TILE(access, Kind, Element, pattern, move)       \
    __shared__ Tile<Element, move == CUMO_MOVE_TILED> tile##access; \
    stage<Kind<access, pattern, CUMO_MOVE_EACH>>(p, corner, tile##access);
#define CUMO_READ_TILE(access, Kind, Element, pattern, move) \
    if constexpr (move == CUMO_MOVE_TILED) values[i].a##access.lanes[0] = tile##access.cells[column][row];

__device__ __forceinline__ void
run(const Parameters &p)
{
    cumo_uint32 tiles_across = cumo_uint32((p.header.columns + TILE_COLUMNS - 1) / TILE_COLUMNS);
    cumo_uint32 tiles_down = cumo_uint32((p.header.rows + TILE_ROWS - 1) / TILE_ROWS);
    cumo_uint32 band = blockIdx.x / tiles_across;
    Corner corner = {{},
                     Index(ROW_AXIS > 0 ? band % tiles_down : band) * TILE_ROWS,
                     Index(blockIdx.x % tiles_across) * TILE_COLUMNS};
    if constexpr (ROW_AXIS > 0) locate<0, ROW_AXIS>(p, band / tiles_down, corner.outer);
    CUMO_LOADS(CUMO_STAGE_TILE)
    __syncthreads();

#pragma unroll 1
    for (int first = 0; first < CELLS_A_THREAD; first += UNROLL) {
        Point points[UNROLL];
        Values<1> values[UNROLL] = {};
        bool counts[UNROLL];
#pragma unroll
        for (int i = 0; i < UNROLL; i++) {
            int row, column;
            find_cell<TILE_COLUMNS>(first + i, column, row);
            counts[i] = locate_cell(p, corner, row, column, points[i]);
            if (counts[i]) load_values(p, points[i], values[i]);
            CUMO_LOADS(CUMO_READ_TILE)
        }
#pragma unroll
        for (int i = 0; i < UNROLL; i++) {
            map(p, values[i]);
            store_values(p, points[i], counts[i], values[i]);
        }
    }
}
