#include "ops/routines/join.h"

#include <inttypes.h>

#include "backend/backend.h"
#include "ops/apply.h"
#include "ops/exchange/transfer.h"
#include "ops/job.h"
#include "ops/view.h"
#include "runtime/flush.h"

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

/* Computes each array in a form that a segment can describe, and finds the place. */
static bool
prepare_arrays(joiner *j, int64_t size)
{
    cumo_call *call = j->call;
    int device = CUMO_HOST;
    for (int64_t i = 0; i < j->count; i++) {
        cumo_array *array = j->arrays[i];
        if (array->dtype != j->dtype || !describe(j, array->layout, &j->segments[i]))
            array = cumo_copy(call, array, j->dtype);
        const cumo_storage *storage = cumo_evaluate(call, array);
        if (!storage) return false;
        describe(j, array->layout, &j->segments[i]);
        j->arrays[i] = array;
        if (storage->host_current && cumo_is_small(array->layout->size)) continue;
        if (!cumo_narrow_device(call, &device, cumo_storage_device(storage))) return false;
    }
    j->place = device;
    return device != CUMO_HOST || cumo_place_for(call, size, &j->place);
}

static bool
needs_upload(const joiner *j, int64_t i)
{
    return j->place != CUMO_HOST && cumo_storage_device(j->arrays[i]->buffer->storage) != j->place;
}

/* Arrays on the host go up together, so that many small ones cost one copy. Each starts on a byte. */
static bool
upload_host_arrays(joiner *j)
{
    int64_t per_byte = j->dtype == CUMO_BIT ? 8 : 1;
    int64_t total = 0;
    for (int64_t i = 0; i < j->count; i++) {
        if (needs_upload(j, i)) total += (j->arrays[i]->layout->size + per_byte - 1) / per_byte * per_byte;
    }
    if (total == 0) return true;
    char *bytes = cumo_scratch(j->call, cumo_dtype_bytes(j->dtype, total));
    cumo_storage *staged = bytes ? cumo_storage_new(j->call, j->dtype, total) : NULL;
    void *address = staged ? cumo_storage_reserve(j->call, staged, j->place) : NULL;
    if (!address) return false;
    for (int64_t i = 0, offset = 0; i < j->count; i++) {
        if (!needs_upload(j, i)) continue;
        int64_t size = j->arrays[i]->layout->size;
        if (!cumo_to_bytes(j->call, j->arrays[i], j->dtype, bytes + cumo_dtype_bytes(j->dtype, offset))) return false;
        j->segments[i] = (cumo_segment){.data = address, .offset = offset, .row_stride = size / j->rows, .stride = 1};
        offset += (size + per_byte - 1) / per_byte * per_byte;
    }
    return cumo_upload(j->call, j->place, address, bytes, cumo_dtype_bytes(j->dtype, total));
}

static const cumo_segment *
upload_segments(cumo_call *call, int place, const cumo_segment *segments, int64_t count)
{
    if (place == CUMO_HOST) return segments;
    size_t bytes = (size_t)count * sizeof(cumo_segment);
    cumo_storage *table = cumo_storage_new(call, CUMO_UINT8, (int64_t)bytes);
    void *address = table ? cumo_storage_reserve(call, table, place) : NULL;
    return address && cumo_upload(call, place, address, segments, bytes) ? address : NULL;
}

/* The segments, at the place. */
static const cumo_segment *
place_segments(joiner *j)
{
    if (!upload_host_arrays(j)) return NULL;
    for (int64_t i = 0, start = 0; i < j->count; start += j->arrays[i++]->layout->size / j->rows) {
        cumo_segment *segment = &j->segments[i];
        segment->start = start;
        if (!segment->data) segment->data = cumo_storage_read(j->call, j->arrays[i]->buffer->storage, j->place);
        if (!segment->data) return NULL;
    }
    return upload_segments(j->call, j->place, j->segments, j->count);
}

static cumo_array *
join(joiner *j, cumo_layout *shape, cumo_dtype dtype)
{
    if (!shape || shape->size == 0) return cumo_array_new(j->call, dtype, shape);
    int64_t kept = 0;
    for (int64_t i = 0; i < j->count; i++) {
        if (j->arrays[i]->layout->size > 0) j->arrays[kept++] = j->arrays[i];
    }
    j->count = kept;

    /* Arrays of one dtype are joined first and converted together. */
    j->dtype = j->arrays[0]->dtype;
    for (int64_t i = 1; i < j->count; i++) j->dtype = j->arrays[i]->dtype == j->arrays[0]->dtype ? j->dtype : dtype;

    cumo_job_output out;
    j->segments = cumo_scratch(j->call, (size_t)j->count * sizeof(cumo_segment));
    if (!j->segments || !prepare_arrays(j, shape->size)) return NULL;
    cumo_join job = {j->dtype, j->rows, shape->size / j->rows, j->count, place_segments(j), NULL};
    cumo_dtype written = j->dtype == CUMO_BIT && j->place != CUMO_HOST ? CUMO_UINT8 : j->dtype;
    if (!job.segments || !cumo_job_output_start(j->call, written, shape, j->place, &out)) return NULL;
    job.result = out.address;
    if (!cumo_backend_for_launch(j->place)->join(j->call, j->place, &job)) return NULL;
    return cumo_as_dense(j->call, cumo_job_output_finish(&out, j->place), dtype);
}

cumo_array *
cumo_join_flat(cumo_call *call, cumo_array **arrays, int64_t count, const cumo_shape *shape, cumo_dtype dtype)
{
    cumo_layout *layout = cumo_layout_dense(call, shape, 0);
    int64_t size = 0;
    for (int64_t i = 0; i < count; i++) size += arrays[i]->layout->size;
    if (layout && layout->size != size)
        return cumo_fail_null(call, CUMO_ERROR_RUNTIME, "an array changed size while it was read");
    return join(&(joiner){.call = call, .arrays = arrays, .count = count, .rows = 1, .inner_rank = CUMO_MAX_RANK},
                layout, dtype);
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
    return join(&j, cumo_layout_dense(call, &shape, 0), dtype);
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
    cumo_job_output out;
    cumo_segment whole = {.data = cumo_job_operand(call, cumo_as_dense(call, array, array->dtype), &place),
                          .stride = 1};
    if (!whole.data || !cumo_job_output_start(call, dtype, shape, place, &out)) return NULL;
    cumo_join job = {array->dtype, 1, array->layout->size, 1, upload_segments(call, place, &whole, 1), out.address};
    return job.segments && cumo_backend_for_launch(place)->join(call, place, &job) ? cumo_job_output_finish(&out, place)
                                                                                   : NULL;
}
