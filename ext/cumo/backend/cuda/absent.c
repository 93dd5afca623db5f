/* Stands in for the rest of this folder when the gem is built without the CUDA Toolkit. */
#include <stdio.h>

#include "backend/backend.h"
#include "backend/cuda_request.h"

#define ABSENCE "Cumo was built without CUDA: install the CUDA Toolkit (12 or 13), then install Cumo again"

const cumo_backend *
cumo_cuda_open(char *text, size_t capacity)
{
    snprintf(text, capacity, ABSENCE);
    return NULL;
}

bool
cumo_cuda_serve(cumo_call *call, cumo_request *request)
{
    return cumo_fail(call, CUMO_ERROR_CUDA, ABSENCE);
}

const char *
cumo_cuda_prepare(cumo_call *call, int place, cumo_custom_kernel *kernel)
{
    return cumo_fail_null(call, CUMO_ERROR_CUDA, ABSENCE);
}

bool
cumo_cuda_check_launch(cumo_call *call, int place, const cumo_launch_job *job)
{
    return cumo_fail(call, CUMO_ERROR_CUDA, ABSENCE);
}

const char *
cumo_cuda_check_source(cumo_call *call, const cumo_cuda_source *source, int architecture)
{
    return cumo_fail_null(call, CUMO_ERROR_CUDA, ABSENCE);
}

void
cumo_nvtx_push(const char *name)
{
}

void
cumo_nvtx_pop(void)
{
}
