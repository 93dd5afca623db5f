/* Plans phases that hold their rows in registers, and what one phase hands to another. */
#include <string.h>

#include "backend/cuda/kernels/planner.h"

#define MOST_POINTS 64         /* Of a row, for each thread. */
#define MOST_INSTRUCTIONS 1024 /* For all of those points. More would be slow to compile. */
#define MOST_BYTES 512         /* Likewise: half of its registers. */
#define FEW_BLOCKS 1024
#define FEW_BYTES 64 /* With no more, enough blocks fit beside each other to keep the memory busy. */
#define POINTS_AHEAD (1 << 18)
#define STEPS_AT_ONCE 4 /* As in device/held_rows.cuh. */

/* How many of the program's leading axes count its rows, or -1. */
static int
count_row_axes(const cumo_program *program, int64_t rows)
{
    if (cumo_program_reduces(program)) return program->kept_rank;
    int count = 0;
    int64_t product = 1;
    while (count < program->rank && product < rows) product *= program->extents[count++];
    return product == rows ? count : -1;
}

/* The lanes of a short row would each store a part of a sector, where a plain phase stores whole ones. */
static bool
stores_well(const cumo_planner *p, const cumo_launch_plan *leader, int64_t length)
{
    for (int i = 0; length > 1 && leader->blocks > FEW_BLOCKS && i < p->program->access_count; i++) {
        if (!p->stores[i]) continue;
        if (p->form->width > 1 && p->form->moves[i] != CUMO_MOVE_VECTOR) return false;
        if (leader->header.lanes * p->form->width * cumo_access_bytes(&p->program->accesses[i]) < CUMO_SECTOR_BYTES)
            return false;
    }
    return true;
}

/* What a thread has in registers for each lane of its vectors. An elementwise phase loads a few steps at a time. */
static int64_t
live_bytes(const cumo_planner *p, int64_t steps)
{
    const cumo_program *program = p->program;
    int64_t bytes = 0;
    for (int i = 0; i < program->access_count; i++) {
        if (cumo_step_of(program, i, program->rank - 1)->stride == 0) continue;
        int64_t at_once = p->stores[i] || cumo_program_reduces(program) ? steps : cumo_min(steps, STEPS_AT_ONCE);
        bytes += at_once * cumo_access_bytes(&program->accesses[i]);
    }
    return bytes;
}

bool
cumo_plan_held_rows(cumo_planner *p, const cumo_launch_plan *leader, int64_t rows)
{
    const cumo_program *program = p->program;
    bool reduces = cumo_program_reduces(program);
    int64_t length = program->size / rows;
    int run = reduces ? p->form->run : leader->form.run;
    if (!reduces && length % run != 0) run = 1;
    int64_t steps = cumo_ceil_div(length, leader->header.lanes * run);
    if (steps > 4) steps += steps % 2; /* So that fewer lengths need a kernel of their own. */
    int row_axes = count_row_axes(program, rows);
    if (row_axes < 0 || length % run != 0 || steps * run > MOST_POINTS ||
        steps * run * cumo_plan_code_size(&program->map) > MOST_INSTRUCTIONS || run * live_bytes(p, steps) > MOST_BYTES)
        return false;

    if (!reduces) {
        cumo_kernel_form plain = *p->form;
        p->form->dense = 0;
        p->form->kept_rank = (uint8_t)row_axes;
        p->form->run = (uint8_t)run;
        cumo_plan_moves(p, run);
        if (!stores_well(p, leader, length)) {
            *p->form = plain;
            return false;
        }
        p->plan->header = (cumo_launch_header){.size = rows, .reduced = length, .lanes = leader->header.lanes};
    }
    p->form->strategy = CUMO_HELD_ROWS;
    p->form->unroll = (uint8_t)steps;
    p->form->has_full_passes = false;
    p->form->prefetches = leader->blocks > FEW_BLOCKS && steps * run * leader->program->order.element_size > FEW_BYTES;
    p->plan->header.rows_ahead = cumo_ceil_div(POINTS_AHEAD, length);
    return true;
}

/* How an access moves through a range of axes, with those merged that can be. */
typedef struct {
    int rank;
    int64_t extents[CUMO_PROGRAM_RANK];
    cumo_step steps[CUMO_PROGRAM_RANK];
} walk;

