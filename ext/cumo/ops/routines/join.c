#include "ops/routines/join.h"

#include <inttypes.h>

#include "backend/backend.h"
#include "base/overlap.h"
#include "ops/apply.h"
#include "ops/exchange/transfer.h"
#include "ops/job.h"
#include "ops/routines/fused_join.h"
#include "ops/view.h"
#include "runtime/job.h"

#define ALIGNED_ELEMENTS 128 /* A segment's data starts at a multiple of this, which is a whole word of bits. */

typedef struct {
    cumo_join join;
    cumo_segment segments[];
} join_description;

/* Each array is seen as `rows` rows, which hold its last `inner_rank` axes. */
typedef struct {
    cumo_call *call;
    cumo_array **arrays;
    int64_t count, rows;
    int inner_rank;
    cumo_dtype dtype;
    int place;
    cumo_segment *segments;
} joiner;

/* Fills in the strides, if two can describe the array. */
static bool
describe(const joiner *j, const cumo_layout *layout, cumo_segment *segment)
{
    cumo_axis outer;
    cumo_axis inner;
    int split = layout->rank > j->inner_rank ? layout->rank - j->inner_rank : 0;
    if (cumo_layout_has_index(layout) || !cumo_layout_as_one_axis(layout->axes, split, &outer) ||
        !cumo_layout_as_one_axis(layout->axes + split, layout->rank - split, &inner)) {
        return false;
    }
    *segment = (cumo_segment){.offset = layout->offset, .row_stride = outer.stride, .stride = inner.stride};
    return true;
}

/* Brings each array into a form that a segment can describe, and finds the place. */
static bool
prepare_arrays(joiner *j, int64_t size)
{
    cumo_call *call = j->call;
    int device = CUMO_HOST;
    for (int64_t i = 0; i < j->count; i++) {
        cumo_array *array = j->arrays[i];
        if (array->dtype != j->dtype || !describe(j, array->layout, &j->segments[i]))
            array = cumo_copy(call, array, j->dtype);
        const cumo_storage *storage = cumo_array_storage(call, array);
        if (!storage) return false;
        describe(j, array->layout, &j->segments[i]);
        j->arrays[i] = array;
        if (storage->host_current && cumo_is_small(array->layout->size)) continue;
        if (!cumo_narrow_device(call, &device, cumo_storage_home(storage))) return false;
    }
    j->place = device;
    return device != CUMO_HOST || cumo_place_for(call, size, &j->place);
}

static bool
needs_upload(const joiner *j, int64_t i)
{
    return j->place != CUMO_HOST && cumo_storage_home(j->arrays[i]->buffer->storage) != j->place;
}

/* Arrays on the host go up together, so that many small ones cost one copy. Each starts on a byte. */
static bool
gather_host_arrays(joiner *j)
{
    int64_t per_byte = j->dtype == CUMO_BIT ? 8 : 1;
    int64_t total = 0;
    for (int64_t i = 0; i < j->count; i++) {
        if (needs_upload(j, i)) total += (j->arrays[i]->layout->size + per_byte - 1) / per_byte * per_byte;
    }
    if (total == 0) return true;
    cumo_job_output gathered;
    cumo_layout *all = cumo_layout_dense(j->call, &(cumo_shape){1, {total}}, 0);
    if (!all || !cumo_job_output_start(j->call, j->dtype, all, CUMO_HOST, &gathered)) return false;
    for (int64_t i = 0, offset = 0; i < j->count; i++) {
        if (!needs_upload(j, i)) continue;
        int64_t size = j->arrays[i]->layout->size;
        char *bytes = (char *)gathered.address + cumo_dtype_bytes(j->dtype, offset);
        if (!cumo_to_bytes(j->call, j->arrays[i], j->dtype, bytes)) return false;
        j->segments[i] = (cumo_segment){.offset = offset, .row_stride = size / j->rows, .stride = 1};
        j->arrays[i] = cumo_subrange(j->call, gathered.array, offset, size);
        if (!j->arrays[i]) return false;
        offset += (size + per_byte - 1) / per_byte * per_byte;
    }
    return cumo_job_output_finish(&gathered, CUMO_HOST) != NULL;
}

