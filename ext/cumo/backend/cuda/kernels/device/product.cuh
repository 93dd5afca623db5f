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

__device__ __forceinline__ const Element *
past(const Element *from, cumo_uint32 steps, cumo_uint32 bytes)
{
    return (const Element *)((const char *)from + cumo_uint64(steps) * bytes);
}

/* A lane's way through one factor. In place of a row or column that is past the edge it reads another, whose results
 * are not stored. Steps are bytes in 32 bits, since wider ones would take more registers than there are. */
struct Reader {
    const Element *next;
    cumo_uint32 stride, inner_step, pair_step;
    bool is_aligned;

    __device__ __forceinline__ Reader(const cumo_product_factor &factor, cumo_uint32 matrix, int first, int end,
                                      int start, int stride)
        : stride(stride), is_aligned(factor.is_aligned)
    {
        cumo_uint32 outer_step = (factor.along_inner ? factor.pitch : 1) * sizeof(Element);
        inner_step = (factor.along_inner ? 1 : factor.pitch) * sizeof(Element);
        pair_step = first + 1 < end ? outer_step : 0;
        const Element *own = (const Element *)factor.data + matrix * factor.batch_pitch;
        next = past(past(own, first < end ? first : 0, outer_step), start, inner_step);
    }

    template <bool AlongInner> __device__ __forceinline__ void load_packs(Element (&values)[WIDTH][PAIR])
    {
        if constexpr (AlongInner) {
#pragma unroll
            for (int i = 0; i < PAIR; i++) {
                Pack<WIDTH> pack = *(const Pack<WIDTH> *)past(next, i, pair_step);
#pragma unroll
                for (int k = 0; k < WIDTH; k++) values[k][i] = pack.at[k];
            }
        } else {
#pragma unroll
            for (int k = 0; k < WIDTH; k++) {
                Pack<PAIR> pack = *(const Pack<PAIR> *)past(next, k, inner_step);
#pragma unroll
                for (int i = 0; i < PAIR; i++) values[k][i] = pack.at[i];
            }
        }
        next = past(next, stride, inner_step);
    }

    /* Past the end of the inner axis both factors are zero, so no infinity meets a zero that is not the user's. */
    template <bool AlongInner> __device__ __forceinline__ void load_each(Element (&values)[WIDTH][PAIR], int count)
    {
#pragma unroll
        for (int k = 0; k < WIDTH; k++) {
#pragma unroll
            for (int i = 0; i < PAIR; i++) {
                const Element *line = past(next, i, pair_step);
                const Element *element = AlongInner ? line + k : past(line, k, inner_step);
                values[k][i] = k < count ? *element : 0;
            }
        }
        next = past(next, stride, inner_step);
    }

    /* The inner axis goes on for `rest` from the chunk's start, and the lane's vector is `offset` into it. */
    template <bool AlongInner>
    __device__ __forceinline__ void load(Element (&values)[WIDTH][PAIR], int rest, int offset)
    {
        is_aligned &&rest >= CHUNK ? load_packs<AlongInner>(values) : load_each<AlongInner>(values, rest - offset);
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

/* A round loads the next chunk while it multiplies one. */
template <bool LeftAlongInner, bool RightAlongInner>
__device__ __forceinline__ void
add_chunks(double (&sums)[PAIR][PAIR][2], Reader &left, Reader &right, int rest, int stride, int offset)
{
    Element next_left[WIDTH][PAIR], next_right[WIDTH][PAIR];
    left.load<LeftAlongInner>(next_left, rest, offset);
    right.load<RightAlongInner>(next_right, rest, offset);
#pragma unroll 1
    do {
        double a[WIDTH][PAIR], b[WIDTH][PAIR];
#pragma unroll
        for (int i = 0; i < WIDTH * PAIR; i++) a[i / PAIR][i % PAIR] = next_left[i / PAIR][i % PAIR];
#pragma unroll
        for (int i = 0; i < WIDTH * PAIR; i++) b[i / PAIR][i % PAIR] = next_right[i / PAIR][i % PAIR];
        rest -= stride;
        if (rest > 0) {
            left.load<LeftAlongInner>(next_left, rest, offset);
            right.load<RightAlongInner>(next_right, rest, offset);
        }
#pragma unroll
        for (int k = 0; k < WIDTH; k++) {
#pragma unroll
            for (int j = 0; j < PAIR; j++) multiply_add(sums[0][j], sums[1][j], a[k][0], a[k][1], b[k][j]);
        }
    } while (rest > 0);
}

/* The share is a chunk at `start`, and one at each `stride` from there. Its tile of sums goes to `room`. */
__device__ __forceinline__ void
multiply_share(const cumo_product_parameters &p, Tile tile, int start, int stride, Element *room)
{
    int pair = threadIdx.x % 32 / GROUP_LANES * PAIR, seat = threadIdx.x % GROUP_LANES;
    Reader left(p.left, tile.matrix, tile.row + pair, p.rows, start + seat * WIDTH, stride);
    Reader right(p.right, tile.matrix, tile.column + pair, p.columns, start + seat * WIDTH, stride);
    double sums[PAIR][PAIR][2] = {};
    int rest = p.inner - start, offset = seat * WIDTH;

    /* The wait comes this late so that the arithmetic above overlaps with the earlier kernels. A warp that has no share
     * touches global memory only after a barrier with the block's first, which always has one. */
    if (rest > 0) {
        await_earlier_kernels();
        if (p.left.along_inner) {
            p.right.along_inner ? add_chunks<true, true>(sums, left, right, rest, stride, offset)
                                : add_chunks<true, false>(sums, left, right, rest, stride, offset);
        } else {
            p.right.along_inner ? add_chunks<false, true>(sums, left, right, rest, stride, offset)
                                : add_chunks<false, false>(sums, left, right, rest, stride, offset);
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
__launch_bounds__(CUMO_BLOCK_THREADS, CUMO_PRODUCT_BLOCKS) cumo_kernel(const cumo_product_parameters p)
{
    __shared__ Pack<2 * PAIR> memory[CUMO_PRODUCT_WARPS * AREA / (2 * PAIR)];
    int warp = __shfl_sync(~0u, threadIdx.x / 32, 0); /* This tells the compiler that the lanes agree. */
    int members = 1 << p.team_bits, member = warp & (members - 1);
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
