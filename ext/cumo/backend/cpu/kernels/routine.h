/* Runs code over one block of elements at a time, an instruction at a time.
 * Intermediate values stay in registers that are small enough for the cache. */
#ifndef CUMO_CPU_ROUTINE_H
#define CUMO_CPU_ROUTINE_H
#include "backend/cpu/kernels/access.h"
#include "backend/cpu/kernels/loops/loops.h"

#define CUMO_BLOCK_ELEMENTS 1024

typedef struct {
    const cumo_program *program;
    const cumo_code *code;
    int length;    /* Instructions to run. The caller may lower it, and do the last ones itself. */
    int capacity;  /* Elements in a register. */
    bool has_loop; /* Then no size bounds its time. */
    size_t bytes;  /* Of all the registers, which each thread needs a set of. */
    cumo_loop loops[CUMO_MAX_INSTRUCTIONS];
    uint32_t offsets[CUMO_MAX_INSTRUCTIONS];
    bool is_single[CUMO_MAX_INSTRUCTIONS]; /* A scalar that every user reads once, so its register has one element. */
} cumo_routine;

/* Where each instruction's values are after a run. */
typedef const void *cumo_values[CUMO_MAX_INSTRUCTIONS];

static inline bool
cumo_stores_bits(const cumo_instruction *instruction)
{
    return instruction->op == CUMO_OP_STORE && instruction->dtype == CUMO_BIT;
}

void cumo_routine_prepare(cumo_routine *routine, const cumo_program *program, const cumo_code *code, int capacity);

/* Fills the scalars' registers, which then last. */
void cumo_routine_load_scalars(const cumo_routine *routine, char *registers);

/* `span` may be NULL for code that accesses no array, and `arguments` for code that takes none. */
void cumo_routine_run(const cumo_routine *routine, char *registers, const cumo_block_span *span, int count,
                      void *const *arguments, cumo_values values);

#endif
