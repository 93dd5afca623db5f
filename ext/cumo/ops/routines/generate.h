/* Fills arrays with sequences and random numbers, in row-major order. */
#ifndef CUMO_GENERATE_H
#define CUMO_GENERATE_H
#include "ops/routines/draw.h"

/* start + i * step, computed in the dtype that both have. Neither has axes. */
bool cumo_fill_sequence(cumo_call *call, cumo_array *target, cumo_array *start, cumo_array *step);

/* Uniform in [low, high), or in [low, high] for integers. The parts of a complex number are independent. */
bool cumo_fill_uniform(cumo_call *call, cumo_array *target, cumo_random_stream stream, cumo_scalar low,
                       cumo_scalar high);

/* `mean` has the target's dtype; `deviation` is real. */
bool cumo_fill_normal(cumo_call *call, cumo_array *target, cumo_random_stream stream, cumo_scalar mean,
                      cumo_scalar deviation);

#endif
