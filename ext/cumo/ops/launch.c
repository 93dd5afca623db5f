#include "ops/launch.h"

#include "backend/backend.h"
#include "ops/apply.h"
#include "ops/compile/compiled.h"
#include "ops/exchange/transfer.h"
#include "ops/reduce.h"
#include "ops/write.h"
#include "runtime/job.h"

bool
cumo_launch_is_possible(cumo_call *call)
{
    const cumo_backend *backend = cumo_backend_open(call);
    return backend && (backend->launch != cumo_cpu_launch || cumo_cpu_launch(call, CUMO_HOST, NULL));
}

/* How many of the elements that `counted` lays out in the view's buffer are the view's. */
static bool
count_reached(cumo_call *call, const cumo_array *view, cumo_layout *counted, uint64_t *count)
{
    cumo_array *marks =
        cumo_array_new(call, CUMO_UINT8, cumo_layout_dense(call, &(cumo_shape){1, {view->buffer->count}}, 0));
    cumo_array *seen = counted ? cumo_array_view(call, marks, counted) : NULL;
    cumo_array *sums[CUMO_MAX_ACCUMULATORS] = {0};
    cumo_scalar sum;
    if (!seen ||
        !cumo_store(call, cumo_array_view(call, marks, view->layout), cumo_array_of_integer(call, CUMO_UINT8, 1)) ||
        !cumo_reduce(call, CUMO_REDUCE_SUM, seen, NULL, (cumo_reduce_options){.axes = cumo_all_axes(counted->rank)},
                     sums) ||
        !cumo_read_first(call, sums[0], &sum)) {
        return false;
    }
    *count = cumo_scalar_cast(sum, CUMO_UINT64).as.uint64;
    return true;
}

bool
cumo_views_overlap(cumo_call *call, cumo_array *a, cumo_array *b, bool *overlap)
{
    uint64_t shared;
    if (!count_reached(call, a, b->layout, &shared)) return false;
    *overlap = shared > 0;
    return true;
}

bool
cumo_view_repeats(cumo_call *call, cumo_array *view, bool *repeats)
{
    uint64_t reached;
    if (!count_reached(call, view, cumo_layout_dense(call, &(cumo_shape){1, {view->buffer->count}}, 0), &reached))
        return false;
    *repeats = reached < (uint64_t)view->layout->size;
    return true;
}

static bool
has_elements(const cumo_kernel_operand *operand)
{
    return operand->array && operand->array->layout->size > 0;
}

static bool
choose_device(cumo_call *call, const cumo_kernel_operand *operands, int count, int *place)
{
    cumo_array *filled[CUMO_MAX_KERNEL_ARGUMENTS];
    int filled_count = 0;
    for (int i = 0; i < count; i++) {
        if (!has_elements(&operands[i])) continue;
        if (!cumo_call_claim(call, &operands[i].array->buffer->claim)) return false;
        if (operands[i].array->buffer->storage) filled[filled_count++] = operands[i].array;
    }
    if (!cumo_node_place(call, filled, filled_count, 0, place)) return false;
    *place = call->device;
    return true;
}

static cumo_port_role
role_of(cumo_kernel_use use)
{
    return use == CUMO_KERNEL_READS ? CUMO_PORT_READS : use == CUMO_KERNEL_FILLS ? CUMO_PORT_FILLS : CUMO_PORT_UPDATES;
}

bool
cumo_launch(cumo_call *call, cumo_launch_job *launch, const cumo_kernel_operand *operands)
{
    int place;
    const cumo_custom_kernel *kernel = launch->kernel;
    if (call->tape) {
        place = CUMO_TRACED;
    } else if (!choose_device(call, operands, launch->parameter_count, &place) ||
               !cumo_cuda_prepare(call, place, launch->kernel)) {
        return false;
    }

    cumo_job job;
    cumo_job_start(&job, call, CUMO_PRIMITIVE_LAUNCH, launch, place);
    job.description_bytes += (size_t)launch->parameter_count * sizeof(cumo_parameter);
    launch->bytes = 0;
    for (int i = 0; i < launch->parameter_count; i++) {
        const cumo_array *array = operands[i].array;
        if (!array) continue;
        cumo_parameter *parameter = &launch->parameters[i];
        if (operands[i].use == CUMO_KERNEL_TAKES) {
            if (!cumo_trace_parameter(call, array, parameter)) return false;
            continue;
        }
        *parameter = (cumo_parameter){{.words = {0, (uint64_t)array->layout->size}},
                                      .size = kernel->takes_sizes ? sizeof(cumo_value) : sizeof(void *)};
        if (array->layout->size > 0) cumo_job_uses(&job, parameter->value.words, array, role_of(operands[i].use));
        launch->bytes += (double)cumo_dtype_bytes(array->dtype, array->layout->size);
    }
    if (!cumo_job_bind(&job)) return false;
    const int64_t *grid = launch->geometry.grid;
    if (grid[0] == 0 || grid[1] == 0 || grid[2] == 0) return true;
    return (!kernel->is_checked || place == CUMO_TRACED ||
            cumo_fault_start_launch(call, place, kernel->first_site, &launch->checks)) &&
           cumo_job_launch(&job);
}
