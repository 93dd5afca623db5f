/* Math functions from libmvec, which is opened on first need: musl lacks it, and glibc before 2.35 has only a few.
 *
 * A lane's result depends on its own argument alone, and a loop's tail goes through the same function, so
 * an element has the same bits wherever it lies. Processors with AVX-512 use these too, and so agree. */
#include <dlfcn.h>
#include <immintrin.h>
#include <pthread.h>
#include <stdio.h>

#include "cpu/avx2.h"

/* libmvec stays within 4 ulp, but some of its functions miss results that programs count on: its sines pass 1,
 * and the cube root of 27 or the logarithm of a power of ten is not whole. For those, SFloat rounds the result
 * of the double function, and DFloat is left to libm. */
typedef enum { LIBM, VECTOR, ROUNDED } method;

/* clang-format off */
#define EACH_FUNCTION(X) \
/*    op     name   arity  SFloat   DFloat */ \
    X(EXP,   exp,   1,     VECTOR,  VECTOR) \
    X(EXP2,  exp2,  1,     VECTOR,  VECTOR) \
    X(EXP10, exp10, 1,     ROUNDED, LIBM)   \
    X(EXPM1, expm1, 1,     VECTOR,  VECTOR) \
    X(LOG,   log,   1,     VECTOR,  VECTOR) \
    X(LOG2,  log2,  1,     VECTOR,  VECTOR) \
    X(LOG10, log10, 1,     ROUNDED, LIBM)   \
    X(LOG1P, log1p, 1,     VECTOR,  VECTOR) \
    X(CBRT,  cbrt,  1,     ROUNDED, LIBM)   \
    X(SIN,   sin,   1,     ROUNDED, LIBM)   \
    X(COS,   cos,   1,     ROUNDED, LIBM)   \
    X(TAN,   tan,   1,     VECTOR,  VECTOR) \
    X(ASIN,  asin,  1,     VECTOR,  VECTOR) \
    X(ACOS,  acos,  1,     VECTOR,  VECTOR) \
    X(ATAN,  atan,  1,     VECTOR,  VECTOR) \
    X(SINH,  sinh,  1,     VECTOR,  VECTOR) \
    X(COSH,  cosh,  1,     VECTOR,  VECTOR) \
    X(TANH,  tanh,  1,     VECTOR,  VECTOR) \
    X(ASINH, asinh, 1,     VECTOR,  VECTOR) \
    X(ACOSH, acosh, 1,     VECTOR,  VECTOR) \
    X(ATANH, atanh, 1,     VECTOR,  VECTOR) \
    X(ERF,   erf,   1,     VECTOR,  VECTOR) \
    X(ERFC,  erfc,  1,     VECTOR,  VECTOR) \
    X(ATAN2, atan2, 2,     VECTOR,  VECTOR) \
    X(HYPOT, hypot, 2,     ROUNDED, LIBM)   \
    X(POW,   pow,   2,     VECTOR,  LIBM)
/* clang-format on */

/* A function of one argument ignores the register of the second. */
typedef __m256 (*float_function)(__m256, __m256);
typedef __m256d (*double_function)(__m256d, __m256d);

static struct {
    float_function floats;
    double_function doubles;
} found[CUMO_OP_COUNT];

/* Spare lanes repeat the first element, since a made-up argument could take a slow path. */
#define DEFINE_APPLY(name, type, vector, function_type, call)                                                      \
    static void name(function_type function, void *result, const void *first, const void *second, int count)       \
    {                                                                                                              \
        enum { LANES = sizeof(vector) / sizeof(type) };                                                            \
        typedef vector unaligned __attribute__((aligned(sizeof(type)), may_alias));                                \
        const type *xs = first;                                                                                    \
        const type *ys = second;                                                                                   \
        int i = 0;                                                                                                 \
        for (; i + LANES <= count; i += LANES)                                                                     \
            *(unaligned *)((type *)result + i) = call(*(const unaligned *)(xs + i), *(const unaligned *)(ys + i)); \
        if (i == count) return;                                                                                    \
        vector x = {0};                                                                                            \
        vector y = {0};                                                                                            \
        for (int lane = 0; lane < LANES; lane++) {                                                                 \
            x[lane] = xs[i + lane < count ? i + lane : i];                                                         \
            y[lane] = ys[i + lane < count ? i + lane : i];                                                         \
        }                                                                                                          \
        x = call(x, y);                                                                                            \
        for (int lane = 0; i + lane < count; lane++) ((type *)result)[i + lane] = x[lane];                         \
    }

