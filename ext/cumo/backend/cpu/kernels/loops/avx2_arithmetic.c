/* Integer division, powers with one exponent, and ldexp, in forms that vectorise. */
#include <float.h>

#include "backend/cpu/kernels/loops/avx2.h"
#include "kernel/formulas/all.h"

#define POWER_CHUNK 128

/* Larger exponents of a float take another path in the formula. */
#define LARGEST_EXPONENT 64

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */

/* A float with more digits than the integers cannot round their quotient up to the next whole number.
 * Divisors 0 and -1 are set aside, so the quotient always fits. */
#define DEFINE_DIVISION(token, real, name, formula)                                  \
    static void name##_##token(void *result, const void *const *operands, int count) \
    {                                                                                \
        cumo_##token *results = result;                                              \
        const cumo_##token *xs = operands[0];                                        \
        const cumo_##token *ys = operands[1];                                        \
        CUMO_INDEPENDENT for (int i = 0; i < count; i++)                             \
        {                                                                            \
            int32_t x = (int32_t)xs[i];                                              \
            int32_t y = (int32_t)ys[i];                                              \
            int32_t divisor = (uint32_t)y + 1 < 2 ? 1 : y;                           \
            int32_t quotient = (int32_t)((real)x / (real)divisor);                   \
            results[i] = (cumo_##token)(formula);                                    \
        }                                                                            \
    }
#define DEFINE_DIVISIONS(token, real)                                                          \
    DEFINE_DIVISION(token, real, divide, (uint32_t)quotient *(uint32_t)(divisor == y ? 1 : y)) \
    DEFINE_DIVISION(token, real, modulo, x - quotient * divisor)

/* The formula's steps in the formula's order, each taken for a chunk of elements. */
#define DEFINE_POWER(token, type)                                                                    \
    static void power_##token(void *result, const void *const *operands, int count)                  \
    {                                                                                                \
        cumo_##token *results = result;                                                              \
        const cumo_##token *xs = operands[0];                                                        \
        int32_t exponent = *(const int32_t *)operands[1];                                            \
        if (exponent < 0 || exponent > LARGEST_EXPONENT) {                                           \
            for (int i = 0; i < count; i++) results[i] = cumo_signed_power_##token(xs[i], exponent); \
            return;                                                                                  \
        }                                                                                            \
        for (int first = 0; first < count; first += POWER_CHUNK) {                                   \
            int length = count - first < POWER_CHUNK ? count - first : POWER_CHUNK;                  \
            type bases[POWER_CHUNK];                                                                 \
            type powers[POWER_CHUNK];                                                                \
            for (int i = 0; i < length; i++) bases[i] = (type)xs[first + i], powers[i] = 1;          \
            for (int rest = exponent; rest != 0; rest >>= 1) {                                       \
                if (rest & 1)                                                                        \
                    for (int i = 0; i < length; i++) powers[i] *= bases[i];                          \
                if (rest > 1)                                                                        \
                    for (int i = 0; i < length; i++) bases[i] *= bases[i];                           \
            }                                                                                        \
            for (int i = 0; i < length; i++) results[first + i] = (cumo_##token)powers[i];           \
        }                                                                                            \
    }

/* Where the power of two is a normal number, multiplying by it rounds as ldexp does. */
#define DEFINE_SCALING(token, bits, LIMITS)                                                                      \
    static void scale_##token(void *result, const void *const *operands, int count)                              \
    {                                                                                                            \
        cumo_##token *results = result;                                                                          \
        const cumo_##token *xs = operands[0];                                                                    \
        const cumo_##token *ys = operands[1];                                                                    \
        bits normal = 0;                                                                                         \
        for (int i = 0; i < count; i++) normal += ys[i] >= LIMITS##_MIN_EXP && ys[i] < LIMITS##_MAX_EXP ? 1 : 0; \
        if (normal != (bits)count) {                                                                             \
            for (int i = 0; i < count; i++) results[i] = cumo_scale_##token(xs[i], ys[i]);                       \
            return;                                                                                              \
        }                                                                                                        \
        CUMO_INDEPENDENT for (int i = 0; i < count; i++)                                                         \
        {                                                                                                        \
            bits exponent = (bits)((int32_t)ys[i] + LIMITS##_MAX_EXP - 1) << (LIMITS##_MANT_DIG - 1);            \
            cumo_##token power;                                                                                  \
            memcpy(&power, &exponent, sizeof power);                                                             \
            results[i] = xs[i] * power;                                                                          \
        }                                                                                                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_SCALING(sfloat, uint32_t, FLT)
DEFINE_SCALING(dfloat, uint64_t, DBL)

DEFINE_DIVISIONS(int8, float)
DEFINE_DIVISIONS(uint8, float)
DEFINE_DIVISIONS(int16, float)
DEFINE_DIVISIONS(uint16, float)
DEFINE_DIVISIONS(int32, double)

DEFINE_POWER(int8, uint32_t)
DEFINE_POWER(uint8, uint32_t)
DEFINE_POWER(int16, uint32_t)
DEFINE_POWER(uint16, uint32_t)
DEFINE_POWER(int32, uint32_t)
DEFINE_POWER(uint32, uint32_t)
DEFINE_POWER(int64, uint64_t)
DEFINE_POWER(uint64, uint64_t)
DEFINE_POWER(sfloat, float)
DEFINE_POWER(dfloat, double)

static const struct {
    cumo_loop power, divide, modulo, scale;
} loops[CUMO_DTYPE_COUNT] = {
    [CUMO_INT8] = {power_int8, divide_int8, modulo_int8, NULL},
    [CUMO_UINT8] = {power_uint8, divide_uint8, modulo_uint8, NULL},
    [CUMO_INT16] = {power_int16, divide_int16, modulo_int16, NULL},
    [CUMO_UINT16] = {power_uint16, divide_uint16, modulo_uint16, NULL},
    [CUMO_INT32] = {power_int32, divide_int32, modulo_int32, NULL},
    [CUMO_UINT32] = {.power = power_uint32},
    [CUMO_INT64] = {.power = power_int64},
    [CUMO_UINT64] = {.power = power_uint64},
    [CUMO_SFLOAT] = {.power = power_sfloat, .scale = scale_sfloat},
    [CUMO_DFLOAT] = {.power = power_dfloat, .scale = scale_dfloat},
};

cumo_loop
cumo_avx2_arithmetic_loop(const cumo_code *code, const cumo_instruction *instruction)
{
    switch (instruction->op) {
    case CUMO_OP_DIV: return loops[instruction->dtype].divide;
    case CUMO_OP_MOD: return loops[instruction->dtype].modulo;
    case CUMO_OP_LDEXP: return loops[instruction->dtype].scale;
    case CUMO_OP_POW_INT: return cumo_operand_is_scalar(code, instruction, 1) ? loops[instruction->dtype].power : NULL;
    default: return NULL;
    }
}
