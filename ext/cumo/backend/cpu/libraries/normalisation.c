/* Batch normalisation and its gradient, with every sum in double precision.
 *
 * A task takes a group of neighbouring channels through all its passes, so that they stay in the cache. Each image
 * holds one run of the group's elements, which is read in pieces. A lane of a piece belongs to one channel throughout.
 */
#include <math.h>

#include "backend/cpu/libraries/neural.h"

#define LANES 256

typedef struct {
    const cumo_neural_job *job;
    int64_t first, channels;
    int64_t lanes_per_channel;
    double unit[LANES];
    double mean[LANES], inv_std[LANES]; /* Of the elements times the unit. */
} group;

/* Evaluates the expression for each element of the group: `at` is its position, and `lane` its lane.
 * Returns from the function if the work should stop. */
#define EACH_ELEMENT(g, expression)                                                          \
    do {                                                                                     \
        const cumo_windows *windows = &(g)->job->windows;                                    \
        int64_t plane = CUMO_VOLUME(windows, image);                                         \
        for (int64_t image = 0, tally = 0; image < windows->batch; image++) {                \
            int64_t start = (image * windows->channels + (g)->first) * plane;                \
            for (int64_t end = start + (g)->channels * plane; start < end; start += LANES) { \
                int64_t count = cumo_min(LANES, end - start);                                \
                if (cumo_cpu_should_stop_after(&tally, count)) return;                       \
                for (int64_t lane = 0, at = start; lane < count; lane++, at++) (expression); \
            }                                                                                \
        }                                                                                    \
    } while (0)

static int64_t
channels_per_group(const cumo_windows *windows)
{
    return cumo_max(1, LANES / CUMO_VOLUME(windows, image));
}

static double
count_per_channel(const group *g)
{
    return (double)(g->job->windows.batch * CUMO_VOLUME(&g->job->windows, image));
}

/* Replaces the sums in each channel's lanes with the mean of all its terms. */
static void
average(const group *g, double *sums)
{
    for (double *own = sums; own < sums + g->channels * g->lanes_per_channel; own += g->lanes_per_channel) {
        double total = 0;
        for (int64_t i = 0; i < g->lanes_per_channel; i++) total += own[i];
        total /= count_per_channel(g);
        for (int64_t i = 0; i < g->lanes_per_channel; i++) own[i] = total;
    }
}

static void
spread(const group *g, cumo_tensor tensor, double *lanes)
{
    for (int64_t channel = 0; channel < g->channels; channel++) {
        double value = cumo_real_at(g->job->tensors[tensor], g->first + channel, g->job->dtype == CUMO_DFLOAT);
        for (int64_t i = 0; i < g->lanes_per_channel; i++) *lanes++ = value;
    }
}

/* tensor = kept * tensor + factor * lanes */
static void
blend(const group *g, cumo_tensor tensor, double kept, double factor, const double *lanes)
{
    void *values = g->job->tensors[tensor];
    bool is_double = g->job->dtype == CUMO_DFLOAT;
    for (int64_t i = 0; values && i < g->channels; i++) {
        double old = kept == 0 ? 0 : kept * cumo_real_at(values, g->first + i, is_double);
        cumo_set_real(values, g->first + i, old + factor * lanes[i * g->lanes_per_channel], is_double);
    }
}

CUMO_TYPED double
deviation(const group *g, const void *x, int64_t at, int64_t lane, bool is_double)
{
    return cumo_real_at(x, at, is_double) * (is_double ? g->unit[lane] : 1) - g->mean[lane];
}

/* The mean comes from the distances to the channel's first element, so that of equal elements is exact. */
CUMO_TYPED void
measure(group *g, double *restrict variance, bool is_double)
{
    const void *restrict x = g->job->tensors[CUMO_TENSOR_X];
    int64_t lanes = g->channels * g->lanes_per_channel;
    double shift[LANES] = {0};
    for (int64_t i = 0; i < lanes; i++) {
        int64_t first = (g->first + i / g->lanes_per_channel) * CUMO_VOLUME(&g->job->windows, image);
        g->mean[i] = cumo_real_at(x, first, is_double) * g->unit[i];
        variance[i] = 0;
    }
    EACH_ELEMENT(g, shift[lane] += deviation(g, x, at, lane, is_double));
    average(g, shift);
    for (int64_t i = 0; i < lanes; i++) g->mean[i] += shift[i];
    EACH_ELEMENT(g, variance[lane] += deviation(g, x, at, lane, is_double) * deviation(g, x, at, lane, is_double));
    average(g, variance);
    for (int64_t i = 0; i < lanes; i++)
        g->inv_std[i] = 1 / sqrt(variance[i] + g->job->epsilon * g->unit[i] * g->unit[i]);
}

