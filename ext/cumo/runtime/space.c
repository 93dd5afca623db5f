#include "runtime/space.h"

#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/overlap.h"
#include "memory/storage.h"

#define FAR_STRIDE 16

/* Axes of extent 1 matter only for an index table's single entry, and go outermost. */
static int64_t
spacing(const cumo_space *space, int axis)
{
    if (space->shape->axes[axis].extent == 1) return INT64_MAX;
    return llabs(cumo_layout_broadcast_axis(space->guide, space->shape->rank, axis).stride);
}

static void
sort_axes(const cumo_space *space, int *order)
{
    for (int axis = 0; axis < space->shape->rank; axis++) {
        int at = axis;
        for (; at > 0 && spacing(space, order[at - 1]) < spacing(space, axis); at--) order[at] = order[at - 1];
        order[at] = axis;
    }
}

static bool
find_step(cumo_call *call, const cumo_space *space, int pattern, int axis, cumo_step *step)
{
    cumo_axis own = cumo_layout_broadcast_axis(space->patterns[pattern], space->shape->rank, axis);
    *step = (cumo_step){.stride = own.stride};
    if (!own.index) return true;
    const int64_t *entries = cumo_storage_read(call, own.index->table, space->place);
    if (!entries) return false;
    step->table = entries + own.index->start;
    step->table_step = own.extent == 1 ? 0 : own.index->step;
    return true;
}

static bool
append_axis(cumo_call *call, const cumo_space *space, int axis, int group_start, cumo_program *program)
{
    int last = program->rank - 1;
    int64_t extent = space->shape->axes[axis].extent;
    bool merges = last >= group_start;
    bool has_table = false;
    for (int p = 0; p < program->pattern_count; p++) {
        cumo_step *steps = program->patterns[p];
        if (!find_step(call, space, p, axis, &steps[last + 1])) return false;
        has_table |= steps[last + 1].table != NULL;
        merges = merges && !has_table && !steps[last].table && steps[last].stride == steps[last + 1].stride * extent;
    }
    if (extent == 1 && !has_table) return true;
    if (merges) {
        program->extents[last] *= extent;
        for (int p = 0; p < program->pattern_count; p++) program->patterns[p][last] = program->patterns[p][last + 1];
    } else {
        program->extents[program->rank++] = extent;
    }
    return true;
}

static bool
append_group(cumo_call *call, const cumo_space *space, const int *order, bool reduced, cumo_program *program)
{
    int start = program->rank;
    for (int i = 0; i < space->shape->rank; i++) {
        bool belongs = (space->reduced >> order[i] & 1) == reduced;
        if (belongs && !append_axis(call, space, order[i], start, program)) return false;
    }
    if (program->rank > start) return true;

    /* A stride of 1 lets a lone element share the kernel of contiguous data. */
    for (int p = 0; p < program->pattern_count; p++) program->patterns[p][start] = (cumo_step){.stride = 1};
    program->extents[program->rank++] = 1;
    return true;
}

static void
find_reduction_order(const cumo_space *space, const int *order, cumo_program *program)
{
    bool innermost = true;
    program->order.kept_size = program->order.inner_kept = 1;
    int64_t nearest = space->shape->rank > 0 ? spacing(space, order[space->shape->rank - 1]) : INT64_MAX;
    program->order.inner_stride = nearest == INT64_MAX ? 1 : cumo_min(nearest, FAR_STRIDE);
    for (int i = space->shape->rank - 1; i >= 0; i--) {
        int64_t extent = space->shape->axes[order[i]].extent;
        if (space->reduced >> order[i] & 1) {
            innermost = innermost && extent == 1;
        } else {
            program->order.kept_size *= extent;
            if (innermost) program->order.inner_kept *= extent;
        }
    }
}

static int64_t
find_reach(const cumo_space *space, const cumo_program *program)
{
    int64_t reach = 0;
    for (int i = 0; i < program->access_count; i++) {
        cumo_span span = cumo_layout_span(space->patterns[program->accesses[i].pattern]);
        int64_t own = program->accesses[i].offset + (span.high - span.low);
        if (own > reach) reach = own;
    }
    return reach;
}

static bool
is_joint(const cumo_layout *layout)
{
    for (int i = 0; i < layout->rank; i++) {
        if (layout->axes[i].index) return layout->axes[i].index->joint;
    }
    return false;
}

bool
cumo_space_lay_out(cumo_call *call, const cumo_space *space, cumo_program *program)
{
    int order[CUMO_MAX_RANK] = {0};
    sort_axes(space, order);
    program->size = space->shape->size;
    for (int i = 0; i < program->pattern_count; i++)
        program->joint_patterns |= (unsigned)is_joint(space->patterns[i]) << i;
    program->reach = find_reach(space, program);
    if (!append_group(call, space, order, false, program)) return false;
    program->kept_rank = program->rank;
    if (!cumo_program_reduces(program)) return true;
    find_reduction_order(space, order, program);
    return append_group(call, space, order, true, program);
}
