/* Plans elementwise kernels whose neighbouring points share loads: shifted views of one array, or broadcast ones. */
#include <math.h>
#include <stdlib.h>

#include "backend/cuda/kernels/planner.h"

#define FURTHEST_ROW 8
#define FURTHEST_COLUMN 64
#define WIDEST 4
#define FEWEST_SAVED_LOADS 2
#define FEWEST_POINTS (1 << 20) /* With fewer, the threads would not fill a card. */
#define BAND_ROWS 4
#define SHORT_CODE 40    /* Instructions. A band of such code, if one column wide, has twice the rows, */
#define LONGEST_CODE 160 /* and longer code than this would be slow to compile. */

/* Where each load lies from its base: the first load of the same array that is near. That may be itself. */
typedef struct {
    uint8_t bases[CUMO_MAX_ACCESSES];
    int8_t rows[CUMO_MAX_ACCESSES], columns[CUMO_MAX_ACCESSES];
} neighbours;

static bool
is_array_load(const cumo_planner *p, int access)
{
    return !p->stores[access] && cumo_access_bytes(&p->program->accesses[access]) > 0;
}

/* From one row to the next, or 0 if a band's rows cannot share this load by shifts. */
static int64_t
row_pitch(const cumo_program *program, int access)
{
    if (program->rank < 2 || program->extents[program->rank - 2] < 4 * (int64_t)BAND_ROWS) return 0;
    const cumo_step *down = cumo_step_of(program, access, program->rank - 2);
    return down->table ? 0 : down->stride;
}

/* A broadcast that is contiguous is cheap enough as a vector. */
static bool
is_scattered_in_each_row(const cumo_planner *p, int access)
{
    const cumo_program *program = p->program;
    const cumo_step *across = cumo_step_of(program, access, program->rank - 1);
    return is_array_load(p, access) && (across->table || llabs(across->stride) > 1) && program->rank > 1 &&
           program->extents[program->rank - 2] >= 4 * (int64_t)BAND_ROWS &&
           cumo_step_of(program, access, program->rank - 2)->stride == 0;
}

/* Shifts are part of the source, so a load joins only one that it overlaps. Other distances need no new kernel. */
static void
find_base(const cumo_planner *p, int access, neighbours *n)
{
    const cumo_access *own = &p->program->accesses[access];
    int64_t pitch = row_pitch(p->program, access);
    n->bases[access] = (uint8_t)access;
    for (int i = 0; i < access && is_array_load(p, access); i++) {
        const cumo_access *other = &p->program->accesses[i];
        if (p->stores[i] || other->data != own->data || other->dtype != own->dtype || other->pattern != own->pattern)
            continue;
        int64_t distance = own->offset - other->offset;
        int64_t rows = pitch ? llround((double)distance / (double)pitch) : 0;
        int64_t columns = distance - rows * pitch;
        if (llabs(columns) > WIDEST || llabs(rows + n->rows[i]) > FURTHEST_ROW ||
            llabs(columns + n->columns[i]) > FURTHEST_COLUMN)
            continue;
        n->bases[access] = n->bases[i];
        n->rows[access] = (int8_t)(rows + n->rows[i]);
        n->columns[access] = (int8_t)(columns + n->columns[i]);
        return;
    }
}

/* Whether every array is contiguous along the rows or broadcast, with all its rows aligned alike, and all the stores
 * are in line with each other. */
static bool
allows_width(const cumo_planner *p, int width, int64_t store_offset)
{
    const cumo_program *program = p->program;
    for (int i = 0; i < program->access_count; i++) {
        const cumo_access *access = &program->accesses[i];
        const cumo_step *across = cumo_step_of(program, i, program->rank - 1);
        if (cumo_access_bytes(access) == 0 || across->stride == 0) continue;
        if (across->stride != 1 || across->table || cumo_access_bytes(access) * width > CUMO_VECTOR_BYTES ||
            (uintptr_t)access->data % CUMO_VECTOR_BYTES != 0 ||
            (p->stores[i] && (access->offset - store_offset) % width != 0))
            return false;
        for (int axis = 0; axis < program->rank - 1; axis++) {
            if (cumo_step_of(program, i, axis)->stride % width != 0) return false;
        }
    }
    return true;
}

static void
plan_loads(cumo_planner *p, const neighbours *n)
{
    cumo_kernel_form *form = p->form;
    for (int i = 0; i < p->program->access_count; i++) {
        int base = n->bases[i];
        bool is_contiguous = cumo_step_of(p->program, i, p->program->rank - 1)->stride == 1;
        bool is_misaligned = is_array_load(p, i) && form->moves[i] != CUMO_MOVE_VECTOR;
        if (form->width > 1 ? !is_contiguous || (base == i && !is_misaligned) : base == i) continue;
        form->moves[i] = form->moves[base] = CUMO_MOVE_SHARED;
        form->bases[i] = form->bases[base] = (uint8_t)base;
        form->shifts[i] = n->rows[i];
        form->column_shifts[i] = n->columns[i];
        form->phases[base] = (uint8_t)((p->program->accesses[base].offset + form->head) % form->width);
    }
}

static void
plan_threads(cumo_planner *p, int band)
{
    const cumo_program *program = p->program;
    cumo_launch_header *header = &p->plan->header;
    int64_t length = program->extents[program->rank - 1];
    header->columns = (length - p->form->head) / p->form->width;
    header->edge_columns = length - header->columns * p->form->width;
    p->form->has_tail = header->edge_columns > 0;
    header->size = program->size / length;
    if (band > 1) cumo_plan_band(p, program->rank - 2, band);
    header->edge_points = header->size * band * header->edge_columns;
    header->size *= header->columns;
    header->full_blocks = cumo_ceil_div(header->size, CUMO_BLOCK_THREADS);
    p->plan->blocks = header->full_blocks + cumo_ceil_div(header->edge_points, CUMO_BLOCK_THREADS);
}

bool
cumo_plan_stencil(cumo_planner *p)
{
    const cumo_program *program = p->program;
    if (program->size < FEWEST_POINTS || program->extents[program->rank - 1] < CUMO_WARP ||
        program->map.length > LONGEST_CODE)
        return false;
    neighbours n = {0};
    int saved = 0;
    bool shares_rows = false;
    int64_t store_offset = 0;
    for (int i = 0; i < program->access_count; i++) {
        if (p->stores[i] && program->accesses[i].dtype == CUMO_BIT) return false;
        if (p->stores[i]) store_offset = program->accesses[i].offset;
        find_base(p, i, &n);
        saved += n.bases[i] != i || is_scattered_in_each_row(p, i);
        shares_rows |= n.rows[i] != 0 || is_scattered_in_each_row(p, i);
    }
    if (saved < FEWEST_SAVED_LOADS) return false;
    int width = WIDEST;
    while (width > 1 && !allows_width(p, width, store_offset)) width /= 2;
    if (width == 1 && !shares_rows) return false;

    p->form->strategy = CUMO_STENCIL;
    p->form->head = (uint8_t)((width - store_offset % width) % width);
    cumo_plan_moves(p, width);
    plan_loads(p, &n);
    int band = program->map.length <= SHORT_CODE && width == 1 ? 2 * BAND_ROWS : BAND_ROWS;
    plan_threads(p, shares_rows ? band : 1);
    return true;
}
