/* Every reduction, as a recipe for a program's map, combine and finish code.
 * Back ends know no reduction by name. */
#ifndef CUMO_REDUCTION_H
#define CUMO_REDUCTION_H
#include "kernel/function.h"

/* A second operand is mulsum's factor, a deviation's mean, or the positions that an arg reduction reports. */
/* clang-format off */
#define CUMO_EACH_REDUCTION(X) \
/*    id         recipe     operands  kinds */ \
    X(SUM,       sum,       1,        ALL)     \
    X(PROD,      prod,      1,        NUMERIC) \
    X(MULSUM,    mulsum,    2,        NUMERIC) \
    X(KAHAN_SUM, kahan_sum, 1,        INEXACT) \
    X(MEAN,      mean,      1,        INEXACT) \
    X(WIDE_MEAN, wide_mean, 1,        INEXACT) \
    X(VAR,       var,       2,        INEXACT) \
    X(STDDEV,    stddev,    2,        INEXACT) \
    X(RMS,       rms,       1,        INEXACT) \
    X(MIN,       min,       1,        REAL)    \
    X(MAX,       max,       1,        REAL)    \
    X(MINMAX,    minmax,    1,        REAL)    \
    X(PTP,       ptp,       1,        REAL)    \
    X(ARGMIN,    argmin,    2,        REAL)    \
    X(ARGMAX,    argmax,    2,        REAL)    \
    X(ANY,       any,       1,        BIT)     \
    X(ALL,       all,       1,        BIT)

#define CUMO_REDUCTION_ID(id, ...) CUMO_REDUCE_##id,
typedef enum { CUMO_EACH_REDUCTION(CUMO_REDUCTION_ID) CUMO_REDUCTION_COUNT } cumo_reduction;
#undef CUMO_REDUCTION_ID
/* clang-format on */

typedef struct {
    cumo_reduction reduction;
    cumo_dtype dtypes[2]; /* In which it takes its operands. */
    bool nan;             /* Numo's option: sums skip NaN with it, and extremes without it. */
    bool gives_number;    /* The result goes to Ruby, which has room for more than a half. */
    bool guards_range;    /* Sums of doubles are kept at several scales, so that one of them stays in range. */
    int64_t count;        /* Elements behind each result. */
} cumo_recipe;

int cumo_reduction_operands(cumo_reduction reduction);
bool cumo_reduction_supports(cumo_reduction reduction, cumo_dtype dtype);

/* Adds the recipe's accumulators to the program, over operands in its map code. The results are what `finish` yields
 * from now on; the caller adds their stores. None is a Bit, which would make neighbouring results share a word: truth
 * values are UInt8. */
void cumo_reduction_build(const cumo_recipe *recipe, cumo_program *program, const cumo_value_id *operands);

/* Starts a program that has nothing but the recipe, whose map takes the operands as arguments. */
void cumo_recipe_program(const cumo_recipe *recipe, cumo_program *program);

/* Writes such a program out for `count` elements, as a function of each element's operands in turn. False if that is
 * too long, or could overflow on the way. */
bool cumo_recipe_unroll(const cumo_recipe *recipe, const cumo_program *program, cumo_function *function);

#endif
