#include "backend/backend.h"

bool
cumo_cpu_launch(cumo_call *call, int place, const cumo_launch_job *job)
{
    return cumo_fail(call, CUMO_ERROR_CUDA,
                     "a kernel in CUDA C needs a GPU, but Cumo runs on the CPU (%s). "
                     "A kernel that is written in Ruby, with Cumo.kernel, runs on both",
                     cumo_backend_description());
}
