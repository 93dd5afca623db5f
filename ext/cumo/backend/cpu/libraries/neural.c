#include "backend/cpu/libraries/neural.h"

#include "base/thresholds.h"
#include "kernel/formulas/half_bits.h"

typedef struct {
    uint16_t *halves;
    float *singles;
    int64_t count;
    bool is_bfloat, narrows;
} conversion;

static void
convert_task(void *argument, int64_t task, int worker)
{
    const conversion c = *(const conversion *)argument;
    int64_t first = task * CUMO_TASK_ELEMENTS;
    int64_t end = cumo_min(first + CUMO_TASK_ELEMENTS, c.count);
    if (c.narrows) {
        for (int64_t i = first; i < end; i++)
            c.halves[i] = c.is_bfloat ? cumo_narrow_bfloat(c.singles[i]) : cumo_narrow_hfloat(c.singles[i]);
    } else {
        for (int64_t i = first; i < end; i++)
            c.singles[i] = c.is_bfloat ? cumo_widen_bfloat(c.halves[i]) : cumo_widen_hfloat(c.halves[i]);
    }
}

/* Widens the tensors that are read, or narrows the one that was written. */
static bool
convert(cumo_call *call, const cumo_neural_job *job, const cumo_neural_job *wide, bool narrows)
{
    for (cumo_tensor i = 0; i <= CUMO_TENSOR_W; i++) {
        if (!job->tensors[i] || cumo_neural_writes(job, i) != narrows) continue;
        conversion c = {job->tensors[i], wide->tensors[i], cumo_tensor_size(&job->windows, i),
                        job->dtype == CUMO_BFLOAT, narrows};
        if (!cumo_cpu_try_tasks(call, convert_task, &c, cumo_ceil_div(c.count, CUMO_TASK_ELEMENTS), c.count))
            return false;
    }
    return true;
}

static bool
run_in_sfloat(cumo_call *call, int place, const cumo_neural_job *job)
{
    cumo_neural_job wide = *job;
    wide.dtype = CUMO_SFLOAT;
    for (cumo_tensor i = 0; i <= CUMO_TENSOR_W; i++) {
        if (!job->tensors[i]) continue;
        wide.tensors[i] = cumo_scratch(call, cumo_dtype_bytes(CUMO_SFLOAT, cumo_tensor_size(&job->windows, i)));
        if (!wide.tensors[i]) return false;
    }
    return convert(call, job, &wide, false) && cumo_cpu_neural(call, place, &wide) && convert(call, job, &wide, true);
}

bool
cumo_cpu_neural(cumo_call *call, int place, const cumo_neural_job *job)
{
    if (cumo_dtype_is_half(job->dtype)) return run_in_sfloat(call, place, job);
    if (cumo_neural_convolves(job)) return cumo_cpu_convolve(call, job);
    if (job->operation >= CUMO_NEURAL_NORM) return cumo_cpu_normalise(call, job);
    return cumo_cpu_pool(call, job);
}
