#include "backend/cuda/kernels/plan.h"

#include <string.h>

#include "backend/cuda/kernels/planner.h"

#define NARROW_INDEX_LIMIT (INT32_MAX - (1 << 26)) /* Leaves room for threads that step past the end. */

static void
note_stores(cumo_planner *p, const cumo_code *code)
{
    for (int i = 0; i < code->length; i++) {
        if (code->instructions[i].op == CUMO_OP_STORE) p->stores[code->instructions[i].slot] = true;
    }
}

static void
describe_program(const cumo_program *program, cumo_kernel_form *form)
{
    form->wide = program->size > NARROW_INDEX_LIMIT || program->reach > NARROW_INDEX_LIMIT;
    form->joint = (uint16_t)program->joint_patterns;
    form->rank = (uint8_t)program->rank;
    form->kept_rank = (uint8_t)program->kept_rank;
    form->vector_axis = (uint8_t)(program->rank - 1);
    form->width = form->unroll = form->run = form->band = form->band_columns = 1;
    form->pattern_count = (uint8_t)program->pattern_count;
    form->access_count = (uint8_t)program->access_count;
    form->scalar_count = (uint8_t)program->scalar_count;
    form->yield_count = (uint8_t)program->map.yield_count;
    for (int i = 0; i < program->map.yield_count; i++) form->identities[i] = (uint8_t)program->identities[i];
    for (int i = 0; i < program->access_count; i++) form->patterns[i] = (uint8_t)program->accesses[i].pattern;
    for (int i = 0; i < program->scalar_count; i++) form->scalar_dtypes[i] = program->scalars[i].dtype;
}

void
cumo_plan_band(cumo_planner *p, int axis, int band)
{
    cumo_launch_header *header = &p->plan->header;
    p->form->band = (uint8_t)band;
    p->form->band_axis = (uint8_t)axis;
    header->rows = p->program->extents[axis];
    header->size = header->size / header->rows * cumo_ceil_div(header->rows, band);
}

static void
describe_patterns(const cumo_program *program, cumo_launch_plan *plan)
{
    for (int i = 0; i < program->pattern_count; i++) {
        for (int axis = 0; axis < program->rank; axis++) {
            const cumo_step *step = &program->patterns[i][plan->axes[axis]];
            int bit = program->rank - 1 - axis;
            plan->form.tables[i] |= (uint64_t)(step->table != NULL) << axis;
            if (bit >= CUMO_KNOWN_AXES) continue;
            plan->form.zero_strides[i] |= (step->stride == 0) << bit;
            plan->form.unit_strides[i] |= (step->stride == 1) << bit;
        }
    }
}

void
cumo_plan_points(cumo_planner *p, cumo_launch_plan *plan, const cumo_program *program, int64_t block_points,
                 int multiprocessors)
{
    memset(plan, 0, sizeof *plan);
    plan->program = program;
    plan->header.block_points = block_points;
    *p = (cumo_planner){.program = program, .plan = plan, .form = &plan->form};
    plan->splits = 1;
    for (int axis = 0; axis < program->rank; axis++) plan->axes[axis] = (uint8_t)axis;
    describe_program(program, &plan->form);
    note_stores(p, &program->map);
    note_stores(p, &program->finish);
    if (cumo_program_reduces(program)) {
        cumo_plan_reduction(p, multiprocessors);
    } else if (!cumo_plan_tiles(p) && (block_points > 0 || !cumo_plan_stencil(p))) {
        cumo_plan_elementwise(p);
    }
    describe_patterns(program, plan);
}

void
cumo_plan_program(cumo_launch_plan *plan, const cumo_program *program, int multiprocessors)
{
    cumo_planner p;
    cumo_plan_points(&p, plan, program, 0, multiprocessors);
}

/* Granlund and Montgomery's division by an invariant integer. */
static cumo_launch_axis
divide_by(uint64_t divisor, bool wide)
{
    uint64_t shift = divisor > 1 ? 64 - (uint64_t)__builtin_clzll(divisor - 1) : 0;
    uint64_t excess = ((uint64_t)1 << shift) - divisor;
    uint64_t magic = wide ? (uint64_t)(((__uint128_t)excess << 64) / divisor) : (excess << 32) / divisor;
    return (cumo_launch_axis){divisor, magic + 1, shift};
}

static uint64_t *
append(uint64_t *words, const void *part, size_t bytes)
{
    memcpy(words, part, bytes);
    return words + bytes / sizeof *words;
}

uint64_t *
cumo_plan_pack(const cumo_launch_plan *plan, uint64_t *words)
{
    const cumo_program *program = plan->program;
    const cumo_kernel_form *form = &plan->form;
    words = append(words, &plan->header, sizeof plan->header);
    for (int axis = 0; axis < program->rank; axis++) {
        int64_t extent = program->extents[plan->axes[axis]];
        if (form->band > 1 && axis == form->band_axis) extent = cumo_ceil_div(extent, form->band);
        if ((form->strategy == CUMO_STENCIL || form->band_columns > 1) && axis == program->kept_rank - 1)
            extent = plan->header.columns;
        cumo_launch_axis packed = divide_by(extent, form->wide);
        words = append(words, &packed, sizeof packed);
    }
    for (int i = 0; i < program->pattern_count; i++) {
        for (int axis = 0; axis < program->rank; axis++)
            *words++ = (uint64_t)program->patterns[i][plan->axes[axis]].stride;
    }
    for (int i = 0; i < program->access_count; i++) {
        const cumo_access *access = &program->accesses[i];
        cumo_launch_access packed = {access->data, access->offset};
        if (access->data && access->dtype != CUMO_BIT)
            packed.data = (char *)access->data + cumo_dtype_bytes(access->dtype, access->offset);
        words = append(words, &packed, sizeof packed);
    }
    for (int i = 0; i < program->pattern_count; i++) {
        for (int axis = 0; axis < program->rank; axis++) {
            const cumo_step *step = &program->patterns[i][plan->axes[axis]];
            cumo_launch_table packed = {(const cumo_int64 *)step->table, step->table_step};
            if (step->table) words = append(words, &packed, sizeof packed);
        }
    }
    words = append(words, &(cumo_launch_table){0}, sizeof(cumo_launch_table));
    for (int i = 0; i < program->scalar_count; i++) {
        words = append(words, &program->scalars[i].as,
                       (size_t)cumo_scalar_words(program->scalars[i].dtype) * sizeof *words);
    }
    *words = 0;
    return words + 1;
}
