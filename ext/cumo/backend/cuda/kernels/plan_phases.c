/* Joins phases into one kernel. A block takes the same rows through each, and has them in registers or in its cache.
 * Every reduction keeps the plan that it has alone, and so its order. */
#include "backend/cuda/kernels/planner.h"

#define PARAMETER_BYTES 4096
#define EARLY_BYTES 512 /* Half of a thread's registers. */
#define MOST_BLOCK_POINTS 65536
#define FEW_BLOCK_POINTS 8192 /* More are slow in a kernel that leaves multiprocessors idle. */

static bool
takes_whole_rows(const cumo_launch_plan *plan)
{
    return plan->form.strategy == CUMO_BY_ROWS && plan->splits == 1 && plan->form.band == 1;
}

static size_t
parameter_bytes(const cumo_launch_plan *plan)
{
    uint64_t words[CUMO_MAX_PARAMETER_WORDS];
    return (size_t)(cumo_plan_pack(plan, words) - words) * sizeof *words;
}

static bool
can_follow(const cumo_launch_plan *plan, const cumo_launch_plan *leader, int multiprocessors)
{
    if (plan->form.yield_count > 0) return takes_whole_rows(plan) && plan->header.lanes == leader->header.lanes;
    int64_t points = cumo_min(plan->header.block_points, plan->header.size);
    return plan->form.strategy == CUMO_ELEMENTWISE &&
           (points <= (leader->blocks < multiprocessors ? FEW_BLOCK_POINTS : MOST_BLOCK_POINTS) ||
            points <= leader->header.reduced);
}

/* What a thread of a phase that holds its rows loads from memory. */
static int
loaded_bytes(const cumo_planner *p)
{
    int bytes = 0;
    for (int i = 0; i < p->program->access_count; i++) {
        if (!p->stores[i] && p->form->moves[i] < CUMO_MOVE_UNIFORM)
            bytes += cumo_access_bytes(&p->program->accesses[i]);
    }
    return bytes * p->form->width * p->form->unroll;
}

/* A kernel of few blocks or of short rows waits for each phase's loads in turn, unless they all go out at its start. */
static void
plan_registers(cumo_planner *planners, int count, int64_t rows, int multiprocessors)
{
    const cumo_launch_plan *leader = planners->plan;
    bool is_early =
        leader->blocks <= multiprocessors || leader->header.reduced <= leader->header.lanes * leader->form.run;
    int early_bytes = 0;
    for (int i = 0; i < count; i++) {
        cumo_planner *p = &planners[i];
        p->form->is_phase = true;
        bool holds = cumo_plan_held_rows(p, leader, rows);
        cumo_plan_handover(planners, i + 1);
        early_bytes += loaded_bytes(p);
        is_early &= holds && !p->form->waits && early_bytes <= EARLY_BYTES;
        p->form->starts_early = is_early;
    }
}

int
cumo_plan_phases(cumo_launch_plan *plans, const cumo_phases *phases, int first, int multiprocessors)
{
    cumo_planner planners[CUMO_MOST_PHASES];
    cumo_plan_points(planners, plans, phases->programs[first], 0, multiprocessors);
    if (!takes_whole_rows(plans)) return 1;
    int64_t block_rows = CUMO_BLOCK_THREADS / plans->header.lanes;
    size_t parameters = parameter_bytes(plans);
    int count = 1;
    for (; first + count < phases->count; count++) {
        const cumo_program *program = phases->programs[first + count];
        cumo_launch_plan *plan = &plans[count];
        cumo_plan_points(&planners[count], plan, program, block_rows * (program->size / phases->rows), multiprocessors);
        parameters += parameter_bytes(plan);
        if (!can_follow(plan, plans, multiprocessors) || parameters > PARAMETER_BYTES) break;
    }
    if (count > 1) plan_registers(planners, count, phases->rows, multiprocessors);
    return count;
}
