/* Loops that need AVX2 and beat those that the op table generates. Each function returns NULL when it has none. */
#ifndef CUMO_CPU_AVX2_H
#define CUMO_CPU_AVX2_H
#include "backend/cpu/kernels/loops/loops.h"

/* Math functions from glibc's libmvec, which differ from libm's in the last bits. */
cumo_loop cumo_avx2_math_loop(const cumo_instruction *instruction);

/* These give exactly the formulas' values. */
cumo_loop cumo_avx2_arithmetic_loop(const cumo_code *code, const cumo_instruction *instruction);
cumo_loop cumo_avx2_random_loop(const cumo_code *code, const cumo_instruction *instruction);
cumo_loop cumo_avx2_half_loop(cumo_dtype from, cumo_dtype to);
cumo_combining_loop cumo_avx2_contest_loop(const cumo_code *code);

extern const cumo_moves cumo_avx2_moves;

/* Whether an operand has one value at every point. */
static inline bool
cumo_operand_is_scalar(const cumo_code *code, const cumo_instruction *instruction, int operand)
{
    return code->instructions[instruction->operands[operand]].op == CUMO_OP_SCALAR;
}

#endif
