/* Pooling and its gradient. A task takes whole planes: one channel of one image each. */
#include <math.h>
#include <string.h>

#include "backend/cpu/libraries/neural.h"

typedef struct {
    const cumo_neural_job *job;
    int64_t planes, planes_per_task;
} pooling_job;

/* The part of a window that lies in the image, which is never empty. */
typedef struct {
    int64_t start; /* Its first position in x. */
    int64_t depth, rows, columns;
    int64_t depth_pitch, row_pitch;
} window;

/* Sets `at` to each of the window's positions in x. */
#define EACH_POSITION(w)                                                                                         \
    for (int64_t depth = 0; depth < (w).depth; depth++)                                                          \
        for (int64_t row = 0; row < (w).rows; row++)                                                             \
            for (int64_t at = (w).start + depth * (w).depth_pitch + row * (w).row_pitch, end = at + (w).columns; \
                 at < end; at++)

/* Gives the first coordinate of window `i` that lies in the image, and how many do. */
static inline int64_t
clip(cumo_slide axis, int64_t i, int64_t *count)
{
    int64_t start = i * axis.stride - axis.pad;
    int64_t first = cumo_max(start, 0);
    *count = cumo_min(start + axis.kernel, axis.image) - first;
    return first;
}

CUMO_TYPED double
maximum(const void *x, window w, bool is_double)
{
    double best = -INFINITY;
    bool has_nan = false;
    EACH_POSITION(w)
    {
        double value = cumo_real_at(x, at, is_double);
        best = value > best ? value : best;
        has_nan |= isnan(value);
    }
    return has_nan ? NAN : best;
}

/* The first element that is the maximum takes the gradient. A NaN always is. */
CUMO_TYPED void
pass_to_maximum(void *const *tensors, window w, int64_t result, bool is_double)
{
    double best = cumo_real_at(tensors[CUMO_TENSOR_Y], result, is_double);
    int64_t first = INT64_MAX;
    EACH_POSITION(w)
    {
        double value = cumo_real_at(tensors[CUMO_TENSOR_X], at, is_double);
        first = cumo_min(first, value < best || (isnan(best) && !isnan(value)) ? INT64_MAX : at);
    }
    if (first == INT64_MAX) return;
    cumo_add_real(tensors[CUMO_TENSOR_GX], first, cumo_real_at(tensors[CUMO_TENSOR_GY], result, is_double), is_double);
}

CUMO_TYPED void
pool_window(const cumo_neural_job *job, window w, int64_t result, bool is_double)
{
    void *const *tensors = job->tensors;
    const cumo_slide *axes = job->windows.axes;
    bool is_forward = job->operation == CUMO_NEURAL_POOL;
    if (cumo_pools_maxima(job)) {
        if (is_forward) {
            cumo_set_real(tensors[CUMO_TENSOR_Y], result, maximum(tensors[CUMO_TENSOR_X], w, is_double), is_double);
        } else {
            pass_to_maximum(tensors, w, result, is_double);
        }
        return;
    }
    double count = job->pooling == CUMO_POOL_MEAN ? (double)(w.depth * w.rows * w.columns)
                                                  : (double)axes[0].kernel * (double)(axes[1].kernel * axes[2].kernel);
    if (is_forward) {
        double sum = 0;
        EACH_POSITION(w) sum += cumo_real_at(tensors[CUMO_TENSOR_X], at, is_double);
        cumo_set_real(tensors[CUMO_TENSOR_Y], result, sum / count, is_double);
    } else {
        double share = cumo_real_at(tensors[CUMO_TENSOR_GY], result, is_double) / count;
        EACH_POSITION(w) cumo_add_real(tensors[CUMO_TENSOR_GX], at, share, is_double);
    }
}

/* False if the work should stop. */
CUMO_TYPED bool
pool_plane(const cumo_neural_job *job, int64_t plane, int64_t *tally, bool is_double)
{
    const cumo_slide *axes = job->windows.axes;
    int64_t volume = CUMO_VOLUME(&job->windows, image);
    int64_t result = plane * CUMO_VOLUME(&job->windows, result);
    size_t bytes = cumo_dtype_bytes(job->dtype, volume);
    if (job->operation == CUMO_NEURAL_POOL_BACKWARD)
        memset((char *)job->tensors[CUMO_TENSOR_GX] + (size_t)plane * bytes, 0, bytes);

    window w = {.depth_pitch = axes[1].image * axes[2].image, .row_pitch = axes[2].image};
    for (int64_t i = 0; i < axes[0].result; i++) {
        int64_t layer = plane * volume + clip(axes[0], i, &w.depth) * w.depth_pitch;
        for (int64_t j = 0; j < axes[1].result; j++) {
            int64_t line = layer + clip(axes[1], j, &w.rows) * w.row_pitch;
            for (int64_t k = 0; k < axes[2].result; k++) {
                w.start = line + clip(axes[2], k, &w.columns);
                pool_window(job, w, result++, is_double);
                if (cumo_cpu_should_stop_after(tally, w.depth * w.rows * w.columns)) return false;
            }
        }
    }
    return true;
}

static void
pool_task(void *argument, int64_t task, int worker)
{
    const pooling_job *work = argument;
    const cumo_neural_job job = *work->job;
    int64_t end = cumo_min((task + 1) * work->planes_per_task, work->planes);
    for (int64_t plane = task * work->planes_per_task, tally = 0; plane < end; plane++) {
        if (!CUMO_CALL_TYPED(job.dtype, pool_plane, &job, plane, &tally)) return;
    }
}

bool
cumo_cpu_pool(cumo_call *call, const cumo_neural_job *job)
{
    const cumo_windows *windows = &job->windows;
    pooling_job work = {job, windows->batch * windows->channels, cumo_cpu_rows_per_task(CUMO_VOLUME(windows, image))};
    double visits = fmax((double)cumo_tensor_size(windows, CUMO_TENSOR_X),
                         (double)cumo_tensor_size(windows, CUMO_TENSOR_Y) * (double)CUMO_VOLUME(windows, kernel));
    return cumo_cpu_try_tasks(call, pool_task, &work, cumo_ceil_div(work.planes, work.planes_per_task),
                              (int64_t)fmin(visits, CUMO_MAX_ELEMENTS));
}
