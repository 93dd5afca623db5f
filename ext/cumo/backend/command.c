#include "backend/command.h"

#include <stdlib.h>

#include "base/stats.h"

typedef struct {
    bool (*visit)(void *context, void **field, bool writes);
    void *context;
} visitor;

static bool
touch(const visitor *v, const void *field, bool writes)
{
    return !*(void *const *)field || v->visit(v->context, (void **)field, writes);
}

#define READS(field) touch(v, (const void *)&(field), false)
#define WRITES(field) touch(v, (const void *)&(field), true)

static bool
visit_program(const visitor *v, const cumo_program *program)
{
    for (int i = 0; i < program->access_count; i++) {
        if (!touch(v, (const void *)&program->accesses[i].data, cumo_program_stores(program, i))) return false;
    }
    for (int i = 0; i < program->pattern_count; i++) {
        for (int axis = 0; axis < program->rank; axis++) {
            if (!READS(program->patterns[i][axis].table)) return false;
        }
    }
    return true;
}

bool
cumo_command_each_address(cumo_command *command, bool (*visit)(void *context, void **field, bool writes), void *context)
{
    const visitor *v = &(visitor){visit, context};
    const __typeof__(command->job) *job = &command->job;
    bool succeeded = true;
    switch (command->kind) {
    case CUMO_COMMAND_KERNEL:
        for (int i = 0; succeeded && i < job->kernel.count; i++) succeeded = visit_program(v, job->kernel.programs[i]);
        return succeeded;
    case CUMO_COMMAND_PRODUCT:
        return READS(job->product.left.data) && READS(job->product.right.data) && WRITES(job->product.result);
    case CUMO_COMMAND_SORT: return READS(job->sort.keys) && WRITES(job->sort.sorted) && WRITES(job->sort.origins);
    case CUMO_COMMAND_SCAN: return READS(job->scan.source) && WRITES(job->scan.result);
    case CUMO_COMMAND_HISTOGRAM:
        return READS(job->histogram.bins) && READS(job->histogram.weights) && WRITES(job->histogram.totals);
    case CUMO_COMMAND_GROUP_SUM:
        return READS(job->group_sum.values) && READS(job->group_sum.order) && READS(job->group_sum.ends) &&
               WRITES(job->group_sum.totals) && WRITES(job->group_sum.carries);
    case CUMO_COMMAND_NEURAL:
        for (cumo_tensor i = 0; succeeded && i < CUMO_TENSORS; i++)
            succeeded = touch(v, (const void *)&job->neural.tensors[i], cumo_neural_writes(&job->neural, i));
        return succeeded;
    case CUMO_COMMAND_SPARSE:
        return READS(job->sparse.left.offsets) && READS(job->sparse.left.indices) && READS(job->sparse.left.values) &&
               READS(job->sparse.factor) && WRITES(job->sparse.product);
    default: return READS(job->check.flag);
    }
}

static bool
check(cumo_call *call, int place, const cumo_check *job)
{
    uint8_t flag = 0;
    cumo_stats.syncs += place != CUMO_HOST;
    call->has_waited |= place != CUMO_HOST;
    return cumo_backend_at(place)->download(call, place, &flag, job->flag, 1) &&
           (!flag || cumo_fail(call, job->error->kind, "%s", job->error->message));
}

static bool
launch(cumo_call *call, int place, const cumo_command *command)
{
    const cumo_backend *backend = cumo_backend_for_launch(place);
    const __typeof__(command->job) *job = &command->job;
    switch (command->kind) {
    case CUMO_COMMAND_PRODUCT: return backend->multiply(call, place, &job->product);
    case CUMO_COMMAND_SORT: return backend->sort(call, place, &job->sort);
    case CUMO_COMMAND_SCAN: return backend->scan(call, place, &job->scan);
    case CUMO_COMMAND_HISTOGRAM: return backend->histogram(call, place, &job->histogram);
    case CUMO_COMMAND_GROUP_SUM: return backend->group_sum(call, place, &job->group_sum);
    case CUMO_COMMAND_NEURAL: return backend->neural(call, place, &job->neural);
    case CUMO_COMMAND_SPARSE: return backend->sparse(call, place, &job->sparse);
    default:
        return job->kernel.count > 1 ? backend->run_phases(call, place, &job->kernel)
                                     : backend->run(call, place, job->kernel.programs[0]);
    }
}

bool
cumo_command_run(cumo_call *call, int place, const cumo_command *command)
{
    cumo_origin origin = call->origin;
    bool allows_tf32 = call->allows_tf32;
    if (command->origin) call->origin = command->origin;
    call->allows_tf32 = command->allows_tf32;
    call->authors = command->authors.count > 0 ? &command->authors : NULL;
    bool ran =
        command->kind == CUMO_COMMAND_CHECK ? check(call, place, &command->job.check) : launch(call, place, command);
    call->authors = NULL;
    call->allows_tf32 = allows_tf32;
    call->origin = origin;
    return ran;
}

void
cumo_command_free(cumo_command *command)
{
    if (command->kind == CUMO_COMMAND_CHECK) free(command->job.check.error);
    for (int i = 0; command->kind == CUMO_COMMAND_KERNEL && i < command->job.kernel.count; i++)
        free((void *)command->job.kernel.programs[i]);
    free(command->references.items);
    free(command->dependencies.items);
    free(command);
}
