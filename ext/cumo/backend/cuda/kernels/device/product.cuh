/* A matrix product that is too small or too thin to fill the card with large tiles. The source defines Element first.
 *
 * A warp computes a tile of the result over its share of the inner axis, on the tensor cores for doubles. They multiply
 * floats exactly, and pass the operands between lanes themselves. So the factors go straight to registers, and no warp
 * waits for another. The shares are then added in a fixed order: those of a block's team of warps, and after that
 * those of the blocks. */
#include "backend/cuda/kernels/device/product_parameters.h"

constexpr int TILE = CUMO_PRODUCT_TILE, AREA = TILE * TILE;
constexpr int WIDTH = CUMO_PRODUCT_VECTOR_BYTES / sizeof(Element);
constexpr int CHUNK = CUMO_PRODUCT_CHUNK_BYTES / sizeof(Element);

/* The tensor cores see a warp as 8 groups of 4 lanes. A group holds a pair of the left's rows and a pair of the right's
 * columns, and each of its lanes one vector of their chunk. */
constexpr int GROUP_LANES = 4, PAIR = 2;
static_assert(TILE == 32 / GROUP_LANES * PAIR && CHUNK == GROUP_LANES * WIDTH);

template <int Count> struct alignas(Count * sizeof(Element)) Pack {
    Element at[Count];
};

struct Tile {
    cumo_uint32 matrix;
    int row, column;
};

/* A lane's way through one factor. */
struct Reader {
    const Element *next;
    cumo_int64 pitch, step;
    int extent; /* Of the rows or columns, from the lane's pair on. */
    bool along_inner, is_aligned;
    Element fetched[PAIR * WIDTH] = {}; /* In the order of memory. */

    __device__ __forceinline__ Reader(const cumo_product_factor &factor, cumo_uint32 matrix, int first, int end,
                                      int start, int stride)
        : pitch(factor.pitch), extent(end - first), along_inner(factor.along_inner), is_aligned(factor.is_aligned)
    {
        next = (const Element *)factor.data + matrix * factor.batch_pitch +
               (along_inner ? first * pitch + start : start * pitch + first);
        step = along_inner ? stride : stride * pitch;
    }

    template <int Lines, int Length, int Count> __device__ __forceinline__ void load(int lines, int length)
    {
#pragma unroll
        for (int line = 0; line < Lines; line++) {
#pragma unroll
            for (int i = 0; i < Length; i += Count) {
                Pack<Count> pack = {};
                if (line < lines && i < length) pack = *(const Pack<Count> *)(next + line * pitch + i);
#pragma unroll
                for (int j = 0; j < Count; j++) fetched[line * Length + i + j] = pack.at[j];
            }
        }
    }

    /* Past the end of the inner axis both factors are zero, so no infinity meets a zero that is not the user's. */
    __device__ __forceinline__ void fetch(int inner)
    {
        if (along_inner) {
            is_aligned ? load<PAIR, WIDTH, WIDTH>(extent, inner) : load<PAIR, WIDTH, 1>(extent, inner);
        } else {
            is_aligned ? load<WIDTH, PAIR, PAIR>(inner, extent) : load<WIDTH, PAIR, 1>(inner, extent);
        }
        next += step;
    }

    __device__ __forceinline__ void take(Element (&values)[WIDTH][PAIR]) const
    {
#pragma unroll
        for (int k = 0; k < WIDTH; k++) {
#pragma unroll
            for (int i = 0; i < PAIR; i++) values[k][i] = along_inner ? fetched[i * WIDTH + k] : fetched[k * PAIR + i];
        }
    }
};

/* Adds the product of 16 x 4 and 4 x 8 elements, of which each lane holds two and one. */
__device__ __forceinline__ void
multiply_add(double (&upper)[2], double (&lower)[2], double upper_left, double lower_left, double right)
{
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
        : "d"(upper_left), "d"(lower_left), "d"(right));
#else
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(upper[0]), "+d"(upper[1])
        : "d"(upper_left), "d"(right));
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(lower[0]), "+d"(lower[1])
        : "d"(lower_left), "d"(right));
#endif
}

/* The share is a chunk at `start`, and one at each `stride` from there. Its tile of sums goes to `room`. */
__device__ __forceinline__ void
multiply_share(const cumo_product_parameters &p, Tile tile, int start, int stride, Element *room)
{
    int pair = threadIdx.x % 32 / GROUP_LANES * PAIR, seat = threadIdx.x % GROUP_LANES;
    Reader left(p.left, tile.matrix, tile.row + pair, p.rows, start + seat * WIDTH, stride);
    Reader right(p.right, tile.matrix, tile.column + pair, p.columns, start + seat * WIDTH, stride);
    double sums[PAIR][PAIR][2] = {};
    int length = p.inner - start;

    /* A round fetches a chunk, and multiplies the one before it meanwhile. The first has nothing to multiply. It waits
     * for the earlier kernels here, before any access to memory, so that the arithmetic above overlaps with them. */
#pragma unroll 1
    for (int unfetched = length; unfetched > -stride; unfetched -= stride) {
        Element a[WIDTH][PAIR], b[WIDTH][PAIR];
        left.take(a);
        right.take(b);
        if (unfetched == length) await_earlier_kernels();
        if (unfetched > 0) {
            left.fetch(unfetched - seat * WIDTH);
            right.fetch(unfetched - seat * WIDTH);
        }
        if (unfetched == length) continue;
#pragma unroll
        for (int k = 0; k < WIDTH; k++) {
#pragma unroll
            for (int j = 0; j < PAIR; j++) multiply_add(sums[0][j], sums[1][j], a[k][0], a[k][1], b[k][j]);
        }
    }

    /* A lane ends with its own group's rows, at the columns of two neighbouring groups. */
#pragma unroll
    for (int i = 0; i < PAIR; i++) {
        *(Pack<2 * PAIR> *)&room[(pair + i) * TILE + seat * 2 * PAIR] = {
            {Element(sums[i][0][0]), Element(sums[i][1][0]), Element(sums[i][0][1]), Element(sums[i][1][1])}};
    }
}

