#include <string.h>

#include "cpu/cpu.h"

static void
histogram_task(void *argument, int64_t task, int worker)
{
    /* A copy, since the compiler would read the original again after every store. */
    const cumo_histogram job = *(const cumo_histogram *)argument;
    memset(job.totals, 0, cumo_dtype_bytes(job.dtype, job.rows * job.bin_count));
    for (int64_t row = 0, i = 0; row < job.rows; row++) {
        for (int64_t end = i + job.length; i < end; i++) {
            int64_t total = row * job.bin_count + job.bins[i];
            if (job.dtype == CUMO_UINT32) {
                ((uint32_t *)job.totals)[total]++;
            } else if (job.dtype == CUMO_SFLOAT) {
                ((float *)job.totals)[total] += ((const float *)job.weights)[i];
            } else {
                ((double *)job.totals)[total] += job.weights ? ((const double *)job.weights)[i] : 1;
            }
        }
    }
}

bool
cumo_cpu_histogram(cumo_call *call, int place, const cumo_histogram *histogram)
{
    cumo_cpu_run_tasks(call, histogram_task, (void *)histogram, 1, histogram->rows * histogram->length);
    return true;
}
