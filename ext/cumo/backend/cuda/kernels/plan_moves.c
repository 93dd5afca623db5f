/* How a thread moves its elements, and the plan of elementwise kernels, which is little else. */
#include <stdlib.h>

#include "backend/cuda/kernels/planner.h"

#define WORD_BYTES 4
#define MOST_UNROLLED 16
#define UNROLLED_INSTRUCTIONS 160
#define SHORT_FUNCTION 4 /* What exp counts as, in instructions, */
#define LONG_FUNCTION 24 /* and sin. */
#define MOST_SCATTERED_LOADS 2
#define WIDEST_STEP 2
#define PHASE_VECTORS 4 /* That a thread loads at once, where it loops. */

static bool
is_dense(const cumo_planner *p, int access)
{
    return p->form->dense >> p->program->accesses[access].pattern & 1;
}

/* Whether the access gives the positions of random numbers of which several come from one block of bits. */
static bool
is_drawn(const cumo_planner *p, int access)
{
    const cumo_code *map = &p->program->map;
    for (const cumo_instruction *i = map->instructions; i < map->instructions + map->length; i++) {
        if (i->op != CUMO_OP_UNIFORM && i->op != CUMO_OP_NORMAL) continue;
        const cumo_instruction *positions = &map->instructions[i->operands[0]];
        if (positions->op == CUMO_OP_POSITION && positions->slot == access) return true;
    }
    return false;
}

/* Whether every vector starts at a multiple of its own size, or at the access's phase past one. */
static bool
is_aligned(const cumo_planner *p, int access)
{
    const cumo_program *program = p->program;
    int width = p->form->width;
    if ((program->accesses[access].offset + p->form->head) % width != p->form->phases[access]) return false;
    for (int axis = 0; axis < program->rank && !is_dense(p, access); axis++) {
        const cumo_step *step = cumo_step_of(program, access, axis);
        bool moves = program->extents[axis] > 1 || step->table;
        if (axis != p->form->vector_axis && moves && step->stride % width != 0) return false;
    }
    return (uintptr_t)program->accesses[access].data % CUMO_VECTOR_BYTES == 0;
}

static cumo_move
choose_move(const cumo_planner *p, int number)
{
    const cumo_access *access = &p->program->accesses[number];
    const cumo_step *step = cumo_step_of(p->program, number, p->form->vector_axis);
    bool stores = p->stores[number];
    if (access->dtype == CUMO_BIT && stores)
        return access->whole && is_dense(p, number) ? CUMO_MOVE_PACKED : CUMO_MOVE_EACH;
    if (p->form->width == 1 || (p->form->straddles && !is_dense(p, number))) return CUMO_MOVE_EACH;
    if (!access->data && (step->stride != 1 || !is_aligned(p, number))) return CUMO_MOVE_EACH;
    if (step->stride == 0 && !stores) return CUMO_MOVE_UNIFORM;
    if (p->form->width & (p->form->width - 1)) return CUMO_MOVE_EACH;
    if (step->table || (step->stride != 1 && step->stride != -1)) return CUMO_MOVE_EACH;
    if (step->stride == 1 && is_aligned(p, number)) return CUMO_MOVE_VECTOR;

    int bytes = cumo_access_bytes(access);
    if (stores || bytes >= WORD_BYTES || bytes * p->form->width % WORD_BYTES != 0) return CUMO_MOVE_EACH;
    return step->stride == 1 ? CUMO_MOVE_SHIFTED : CUMO_MOVE_REVERSED;
}

void
cumo_plan_moves(cumo_planner *p, int width)
{
    const cumo_program *program = p->program;
    int first_axis = p->form->kept_rank % program->rank;
    p->form->width = (uint8_t)width;
    p->form->straddles = p->form->strategy != CUMO_STENCIL && p->form->vector_axis > first_axis &&
                         program->extents[p->form->vector_axis] % width != 0;
    for (int i = 0; i < program->access_count; i++) {
        bool has_phase = !program->accesses[i].data && is_drawn(p, i);
        p->form->phases[i] = has_phase ? (uint8_t)((program->accesses[i].offset + p->form->head) % width) : 0;
        p->form->moves[i] = choose_move(p, i);
    }
}

