#include "runtime/look_ahead.h"

#include "backend/backend.h"
#include "kernel/wordwise.h"
#include "runtime/space.h"
#include "schedule/lower.h"

/* A kernel's source depends on which of its addresses are equal, and on their alignment. */
static bool
describe(cumo_plan *plan, int number, cumo_lowered *lowered)
{
    if (!cumo_lower(plan, number, lowered) || !cumo_lay_out_kernel(plan->call, lowered)) return false;
    for (int i = 0; i < lowered->binding_count; i++)
        lowered->program.accesses[i].data = (void *)((uintptr_t)lowered->bindings[i].storage << 8);
    return true;
}

void
cumo_look_ahead(cumo_plan *plan, int next, int place)
{
    cumo_call *call = plan->call;
    if (next < 0) return;
    cumo_lowered *lowered = cumo_scratch(call, CUMO_MOST_PHASES * sizeof *lowered);
    while (lowered && next >= 0 && call->error.kind == CUMO_OK) {
        const cumo_kernel *kernel = plan->kernels[next];
        cumo_phases phases = {0};
        while (kernel->place == place && !kernel->job && phases.count < kernel->phases &&
               describe(plan, next - phases.count, &lowered[phases.count])) {
            phases.programs[phases.count] = &lowered[phases.count].program;
            phases.count++;
        }
        next -= kernel->phases;
        if (phases.count < kernel->phases) continue;
        phases.rows = phases.count > 1 ? lowered->program.order.kept_size : 1;
        if (phases.count == 1) cumo_program_pack_bits(&lowered->program);
        cumo_plain_backend_at(place)->expect(call, place, &phases);
    }
    cumo_forget_lowering(plan);
    call->error.kind = CUMO_OK;
}