#define THROUGH_DOUBLES(x, y) _mm256_cvtpd_ps(function(_mm256_cvtps_pd(x), _mm256_cvtps_pd(y)))

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
DEFINE_APPLY(apply_floats, float, __m256, float_function, function)
DEFINE_APPLY(apply_doubles, double, __m256d, double_function, function)
DEFINE_APPLY(apply_rounded, float, __m128, double_function, THROUGH_DOUBLES)
/* NOLINTEND(bugprone-macro-parentheses) */

#define DEFINE_LOOPS(op, name, arity, sfloat, dfloat)                                                    \
    static void name##_sfloat(void *result, const void *const *operands, int count)                      \
    {                                                                                                    \
        if ((sfloat) == ROUNDED) {                                                                       \
            apply_rounded(found[CUMO_OP_##op].doubles, result, operands[0], operands[(arity)-1], count); \
        } else {                                                                                         \
            apply_floats(found[CUMO_OP_##op].floats, result, operands[0], operands[(arity)-1], count);   \
        }                                                                                                \
    }                                                                                                    \
    static void name##_dfloat(void *result, const void *const *operands, int count)                      \
    {                                                                                                    \
        apply_doubles(found[CUMO_OP_##op].doubles, result, operands[0], operands[(arity)-1], count);     \
    }
EACH_FUNCTION(DEFINE_LOOPS)

#define FUNCTION_ROW(op, name, arity, sfloat, dfloat) \
    [CUMO_OP_##op] = {#name, sfloat, dfloat, name##_sfloat, name##_dfloat},
static const struct {
    const char *name;
    method sfloat, dfloat;
    cumo_loop sfloat_loop, dfloat_loop;
} functions[CUMO_OP_COUNT] = {EACH_FUNCTION(FUNCTION_ROW)};

/* Names follow the x86-64 vector function ABI, in which "d" is AVX2. */
static void *
look_up(void *library, cumo_op op, bool floats)
{
    char symbol[32];
    snprintf(symbol, sizeof symbol, "_ZGVdN%d%s_%s%s", floats ? 8 : 4, cumo_op_arity(op) == 2 ? "vv" : "v",
             functions[op].name, floats ? "f" : "");
    return dlsym(library, symbol);
}

/* libmvec hands each lane that underflows to libm, and masked softmaxes and Gaussian kernels are full of those. */
#define DEFINE_EXP(name, vector, suffix, least)                                                               \
    static vector (*library_##name)(vector, vector);                                                          \
    static vector name(vector x, vector unused)                                                               \
    {                                                                                                         \
        vector vanishes = _mm256_cmp_##suffix(x, _mm256_set1_##suffix(least), _CMP_LT_OQ);                    \
        return _mm256_andnot_##suffix(vanishes, library_##name(_mm256_andnot_##suffix(vanishes, x), unused)); \
    }
DEFINE_EXP(exp_of_floats, __m256, ps, -104)
DEFINE_EXP(exp_of_doubles, __m256d, pd, -746)

static void
open_library(void)
{
    void *library = dlopen("libmvec.so.1", RTLD_NOW | RTLD_LOCAL);
    for (int op = 0; library && op < CUMO_OP_COUNT; op++) {
        if (!functions[op].name) continue;
        found[op].floats = (float_function)look_up(library, op, true);
        found[op].doubles = (double_function)look_up(library, op, false);
    }
    library_exp_of_floats = found[CUMO_OP_EXP].floats;
    library_exp_of_doubles = found[CUMO_OP_EXP].doubles;
    if (library_exp_of_floats) found[CUMO_OP_EXP].floats = exp_of_floats;
    if (library_exp_of_doubles) found[CUMO_OP_EXP].doubles = exp_of_doubles;
}

cumo_loop
cumo_avx2_math_loop(const cumo_instruction *instruction)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int op = instruction->op;
    if (op >= CUMO_OP_COUNT || cumo_dtype_kind(instruction->dtype) != CUMO_KIND_FLOAT) return NULL;
    bool is_single = instruction->dtype == CUMO_SFLOAT;
    method how = is_single ? functions[op].sfloat : functions[op].dfloat;
    if (how == LIBM) return NULL;

    pthread_once(&once, open_library);
    if (is_single && how == VECTOR ? !found[op].floats : !found[op].doubles) return NULL;
    return is_single ? functions[op].sfloat_loop : functions[op].dfloat_loop;
}
