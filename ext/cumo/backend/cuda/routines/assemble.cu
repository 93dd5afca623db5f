#include "backend/cuda/routines/assemble.h"

#include "backend/cuda/routines/primitives.cuh"
#include "base/arithmetic.h"
/* Last, because its one-letter macros would break CUDA's headers. */
#include "backend/feed_formulas.h"

namespace
{

constexpr int WARP = 32;
/* Each thread finds its row's sample and draws for itself, so it needs several units to make up for that. */
constexpr int UNITS_PER_THREAD = 8;

/* A row is cut into pieces. A piece's units, which are pixels or aligned runs of bytes, go round its lanes. */
struct Share {
    int64_t first_block, units, pieces;
    int unit_bytes, lane_bits;
};

struct Plan {
    Share shares[CUMO_MOST_COLUMNS];
};

template <typename Unit>
__device__ void
copy_units(const char *source, char *target, int64_t first, int lanes, int64_t end)
{
    Unit units[UNITS_PER_THREAD];
#pragma unroll
    for (int i = 0; i < UNITS_PER_THREAD; i++) {
        if (first + i * lanes < end) units[i] = reinterpret_cast<const Unit *>(source)[first + i * lanes];
    }
#pragma unroll
    for (int i = 0; i < UNITS_PER_THREAD; i++) {
        if (first + i * lanes < end) reinterpret_cast<Unit *>(target)[first + i * lanes] = units[i];
    }
}

__device__ void
transform_units(const cumo_batch &batch, int64_t row, unsigned first, unsigned lanes, unsigned end)
{
    const cumo_feed_recipe &recipe = batch.recipe;
    cumo_image image = cumo_image_at(&batch, row);
    unsigned inner = recipe.channels_last ? recipe.channels : recipe.result_width;
    unsigned middle = recipe.channels_last ? recipe.result_width : recipe.result_height;
    for (unsigned i = 0, unit = first; i < UNITS_PER_THREAD && unit < end; i++, unit += lanes) {
        int a = unit / inner / middle;
        int b = unit / inner % middle;
        int c = unit % inner;
        bool last = recipe.channels_last;
        cumo_transform_pixel(&recipe, &image, last ? c : a, last ? a : b, last ? b : c, row * end + unit);
    }
}

__global__ void
assemble(const cumo_batch batch, const Plan plan)
{
    int number = batch.column_count - 1;
    while (blockIdx.x < plan.shares[number].first_block) number--;
    const Share &share = plan.shares[number];
    int lanes = 1 << share.lane_bits;
    int64_t piece = ((blockIdx.x - share.first_block) * BLOCK + threadIdx.x) >> share.lane_bits;
    int64_t row = piece / share.pieces;
    int64_t first = piece % share.pieces * lanes * UNITS_PER_THREAD + (threadIdx.x & (lanes - 1));
    if (row >= batch.rows) return;
    if (number == 0 && batch.recipe.count > 0) return transform_units(batch, row, first, lanes, share.units);

    const cumo_batch_column &column = batch.columns[number];
    const char *source = cumo_source_row(&batch, &column, row);
    char *target = column.target + row * column.row_bytes;
    switch (share.unit_bytes) {
    case 16: return copy_units<uint4>(source, target, first, lanes, share.units);
    case 4: return copy_units<uint32_t>(source, target, first, lanes, share.units);
    default: return copy_units<uint8_t>(source, target, first, lanes, share.units);
    }
}

Share
share_of(const cumo_batch &batch, int number, int64_t first_block)
{
    const cumo_batch_column &column = batch.columns[number];
    const cumo_feed_recipe &recipe = batch.recipe;
    uintptr_t bits = uintptr_t(column.source) | uintptr_t(column.target) | column.row_bytes;
    Share share{first_block};
    share.unit_bytes = bits % 16 == 0 ? 16 : bits % 4 == 0 ? 4 : 1;
    share.units = number == 0 && recipe.count > 0 ? recipe.channels * recipe.result_height * recipe.result_width
                                                  : column.row_bytes / share.unit_bytes;
    int64_t lanes = cumo_min(cumo_power_of_two_from(share.units), WARP);
    share.lane_bits = __builtin_ctzll(lanes);
    share.pieces = cumo_ceil_div(share.units, lanes * UNITS_PER_THREAD);
    return share;
}

} // namespace

const char *
cumo_cuda_assemble(void *stream, const cumo_batch *batch)
{
    Plan plan{};
    int64_t blocks = 0;
    for (int i = 0; i < batch->column_count; i++) {
        const Share &share = plan.shares[i] = share_of(*batch, i, blocks);
        blocks += cumo_ceil_div(batch->rows * share.pieces << share.lane_bits, BLOCK);
    }
    assemble<<<blocks, BLOCK, 0, static_cast<cudaStream_t>(stream)>>>(*batch, plan);
    return message_of(cudaGetLastError());
}
