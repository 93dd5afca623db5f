#include "ops/libraries/neural.h"

#include <math.h>

#include "backend/backend.h"
#include "ops/apply.h"
#include "runtime/job.h"

/* The host does this many multiplications of a convolution in the time of one elementwise op. */
#define MULTIPLICATIONS_AN_ELEMENT 16
#define MULTIPLICATIONS_A_BYTE 10 /* A device does this many in the time that it takes to move a byte. */

/* Rough times on one core, in nanoseconds. */
#define MULTIPLICATION 0.05 /* In a convolution. */
#define POOLED_ELEMENT 1.0  /* For each window that holds it. */
#define NORMALISED_ELEMENT 3.0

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

static double
host_time(const cumo_neural_job *job)
{
    const cumo_windows *windows = &job->windows;
    if (cumo_neural_convolves(job)) return cumo_convolution_work(windows) * MULTIPLICATION;
    double results = (double)cumo_tensor_size(windows, CUMO_TENSOR_Y);
    return job->operation >= CUMO_NEURAL_NORM ? results * NORMALISED_ELEMENT
                                              : results * (double)CUMO_VOLUME(windows, kernel) * POOLED_ELEMENT;
}

static cumo_port_role
role_of(const cumo_neural_job *job, cumo_tensor tensor)
{
    if (!cumo_neural_writes(job, tensor)) return CUMO_PORT_READS;
    return tensor >= CUMO_TENSOR_RUNNING_MEAN ? CUMO_PORT_UPDATES : CUMO_PORT_FILLS;
}

bool
cumo_neural_run(cumo_call *call, cumo_neural_job layer, cumo_array **arrays)
{
    int place;
    EACH_TENSOR if (!settle(call, &layer, arrays, i)) return false;
    if (!choose_place(call, &layer, arrays, &place)) return false;

    cumo_job job;
    cumo_job_start(&job, call, CUMO_PRIMITIVE_NEURAL, &layer, place);
    job.host_time = host_time(&layer);
    job.cannot_wait = layer.operation >= CUMO_NEURAL_NORM; /* It must also run where the library is missing. */
    if (cumo_neural_convolves(&layer)) job.device_work = cumo_convolution_work(&layer.windows) / MULTIPLICATIONS_A_BYTE;
    EACH_TENSOR
    {
        cumo_job_uses(&job, (void *)&layer.tensors[i], arrays[i], role_of(&layer, i));
        layer.bytes += (double)cumo_dtype_bytes(arrays[i]->dtype, arrays[i]->layout->size);
    }
    return cumo_job_run(&job);
}

bool
cumo_neural_start(cumo_call *call)
{
    return cumo_backend_open(call) && cumo_require_library(call, CUMO_PRIMITIVE_NEURAL, call->device);
}
