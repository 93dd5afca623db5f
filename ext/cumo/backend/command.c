#include "backend/command.h"

#include <stdlib.h>

#include "base/stats.h"
#include "memory/storage.h"

bool
cumo_run_primitive(cumo_call *call, cumo_primitive primitive, int place, const void *description)
{
#define CASE(id, function, ...) \
    case CUMO_PRIMITIVE_##id: return cumo_backend_for_launch(place)->function(call, place, description);
    switch (primitive) {
        CUMO_EACH_PRIMITIVE(CASE)
    default: return false;
    }
}

static bool
fetch(cumo_call *call, int place, void *target, const void *source, size_t bytes)
{
    cumo_stats.syncs += place != CUMO_HOST;
    cumo_stats.bytes_to_host += place != CUMO_HOST ? bytes : 0;
    call->has_waited |= place != CUMO_HOST;
    return cumo_backend_at(place)->download(call, place, target, source, bytes);
}

static bool
check(cumo_call *call, int place, const cumo_check *job)
{
    uint8_t flag = 0;
    return fetch(call, place, &flag, job->flag, 1) &&
           (!flag || cumo_fail(call, job->error->kind, "%s", job->error->message));
}

static bool
factorise_on_host(cumo_call *call, int place, const cumo_command *command, cumo_linalg_job job)
{
    CUMO_EACH (reference, command->references) {
        ptrdiff_t part = reference->field - command->job.linalg.addresses;
        size_t bytes = job.steps[part] * (size_t)job.batch;
        void *copy = job.addresses[part] = cumo_scratch(call, bytes);
        if (!copy || (!reference->fills && !fetch(call, place, copy, *reference->field, bytes))) return false;
    }
    if (!cumo_run_primitive(call, CUMO_PRIMITIVE_LINALG, CUMO_HOST, &job)) return false;
    CUMO_EACH (reference, command->references) {
        ptrdiff_t part = reference->field - command->job.linalg.addresses;
        size_t bytes = job.steps[part] * (size_t)job.batch;
        if (reference->writes && !cumo_upload(call, place, *reference->field, job.addresses[part], bytes)) return false;
    }
    return true;
}

static bool
factorise(cumo_call *call, int place, const cumo_command *command)
{
    cumo_linalg_job job = command->job.linalg;
    bool declined = place != CUMO_HOST && job.prefers_host;
    job.declined = &declined;
    return (declined || cumo_run_primitive(call, CUMO_PRIMITIVE_LINALG, place, &job)) &&
           (!declined || factorise_on_host(call, place, command, job));
}

bool
cumo_command_prepare(cumo_call *call, int place, const cumo_command *command)
{
    return command->kind != CUMO_COMMAND_LAUNCH || cumo_cuda_check_launch(call, place, &command->job.launch);
}

bool
cumo_command_renew_checks(cumo_call *call, int place, cumo_command *command)
{
    cumo_launch_job *job = &command->job.launch;
    if (command->kind != CUMO_COMMAND_LAUNCH || !job->kernel->is_checked) return true;
    command->has_changed = true;
    return cumo_fault_start_launch(call, place, job->kernel->first_site, &job->checks);
}

static bool
launch_kernel(cumo_call *call, int place, const cumo_phases *phases)
{
    const cumo_backend *backend = cumo_backend_for_launch(place);
    return phases->count > 1 ? backend->run_phases(call, place, phases) : backend->run(call, place, *phases->programs);
}

static bool
launch(cumo_call *call, int place, cumo_command *command)
{
    switch (command->kind) {
    case CUMO_COMMAND_KERNEL: return launch_kernel(call, place, &command->job.kernel);
    case CUMO_COMMAND_CHECK: return check(call, place, &command->job.check);
    case CUMO_COMMAND_LINALG: return factorise(call, place, command);
    default: return cumo_run_primitive(call, (cumo_primitive)command->kind, place, &command->job);
    }
}

bool
cumo_command_run(cumo_call *call, int place, cumo_command *command)
{
    cumo_origin origin = call->origin;
    bool allows_tf32 = call->allows_tf32;
    if (command->origin) call->origin = command->origin;
    call->allows_tf32 = command->allows_tf32;
    call->authors = command->authors.count > 0 ? &command->authors : NULL;
    bool ran = cumo_command_renew_checks(call, place, command) && launch(call, place, command);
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
    free(command->facts.items);
    free(command->dependencies.items);
    free(command);
}
