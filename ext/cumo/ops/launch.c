#include "ops/launch.h"

#include "backend/backend.h"
#include "ops/apply.h"
#include "ops/exchange/transfer.h"
#include "ops/reduce.h"
#include "ops/write.h"
#include "runtime/flush.h"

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

/* Comes before the writes, which would otherwise save a copy of what these read. */
static bool
compute_inputs(cumo_call *call, const cumo_kernel_operand *operands, int count)
{
    for (int i = 0; i < count; i++) {
        const cumo_storage *storage = has_elements(&operands[i]) ? operands[i].array->buffer->storage : NULL;
        if (storage && storage->node && !cumo_evaluate(call, operands[i].array)) return false;
    }
    return true;
}

static const void *
start_writing(cumo_call *call, const cumo_kernel_operand *operand, int place, cumo_storage **fresh)
{
    cumo_array *array = operand->array;
    const cumo_buffer *buffer = array->buffer;
    bool is_whole = array->layout->dense && array->layout->size == buffer->count;
    if (operand->use != CUMO_KERNEL_FILLS || buffer->storage || !is_whole)
        return cumo_job_target_start(call, array, place);
    *fresh = cumo_storage_new(call, array->dtype, buffer->count);
    return *fresh ? cumo_storage_reserve(call, *fresh, place) : NULL;
}

/* Written arrays come first, since one that was never filled may be passed for reading too. */
static bool
find_addresses(cumo_call *call, cumo_launch_job *job, const cumo_kernel_operand *operands, int place,
               cumo_storage **fresh)
{
    for (int written = 1; written >= 0; written--) {
        for (int i = 0; i < job->parameter_count; i++) {
            const cumo_array *array = operands[i].array;
            if (!array || (operands[i].use != CUMO_KERNEL_READS) != written) continue;
            const void *address = NULL;
            fresh[i] = NULL;
            if (array->layout->size > 0) {
                address =
                    written ? start_writing(call, &operands[i], place, &fresh[i]) : cumo_address_at(call, array, place);
                if (!address) return false;
            }
            job->parameters[i] = (cumo_parameter){{.words = {(uintptr_t)address, (uint64_t)array->layout->size}},
                                                  job->kernel->takes_sizes ? sizeof(cumo_value) : sizeof address};
            job->bytes += (double)cumo_dtype_bytes(array->dtype, array->layout->size);
        }
    }
    return true;
}

bool
cumo_launch(cumo_call *call, cumo_launch_job *job, const cumo_kernel_operand *operands)
{
    int place;
    int count = job->parameter_count;
    cumo_storage *fresh[CUMO_MAX_KERNEL_ARGUMENTS];
    job->bytes = 0;
    if (!choose_device(call, operands, count, &place) || !cumo_cuda_prepare(call, place, job->kernel) ||
        !compute_inputs(call, operands, count) || !find_addresses(call, job, operands, place, fresh)) {
        return false;
    }
    const int64_t *grid = job->geometry.grid;
    if (grid[0] == 0 || grid[1] == 0 || grid[2] == 0) return true;
    const cumo_custom_kernel *kernel = job->kernel;
    if (kernel->is_checked && !cumo_fault_start_launch(call, place, kernel->first_site, &job->checks)) return false;
    if (!cumo_backend_for_launch(place)->launch(call, place, job)) return false;

    for (int i = 0; i < count; i++) {
        if (!has_elements(&operands[i]) || operands[i].use == CUMO_KERNEL_READS) continue;
        if (fresh[i]) cumo_buffer_attach(operands[i].array->buffer, fresh[i]);
        cumo_job_target_finish(operands[i].array, place);
    }
    return true;
}