/* Gives a small unit to each channel whose variance has overflowed, and says whether there is one. */
static bool
shrink_units(group *g, const double *variance)
{
    bool shrank = false;
    for (int i = 0; i < LANES; i++) {
        if (isfinite(variance[i])) continue;
        g->unit[i] = CUMO_NORM_SMALL_UNIT;
        shrank = true;
    }
    return shrank;
}

CUMO_TYPED void
forward(group *g, double *variance, const double *scale, bool is_double)
{
    const void *restrict x = g->job->tensors[CUMO_TENSOR_X];
    void *restrict y = g->job->tensors[CUMO_TENSOR_Y];
    double beta[LANES] = {0};
    spread(g, CUMO_TENSOR_BETA, beta);
    EACH_ELEMENT(g, cumo_set_real(y, at, deviation(g, x, at, lane, is_double) * scale[lane] + beta[lane], is_double));

    for (int i = 0; is_double && i < LANES; i++) {
        g->mean[i] /= g->unit[i];
        g->inv_std[i] *= g->unit[i];
        variance[i] = variance[i] / g->unit[i] / g->unit[i];
    }
    double count = count_per_channel(g);
    double decay = g->job->decay;
    blend(g, CUMO_TENSOR_MEAN, 0, 1, g->mean);
    blend(g, CUMO_TENSOR_INV_STD, 0, 1, g->inv_std);
    blend(g, CUMO_TENSOR_RUNNING_MEAN, decay, 1 - decay, g->mean);
    blend(g, CUMO_TENSOR_RUNNING_VAR, decay, (1 - decay) * count / fmax(count - 1, 1), variance);
}

CUMO_TYPED void
backward(group *g, double *scale, bool is_double)
{
    const void *restrict x = g->job->tensors[CUMO_TENSOR_X];
    const void *restrict gy = g->job->tensors[CUMO_TENSOR_GY];
    void *restrict gx = g->job->tensors[CUMO_TENSOR_GX];
    double level[LANES] = {0};
    double slope[LANES] = {0};
    EACH_ELEMENT(g, level[lane] += cumo_real_at(gy, at, is_double));
    EACH_ELEMENT(g, slope[lane] +=
                    cumo_real_at(gy, at, is_double) * (deviation(g, x, at, lane, is_double) * g->inv_std[lane]));
    average(g, level);
    average(g, slope);
    blend(g, CUMO_TENSOR_GBETA, 0, count_per_channel(g), level);
    blend(g, CUMO_TENSOR_GGAMMA, 0, count_per_channel(g), slope);

    for (int i = 0; i < LANES; i++) {
        slope[i] *= g->inv_std[i];
        scale[i] *= g->unit[i];
    }
    EACH_ELEMENT(g, cumo_set_real(gx, at,
                                  scale[lane] * (cumo_real_at(gy, at, is_double) - level[lane] -
                                                 slope[lane] * deviation(g, x, at, lane, is_double)),
                                  is_double));
}

static void
group_task(void *argument, int64_t task, int worker)
{
    const cumo_neural_job *job = argument;
    int64_t most = channels_per_group(&job->windows);
    group g = {.job = job,
               .first = task * most,
               .channels = cumo_min(most, job->windows.channels - task * most),
               .lanes_per_channel = cumo_min(LANES, CUMO_VOLUME(&job->windows, image))};
    double variance[LANES] = {0};
    double scale[LANES] = {0};
    for (int i = 0; i < LANES; i++) g.unit[i] = 1;
    if (job->operation == CUMO_NEURAL_NORM_BACKWARD && job->tensors[CUMO_TENSOR_MEAN]) {
        spread(&g, CUMO_TENSOR_MEAN, g.mean);
        spread(&g, CUMO_TENSOR_INV_STD, g.inv_std);
    } else {
        CUMO_CALL_TYPED(job->dtype, measure, &g, variance);
        if (job->dtype == CUMO_DFLOAT && shrink_units(&g, variance)) measure(&g, variance, true);
    }
    spread(&g, CUMO_TENSOR_GAMMA, scale);
    for (int i = 0; i < LANES; i++) scale[i] *= g.inv_std[i];
    if (job->operation == CUMO_NEURAL_NORM) {
        CUMO_CALL_TYPED(job->dtype, forward, &g, variance, scale);
    } else {
        CUMO_CALL_TYPED(job->dtype, backward, &g, scale);
    }
}

bool
cumo_cpu_normalise(cumo_call *call, const cumo_neural_job *job)
{
    int64_t groups = cumo_ceil_div(job->windows.channels, channels_per_group(&job->windows));
    return cumo_cpu_try_tasks(call, group_task, (void *)job, groups, cumo_tensor_size(&job->windows, CUMO_TENSOR_X));
}
