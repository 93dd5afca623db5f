/* Math functions from libmvec, which is opened on first need: musl lacks it, and glibc before 2.35 has only a few.
 *
 * A lane's result depends on its own argument alone, and a loop's tail goes through the same function, so
 * an element has the same bits wherever it lies. Processors with AVX-512 use these too, and so agree. */
#include <dlfcn.h>
#include <immintrin.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>

#include "backend/cpu/kernels/loops/avx2.h"

/* libmvec stays within 4 ulp. SFloat rounds the result of the double function, which hides that: gradient checks
 * notice even one. Some functions miss results that programs count on: the sines pass 1, and the cube root of 27 or
 * the logarithm of a power of ten is not whole. For those, DFloat is left to libm. */
typedef enum { LIBM, VECTOR } method;

/* clang-format off */
#define EACH_FUNCTION(X) \
/*    op     name   arity  DFloat */ \
    X(EXP,   exp,   1,     VECTOR) \
    X(EXP2,  exp2,  1,     VECTOR) \
    X(EXP10, exp10, 1,     LIBM)   \
    X(EXPM1, expm1, 1,     VECTOR) \
    X(LOG,   log,   1,     VECTOR) \
    X(LOG2,  log2,  1,     VECTOR) \
    X(LOG10, log10, 1,     LIBM)   \
    X(LOG1P, log1p, 1,     VECTOR) \
    X(CBRT,  cbrt,  1,     LIBM)   \
    X(SIN,   sin,   1,     LIBM)   \
    X(COS,   cos,   1,     LIBM)   \
    X(TAN,   tan,   1,     VECTOR) \
    X(ASIN,  asin,  1,     VECTOR) \
    X(ACOS,  acos,  1,     VECTOR) \
    X(ATAN,  atan,  1,     VECTOR) \
    X(SINH,  sinh,  1,     VECTOR) \
    X(COSH,  cosh,  1,     VECTOR) \
    X(TANH,  tanh,  1,     VECTOR) \
    X(ASINH, asinh, 1,     VECTOR) \
    X(ACOSH, acosh, 1,     VECTOR) \
    X(ATANH, atanh, 1,     VECTOR) \
    X(ERF,   erf,   1,     VECTOR) \
    X(ERFC,  erfc,  1,     VECTOR) \
    X(ATAN2, atan2, 2,     VECTOR) \
    X(HYPOT, hypot, 2,     LIBM)   \
    X(POW,   pow,   2,     LIBM)
/* clang-format on */

/* A function of one argument ignores the register of the second. */
typedef __m256d (*vector_function)(__m256d, __m256d);

static vector_function found[CUMO_OP_COUNT];

/* Spare lanes repeat the first element, since a made-up argument could take a slow path. */
#define DEFINE_APPLY(name, type, vector, call)                                                                     \
    static void name(vector_function function, void *result, const void *first, const void *second, int count)     \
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
DEFINE_APPLY(apply_doubles, double, __m256d, function)
DEFINE_APPLY(apply_rounded, float, __m128, THROUGH_DOUBLES)
/* NOLINTEND(bugprone-macro-parentheses) */

#define DEFINE_LOOPS(op, name, arity, dfloat)                                                \
    static void name##_sfloat(void *result, const void *const *operands, int count)          \
    {                                                                                        \
        apply_rounded(found[CUMO_OP_##op], result, operands[0], operands[(arity)-1], count); \
    }                                                                                        \
    static void name##_dfloat(void *result, const void *const *operands, int count)          \
    {                                                                                        \
        apply_doubles(found[CUMO_OP_##op], result, operands[0], operands[(arity)-1], count); \
    }
EACH_FUNCTION(DEFINE_LOOPS)

#define FUNCTION_ROW(op, name, arity, dfloat) [CUMO_OP_##op] = {#name, dfloat, name##_sfloat, name##_dfloat},
static const struct {
    const char *name;
    method dfloat;
    cumo_loop sfloat_loop, dfloat_loop;
} functions[CUMO_OP_COUNT] = {EACH_FUNCTION(FUNCTION_ROW)};

static vector_function library_exp;

/* libmvec hands each lane that underflows to libm, and masked softmaxes and Gaussian kernels are full of those. */
static __m256d
exp_without_underflow(__m256d x, __m256d unused)
{
    __m256d vanishes = _mm256_cmp_pd(x, _mm256_set1_pd(-746), _CMP_LT_OQ);
    return _mm256_andnot_pd(vanishes, library_exp(_mm256_andnot_pd(vanishes, x), unused));
}

/* It does the same with the logarithm of 0, which counts and probabilities are full of. */
#define DEFINE_LOGARITHM(name)                                                       \
    static vector_function library_##name;                                           \
    static __m256d name##_without_zeros(__m256d x, __m256d unused)                   \
    {                                                                                \
        __m256d is_zero = _mm256_cmp_pd(x, _mm256_setzero_pd(), _CMP_EQ_OQ);         \
        x = library_##name(_mm256_blendv_pd(x, _mm256_set1_pd(1), is_zero), unused); \
        return _mm256_blendv_pd(x, _mm256_set1_pd(-INFINITY), is_zero);              \
    }
DEFINE_LOGARITHM(log)
DEFINE_LOGARITHM(log2)
DEFINE_LOGARITHM(log10)

static void
wrap(cumo_op op, vector_function *original, vector_function wrapper)
{
    *original = found[op];
    if (*original) found[op] = wrapper;
}

/* Names follow the x86-64 vector function ABI, in which "d" is AVX2. */
static void
open_library(void)
{
    void *library = dlopen("libmvec.so.1", RTLD_NOW | RTLD_LOCAL);
    for (int op = 0; library && op < CUMO_OP_COUNT; op++) {
        if (!functions[op].name) continue;
        char symbol[32];
        snprintf(symbol, sizeof symbol, "_ZGVdN4%s_%s", cumo_op_arity(op) == 2 ? "vv" : "v", functions[op].name);
        found[op] = (vector_function)dlsym(library, symbol);
    }
    wrap(CUMO_OP_EXP, &library_exp, exp_without_underflow);
    wrap(CUMO_OP_LOG, &library_log, log_without_zeros);
    wrap(CUMO_OP_LOG2, &library_log2, log2_without_zeros);
    wrap(CUMO_OP_LOG10, &library_log10, log10_without_zeros);
}

cumo_loop
cumo_avx2_math_loop(const cumo_instruction *instruction)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int op = instruction->op;
    if (op >= CUMO_OP_COUNT || !functions[op].name || cumo_dtype_kind(instruction->dtype) != CUMO_KIND_FLOAT)
        return NULL;
    bool is_single = instruction->dtype == CUMO_SFLOAT;
    if (!is_single && functions[op].dfloat == LIBM) return NULL;

    pthread_once(&once, open_library);
    if (!found[op]) return NULL;
    return is_single ? functions[op].sfloat_loop : functions[op].dfloat_loop;
}
