#include "backend/cuda/kernels/product_plan.h"

#include "base/arithmetic.h"

#define LONGEST_SIDE (1 << 30) /* The kernel counts in 32 bits. */
#define RESIDENT_BLOCKS 2      /* On one multiprocessor. */
#define FULL_TEAM_BITS 3

/* Costs are in rounds: the time in which a multiprocessor takes one block's warps through a chunk each. */
#define BLOCK_COST 3      /* Starting, and storing its tiles. */
#define SPLIT_COST 4      /* Passing sums through memory, */
#define SPLITS_A_ROUND 16 /* and adding them up. */

/* Up to this cost, whatever cuBLAS's larger tiles save is less than the host spends on calling it. */
#define SMALL_COST 40
#define LONG_INNER 1024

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

/* Takes this way of sharing tiles if it costs less than the best so far. A block that has its multiprocessor to itself
 * waits for memory as long as a second would work. */
static void
consider(cumo_product_plan *plan, int64_t *least, int team_bits, int64_t splits, int multiprocessors)
{
    int64_t blocks = cumo_ceil_div(tiles_of(plan->product) << team_bits, CUMO_PRODUCT_WARPS);
    int64_t waves = cumo_ceil_div(blocks * splits, (int64_t)multiprocessors * RESIDENT_BLOCKS);
    int64_t rounds = cumo_ceil_div(chunks_of(plan->product), splits << team_bits);
    int64_t cost = waves * RESIDENT_BLOCKS * (rounds + BLOCK_COST);
    if (splits > 1) cost += SPLIT_COST + splits / SPLITS_A_ROUND;
    if (cost >= *least) return;
    *least = cost;
    plan->team_bits = team_bits;
    plan->blocks = (unsigned)blocks;
    plan->splits = (unsigned)splits;
}

static bool
beats_cublas(const cumo_product *p, int64_t cost)
{
    int64_t side = p->dtype == CUMO_SFLOAT ? cumo_min(p->rows, p->columns) : cumo_max(p->rows, p->columns);
    return cost <= SMALL_COST || (side <= CUMO_PRODUCT_TILE && p->inner >= LONG_INNER);
}

bool
cumo_plan_product(cumo_product_plan *plan, const cumo_product *p, int multiprocessors)
{
    int64_t tiles = tiles_of(p);
    if ((p->dtype != CUMO_SFLOAT && p->dtype != CUMO_DFLOAT) ||
        cumo_max(cumo_max(p->rows, p->columns), cumo_max(p->inner, tiles)) > LONGEST_SIDE)
        return false;

    *plan = (cumo_product_plan){.product = p};
    int64_t cost = INT64_MAX;
    for (int bits = 0; bits <= FULL_TEAM_BITS; bits++) consider(plan, &cost, bits, 1, multiprocessors);
    int64_t most_splits =
        cumo_min((int64_t)multiprocessors * RESIDENT_BLOCKS / tiles, cumo_ceil_div(chunks_of(p), CUMO_PRODUCT_WARPS));
    for (int64_t splits = most_splits; splits > 1; splits /= 2)
        consider(plan, &cost, FULL_TEAM_BITS, splits, multiprocessors);

    if (plan->splits > 1)
        plan->partial_bytes =
            (size_t)tiles * plan->splits * CUMO_PRODUCT_TILE * CUMO_PRODUCT_TILE * cumo_dtype_size(p->dtype);
    if (!beats_cublas(p, cost)) return false;
    plan->accesses = tiles * p->inner * 2 * CUMO_PRODUCT_TILE;
    return true;
}

/* Whether lines of this length, at these distances, consist of aligned packs of so many bytes. */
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
                                 is_aligned(matrix->data, along_inner ? p->inner : extent, matrix->pitch,
                                            matrix->batch_pitch, size,
                                            along_inner ? CUMO_PRODUCT_VECTOR_BYTES : 2 * size)};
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