template <int Count>
__device__ __forceinline__ Pack<Count>
team_sum(const Element *first, int members)
{
    Pack<Count> sum = *(const Pack<Count> *)first;
    if (members == 1) return sum;
#pragma unroll
    for (int member = 1; member < CUMO_PRODUCT_WARPS; member++) {
        if (member >= members) continue;
        Pack<Count> term = *(const Pack<Count> *)(first + member * AREA);
#pragma unroll
        for (int i = 0; i < Count; i++) sum.at[i] += term.at[i];
    }
    return sum;
}

/* For a tile that several blocks share. In the last to arrive, each warp adds some of their sums into its room. */
__device__ __forceinline__ bool
gather_blocks(const cumo_product_parameters &p, Element *rooms)
{
    static_assert(AREA == CUMO_BLOCK_THREADS);
    Element *partials = (Element *)p.partials + cumo_uint64(blockIdx.x) * gridDim.y * AREA;
    partials[blockIdx.y * AREA + threadIdx.x] = team_sum<1>(rooms + threadIdx.x, CUMO_PRODUCT_WARPS).at[0];
    __syncthreads();
    cumo_uint32 earlier = 0;
    if (threadIdx.x == 0) {
        asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                     : "=r"(earlier)
                     : "l"(p.arrivals + blockIdx.x), "r"(gridDim.y - 1)
                     : "memory");
    }
    if (!__syncthreads_or(earlier == gridDim.y - 1)) return false;

    constexpr int VECTORS = AREA / WIDTH / 32;
    cumo_uint32 warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    Pack<WIDTH> sums[VECTORS] = {};
#pragma unroll(8 / VECTORS)
    for (cumo_uint32 block = warp; block < gridDim.y; block += CUMO_PRODUCT_WARPS) {
#pragma unroll
        for (int i = 0; i < VECTORS; i++) {
            Pack<WIDTH> term = ((const Pack<WIDTH> *)(partials + block * AREA))[i * 32 + lane];
#pragma unroll
            for (int j = 0; j < WIDTH; j++) sums[i].at[j] += term.at[j];
        }
    }
#pragma unroll
    for (int i = 0; i < VECTORS; i++) ((Pack<WIDTH> *)(rooms + warp * AREA))[i * 32 + lane] = sums[i];
    __syncthreads();
    return true;
}

template <int Count>
__device__ __forceinline__ void
store_tile(const cumo_product_parameters &p, Tile tile, const Element *rooms, int members)
{
    cumo_uint32 first = (threadIdx.x & (members * 32 - 1)) * Count;
    int column = tile.column + first % TILE, rows = min(p.rows - tile.row, TILE);
    if (column >= p.columns) return;
    Element *top = (Element *)p.result + (cumo_int64(tile.matrix) * p.rows + tile.row) * p.columns + column;
#pragma unroll 1
    for (int row = first / TILE; row < rows; row += members * (32 * Count / TILE))
        *(Pack<Count> *)(top + cumo_int64(row) * p.columns) =
            team_sum<Count>(rooms + row * TILE + first % TILE, members);
}

extern "C" __global__ void
__launch_bounds__(CUMO_BLOCK_THREADS, 2) cumo_kernel(const cumo_product_parameters p)
{
    __shared__ Pack<2 * PAIR> memory[CUMO_PRODUCT_WARPS * AREA / (2 * PAIR)];
    int members = 1 << p.team_bits, warp = threadIdx.x / 32, member = warp & (members - 1);
    Element *rooms = (Element *)memory + (warp - member) * AREA;
    cumo_uint32 number = blockIdx.x * (CUMO_PRODUCT_WARPS >> p.team_bits) + (warp >> p.team_bits);
    cumo_uint32 band = number / p.column_tiles;
    Tile tile = {band / p.row_tiles, int(band % p.row_tiles * TILE), int(number % p.column_tiles * TILE)};
    bool has_tile = number < p.tiles;
    int start = has_tile ? (blockIdx.y * members + member) * CHUNK : p.inner;
    multiply_share(p, tile, start, gridDim.y * members * CHUNK, rooms + member * AREA);
    __syncthreads();
    if (!has_tile || (gridDim.y > 1 && !gather_blocks(p, rooms))) return;
    p.is_aligned ? store_tile<WIDTH>(p, tile, rooms, members) : store_tile<1>(p, tile, rooms, members);
}
