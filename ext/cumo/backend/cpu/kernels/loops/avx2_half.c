/* Casts between HFloat and SFloat, for which processors with AVX2 also have instructions: F16C. */
#include <cpuid.h>
#include <immintrin.h>

#include "backend/cpu/kernels/loops/avx2.h"
#include "kernel/formulas/half_bits.h"

#define LANES 8

__attribute__((target("f16c"))) static void
widen(void *result, const void *const *operands, int count)
{
    float *wide = result;
    const cumo_hfloat *halves = operands[0];
    int i = 0;
    for (; i + LANES <= count; i += LANES)
        _mm256_storeu_ps(wide + i, _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(halves + i))));
    for (; i < count; i++) wide[i] = cumo_widen_hfloat(halves[i]);
}

__attribute__((target("f16c"))) static void
narrow(void *result, const void *const *operands, int count)
{
    cumo_hfloat *halves = result;
    const float *wide = operands[0];
    int i = 0;
    for (; i + LANES <= count; i += LANES) {
        __m128i rounded = _mm256_cvtps_ph(_mm256_loadu_ps(wide + i), _MM_FROUND_TO_NEAREST_INT);
        _mm_storeu_si128((__m128i *)(halves + i), rounded);
    }
    for (; i < count; i++) halves[i] = cumo_narrow_hfloat(wide[i]);
}

/* Asked once, because a virtual machine is slow to answer. */
static bool
has_f16c(void)
{
    static _Atomic unsigned features;
    unsigned registers[4] = {0};
    if (features == 0 && __get_cpuid(1, &registers[0], &registers[1], &registers[2], &registers[3]))
        features = registers[2];
    return features & bit_F16C;
}

cumo_loop
cumo_avx2_half_loop(cumo_dtype from, cumo_dtype to)
{
    if (from == CUMO_HFLOAT && to == CUMO_SFLOAT) return has_f16c() ? widen : NULL;
    return from == CUMO_SFLOAT && to == CUMO_HFLOAT && has_f16c() ? narrow : NULL;
}
