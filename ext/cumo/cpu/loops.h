/* One loop for each op and dtype, and for each cast, over contiguous elements. */
#ifndef CUMO_CPU_LOOPS_H
#define CUMO_CPU_LOOPS_H
#include "op/program.h"

/* `result` is one of the operands, or overlaps none. */
typedef void (*cumo_loop)(void *result, const void *const *operands, int count);

/* The loops whose T is one dtype. A NULL entry leaves the work to the portable set. */
typedef struct {
    cumo_loop ops[CUMO_OP_COUNT];
    cumo_loop casts_to[CUMO_DTYPE_COUNT];
} cumo_loop_table;

typedef const cumo_loop_table *const cumo_loop_set[CUMO_DTYPE_COUNT];

extern cumo_loop_set cumo_portable_loops, cumo_avx2_loops, cumo_avx512_loops;

/* The best loop that this processor can run. */
cumo_loop cumo_loop_for(const cumo_instruction *instruction);

const char *cumo_loop_isa_name(void);

#endif
