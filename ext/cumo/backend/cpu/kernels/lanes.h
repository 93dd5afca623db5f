/* A reduction's running totals. Values are combined into them lane by lane, so the loops are elementwise ones. */
#ifndef CUMO_CPU_LANES_H
#define CUMO_CPU_LANES_H
#include "backend/cpu/kernels/routine.h"

#define EACH_ACCUMULATOR(combiner, a) \
    for (int(a) = 0; (a) < CUMO_MAX_ACCUMULATORS && (a) < (combiner)->accumulators; (a)++)

/* How a program's values are combined. */
typedef struct {
    const cumo_program *program;
    int accumulators;
    size_t sizes[CUMO_MAX_ACCUMULATORS];
    bool is_direct; /* Each accumulator is folded by one loop, in place. */
    cumo_loop loops[CUMO_MAX_ACCUMULATORS];
    cumo_combining_loop joint_loop; /* Failing that, one loop may fold them all. */
    cumo_routine routine;           /* Failing that too. */
    size_t lane_bytes, bytes;       /* Of one accumulator's lanes, and of all that a thread needs. */
} cumo_combiner;

/* One thread's totals. */
typedef struct {
    const cumo_combiner *combiner;
    char *registers;
    void *totals[CUMO_MAX_ACCUMULATORS];
} cumo_lanes;

void cumo_combiner_prepare(cumo_combiner *combiner, const cumo_program *program, int lanes);

/* `memory` has the combiner's `bytes`. */
void cumo_lanes_start(cumo_lanes *lanes, const cumo_combiner *combiner, char *memory);

/* Sets the first `count` lanes to the identities. */
void cumo_lanes_reset(const cumo_lanes *lanes, int count);

/* Combines `count` values of each accumulator into the first lanes. */
void cumo_lanes_absorb(const cumo_lanes *lanes, const void *const *values, int count);

/* Folds `depth` rows of `width` lanes, in halves, into the first row. */
void cumo_lanes_fold(const cumo_lanes *lanes, int depth, int width);

#endif
