/* The shuffle and the transforms of a data loader. The host's compiler and nvcc both read this, so a seed gives the
 * same batches on both back ends, to the last bit. */
#ifndef CUMO_FEED_FORMULAS_H
#define CUMO_FEED_FORMULAS_H
#include "backend/jobs/feed_job.h"
#include "kernel/formulas/half_bits.h"
#include "kernel/formulas/philox.h"

#define CUMO_SHUFFLE_ROUNDS 12
#define CUMO_LEAST_SHUFFLE_BITS 6 /* A Feistel network on fewer is visibly biased. */

/* MurmurHash3's finaliser, with a key. */
CUMO_FORMULA uint32_t
cumo_shuffle_hash(uint32_t x, uint32_t pass, uint64_t key)
{
    x += (uint32_t)key + pass * 0x9E3779B9U;
    x = (x ^ x >> 16) * 0x85EBCA6BU ^ (uint32_t)(key >> 32);
    x = (x ^ x >> 13) * 0xC2B2AE35U;
    return x ^ x >> 16;
}

/* A Feistel network permutes the numbers of `bits` bits, and is applied until it gives a sample's. So the order
 * takes no memory, and whoever needs a part of it computes that part. */
CUMO_FORMULA int64_t
cumo_sample_at(const cumo_epoch *epoch, int64_t position)
{
    if (!epoch->shuffled) return position;
    int low_bits = epoch->bits / 2;
    uint32_t low_mask = (1U << low_bits) - 1;
    uint32_t high_mask = (1U << (epoch->bits - low_bits)) - 1;
    uint32_t low = (uint32_t)position & low_mask;
    uint32_t high = (uint32_t)(position >> low_bits);
    do {
        for (uint32_t pass = 0; pass < CUMO_SHUFFLE_ROUNDS; pass += 2) {
            high = (high + cumo_shuffle_hash(low, pass, epoch->shuffle_key)) & high_mask;
            low = (low + cumo_shuffle_hash(high, pass + 1, epoch->shuffle_key)) & low_mask;
        }
        position = (int64_t)high << low_bits | low;
    } while (position >= epoch->count);
    return position;
}

CUMO_FORMULA const char *
cumo_source_row(const cumo_batch *batch, const cumo_batch_column *column, int64_t row)
{
    return column->source +
           (size_t)(column->is_gathered ? row : cumo_sample_at(&batch->epoch, batch->first + row)) * column->row_bytes;
}

/* A rectangle of the result, and whether its zeros came before the normalisation. */
typedef struct {
    int top, left, height, width;
    bool is_normalized;
} cumo_region;

/* One image's transforms, composed. `image` is where the source lies, and all around it is padding. */
typedef struct {
    cumo_region image, hole;
    bool is_mirrored;
} cumo_framing;

CUMO_FORMULA int
cumo_draw_below(cumo_uint64 bits, int range)
{
    return (int)cumo_high_product(bits, (cumo_uint64)range);
}

/* The part of a span, centred anywhere in `extent`, that lies inside it. */
CUMO_FORMULA void
cumo_draw_span(cumo_uint64 bits, int extent, int size, int *start, int *length)
{
    int first = cumo_draw_below(bits, extent) - size / 2;
    *start = first > 0 ? first : 0;
    *length = (first + size < extent ? first + size : extent) - *start;
}

CUMO_FORMULA cumo_framing
cumo_frame(const cumo_batch *batch, int64_t row)
{
    const cumo_feed_recipe *recipe = &batch->recipe;
    int height = recipe->height;
    int width = recipe->width;
    cumo_framing framing = {{0, 0, height, width, false}, {0, 0, 0, 0, false}, false};
    for (int i = 0; i < recipe->count; i++) {
        const cumo_transform *transform = &recipe->transforms[i];
        if (transform->kind == CUMO_NORMALIZE) {
            framing.image.is_normalized = framing.hole.is_normalized = true;
            continue;
        }
        cumo_random_block bits = cumo_philox(batch->first + row, transform->kind, batch->epoch.draw_key);
        if (transform->kind == CUMO_CUTOUT) {
            cumo_draw_span(bits.low, height, transform->height, &framing.hole.top, &framing.hole.height);
            cumo_draw_span(bits.high, width, transform->width, &framing.hole.left, &framing.hole.width);
            framing.hole.is_normalized = false;
        } else if (transform->kind == CUMO_CROP) {
            int padding = transform->padding;
            int down = padding - cumo_draw_below(bits.low, height + 2 * padding - transform->height + 1);
            int right = padding - cumo_draw_below(bits.high, width + 2 * padding - transform->width + 1);
            framing.image.top += down;
            framing.image.left += right;
            framing.hole.top += down;
            framing.hole.left += right;
            framing.image.is_normalized = false;
            height = transform->height;
            width = transform->width;
        } else if ((double)(uint32_t)bits.low * 0x1p-32 < transform->number) {
            framing.image.left = width - framing.image.left - framing.image.width;
            framing.hole.left = width - framing.hole.left - framing.hole.width;
            framing.is_mirrored = true;
        }
    }
    return framing;
}

