#include "ops/exchange/feed.h"

#include "backend/backend.h"
#include "base/thresholds.h"
#include "ops/apply.h"
#include "runtime/job.h"
/* Last, because it defines one-letter macros. */
#include "backend/feed_formulas.h"

/* The host has its page cache, so streaming costs it little. */
#define HOST_ROOM_BYTES CUMO_MIB(1024)
/* Far below what any sampler of Cumo::Random reaches, so the same seed may serve both. */
#define PHILOX_DEPTH 0xFEEDFEEDU

cumo_epoch
cumo_epoch_of(int64_t count, bool shuffled, uint64_t seed, uint64_t number)
{
    int bits = CUMO_LEAST_SHUFFLE_BITS;
    while ((int64_t)1 << bits < count) bits++;
    cumo_random_block keys = cumo_philox(number, PHILOX_DEPTH, seed);
    return (cumo_epoch){count, shuffled, bits, keys.low, keys.high};
}

int64_t
cumo_epoch_sample(const cumo_epoch *epoch, int64_t position)
{
    return cumo_sample_at(epoch, position);
}

bool
cumo_feed_room(cumo_call *call, size_t *bytes)
{
    const cumo_backend *backend = cumo_backend_open(call);
    if (!backend) return false;
    *bytes = HOST_ROOM_BYTES;
    if (backend->describe_memory) {
        size_t total = backend->describe_memory(call->device).bytes;
        size_t used = cumo_memory_pool(call->device)->used_bytes;
        *bytes = total > used ? (total - used) / 2 : 0;
    }
    return true;
}

/* Batches go to a device however small they are. */
static bool
choose_place(cumo_call *call, const cumo_feed *feed, const cumo_feed_inputs *inputs, int *place)
{
    cumo_array *arrays[CUMO_MOST_COLUMNS];
    int count = 0;
    for (int i = 0; i < feed->model.column_count; i++) {
        if (inputs->columns[i]) arrays[count++] = inputs->columns[i];
    }
    return cumo_node_place(call, arrays, count, INT64_MAX, place);
}

bool
cumo_feed_start(cumo_call *call, cumo_feed *feed, const cumo_feed_inputs *inputs)
{
    if (!choose_place(call, feed, inputs, &feed->place)) return false;
    feed->prefetcher = cumo_prefetch_start(call, feed->place, &feed->itinerary);
    return feed->prefetcher != NULL;
}

static cumo_array *
as_source(cumo_call *call, cumo_array *array, cumo_dtype dtype, size_t bytes)
{
    if (array->dtype != dtype || cumo_dtype_bytes(dtype, array->layout->size) != bytes)
        return cumo_fail_null(call, CUMO_ERROR_RUNTIME, "an array has changed its size since it was given to a loader");
    return cumo_as_dense(call, array, dtype);
}

static cumo_dtype
normalized(cumo_dtype dtype)
{
    return dtype == CUMO_DFLOAT ? CUMO_DFLOAT : CUMO_SFLOAT;
}

static void
add_sources(cumo_job *job, const cumo_feed_inputs *inputs, cumo_batch *batch)
{
    for (int i = 0; i < batch->column_count; i++) {
        cumo_batch_column *column = &batch->columns[i];
        if (!inputs->columns[i]) continue;
        size_t bytes = (size_t)(column->is_gathered ? batch->rows : batch->epoch.count) * column->row_bytes;
        cumo_job_reads(job, (void *)&column->source, as_source(job->call, inputs->columns[i], column->dtype, bytes));
    }
    if (!inputs->moments) return;
    cumo_dtype dtype = normalized(batch->columns[0].dtype);
    size_t bytes = cumo_dtype_bytes(dtype, 2 * (int64_t)batch->recipe.channels);
    cumo_job_reads(job, &batch->recipe.moments, as_source(job->call, inputs->moments, dtype, bytes));
}

bool
cumo_feed_next(cumo_call *call, cumo_feed *feed, const cumo_feed_inputs *inputs, cumo_array **results)
{
    cumo_batch batch = feed->model;
    cumo_positions positions = cumo_positions_at(&feed->itinerary.schedule, feed->step);
    batch.first = positions.first;
    batch.rows = positions.rows;
    int place = feed->place;
    if (!feed->prefetcher && !choose_place(call, feed, inputs, &place)) return false;

    cumo_feed_job assembly = {.batch = &batch};
    cumo_job job;
    cumo_job_start(&job, call, CUMO_PRIMITIVE_FEED, &assembly, place);
    add_sources(&job, inputs, &batch);
    for (int i = 0; i < batch.column_count; i++) {
        cumo_batch_column *column = &batch.columns[i];
        cumo_dtype dtype = i == 0 && inputs->moments ? normalized(column->dtype) : column->dtype;
        feed->shapes[i].extents[0] = batch.rows;
        cumo_layout *layout = cumo_layout_dense(call, &feed->shapes[i], 0);
        if (!layout) return false;
        results[i] = cumo_job_makes(&job, (void *)&column->target, dtype, layout);
        assembly.bytes += (double)((size_t)batch.rows * column->row_bytes + cumo_dtype_bytes(dtype, layout->size));
    }

    if (!cumo_job_bind(&job) || (feed->prefetcher && !cumo_prefetch_receive(call, feed->prefetcher, &batch)) ||
        !cumo_job_launch(&job) || (feed->prefetcher && !cumo_prefetch_release(call, feed->prefetcher)))
        return false;
    feed->step++;
    return true;
}
