/* Plans elementwise kernels whose rows share loads: shifted views of one array, or broadcast ones. */
#include <stdlib.h>

#include "backend/cuda/kernels/planner.h"

#define FURTHEST_SHIFT 8
#define FEWEST_SAVED_LOADS 2
#define FEWEST_POINTS (1 << 20) /* With fewer, the threads would not fill a card. */
#define BAND_ROWS 4
#define SHORT_CODE 40    /* Instructions. A band of such code has twice the rows, */
#define LONGEST_CODE 160 /* and longer code than this would be slow to compile. */

static bool
can_share(const cumo_planner *p, int access)
{
    const cumo_step *down = cumo_step_of(p->program, access, p->program->rank - 2);
    return !p->stores[access] && cumo_access_bytes(&p->program->accesses[access]) > 0 && !down->table &&
           down->stride != 0;
}

/* A broadcast that is contiguous is cheap enough as a vector. */
static bool
is_scattered_in_each_row(const cumo_planner *p, int access)
{
    const cumo_step *across = cumo_step_of(p->program, access, p->program->rank - 1);
    return cumo_access_bytes(&p->program->accesses[access]) > 0 && (across->table || llabs(across->stride) > 1) &&
           cumo_step_of(p->program, access, p->program->rank - 2)->stride == 0;
}

/* The first load that is a few rows from this one, which may be itself. */
static int
find_base(const cumo_planner *p, int access, const uint8_t *bases, int8_t *shift)
{
    const cumo_access *own = &p->program->accesses[access];
    *shift = 0;
    for (int base = 0; base < access && can_share(p, access); base++) {
        const cumo_access *other = &p->program->accesses[base];
        if (bases[base] != base || p->stores[base] || other->data != own->data || other->dtype != own->dtype ||
            other->pattern != own->pattern)
            continue;
        lldiv_t rows =
            lldiv(own->offset - other->offset, cumo_step_of(p->program, access, p->program->rank - 2)->stride);
        if (rows.rem != 0 || llabs(rows.quot) > FURTHEST_SHIFT) continue;
        *shift = (int8_t)rows.quot;
        return base;
    }
    return access;
}

bool
cumo_plan_stencil(cumo_planner *p)
{
    const cumo_program *program = p->program;
    if (program->size < FEWEST_POINTS || program->rank < 2 || program->extents[program->rank - 1] < CUMO_WARP ||
        program->extents[program->rank - 2] < 4 * BAND_ROWS || program->map.length > LONGEST_CODE)
        return false;
    uint8_t bases[CUMO_MAX_ACCESSES];
    int8_t shifts[CUMO_MAX_ACCESSES];
    int saved = 0;
    for (int i = 0; i < program->access_count; i++) {
        if (p->stores[i] && program->accesses[i].dtype == CUMO_BIT) return false;
        bases[i] = (uint8_t)find_base(p, i, bases, &shifts[i]);
        saved += bases[i] != i || is_scattered_in_each_row(p, i);
    }
    if (saved < FEWEST_SAVED_LOADS) return false;

    for (int i = 0; i < program->access_count; i++) {
        if (bases[i] == i) continue;
        p->form->moves[i] = p->form->moves[bases[i]] = CUMO_MOVE_SHARED;
        p->form->bases[i] = p->form->bases[bases[i]] = bases[i];
        p->form->shifts[i] = shifts[i];
    }
    cumo_launch_plan *plan = p->plan;
    p->form->strategy = CUMO_STENCIL;
    plan->header.size = program->size;
    cumo_plan_band(p, program->rank - 2, program->map.length <= SHORT_CODE ? 2 * BAND_ROWS : BAND_ROWS);
    plan->blocks = cumo_ceil_div(plan->header.size, CUMO_BLOCK_THREADS);
    return true;
}
