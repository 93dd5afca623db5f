/* The CPU's neural network primitives, for SFloat and DFloat. */
#ifndef CUMO_CPU_NEURAL_H
#define CUMO_CPU_NEURAL_H
#include "backend/cpu/cpu.h"

bool cumo_cpu_convolve(cumo_call *call, const cumo_neural_job *job);
bool cumo_cpu_pool(cumo_call *call, const cumo_neural_job *job);
bool cumo_cpu_normalise(cumo_call *call, const cumo_neural_job *job);

/* A loop is written once, with `is_double` as its last parameter, and this makes a copy of it for each dtype. */
#define CUMO_TYPED static inline __attribute__((always_inline))
#define CUMO_CALL_TYPED(dtype, loop, ...) ((dtype) == CUMO_DFLOAT ? loop(__VA_ARGS__, true) : loop(__VA_ARGS__, false))

CUMO_TYPED double
cumo_real_at(const void *elements, int64_t i, bool is_double)
{
    return is_double ? ((const double *)elements)[i] : ((const float *)elements)[i];
}

CUMO_TYPED void
cumo_set_real(void *elements, int64_t i, double value, bool is_double)
{
    if (is_double) {
        ((double *)elements)[i] = value;
    } else {
        ((float *)elements)[i] = (float)value;
    }
}

CUMO_TYPED void
cumo_add_real(void *elements, int64_t i, double value, bool is_double)
{
    if (is_double) {
        ((double *)elements)[i] += value;
    } else {
        ((float *)elements)[i] += (float)value;
    }
}

#endif
