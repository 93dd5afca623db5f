#include <string.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/kernels/patch.h"

/* Each task takes a range of the result's elements, however the segments divide it. */
#define TASK_ELEMENTS 262144

static void
copy_run(const cumo_join *join, const cumo_segment *segment, int64_t position, int64_t count, char *target)
{
    size_t size = cumo_dtype_size(join->dtype);
    if (join->dtype != CUMO_BIT && segment->stride == 1) {
        memcpy(target, (const char *)segment->data + (size_t)position * size, (size_t)count * size);
        return;
    }
    cumo_patch run = {.start = position, .across.stride = segment->stride, .rows = 1, .columns = (int)count};
    cumo_patch_gather(&run, join->dtype, segment->data, target);
}

static void
join_task(void *argument, int64_t task, int worker)
{
    const cumo_join *join = argument;
    int64_t at = task * TASK_ELEMENTS;
    int64_t end = cumo_min(at + TASK_ELEMENTS, join->rows * join->length);
    for (int64_t which = 0, count; at < end; at += count) {
        int64_t column = at % join->length;
        if (column == 0) which = 0;
        while (which + 1 < join->segment_count && join->segments[which + 1].start <= column) which++;
        const cumo_segment *segment = &join->segments[which];
        count = cumo_min(end - at, (which + 1 < join->segment_count ? segment[1].start : join->length) - column);
        int64_t position =
            segment->offset + at / join->length * segment->row_stride + (column - segment->start) * segment->stride;
        copy_run(join, segment, position, count, (char *)join->result + (size_t)at * cumo_dtype_size(join->dtype));
    }
}

bool
cumo_cpu_join(cumo_call *call, int place, const cumo_join *join)
{
    int64_t size = join->rows * join->length;
    return cumo_cpu_try_tasks(call, join_task, (void *)join, cumo_ceil_div(size, TASK_ELEMENTS), size);
}
