/* One loop for each op and dtype, and for each cast, over contiguous elements. */
#ifndef CUMO_CPU_LOOPS_H
#define CUMO_CPU_LOOPS_H
#include "kernel/program.h"

/* Marks a loop whose iterations do not depend on each other. */
#ifdef __clang__
#define CUMO_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define CUMO_INDEPENDENT _Pragma("GCC ivdep")
#endif

/* `result` is one of the operands, or overlaps none. */
typedef void (*cumo_loop)(void *result, const void *const *operands, int count);

/* Combines values of every accumulator into its totals. */
typedef void (*cumo_combining_loop)(void *const *totals, const void *const *values, int count);

/* A loop that reads only the first value of some operands. */
typedef struct {
    cumo_loop loop;
    unsigned scalars; /* A bit for each of those. */
} cumo_scalar_loop;

/* The loops whose T is one dtype. A NULL table or cast leaves the work to the next lower set. */
typedef struct {
    cumo_loop ops[CUMO_OP_COUNT];
    cumo_loop casts_to[CUMO_DTYPE_COUNT];
    cumo_loop widening_add;
    const cumo_scalar_loop (*with_scalar)[2];        /* Only for floats: two at most for each op. */
    cumo_combining_loop join_products, take_factors; /* Only for DFloat and DComplex. */
    cumo_loop narrow;                                /* A half's cast from SFloat. */
} cumo_loop_table;

typedef const cumo_loop_table *const cumo_loop_set[CUMO_DTYPE_COUNT];

extern cumo_loop_set cumo_portable_loops, cumo_avx2_loops, cumo_avx512_loops;

/* The best loop that this processor can run for one of the code's instructions. */
cumo_loop cumo_loop_for(const cumo_code *code, const cumo_instruction *instruction);

/* Such a loop for an instruction whose scalar operands are these, or NULL. */
const cumo_scalar_loop *cumo_scalar_loop_for(const cumo_instruction *instruction, unsigned scalars);

/* x + y, where y has this dtype, and x and the result have the widest of its kind. */
cumo_loop cumo_widening_add_for(cumo_dtype dtype);

/* One loop that does all of a reduction's combine code, or NULL. */
cumo_combining_loop cumo_combining_loop_for(const cumo_code *code);

/* If that code is a product's that keeps its steps: one loop that takes factors which have none yet. Otherwise NULL. */
cumo_combining_loop cumo_factor_loop_for(const cumo_code *code);

/* Copies of `count` elements of 4 or 8 bytes, by that size over 8 and by a step from 2 to CUMO_MOST_MOVE_STEP. */
#define CUMO_MOST_MOVE_STEP 4
typedef void (*cumo_move)(void *restrict to, const void *restrict from, int64_t count);

typedef struct {
    cumo_move pick[2][CUMO_MOST_MOVE_STEP + 1];   /* Reads them a step apart. */
    cumo_move repeat[2][CUMO_MOST_MOVE_STEP + 1]; /* Writes each so many times. */
    void (*count_up)(int64_t *values, int64_t first, int64_t step, int64_t count);
} cumo_moves;

/* NULL if this processor has none. */
const cumo_moves *cumo_vector_moves(void);

/* For recognising code. */
static inline const cumo_instruction *
cumo_operand_of(const cumo_code *code, const cumo_instruction *instruction, int number)
{
    return &code->instructions[instruction->operands[number]];
}

static inline bool
cumo_is_argument(const cumo_instruction *instruction, int slot)
{
    return instruction->op == CUMO_OP_ARGUMENT && instruction->slot == slot;
}

const char *cumo_loop_isa_name(void);

#endif
