#include "ops/libraries/neural.h"

#include <math.h>
#include <string.h>

#include "backend/backend.h"
#include "memory/pin.h"
#include "ops/apply.h"
#include "ops/job.h"
#include "ops/write.h"
#include "runtime/flush.h"
#include "runtime/staging.h"

/* The host does this many multiplications of a convolution in the time of one elementwise op. */
#define MULTIPLICATIONS_AN_ELEMENT 16

/* Sets `i` to each tensor for which there is an array. */
#define EACH_TENSOR                                \
    for (cumo_tensor i = 0; i < CUMO_TENSORS; i++) \
        if (arrays[i])

bool
cumo_neural_takes(const cumo_array *array, cumo_dtype dtype)
{
    return array->dtype == dtype && array->layout->dense &&
           cumo_dtype_bytes(dtype, array->layout->offset) % CUMO_TENSOR_ALIGNMENT == 0;
}

static bool
is_overwritten(const cumo_neural_job *job, cumo_array *const *arrays, const cumo_array *operand)
{
    EACH_TENSOR
    {
        bool shares_memory = arrays[i]->buffer == operand->buffer || cumo_arrays_alias(arrays[i], operand);
        if (cumo_neural_writes(job, i) && shares_memory) return true;
    }
    return false;
}

/* The caller has checked the shapes, but another thread may have replaced an array since. */
static bool
settle(cumo_call *call, const cumo_neural_job *job, cumo_array **arrays, cumo_tensor tensor)
{
    cumo_array *array = arrays[tensor];
    cumo_dtype dtype = cumo_tensor_dtype(job->dtype, tensor);
    bool is_taken = cumo_neural_takes(array, dtype);
    if (array->layout->size != cumo_tensor_size(&job->windows, tensor) ||
        (cumo_neural_writes(job, tensor) && !is_taken))
        return cumo_fail(call, CUMO_ERROR_SHAPE, "an array changed its shape during the call");
    if (cumo_neural_writes(job, tensor)) return cumo_call_claim(call, &array->buffer->claim);
    if (!is_taken || is_overwritten(job, arrays, array)) arrays[tensor] = cumo_copy(call, array, dtype);
    return arrays[tensor] != NULL;
}

static bool
choose_place(cumo_call *call, const cumo_neural_job *job, cumo_array *const *arrays, int *place)
{
    cumo_array *stored[CUMO_TENSORS];
    int count = 0;
    double work = cumo_neural_convolves(job) ? cumo_convolution_work(&job->windows) / MULTIPLICATIONS_AN_ELEMENT : 0;
    EACH_TENSOR
    {
        work = fmax(work, (double)arrays[i]->layout->size);
        if (!cumo_neural_writes(job, i) || arrays[i]->buffer->storage) stored[count++] = arrays[i];
    }
    return cumo_node_place(call, stored, count, (int64_t)fmin(work, CUMO_MAX_ELEMENTS), place);
}

/* An array that was never filled, and is about to be overwritten, gets its storage only once that has succeeded. */
static void *
start_writing(cumo_call *call, cumo_array *array, cumo_tensor tensor, int place, cumo_job_output *fresh)
{
    bool is_new = !array->buffer->storage && array->layout->size == array->buffer->count;
    if (!is_new || tensor >= CUMO_TENSOR_RUNNING_MEAN) return cumo_job_target_start(call, array, place);
    return cumo_job_output_start(call, array->dtype, array->layout, place, fresh) ? fresh->address : NULL;
}

static bool
run_due_readers(cumo_call *call, const cumo_array *array)
{
    return !array->buffer->storage || cumo_flush_due_readers(call, array->buffer->storage);
}

static void
finish_writing(const cumo_array *array, int place, const cumo_job_output *fresh)
{
    if (fresh->array) {
        cumo_buffer_attach(array->buffer, cumo_job_output_finish(fresh, place)->buffer->storage);
    } else {
        cumo_job_target_finish(array, place);
    }
}

/* Points the job at fresh memory for each tensor that has `bytes` to be written in place, and runs it. */
static bool
run_staged(cumo_call *call, int place, cumo_neural_job *job, const size_t *bytes)
{
    for (cumo_tensor i = 0; i < CUMO_TENSORS; i++) {
        if (bytes[i] == 0) continue;
        void *memory = cumo_scratch(call, bytes[i]);
        if (!memory) return false;
        job->tensors[i] = i >= CUMO_TENSOR_RUNNING_MEAN ? memcpy(memory, job->tensors[i], bytes[i]) : memory;
    }
    call->is_committed = false; /* The targets were made ready, but nothing has been written. */
    bool ran = cumo_backend_for_launch(place)->neural(call, place, job);
    call->is_committed = true;
    return ran;
}

static bool
copy_back(cumo_call *call, const cumo_neural_job *job, const cumo_neural_job *staged, const size_t *bytes)
{
    for (cumo_tensor i = 0; i < CUMO_TENSORS; i++) {
        if (bytes[i] > 0 && !cumo_upload(call, CUMO_HOST, job->tensors[i], staged->tensors[i], bytes[i])) return false;
    }
    return true;
}

static bool
run_job(cumo_call *call, int place, const cumo_neural_job *job, const size_t *bytes_in_place)
{
    size_t total = 0;
    for (cumo_tensor i = 0; i < CUMO_TENSORS; i++) total += bytes_in_place[i];
    if (cumo_stages_neural_job(job, place, total)) {
        size_t loans = call->loan_count;
        cumo_neural_job staged = *job;
        if (run_staged(call, place, &staged, bytes_in_place)) return copy_back(call, job, &staged, bytes_in_place);
        if (!cumo_staging_gives_way(call)) return false;
        cumo_return_loans(call, loans);
    }
    return cumo_backend_for_launch(place)->neural(call, place, job);
}

bool
cumo_neural_run(cumo_call *call, cumo_neural_job job, cumo_array **arrays)
{
    int place;
    cumo_job_output fresh[CUMO_TENSORS] = {0};
    size_t bytes_in_place[CUMO_TENSORS] = {0};
    EACH_TENSOR if (!settle(call, &job, arrays, i)) return false;
    if (!choose_place(call, &job, arrays, &place)) return false;

    /* A due node that reads a target could otherwise move an input whose address has been taken. */
    EACH_TENSOR if (cumo_neural_writes(&job, i) && !run_due_readers(call, arrays[i])) return false;

    EACH_TENSOR
    {
        job.tensors[i] = cumo_neural_writes(&job, i) ? start_writing(call, arrays[i], i, place, &fresh[i])
                                                     : (void *)cumo_address_at(call, arrays[i], place);
        if (!job.tensors[i]) return false;
        size_t bytes = cumo_dtype_bytes(arrays[i]->dtype, arrays[i]->layout->size);
        if (cumo_neural_writes(&job, i) && !fresh[i].array) bytes_in_place[i] = bytes;
        job.bytes += (double)bytes;
    }
    if (!run_job(call, place, &job, bytes_in_place)) return false;
    EACH_TENSOR if (cumo_neural_writes(&job, i)) finish_writing(arrays[i], place, &fresh[i]);
    return true;
}

bool
cumo_neural_start(cumo_call *call)
{
    const cumo_backend *backend = cumo_backend_open(call);
    return backend && backend->neural(call, call->device, &(cumo_neural_job){.operation = CUMO_NEURAL_START});
}