/* The dense run of storage that holds the array. The segment's offset then counts from its start. */
static cumo_array *
run_around(cumo_call *call, cumo_array *array, cumo_segment *segment)
{
    if (array->layout->dense && array->layout->offset == 0) return array;
    cumo_span span = cumo_layout_span(array->layout);
    int64_t first = span.low / ALIGNED_ELEMENTS * ALIGNED_ELEMENTS;
    segment->offset -= first;
    return cumo_array_view(call, array, cumo_layout_dense(call, &(cumo_shape){1, {span.high + 1 - first}}, first));
}

static join_description *
new_description(cumo_call *call, int64_t count)
{
    return cumo_scratch(call, sizeof(join_description) + (size_t)count * sizeof(cumo_segment));
}

static void
start_job(cumo_job *job, cumo_call *call, join_description *description, int place)
{
    size_t bytes = (size_t)description->join.segment_count * sizeof(cumo_segment);
    cumo_job_start(job, call, CUMO_PRIMITIVE_JOIN, description, place);
    job->table = (cumo_job_table){offsetof(cumo_join, segments), offsetof(join_description, segments), bytes};
    job->description_bytes = sizeof *description + bytes;
}

static void
drop_empty_arrays(joiner *j)
{
    int64_t kept = 0;
    for (int64_t i = 0; i < j->count; i++) {
        if (j->arrays[i]->layout->size > 0) j->arrays[kept++] = j->arrays[i];
    }
    j->count = kept;
}

/* None of the arrays is empty. */
static cumo_array *
join(joiner *j, cumo_layout *shape, cumo_dtype dtype)
{
    if (!shape || shape->size == 0) return cumo_array_new(j->call, dtype, shape);

    /* Arrays of one dtype are joined first and converted together. */
    j->dtype = j->arrays[0]->dtype;
    for (int64_t i = 1; i < j->count; i++) j->dtype = j->arrays[i]->dtype == j->arrays[0]->dtype ? j->dtype : dtype;

    join_description *description = new_description(j->call, j->count);
    if (!description) return NULL;
    j->segments = description->segments;
    if (!prepare_arrays(j, shape->size) || !gather_host_arrays(j)) return NULL;
    description->join = (cumo_join){j->dtype, j->rows, shape->size / j->rows, .segment_count = j->count};

    cumo_job job;
    start_job(&job, j->call, description, j->place);
    for (int64_t i = 0, start = 0; i < j->count; start += j->arrays[i++]->layout->size / j->rows) {
        j->segments[i].start = start;
        cumo_job_reads(&job, &j->segments[i].data, run_around(j->call, j->arrays[i], &j->segments[i]));
    }
    cumo_dtype written = j->dtype == CUMO_BIT && j->place != CUMO_HOST ? CUMO_UINT8 : j->dtype;
    cumo_array *result = cumo_job_makes(&job, &description->join.result, written, shape);
    return cumo_job_run(&job) ? cumo_as_dense(j->call, result, dtype) : NULL;
}

cumo_array *
cumo_join_flat(cumo_call *call, cumo_array **arrays, int64_t count, const cumo_shape *shape, cumo_dtype dtype)
{
    cumo_layout *layout = cumo_layout_dense(call, shape, 0);
    int64_t size = 0;
    for (int64_t i = 0; i < count; i++) size += arrays[i]->layout->size;
    if (layout && layout->size != size)
        return cumo_fail_null(call, CUMO_ERROR_RUNTIME, "an array changed size while it was read");
    joiner j = {.call = call, .arrays = arrays, .count = count, .rows = 1, .inner_rank = CUMO_MAX_RANK};
    drop_empty_arrays(&j);
    return join(&j, layout, dtype);
}

