#include "cpu/loops.h"

#include "core/settings.h"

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

static cumo_loop
find(cumo_loop_set set, const cumo_instruction *instruction)
{
    const cumo_loop_table *table = set[instruction->dtype];
    if (!table) return NULL;
    return instruction->op == CUMO_OP_CAST ? table->casts_to[instruction->result] : table->ops[instruction->op];
}

cumo_loop
cumo_loop_for(const cumo_instruction *instruction)
{
    cumo_loop loop = NULL;
#ifdef __x86_64__
    cumo_isa isa = usable_isa();
    if (isa != CUMO_ISA_PORTABLE)
        loop = find(isa == CUMO_ISA_AVX512 ? cumo_avx512_loops : cumo_avx2_loops, instruction);
#endif
    return loop ? loop : find(cumo_portable_loops, instruction);
}

const char *
cumo_loop_isa_name(void)
{
    static const char *const names[] = {"portable C", "AVX2", "AVX-512"};
    return names[usable_isa()];
}
