#include <limits.h>
#include <string.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/kernels/bits.h"
#include "backend/cpu/kernels/patch.h"

/* Each task takes a range of the result's elements, however the segments divide it. */
#define TASK_ELEMENTS 262144

/* Fewer bits than this go one by one. */
#define SHORT_RUN 16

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
copy_bits(const cumo_segment *segment, int64_t position, int64_t count, uint8_t *target, int64_t at)
{
    if (segment->stride != 1 || count < SHORT_RUN) {
        for (int64_t i = 0; i < count; i++)
            cumo_bit_put(target, at + i, cumo_bit_at(segment->data, position + i * segment->stride));
        return;
    }
    cumo_bit_words words;
    for (int64_t done = 0; done < count; done += CUMO_RUN_BITS) {
        int length = (int)cumo_min(count - done, CUMO_RUN_BITS);
        cumo_bits_read(segment->data, position + done, length, words);
        cumo_bits_write(target, at + done, length, words);
    }
}

static inline void
join_range(const cumo_join *join, int64_t task, bool packs)
{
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
        if (packs) {
            copy_bits(segment, position, count, join->result, at);
        } else {
            copy_run(join, segment, position, count, (char *)join->result + (size_t)at * cumo_dtype_size(join->dtype));
        }
    }
}

static void
join_task(void *join, int64_t task, int worker)
{
    join_range(join, task, false);
}

static void
join_bits_task(void *join, int64_t task, int worker)
{
    join_range(join, task, true);
}

bool
cumo_cpu_join(cumo_call *call, int place, const cumo_join *join)
{
    int64_t size = join->rows * join->length;
    int64_t tasks = cumo_ceil_div(size, TASK_ELEMENTS);
    if (join->dtype != CUMO_BIT || place != CUMO_HOST)
        return cumo_cpu_try_tasks(call, join_task, (void *)join, tasks, size);
    ((uint32_t *)join->result)[(size - 1) / 32] = 0; /* The spare bits. */
    return cumo_cpu_try_tasks(call, join_bits_task, (void *)join, tasks, size / CHAR_BIT);
}
