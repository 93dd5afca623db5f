#include "backend/cuda/kernels/product_plan.h"

#include "base/arithmetic.h"

#define LONGEST_SIDE (1 << 28) /* The kernel counts elements, and the bytes of a pitch, in 32 bits. */
#define FULL_TEAM_BITS 3

/* Costs are in rounds: the time in which a multiprocessor takes one block's warps through a chunk each. */
#define SPLIT_COST 6      /* Passing sums through memory, */
#define SPLITS_A_ROUND 16 /* and adding them up. */

/* Up to this cost, about 10 microseconds, cuBLAS's larger tiles save less than the host spends on calling it. */
#define SMALL_COST 52
#define LONG_INNER 256
#define VERY_LONG_INNER 1024

static int64_t
tiles_along(int64_t extent)
{
    return cumo_ceil_div(extent, CUMO_PRODUCT_TILE);
}

static int64_t
tiles_of(const cumo_product *p)
{
    return p->batch * tiles_along(p->rows) * tiles_along(p->columns);
}

static int64_t
chunks_of(const cumo_product *p)
{
    return cumo_ceil_div(p->inner * (int64_t)cumo_dtype_size(p->dtype), CUMO_PRODUCT_CHUNK_BYTES);
}

/* Takes this way of sharing tiles if it costs less than the best so far. A block takes a round more to start and end,
 * and those that run together wait for memory as long as one more would work. */
static void
consider(cumo_product_plan *plan, int64_t *least, int team_bits, int64_t splits, int multiprocessors)
{
    int64_t blocks = cumo_ceil_div(tiles_of(plan->product) << team_bits, CUMO_PRODUCT_WARPS);
    int64_t turns = cumo_ceil_div(blocks * splits, multiprocessors);
    int64_t rounds = cumo_ceil_div(chunks_of(plan->product), splits << team_bits);
    int64_t cost = (turns + cumo_ceil_div(turns, CUMO_PRODUCT_BLOCKS)) * (rounds + 1);
    if (splits > 1) cost += SPLIT_COST + splits / SPLITS_A_ROUND;
    if (cost >= *least) return;
    *least = cost;
    plan->team_bits = team_bits;
    plan->blocks = (unsigned)blocks;
    plan->splits = (unsigned)splits;
}

/* Beyond small products, it wins where cuBLAS's tiles would be mostly empty, or too few to fill the card. cuBLAS does
 * better at both with doubles, which it gives to the same tensor cores. */
static bool
beats_cublas(const cumo_product *p, int64_t cost, int multiprocessors)
{
    int64_t side = cumo_min(p->rows, p->columns);
    bool is_thin = side <= CUMO_PRODUCT_TILE;
    if (cost <= SMALL_COST) return true;
    if (p->dtype == CUMO_DFLOAT) return is_thin && p->inner >= VERY_LONG_INNER && tiles_of(p) <= multiprocessors / 3;
    bool has_few_tiles = side <= 4 * CUMO_PRODUCT_TILE && tiles_of(p) <= (int64_t)multiprocessors * CUMO_PRODUCT_BLOCKS;
    return (is_thin && p->inner >= LONG_INNER) || (has_few_tiles && p->inner >= VERY_LONG_INNER);
}

bool
cumo_plan_product(cumo_product_plan *plan, const cumo_product *p, int multiprocessors)
{
    int64_t tiles = tiles_of(p);
    if ((p->dtype != CUMO_SFLOAT && p->dtype != CUMO_DFLOAT) ||
        cumo_max(cumo_max(p->rows, p->columns), cumo_max(p->inner, tiles)) > LONGEST_SIDE ||
        cumo_max(p->left.pitch, p->right.pitch) > LONGEST_SIDE)
        return false;

    *plan = (cumo_product_plan){.product = p};
    int64_t cost = INT64_MAX;
    for (int bits = 0; bits <= FULL_TEAM_BITS; bits++) consider(plan, &cost, bits, 1, multiprocessors);
    int64_t most_splits = cumo_ceil_div(chunks_of(p), CUMO_PRODUCT_WARPS);
    for (int64_t turns = 1; turns <= CUMO_PRODUCT_BLOCKS; turns++) {
        int64_t splits = cumo_min(turns * multiprocessors / tiles, most_splits);
        if (splits > 1) consider(plan, &cost, FULL_TEAM_BITS, splits, multiprocessors);
    }

    if (plan->splits > 1)
        plan->partial_bytes =
            (size_t)tiles * plan->splits * CUMO_PRODUCT_TILE * CUMO_PRODUCT_TILE * cumo_dtype_size(p->dtype);
    if (!beats_cublas(p, cost, multiprocessors)) return false;
    plan->accesses = tiles * p->inner * 2 * CUMO_PRODUCT_TILE;
    return true;
}

/* Whether lines at these distances start and end at multiples of so many bytes. */
static bool
is_aligned(const void *data, int64_t length, int64_t pitch, int64_t batch_pitch, size_t element_bytes, size_t bytes)
{
    return ((uintptr_t)data | (uint64_t)(length | pitch | batch_pitch) * element_bytes) % bytes == 0;
}

static cumo_product_factor
factor_of(const cumo_product *p, const cumo_matrix *matrix, bool along_inner, int64_t extent)
{
    size_t size = cumo_dtype_size(p->dtype);
    return (cumo_product_factor){matrix->data, matrix->pitch, matrix->batch_pitch, along_inner,
                                 is_aligned(matrix->data, along_inner ? 0 : extent, matrix->pitch, matrix->batch_pitch,
                                            size, along_inner ? CUMO_PRODUCT_VECTOR_BYTES : 2 * size)};
}

cumo_product_parameters
cumo_product_pack(const cumo_product_plan *plan)
{
    const cumo_product *p = plan->product;
    return (cumo_product_parameters){
        .left = factor_of(p, &p->left, !p->left.transposed, p->rows),
        .right = factor_of(p, &p->right, p->right.transposed, p->columns),
        .result = p->result,
        .partials = plan->partials,
        .arrivals = plan->arrivals,
        .rows = (cumo_int32)p->rows,
        .inner = (cumo_int32)p->inner,
        .columns = (cumo_int32)p->columns,
        .row_tiles = (cumo_uint32)tiles_along(p->rows),
        .column_tiles = (cumo_uint32)tiles_along(p->columns),
        .tiles = (cumo_uint32)tiles_of(p),
        .team_bits = plan->team_bits,
        .is_aligned = is_aligned(p->result, p->columns, 0, 0, cumo_dtype_size(p->dtype), CUMO_PRODUCT_VECTOR_BYTES),
    };
}

const char *
cumo_product_source(cumo_dtype dtype)
{
#define SOURCE(type) "using Element = " #type ";\n#include \"backend/cuda/kernels/device/product.cuh\"\n"
    return dtype == CUMO_SFLOAT ? SOURCE(float) : SOURCE(double);
}
