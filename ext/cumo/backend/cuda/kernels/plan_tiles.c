/* Plans elementwise kernels with transposed operands. A tile's columns count through the last axes,
 * along which the result is contiguous, and its rows through those along which such an operand is. */
#include <stdlib.h>

#include "backend/cuda/kernels/planner.h"

#define NEARBY_POINTS 16 /* Points this close share a warp, whose loads then use whole sectors anyway. */
#define LONG_SIDE 256    /* Rows and columns take in more axes until little of the last tile is wasted. */
#define TILE_BYTES 16384
#define STAGED_BYTES_LIMIT 24 /* Of one point's staged operands, so that the smallest tiles fit in 48 KiB. */
#define FEWEST_CELLS 1024
#define MOST_CELLS 4096
#define CELLS_AT_ONCE 4

static int64_t
spacing(const cumo_program *program, int access, int axis)
{
    const cumo_step *step = cumo_step_of(program, access, axis);
    return step->table || step->stride == 0 || program->extents[axis] == 1 ? INT64_MAX : llabs(step->stride);
}

/* Of the axes before `end` that are not taken, the one along which the access is closest packed; or -1. */
static int
closest_axis(const cumo_program *program, int access, int end, uint64_t taken)
{
    int closest = -1;
    for (int axis = 0; axis < end; axis++) {
        if (taken >> axis & 1 || spacing(program, access, axis) == INT64_MAX) continue;
        if (closest < 0 || spacing(program, access, axis) <= spacing(program, access, closest)) closest = axis;
    }
    return closest;
}

/* The axis along which a load's neighbours in memory are far apart in the kernel's order; or -1. */
static int
transposed_axis(const cumo_planner *p, int access)
{
    const cumo_program *program = p->program;
    int bytes = cumo_access_bytes(&program->accesses[access]);
    const cumo_step *last = cumo_step_of(program, access, program->rank - 1);
    int axis = closest_axis(program, access, program->rank, 0);
    if (p->stores[access] || bytes == 0 || axis < 0 || spacing(program, access, axis) >= llabs(last->stride)) return -1;

    int64_t points_apart = 1;
    for (int inner = axis + 1; inner < program->rank; inner++) points_apart *= program->extents[inner];
    return spacing(program, access, axis) * bytes < CUMO_SECTOR_BYTES && points_apart >= NEARBY_POINTS ? axis : -1;
}

/* Puts the row axes, in the order of the access's memory, just before the column axes. */
static void
group_axes(cumo_planner *p, int access, int transposed)
{
    const cumo_program *program = p->program;
    cumo_launch_plan *plan = p->plan;
    int next = program->rank;
    plan->header.rows = plan->header.columns = 1;
    while (next - 1 > transposed && plan->header.columns < LONG_SIDE) plan->header.columns *= program->extents[--next];
    p->form->column_axis = (uint8_t)next;

    uint64_t taken = 0;
    for (int axis = transposed; axis >= 0 && plan->header.rows < LONG_SIDE;
         axis = closest_axis(program, access, p->form->column_axis, taken)) {
        taken |= (uint64_t)1 << axis;
        plan->axes[--next] = (uint8_t)axis;
        plan->header.rows *= program->extents[axis];
    }
    p->form->row_axis = (uint8_t)next;
    for (int axis = p->form->column_axis - 1; axis >= 0; axis--) {
        if (!(taken >> axis & 1)) plan->axes[--next] = (uint8_t)axis;
    }
}

/* Rows are the longer side, since a sector written in part costs more than one read in part. Short sides stretch the
 * other. */
static void
shape_tiles(cumo_planner *p, int staged_bytes)
{
    cumo_launch_plan *plan = p->plan;
    int64_t cells = TILE_BYTES / cumo_power_of_two_from(staged_bytes);
    cells = cumo_max(FEWEST_CELLS, cumo_min(cells, MOST_CELLS));
    int64_t columns = cumo_min(cells / CUMO_WARP, cumo_power_of_two_from(plan->header.columns));
    int64_t rows = cumo_min(cells / columns, cumo_power_of_two_from(plan->header.rows));
    p->form->tile_rows = (uint16_t)rows;
    p->form->tile_columns = (uint16_t)(cells / rows);
    plan->blocks = p->program->size / (plan->header.rows * plan->header.columns) *
                   cumo_ceil_div(plan->header.rows, rows) * cumo_ceil_div(plan->header.columns, cells / rows);
}

bool
cumo_plan_tiles(cumo_planner *p)
{
    const cumo_program *program = p->program;
    int leader = -1;
    int shared_axis = -1;
    int staged_bytes = 0;
    if (program->rank == 1) return false;
    for (int i = 0; i < program->access_count; i++) {
        if (p->stores[i] && program->accesses[i].dtype == CUMO_BIT) return false;
    }
    for (int i = 0; i < program->access_count; i++) {
        int axis = transposed_axis(p, i);
        int bytes = cumo_access_bytes(&program->accesses[i]);
        if (axis < 0 || (leader >= 0 && axis != shared_axis) || staged_bytes + bytes > STAGED_BYTES_LIMIT) continue;
        if (leader < 0) leader = i;
        shared_axis = axis;
        staged_bytes += bytes;
        p->form->moves[i] = CUMO_MOVE_TILED;
    }
    if (leader < 0) return false;

    p->form->strategy = CUMO_TILED;
    p->form->unroll = (uint8_t)cumo_plan_unroll(p, CELLS_AT_ONCE);
    group_axes(p, leader, shared_axis);
    shape_tiles(p, staged_bytes);
    return true;
}