int
cumo_plan_code_size(const cumo_code *code)
{
    int size = 0;
    for (const cumo_instruction *i = code->instructions; i < code->instructions + code->length; i++) {
        bool is_short =
            i->op == CUMO_OP_SQRT || i->op == CUMO_OP_EXP || i->op == CUMO_OP_LOG || i->op == CUMO_OP_POW_INT;
        bool is_long = (i->op > CUMO_OP_SQRT && i->op <= CUMO_OP_LDEXP) || i->op == CUMO_OP_POW ||
                       i->op == CUMO_OP_MOD || (i->op >= CUMO_OP_UNIFORM && i->op < CUMO_OP_COUNT);
        size += is_long && !is_short ? LONG_FUNCTION : 1 + is_short * (SHORT_FUNCTION - 1);
    }
    return size;
}

int
cumo_plan_unroll(const cumo_planner *p, int64_t wanted)
{
    int unroll = (int)cumo_power_of_two_from(cumo_min(wanted, MOST_UNROLLED));
    while (unroll > 1 && unroll * p->form->width * p->program->map.length > UNROLLED_INSTRUCTIONS) unroll /= 2;
    return unroll;
}

/* A warp that takes a vector's elements one by one touches several times the cache lines for each of them. */
static bool
gains_from_vectors(const cumo_planner *p)
{
    int scattered_loads = 0;
    for (int i = 0; i < p->program->access_count; i++) {
        int bytes = cumo_access_bytes(&p->program->accesses[i]);
        if (p->form->moves[i] != CUMO_MOVE_EACH || bytes == 0) continue;
        if (p->stores[i] || llabs(cumo_step_of(p->program, i, p->form->vector_axis)->stride) > WIDEST_STEP)
            return false;
        scattered_loads += bytes >= WORD_BYTES;
    }
    return scattered_loads <= MOST_SCATTERED_LOADS;
}

/* When a draw starts inside a block of bits, each thread would compute two blocks. A kernel with nothing to load is
 * bound by that work, so its vectors start where the blocks do. */
static void
align_with_draw(cumo_planner *p)
{
    const cumo_program *program = p->program;
    int phase = 0;
    for (int i = 0; i < program->access_count; i++) {
        const cumo_access *access = &program->accesses[i];
        if (p->form->moves[i] != CUMO_MOVE_VECTOR || (access->data && !p->stores[i])) return;
        if (phase == 0) phase = p->form->phases[i];
    }
    if (phase == 0 || program->rank > 1) return;
    p->form->head = (uint8_t)(p->form->width - phase);
    cumo_plan_moves(p, p->form->width);
    for (int i = 0; i < program->access_count; i++) {
        if (p->stores[i]) p->form->moves[i] = CUMO_MOVE_PASSED;
    }
}

void
cumo_plan_elementwise(cumo_planner *p)
{
    const cumo_program *program = p->program;
    cumo_launch_plan *plan = p->plan;
    int sizes = 1; /* Each is a power of two. */
    int point_bytes = 0;
    for (int i = 0; i < program->access_count; i++) {
        int bytes = cumo_access_bytes(&program->accesses[i]);
        sizes |= bytes;
        point_bytes += bytes;
    }
    int largest = 1;
    while (2 * largest <= sizes) largest *= 2;
    for (int i = 0; i < program->pattern_count; i++) p->form->dense |= cumo_pattern_is_dense(program, i) << i;
    p->form->strategy = CUMO_ELEMENTWISE;
    cumo_plan_moves(p, CUMO_VECTOR_BYTES / largest);
    if (!gains_from_vectors(p) || plan->header.block_points % p->form->width != 0) cumo_plan_moves(p, 1);
    plan->header.size = program->size;
    if (plan->header.block_points > 0) {
        p->form->unroll = (uint8_t)cumo_plan_unroll(p, PHASE_VECTORS);
        return;
    }
    align_with_draw(p);

    /* The card starts too few blocks a second to keep its memory busy with less than two vectors a thread. */
    int thread_bytes = point_bytes < 2 * largest ? 2 * CUMO_VECTOR_BYTES : CUMO_VECTOR_BYTES;
    p->form->unroll = (uint8_t)cumo_plan_unroll(p, thread_bytes / (p->form->width * largest));

    int64_t block_points = (int64_t)CUMO_BLOCK_THREADS * p->form->width * p->form->unroll;
    plan->header.full_blocks = cumo_max(program->size - p->form->head, 0) / block_points;
    int64_t rest = program->size - plan->header.full_blocks * block_points;
    plan->blocks = plan->header.full_blocks + cumo_ceil_div(rest, CUMO_BLOCK_THREADS);
}