CUMO_FORMULA bool
cumo_region_holds(const cumo_region *region, int y, int x)
{
    return (unsigned)(y - region->top) < (unsigned)region->height &&
           (unsigned)(x - region->left) < (unsigned)region->width;
}

CUMO_FORMULA float
cumo_element_as_float(cumo_dtype dtype, const char *elements, int i)
{
    switch (dtype) {
    case CUMO_UINT8: return (float)((const uint8_t *)elements)[i];
    case CUMO_UINT16: return (float)((const uint16_t *)elements)[i];
    case CUMO_UINT32: return (float)((const uint32_t *)elements)[i];
    case CUMO_UINT64: return (float)((const uint64_t *)elements)[i];
    case CUMO_INT8: return (float)((const int8_t *)elements)[i];
    case CUMO_INT16: return (float)((const int16_t *)elements)[i];
    case CUMO_INT32: return (float)((const int32_t *)elements)[i];
    case CUMO_INT64: return (float)((const int64_t *)elements)[i];
    case CUMO_HFLOAT: return cumo_widen_hfloat(((const uint16_t *)elements)[i]);
    case CUMO_BFLOAT: return cumo_widen_bfloat(((const uint16_t *)elements)[i]);
    default: return ((const float *)elements)[i];
    }
}

/* One image on its way through a recipe. */
typedef struct {
    cumo_framing framing;
    cumo_dtype dtype;
    int element_bytes;
    const char *source;
    char *target; /* Of the whole batch. */
} cumo_image;

CUMO_FORMULA cumo_image
cumo_image_at(const cumo_batch *batch, int64_t row)
{
    const cumo_batch_column *column = &batch->columns[0];
    cumo_image image = {cumo_frame(batch, row), column->dtype, column->element_bytes,
                        cumo_source_row(batch, column, row), column->target};
    return image;
}

/* Where in the source a pixel that shows comes from. */
CUMO_FORMULA int
cumo_source_pixel(const cumo_feed_recipe *recipe, const cumo_image *image, int channel, int y, int x)
{
    const cumo_framing *framing = &image->framing;
    x -= framing->image.left;
    int pixel = (y - framing->image.top) * recipe->width + (framing->is_mirrored ? recipe->width - 1 - x : x);
    return recipe->channels_last ? pixel * recipe->channels + channel
                                 : pixel + channel * recipe->height * recipe->width;
}

#define CUMO_NORMALIZED(x, scale, mean, deviation) (((x) * (scale) - (mean)) / (deviation))

/* Writes element `to` of the batch, which is the image's pixel (y, x) in that channel. */
CUMO_FORMULA __attribute__((always_inline)) void
cumo_transform_pixel(const cumo_feed_recipe *recipe, const cumo_image *image, int channel, int y, int x, int64_t to)
{
    const cumo_framing *framing = &image->framing;
    bool in_hole = cumo_region_holds(&framing->hole, y, x);
    bool shows = !in_hole && cumo_region_holds(&framing->image, y, x);
    int from = shows ? cumo_source_pixel(recipe, image, channel, y, x) : 0;
    bool counts = shows || (in_hole ? framing->hole.is_normalized : framing->image.is_normalized);

#define CUMO_NORMALIZE_AS(type, value)                                          \
    const type *moments = (const type *)recipe->moments + 2 * (int64_t)channel; \
    ((type *)image->target)[to] =                                               \
        counts ? CUMO_NORMALIZED(shows ? (value) : 0, (type)recipe->scale, moments[0], moments[1]) : 0
#define CUMO_MOVE_AS(type) ((type *)image->target)[to] = shows ? ((const type *)image->source)[from] : 0

    if (recipe->moments && image->dtype == CUMO_DFLOAT) {
        CUMO_NORMALIZE_AS(double, ((const double *)image->source)[from]);
    } else if (recipe->moments) {
        CUMO_NORMALIZE_AS(float, cumo_element_as_float(image->dtype, image->source, from));
    } else {
        switch (image->element_bytes) {
        case 1: CUMO_MOVE_AS(uint8_t); break;
        case 2: CUMO_MOVE_AS(uint16_t); break;
        case 4: CUMO_MOVE_AS(uint32_t); break;
        default: CUMO_MOVE_AS(uint64_t);
        }
    }
#undef CUMO_NORMALIZE_AS
#undef CUMO_MOVE_AS
}

#endif
