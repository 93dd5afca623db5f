/* Convolution as matrix products. The windows of all images are numbered in one sequence and taken a band at a time.
 * `patches` has a column for each window of the band and a row for each weight of a filter; `responses` has the
 * same columns and a row for each filter. So responses = w x patches, and the gradients are its two transposes. */
#include <string.h>

#include "backend/cpu/libraries/neural.h"
#include "base/thresholds.h"

#define BAND_BYTES CUMO_MIB(1) /* Of both matrices, which should stay in the cache. */
#define NARROWEST_BAND 512     /* BLAS packs the weights again for each band. */

/* Windows that follow one another along the last axis. */
typedef struct {
    int64_t column, image;
    int64_t depth, row; /* Of their first element, which may lie in the padding. */
    int64_t first, end;
} window_run;

typedef struct {
    const cumo_neural_job *job;
    int64_t first, width;
    char *patches, *responses;
    window_run *runs;
    int64_t run_count;
} band;

static void
list_runs(band *b)
{
    const cumo_slide *axes = b->job->windows.axes;
    b->run_count = 0;
    for (int64_t column = 0; column < b->width;) {
        int64_t line = (b->first + column) / axes[2].result;
        int64_t first = (b->first + column) % axes[2].result;
        int64_t length = cumo_min(axes[2].result - first, b->width - column);
        b->runs[b->run_count++] =
            (window_run){.column = column,
                         .image = line / axes[1].result / axes[0].result,
                         .depth = line / axes[1].result % axes[0].result * axes[0].stride - axes[0].pad,
                         .row = line % axes[1].result * axes[1].stride - axes[1].pad,
                         .first = first,
                         .end = first + length};
        column += length;
    }
}

CUMO_TYPED void
move_elements(void *restrict x, void *restrict patch, int64_t count, int64_t stride, bool folds, bool is_double)
{
    for (int64_t i = 0; i < count; i++) {
        if (folds) {
            cumo_add_real(x, i * stride, cumo_real_at(patch, i, is_double), is_double);
        } else {
            cumo_set_real(patch, i, cumo_real_at(x, i * stride, is_double), is_double);
        }
    }
}

/* Fills one row of the patches from x, or adds it back into x. */
CUMO_TYPED void
move_patch_row(const band *b, int64_t weight, bool folds, bool is_double)
{
    const cumo_windows *windows = &b->job->windows;
    const cumo_slide *axes = windows->axes;
    const cumo_slide last = axes[2];
    int64_t size = is_double ? sizeof(double) : sizeof(float);
    int64_t shift = weight % last.kernel - last.pad;
    int64_t down = weight / last.kernel % axes[1].kernel;
    int64_t deep = weight / last.kernel / axes[1].kernel % axes[0].kernel;
    int64_t channel = weight / CUMO_VOLUME(windows, kernel);

    /* The windows in which this weight meets the image, not its padding. */
    int64_t first_inside = cumo_ceil_div(cumo_max(-shift, 0), last.stride);
    int64_t end_inside = cumo_ceil_div(cumo_max(last.image - shift, 0), last.stride);

    char *patch_row = b->patches + weight * b->width * size;
    if (!folds && (axes[0].pad | axes[1].pad | last.pad)) memset(patch_row, 0, (size_t)(b->width * size));
    for (const window_run *run = b->runs; run < b->runs + b->run_count; run++) {
        int64_t depth = run->depth + deep;
        int64_t row = run->row + down;
        int64_t first = cumo_max(run->first, first_inside);
        int64_t count = cumo_min(run->end, end_inside) - first;
        if (count <= 0 || depth < 0 || depth >= axes[0].image || row < 0 || row >= axes[1].image) continue;
        int64_t line = ((run->image * windows->channels + channel) * axes[0].image + depth) * axes[1].image + row;
        char *x = (char *)b->job->tensors[CUMO_TENSOR_X] + (line * last.image + first * last.stride + shift) * size;
        char *patch = patch_row + (run->column + first - run->first) * size;
        if (last.stride == 1) {
            move_elements(x, patch, count, 1, folds, is_double);
        } else {
            move_elements(x, patch, count, last.stride, folds, is_double);
        }
    }
}

static void
unfold_task(void *argument, int64_t weight, int worker)
{
    const band *b = argument;
    CUMO_CALL_TYPED(b->job->dtype, move_patch_row, b, weight, false);
}

/* A task takes a whole channel, because its windows overlap. */
static void
fold_task(void *argument, int64_t channel, int worker)
{
    const band *b = argument;
    int64_t weights = CUMO_VOLUME(&b->job->windows, kernel);
    for (int64_t i = 0; i < weights; i++)
        CUMO_CALL_TYPED(b->job->dtype, move_patch_row, b, channel * weights + i, true);
}