static void
find_walk(const cumo_planner *p, int access, bool in_row, walk *w)
{
    const cumo_program *program = p->program;
    w->rank = 0;
    for (int axis = in_row ? p->form->kept_rank : 0; axis < (in_row ? program->rank : p->form->kept_rank); axis++) {
        cumo_step step = *cumo_step_of(program, access, axis);
        int64_t extent = program->extents[axis];
        int last = w->rank - 1;
        if (!step.table && extent == 1) continue;
        if (!step.table) step.table_step = 0;
        if (last >= 0 && !step.table && !w->steps[last].table && w->steps[last].stride == step.stride * extent)
            extent *= w->extents[--w->rank];
        w->extents[w->rank] = extent;
        w->steps[w->rank++] = step;
    }
}

static bool
walks_alike(const cumo_planner *a, int one, const cumo_planner *b, int other, bool in_row)
{
    walk first;
    walk second;
    find_walk(a, one, in_row, &first);
    find_walk(b, other, in_row, &second);
    return first.rank == second.rank &&
           memcmp(first.extents, second.extents, (size_t)first.rank * sizeof(int64_t)) == 0 &&
           memcmp(first.steps, second.steps, (size_t)first.rank * sizeof(cumo_step)) == 0;
}

static bool
is_result(const cumo_planner *p, int access)
{
    const cumo_code *finish = &p->program->finish;
    if (!cumo_program_reduces(p->program)) return p->stores[access] && p->plan->header.reduced == 1;
    for (const cumo_instruction *i = finish->instructions; i < finish->instructions + finish->length; i++) {
        if (i->op == CUMO_OP_STORE && i->slot == access) return true;
    }
    return false;
}

/* How the load can come from the earlier phase's access to the same memory. CUMO_MOVE_EACH if it cannot. */
static cumo_move
handover(const cumo_planner *p, int load, const cumo_planner *giver, int access)
{
    const cumo_access *own = &p->program->accesses[load];
    const cumo_access *other = &giver->program->accesses[access];
    if (p->stores[load] || p->form->strategy != CUMO_HELD_ROWS || giver->form->strategy != CUMO_HELD_ROWS ||
        own->dtype != other->dtype || own->offset != other->offset || p->form->joint || giver->form->joint ||
        !walks_alike(p, load, giver, access, false))
        return CUMO_MOVE_EACH;
    if (is_result(giver, access)) {
        walk w;
        find_walk(p, load, true, &w);
        return w.rank == 0 || (w.rank == 1 && w.steps[0].stride == 0) ? CUMO_MOVE_RESULT : CUMO_MOVE_EACH;
    }
    bool is_same = giver->form->moves[access] != CUMO_MOVE_RESULT && p->form->run == giver->form->run &&
                   walks_alike(p, load, giver, access, true);
    return is_same ? CUMO_MOVE_HELD : CUMO_MOVE_EACH;
}

/* Looks back from the last phase, as far as the latest store to the access's memory. */
static void
find_giver(cumo_planner *phases, int last, int access)
{
    cumo_planner *p = &phases[last];
    bool is_stored = false;
    for (int phase = last - 1; phase >= 0 && !is_stored; phase--) {
        const cumo_planner *giver = &phases[phase];
        for (int i = 0; i < giver->program->access_count; i++)
            is_stored |= giver->stores[i] && giver->program->accesses[i].data == p->program->accesses[access].data;
        for (int i = 0; i < giver->program->access_count; i++) {
            if (giver->program->accesses[i].data != p->program->accesses[access].data) continue;
            p->form->waits |= p->stores[access];
            cumo_move move = giver->stores[i] == is_stored ? handover(p, access, giver, i) : CUMO_MOVE_EACH;
            if (move == CUMO_MOVE_EACH) continue;
            p->form->moves[access] = move;
            p->form->bases[access] = (uint8_t)i;
            p->form->shifts[access] = (int8_t)(phase - last);
            return;
        }
    }
    p->form->waits |= is_stored;
}

void
cumo_plan_handover(cumo_planner *phases, int count)
{
    const cumo_program *program = phases[count - 1].program;
    for (int i = 0; i < program->access_count; i++) {
        if (program->accesses[i].data) find_giver(phases, count - 1, i);
    }
}
