#include <string.h>

#include "backend/cpu/cpu.h"
#include "backend/feed_formulas.h"
#include "base/thresholds.h"

typedef struct {
    const cumo_batch *batch;
    int64_t rows_per_task;
} assembly;

/* Bytes to floats are the usual case, and a run of them that shows needs no choice for each pixel, so it vectorises. */
static void
normalize_bytes(const cumo_feed_recipe *recipe, const cumo_image *image, int channel, int y, int x, int count,
                int64_t to)
{
    const uint8_t *restrict source = (const uint8_t *)image->source + cumo_source_pixel(recipe, image, channel, y, x);
    float *restrict target = (float *)image->target + to;
    const float *moments = (const float *)recipe->moments + 2 * (int64_t)channel;
    float scale = (float)recipe->scale;
    float mean = moments[0];
    float deviation = moments[1];
    if (image->framing.is_mirrored) {
        for (int i = 0; i < count; i++) target[i] = (float)source[-i];
    } else {
        for (int i = 0; i < count; i++) target[i] = (float)source[i];
    }
    for (int i = 0; i < count; i++) target[i] = CUMO_NORMALIZED(target[i], scale, mean, deviation);
}

/* How many pixels in a row show, from this one on. */
static int
count_showing(const cumo_framing *framing, int y, int x, int width)
{
    if (!cumo_region_holds(&framing->image, y, x) || cumo_region_holds(&framing->hole, y, x)) return 0;
    int64_t end = cumo_min(width, framing->image.left + framing->image.width);
    bool meets_hole = x < framing->hole.left && cumo_region_holds(&framing->hole, y, framing->hole.left);
    return (int)(meets_hole ? cumo_min(end, framing->hole.left) : end) - x;
}

static void
transform_row(const cumo_batch *batch, int64_t row)
{
    /* Copies stay in registers, since no store can change them. */
    const cumo_feed_recipe recipe = batch->recipe;
    const cumo_image image = cumo_image_at(batch, row);
    bool has_runs = image.dtype == CUMO_UINT8 && recipe.moments && !recipe.channels_last;
    int64_t pixels = (int64_t)recipe.result_height * recipe.result_width;
    int64_t step = recipe.channels_last ? recipe.channels : 1;
    for (int channel = 0; channel < recipe.channels; channel++) {
        int64_t to = row * recipe.channels * pixels + (recipe.channels_last ? channel : channel * pixels);
        for (int y = 0; y < recipe.result_height; y++) {
            for (int x = 0, run; x < recipe.result_width; x += run, to += run * step) {
                run = has_runs ? count_showing(&image.framing, y, x, recipe.result_width) : 0;
                if (run > 0) {
                    normalize_bytes(&recipe, &image, channel, y, x, run, to);
                } else {
                    cumo_transform_pixel(&recipe, &image, channel, y, x, to);
                    run = 1;
                }
            }
        }
    }
}

static void
assemble_rows(void *argument, int64_t task, int worker)
{
    const assembly *job = argument;
    const cumo_batch *batch = job->batch;
    bool transforms = batch->recipe.count > 0;
    int64_t end = cumo_min((task + 1) * job->rows_per_task, batch->rows);
    for (int64_t row = task * job->rows_per_task; row < end; row++) {
        if (transforms) transform_row(batch, row);
        for (int i = transforms; i < batch->column_count; i++) {
            const cumo_batch_column *column = &batch->columns[i];
            memcpy(column->target + (size_t)row * column->row_bytes, cumo_source_row(batch, column, row),
                   column->row_bytes);
        }
    }
}

static bool
is_done_at_once(cumo_conveyor *self, int slot, cumo_error *error)
{
    return true;
}

/* Only a simulated device has twins of its own. */
static bool
copy_to_twin(cumo_conveyor *self, int slot, void *twin, const void *source, size_t bytes, cumo_error *error)
{
    if (twin != source) memcpy(twin, source, bytes);
    return true;
}

static void
keep_open(cumo_conveyor *self)
{
}

bool
cumo_cpu_feed(cumo_call *call, int place, const cumo_feed_job *job)
{
    static cumo_conveyor conveyor = {is_done_at_once, copy_to_twin, is_done_at_once, is_done_at_once, keep_open};
    if (job->conveyor) {
        *job->conveyor = &conveyor;
        return true;
    }
    const cumo_batch *batch = job->batch;
    int64_t length = 0;
    for (int i = 0; i < batch->column_count; i++)
        length += (int64_t)batch->columns[i].row_bytes / batch->columns[i].element_bytes;
    assembly work = {batch, cumo_cpu_rows_per_task(length)};
    cumo_cpu_run_tasks(call, assemble_rows, &work, cumo_ceil_div(batch->rows, work.rows_per_task),
                       batch->rows * length);
    return true;
}
