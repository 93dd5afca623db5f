/* Turns a shape and the layouts that are read or written over it into a program's space. */
#ifndef CUMO_SPACE_H
#define CUMO_SPACE_H
#include "schedule/lower.h"

typedef struct {
    const cumo_layout *shape;
    const cumo_layout *guide; /* Axes are walked in the order in which this lies in memory. */
    cumo_axis_set reduced;
    int place;
    const cumo_layout *const *patterns; /* One for each pattern of the program. */
} cumo_space;

/* Orders the axes, merges neighbours that every pattern walks as one, and brings index tables to the place. */
bool cumo_space_lay_out(cumo_call *call, const cumo_space *space, cumo_program *program);

static inline bool
cumo_lay_out_kernel(cumo_call *call, cumo_lowered *lowered)
{
    const cumo_kernel *kernel = lowered->kernel;
    cumo_space space = {kernel->shape, kernel->guide, kernel->reduced, kernel->place, lowered->patterns};
    return cumo_space_lay_out(call, &space, &lowered->program);
}

#endif
