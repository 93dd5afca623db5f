/* Joins phases into one kernel. A block takes the same rows through each, and finds them in its cache. Every reduction
 * keeps the plan that it has alone, and so its order. */
#include "backend/cuda/kernels/planner.h"

#define PARAMETER_BYTES 4096
#define SHARED_BYTES 32768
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

static size_t
shared_bytes(const cumo_launch_plan *plan)
{
    size_t bytes = 0;
    for (int i = 0; i < plan->form.yield_count; i++)
        bytes += 8 * (size_t)cumo_scalar_words(plan->form.scalar_dtypes[plan->form.identities[i]]);
    return CUMO_BLOCK_THREADS * bytes;
}

static bool
can_follow(const cumo_launch_plan *plan, const cumo_launch_plan *leader, int multiprocessors)
{
    if (plan->form.yield_count > 0) return takes_whole_rows(plan) && plan->header.lanes == leader->header.lanes;
    int64_t points = cumo_min(plan->header.block_points, plan->header.size);
    return plan->form.strategy == CUMO_ELEMENTWISE &&
           points <= (leader->blocks < multiprocessors ? FEW_BLOCK_POINTS : MOST_BLOCK_POINTS);
}

int
cumo_plan_phases(cumo_launch_plan *plans, const cumo_phases *phases, int first, int multiprocessors)
{
    cumo_plan_program(plans, phases->programs[first], multiprocessors);
    if (!takes_whole_rows(plans)) return 1;
    int64_t block_rows = CUMO_BLOCK_THREADS / plans->header.lanes;
    size_t parameters = parameter_bytes(plans);
    size_t shared = shared_bytes(plans);
    int count = 1;
    for (; first + count < phases->count; count++) {
        const cumo_program *program = phases->programs[first + count];
        cumo_launch_plan *plan = &plans[count];
        cumo_plan_points(plan, program, block_rows * (program->size / phases->rows), multiprocessors);
        parameters += parameter_bytes(plan);
        shared += shared_bytes(plan);
        if (!can_follow(plan, plans, multiprocessors) || parameters > PARAMETER_BYTES || shared > SHARED_BYTES) break;
        plans->form.is_phase = plan->form.is_phase = true;
    }
    return count;
}
