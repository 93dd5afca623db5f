/* The device's clock, for the profiler. */
#ifndef CUMO_CUDA_CLOCK_H
#define CUMO_CUDA_CLOCK_H
#include "backend/backend.h"

extern const cumo_clock cumo_cuda_clock;

#endif