/* Copies one filter's responses to y, or from it. */
static void
response_task(void *argument, int64_t filter, int worker)
{
    const band *b = argument;
    const cumo_windows *windows = &b->job->windows;
    int64_t size = (int64_t)cumo_dtype_size(b->job->dtype);
    int64_t plane = CUMO_VOLUME(windows, result);
    bool writes_y = b->job->operation == CUMO_NEURAL_CONV;
    for (int64_t column = 0; column < b->width;) {
        int64_t image = (b->first + column) / plane;
        int64_t first = (b->first + column) % plane;
        int64_t length = cumo_min(plane - first, b->width - column);
        char *y = (char *)b->job->tensors[CUMO_TENSOR_Y] + ((image * windows->filters + filter) * plane + first) * size;
        char *responses = b->responses + (filter * b->width + column) * size;
        memcpy(writes_y ? y : responses, writes_y ? responses : y, (size_t)(length * size));
        column += length;
    }
}

static bool
multiply(cumo_call *call, cumo_product product, cumo_matrix left, cumo_matrix right, void *result)
{
    product.batch = 1;
    product.left = left;
    product.right = right;
    product.result = result;
    size_t loans = call->loan_count;
    bool multiplied = cumo_cpu_multiply(call, CUMO_HOST, &product);
    cumo_return_loans(call, loans);
    return multiplied;
}

CUMO_TYPED void
add_all(void *restrict totals, void *restrict terms, int64_t count, bool is_double)
{
    move_elements(totals, terms, count, 1, true, is_double);
}

/* `term` has room for the band's share of the weights' gradient. */
static bool
convolve_band(cumo_call *call, band *b, void *term)
{
    const cumo_neural_job *job = b->job;
    int64_t filters = job->windows.filters;
    int64_t weights = job->windows.channels * CUMO_VOLUME(&job->windows, kernel);
    int64_t width = b->width;
    cumo_dtype dtype = job->dtype;
    cumo_matrix w = {.data = job->tensors[CUMO_TENSOR_W], .pitch = weights};
    cumo_matrix patches = {.data = b->patches, .pitch = width};
    cumo_matrix responses = {.data = b->responses, .pitch = width};

    list_runs(b);
    if (job->operation != CUMO_NEURAL_CONV_TRANSPOSE)
        cumo_cpu_run_tasks(call, unfold_task, b, weights, weights * width);
    if (job->operation != CUMO_NEURAL_CONV) cumo_cpu_run_tasks(call, response_task, b, filters, filters * width);
    if (job->operation == CUMO_NEURAL_CONV) {
        cumo_product sizes = {.dtype = dtype, .rows = filters, .inner = weights, .columns = width};
        if (!multiply(call, sizes, w, patches, b->responses)) return false;
        cumo_cpu_run_tasks(call, response_task, b, filters, filters * width);
    } else if (job->operation == CUMO_NEURAL_CONV_TRANSPOSE) {
        w.transposed = true;
        cumo_product sizes = {.dtype = dtype, .rows = weights, .inner = filters, .columns = width};
        if (!multiply(call, sizes, w, responses, b->patches)) return false;
        cumo_cpu_run_tasks(call, fold_task, b, job->windows.channels, weights * width);
    } else {
        patches.transposed = true;
        cumo_product sizes = {.dtype = dtype, .rows = filters, .inner = width, .columns = weights};
        if (!multiply(call, sizes, responses, patches, term)) return false;
        CUMO_CALL_TYPED(dtype, add_all, job->tensors[CUMO_TENSOR_W], term, filters * weights);
    }
    return true;
}

bool
cumo_cpu_convolve(cumo_call *call, const cumo_neural_job *job)
{
    const cumo_windows *windows = &job->windows;
    size_t size = cumo_dtype_size(job->dtype);
    size_t patch_bytes = (size_t)(windows->channels * CUMO_VOLUME(windows, kernel)) * size;
    size_t response_bytes = (size_t)windows->filters * size;
    int64_t total = windows->batch * CUMO_VOLUME(windows, result);
    int64_t widest = cumo_min(total, cumo_max(NARROWEST_BAND, (int64_t)(BAND_BYTES / (patch_bytes + response_bytes))));

    cumo_tensor sums = job->operation == CUMO_NEURAL_CONV_GRAD_W ? CUMO_TENSOR_W : CUMO_TENSOR_X;
    size_t sum_bytes = (size_t)cumo_tensor_size(windows, sums) * size;
    void *term = cumo_scratch(call, sums == CUMO_TENSOR_W ? sum_bytes : size);
    band b = {.job = job,
              .patches = cumo_scratch(call, patch_bytes * (size_t)widest),
              .responses = cumo_scratch(call, response_bytes * (size_t)widest),
              .runs = cumo_scratch(call, (size_t)(widest / windows->axes[2].result + 2) * sizeof(window_run))};
    if (!term || !b.patches || !b.responses || !b.runs) return false;

    if (job->operation != CUMO_NEURAL_CONV) memset(job->tensors[sums], 0, sum_bytes);
    for (; b.first < total; b.first += widest) {
        b.width = cumo_min(widest, total - b.first);
        if (!convolve_band(call, &b, term)) return false;
    }
    return true;
}
