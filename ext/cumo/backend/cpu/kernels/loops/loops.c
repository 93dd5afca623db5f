#include "backend/cpu/kernels/loops/loops.h"

#include "backend/cpu/kernels/loops/avx2.h"
#include "base/settings.h"

static cumo_isa
usable_isa(void)
{
#ifdef __x86_64__
    if (cumo_setting.highest_isa >= CUMO_ISA_AVX512 && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
        return CUMO_ISA_AVX512;
    }
    if (cumo_setting.highest_isa >= CUMO_ISA_AVX2 && __builtin_cpu_supports("avx2")) return CUMO_ISA_AVX2;
#endif
    return CUMO_ISA_PORTABLE;
}

/* The instruction set's loops for a dtype, or the next lower set's where it has none. */
static const cumo_loop_table *
table_for(cumo_isa isa, cumo_dtype dtype)
{
#ifdef __x86_64__
    if (isa == CUMO_ISA_AVX512 && cumo_avx512_loops[dtype]) return cumo_avx512_loops[dtype];
    if (isa != CUMO_ISA_PORTABLE) return cumo_avx2_loops[dtype];
#endif
    return cumo_portable_loops[dtype];
}

static cumo_loop
cast_loop(cumo_isa isa, cumo_dtype from, cumo_dtype to)
{
#ifdef __x86_64__
    cumo_loop special = isa == CUMO_ISA_PORTABLE ? NULL : cumo_avx2_half_loop(from, to);
    if (special) return special;
#endif
    if (from == CUMO_SFLOAT && cumo_dtype_is_half(to)) return table_for(isa, to)->narrow;
    cumo_loop cast = table_for(isa, from)->casts_to[to];
    return cast ? cast : table_for(CUMO_ISA_AVX2, from)->casts_to[to];
}

cumo_loop
cumo_loop_for(const cumo_code *code, const cumo_instruction *instruction)
{
    cumo_isa isa = usable_isa();
    if (instruction->op == CUMO_OP_CAST) return cast_loop(isa, instruction->dtype, instruction->result);
    cumo_loop special = NULL;
#ifdef __x86_64__
    /* The setting must not change a value, so the math library follows the processor alone, as libm does. */
    if (__builtin_cpu_supports("avx2")) special = cumo_avx2_math_loop(instruction);
    if (!special && isa != CUMO_ISA_PORTABLE) special = cumo_avx2_arithmetic_loop(code, instruction);
    if (!special && isa != CUMO_ISA_PORTABLE) special = cumo_avx2_random_loop(code, instruction);
#endif
    return special ? special : table_for(isa, instruction->dtype)->ops[instruction->op];
}

const cumo_scalar_loop *
cumo_scalar_loop_for(const cumo_instruction *instruction, unsigned scalars)
{
    const cumo_loop_table *table = table_for(usable_isa(), instruction->dtype);
    for (int i = 0; i < 2 && table->with_scalar && instruction->op < CUMO_OP_COUNT; i++) {
        const cumo_scalar_loop *candidate = &table->with_scalar[instruction->op][i];
        if (candidate->loop && (candidate->scalars & ~scalars) == 0) return candidate;
    }
    return NULL;
}

const cumo_moves *
cumo_vector_moves(void)
{
#ifdef __x86_64__
    if (usable_isa() != CUMO_ISA_PORTABLE) return &cumo_avx2_moves;
#endif
    return NULL;
}

cumo_loop
cumo_widening_add_for(cumo_dtype dtype)
{
    return table_for(usable_isa(), dtype)->widening_add;
}

static bool
adds_argument(const cumo_code *code, const cumo_instruction *sum, int slot)
{
    return sum->op == CUMO_OP_ADD && cumo_is_argument(cumo_operand_of(code, sum, 1), slot);
}

/* The loops for combine code that multiplies two values, takes a step out, and adds up all the steps. Otherwise NULL.
 */
static const cumo_loop_table *
product_table_for(const cumo_code *code)
{
    const cumo_instruction *value = &code->instructions[code->yields[0]];
    if (code->yield_count != 2 || value->op != CUMO_OP_STEP_OUT) return NULL;
    const cumo_instruction *product = cumo_operand_of(code, value, 0);
    const cumo_instruction *step = cumo_operand_of(code, value, 1);
    const cumo_instruction *steps = &code->instructions[code->yields[1]];
    const cumo_instruction *own_steps = cumo_operand_of(code, steps, 0);
    bool matches = product->op == CUMO_OP_MUL && cumo_is_argument(cumo_operand_of(code, product, 0), 0) &&
                   cumo_is_argument(cumo_operand_of(code, product, 1), CUMO_MAX_ACCUMULATORS) &&
                   step->op == CUMO_OP_EXCESS && cumo_operand_of(code, step, 0) == product &&
                   adds_argument(code, steps, CUMO_MAX_ACCUMULATORS + 1) && adds_argument(code, own_steps, 1) &&
                   cumo_operand_of(code, own_steps, 0) == step;
    return matches ? table_for(usable_isa(), value->dtype) : NULL;
}

cumo_combining_loop
cumo_factor_loop_for(const cumo_code *code)
{
    const cumo_loop_table *products = product_table_for(code);
    return products ? products->take_factors : NULL;
}

cumo_combining_loop
cumo_combining_loop_for(const cumo_code *code)
{
    const cumo_loop_table *products = product_table_for(code);
    if (products) return products->join_products;
#ifdef __x86_64__
    if (usable_isa() != CUMO_ISA_PORTABLE) return cumo_avx2_contest_loop(code);
#endif
    return NULL;
}

const char *
cumo_loop_isa_name(void)
{
    static const char *const names[] = {"portable C", "AVX2", "AVX-512"};
    return names[usable_isa()];
}