static bool
is_empty_vector(const cumo_layout *layout)
{
    return layout->rank == 1 && layout->size == 0;
}

cumo_array *
cumo_concatenate(cumo_call *call, cumo_array **arrays, int64_t count, int64_t axis, cumo_dtype dtype)
{
    const cumo_layout *widest = arrays[0]->layout;
    for (int64_t i = 1; i < count; i++) widest = arrays[i]->layout->rank > widest->rank ? arrays[i]->layout : widest;
    int rank = widest->rank > 0 ? widest->rank : 1;
    if (axis < -rank || axis >= rank) {
        return cumo_fail_null(call, CUMO_ERROR_ARGUMENT, "axis %" PRId64 " is out of range for %d dimensions", axis,
                              rank);
    }
    int along = (int)(axis < 0 ? axis + rank : axis);
    cumo_shape shape = {.rank = rank};
    for (int a = 0; a < rank; a++)
        shape.extents[a] = a == along ? 0 : cumo_layout_broadcast_axis(widest, rank, a).extent;

    for (int64_t i = 0; i < count; i++) {
        const cumo_layout *layout = arrays[i]->layout;
        for (int a = 0; a < rank && !is_empty_vector(layout); a++) {
            int64_t extent = cumo_layout_broadcast_axis(layout, rank, a).extent;
            if (a == along && shape.extents[a] <= CUMO_MAX_ELEMENTS) shape.extents[a] += extent;
            if (a == along || extent == shape.extents[a]) continue;
            return cumo_fail_null(call, CUMO_ERROR_SHAPE, "cannot concatenate shapes %s and %s along axis %d",
                                  cumo_layout_describe(widest).text, cumo_layout_describe(layout).text, along);
        }
    }
    joiner j = {.call = call, .arrays = arrays, .count = count, .rows = 1, .inner_rank = rank - along};
    for (int a = 0; a < along; a++) j.rows *= shape.extents[a];
    drop_empty_arrays(&j);
    cumo_layout *layout = cumo_layout_dense(call, &shape, 0);
    cumo_array *recorded = layout ? cumo_record_join(call, arrays, j.count, along, layout, dtype) : NULL;
    return recorded || call->error.kind != CUMO_OK ? recorded : join(&j, layout, dtype);
}

cumo_array *
cumo_reinterpret(cumo_call *call, cumo_array *array, cumo_dtype dtype)
{
    size_t bytes = cumo_dtype_bytes(array->dtype, array->layout->size);
    if (array->dtype == CUMO_BIT || dtype == CUMO_BIT || bytes % cumo_dtype_size(dtype) != 0) {
        return cumo_fail_null(call, CUMO_ERROR_TYPE, "the bytes of %s cannot be read as %s",
                              cumo_dtypes[array->dtype].name, cumo_dtypes[dtype].name);
    }
    cumo_layout *shape = cumo_layout_dense(call, &(cumo_shape){1, {(int64_t)(bytes / cumo_dtype_size(dtype))}}, 0);
    if (bytes == 0) return cumo_array_new(call, dtype, shape);

    int place;
    cumo_array *dense = cumo_as_dense(call, array, array->dtype);
    join_description *description = dense ? new_description(call, 1) : NULL;
    if (!description || !cumo_node_place(call, &dense, 1, dense->layout->size, &place)) return NULL;
    description->join = (cumo_join){array->dtype, 1, array->layout->size, .segment_count = 1};
    description->segments[0] = (cumo_segment){.stride = 1};

    cumo_job job;
    start_job(&job, call, description, place);
    cumo_job_reads(&job, &description->segments[0].data, dense);
    cumo_array *result = cumo_job_makes(&job, &description->join.result, dtype, shape);
    return cumo_job_run(&job) ? result : NULL;
}
