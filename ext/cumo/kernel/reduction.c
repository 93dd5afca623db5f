#include "kernel/reduction.h"

#include <math.h>

typedef struct {
    const cumo_recipe *recipe;
    cumo_program *program;
    cumo_value_id x, y; /* The operands, in the program's map code. */
    cumo_dtype dtype;   /* x's. */
    int first;          /* The number of the recipe's first accumulator. */
} building;

typedef const building *input;

static cumo_value_id
unary(cumo_code *code, cumo_op op, cumo_value_id x)
{
    return cumo_emit_op(code, op, cumo_code_dtype(code, x), &x);
}

static cumo_value_id
binary(cumo_code *code, cumo_op op, cumo_value_id x, cumo_value_id y)
{
    return cumo_emit_op(code, op, cumo_code_dtype(code, x), (cumo_value_id[]){x, y});
}

static cumo_value_id
choose(cumo_code *code, cumo_value_id condition, cumo_value_id x, cumo_value_id y)
{
    return cumo_emit_op(code, CUMO_OP_SELECT, cumo_code_dtype(code, x), (cumo_value_id[]){condition, x, y});
}

static cumo_value_id
integer(input in, cumo_code *code, cumo_dtype dtype, int64_t value)
{
    return cumo_emit_scalar(in->program, code, cumo_scalar_from_integer(dtype, value));
}

/* Adds an accumulator for `value`, and returns its total as the finish code sees it. */
static cumo_value_id
add_accumulator(input in, cumo_value_id value, cumo_scalar identity)
{
    cumo_program *program = in->program;
    int number = program->map.yield_count;
    program->identities[number] = cumo_program_add_scalar(program, identity);
    cumo_code_yield(&program->map, value);
    return cumo_emit_argument(&program->finish, number, identity.dtype);
}

/* The recipe's accumulator `number` in combine's first (0) or second (1) set. */
static cumo_value_id
side(input in, int set, int number)
{
    cumo_program *program = in->program;
    number += in->first;
    cumo_dtype dtype = program->scalars[program->identities[number]].dtype;
    return cumo_emit_argument(&program->combine, set * CUMO_MAX_ACCUMULATORS + number, dtype);
}

static cumo_value_id
fold(input in, cumo_op op, cumo_value_id value, cumo_scalar identity)
{
    cumo_code *combine = &in->program->combine;
    int number = in->program->map.yield_count - in->first;
    cumo_value_id total = add_accumulator(in, value, identity);
    cumo_value_id left = side(in, 0, number);
    cumo_code_yield(combine, binary(combine, op, left, side(in, 1, number)));
    return total;
}

static void
result(input in, cumo_value_id value, cumo_dtype dtype)
{
    cumo_code *finish = &in->program->finish;
    if (in->recipe->gives_number && cumo_dtype_is_half(dtype)) dtype = CUMO_DFLOAT;
    cumo_code_yield(finish, cumo_emit_cast(finish, value, dtype));
}

/* Of the operand as the recipe sees it, which for a half is not the dtype of the result. */
static cumo_dtype
working_dtype(input in)
{
    return cumo_code_dtype(&in->program->map, in->x);
}

static bool
nan_matters(input in)
{
    return in->recipe->nan && cumo_dtype_is_inexact(in->dtype);
}

static cumo_value_id
widened(input in, cumo_value_id value)
{
    cumo_code *map = &in->program->map;
    return cumo_emit_cast(map, value, cumo_dtype_widest(cumo_code_dtype(map, value)));
}

/* `value`, or `neutral` where a NaN in `tested` is to be skipped. */
static cumo_value_id
skipping_nan(input in, cumo_value_id tested, cumo_value_id value, int64_t neutral)
{
    cumo_code *map = &in->program->map;
    if (!nan_matters(in)) return value;
    cumo_value_id is_nan = unary(map, CUMO_OP_ISNAN, tested);
    return choose(map, is_nan, integer(in, map, cumo_code_dtype(map, value), neutral), value);
}

static cumo_value_id
wide_fold(input in, cumo_op op, cumo_value_id value, int64_t neutral)
{
    cumo_value_id wide = widened(in, skipping_nan(in, in->x, value, neutral));
    return fold(in, op, wide, cumo_scalar_from_integer(cumo_code_dtype(&in->program->map, wide), neutral));
}

/* A total over the number of elements that count, less `lost` degrees of freedom. */
static cumo_value_id
per_element(input in, cumo_value_id total, int lost)
{
    cumo_code *finish = &in->program->finish;
    if (!nan_matters(in))
        return binary(finish, CUMO_OP_DIV, total, integer(in, finish, CUMO_DFLOAT, in->recipe->count - lost));

    cumo_value_id count = wide_fold(in, CUMO_OP_ADD, integer(in, &in->program->map, CUMO_UINT64, 1), 0);
    /* With nothing but NaN the unsigned count wraps, and the variance is 0, as in Numo. */
    if (lost) count = binary(finish, CUMO_OP_SUB, count, integer(in, finish, CUMO_UINT64, lost));
    return binary(finish, CUMO_OP_DIV, total, count);
}

static cumo_dtype
sum_dtype(input in)
{
    return cumo_dtype_is_inexact(in->dtype) ? in->dtype : cumo_dtype_widest(in->dtype);
}

static void
build_sum(input in)
{
    result(in, wide_fold(in, CUMO_OP_ADD, in->x, 0), sum_dtype(in));
}

/* A product of floats is kept as a value and its steps, as in formulas/range.h. */
static void
build_prod(input in)
{
    if (!cumo_dtype_is_inexact(in->dtype)) {
        result(in, wide_fold(in, CUMO_OP_MUL, in->x, 1), sum_dtype(in));
        return;
    }
    cumo_code *map = &in->program->map;
    cumo_value_id x = widened(in, skipping_nan(in, in->x, in->x, 1));
    bool is_double = cumo_dtype_part(in->dtype) == CUMO_DFLOAT;
    cumo_value_id excess = is_double ? unary(map, CUMO_OP_EXCESS, x) : integer(in, map, CUMO_DFLOAT, 0);
    if (is_double) x = binary(map, CUMO_OP_STEP_OUT, x, excess);
    cumo_value_id value = add_accumulator(in, x, cumo_scalar_from_integer(cumo_code_dtype(map, x), 1));
    cumo_value_id steps = add_accumulator(in, excess, cumo_scalar_from_integer(CUMO_DFLOAT, 0));

    cumo_code *code = &in->program->combine;
    cumo_value_id left = side(in, 0, 0);
    cumo_value_id product = binary(code, CUMO_OP_MUL, left, side(in, 1, 0));
    cumo_value_id step = unary(code, CUMO_OP_EXCESS, product);
    cumo_code_yield(code, binary(code, CUMO_OP_STEP_OUT, product, step));
    step = binary(code, CUMO_OP_ADD, step, side(in, 0, 1));
    cumo_code_yield(code, binary(code, CUMO_OP_ADD, step, side(in, 1, 1)));
    result(in, binary(&in->program->finish, CUMO_OP_STEP_IN, value, steps), in->dtype);
}

static void
build_mulsum(input in)
{
    cumo_value_id product = binary(&in->program->map, CUMO_OP_MUL, in->x, in->y);
    result(in, wide_fold(in, CUMO_OP_ADD, skipping_nan(in, in->y, product, 0), 0), in->dtype);
}

/* Carries each addition's rounding error along, found by Knuth's two-sum. */
static void
build_kahan_sum(input in)
{
    cumo_code *code = &in->program->combine;
    cumo_scalar zero = cumo_scalar_from_integer(working_dtype(in), 0);
    cumo_value_id total = add_accumulator(in, skipping_nan(in, in->x, in->x, 0), zero);
    cumo_value_id error = add_accumulator(in, integer(in, &in->program->map, zero.dtype, 0), zero);

    cumo_value_id a = side(in, 0, 0);
    cumo_value_id b = side(in, 1, 0);
    cumo_value_id sum = binary(code, CUMO_OP_ADD, a, b);
    cumo_value_id b_taken = binary(code, CUMO_OP_SUB, sum, a);
    cumo_value_id a_lost = binary(code, CUMO_OP_SUB, a, binary(code, CUMO_OP_SUB, sum, b_taken));
    cumo_value_id lost = binary(code, CUMO_OP_ADD, a_lost, binary(code, CUMO_OP_SUB, b, b_taken));
    lost = binary(code, CUMO_OP_ADD, lost, side(in, 0, 1));
    cumo_code_yield(code, sum);
    cumo_code_yield(code, binary(code, CUMO_OP_ADD, lost, side(in, 1, 1)));

    /* The error of an infinite sum is NaN. */
    cumo_code *finish = &in->program->finish;
    cumo_value_id is_finite = unary(finish, CUMO_OP_ISFINITE, total);
    result(in, choose(finish, is_finite, binary(finish, CUMO_OP_ADD, total, error), total), in->dtype);
}

static void
build_mean(input in)
{
    result(in, per_element(in, wide_fold(in, CUMO_OP_ADD, in->x, 0), 0), in->dtype);
}

static void
build_wide_mean(input in)
{
    result(in, per_element(in, wide_fold(in, CUMO_OP_ADD, in->x, 0), 0), cumo_dtype_widest(in->dtype));
}

static cumo_value_id
sum_of_squares(input in, cumo_value_id value, int step)
{
    cumo_code *map = &in->program->map;
    if (step != 0) value = binary(map, CUMO_OP_STEP_OUT, value, integer(in, map, CUMO_DFLOAT, step));
    return wide_fold(in, CUMO_OP_ADD, unary(map, CUMO_OP_NORM, value), 0);
}

/* To guard the range, the squares are summed at three scales, and the sum that lost nothing is taken (Blue, 1978). */
static void
mean_square(input in, cumo_value_id value, int lost, bool takes_root)
{
    cumo_code *finish = &in->program->finish;
    cumo_value_id total = sum_of_squares(in, value, 0);
    cumo_value_id step = 0;
    if (in->recipe->guards_squares) {
        step = unary(finish, CUMO_OP_EXCESS, unary(finish, CUMO_OP_SQRT, total));
        for (int scale = -1; scale <= 1; scale += 2) {
            cumo_value_id applies = binary(finish, CUMO_OP_EQ, step, integer(in, finish, CUMO_DFLOAT, scale));
            total = choose(finish, applies, sum_of_squares(in, value, scale), total);
        }
        if (!takes_root) step = binary(finish, CUMO_OP_ADD, step, step);
    }
    cumo_value_id mean = per_element(in, total, lost);
    if (takes_root) mean = unary(finish, CUMO_OP_SQRT, mean);
    result(in, in->recipe->guards_squares ? binary(finish, CUMO_OP_STEP_IN, mean, step) : mean,
           cumo_dtype_part(in->dtype));
}

static cumo_value_id
deviation(input in)
{
    return binary(&in->program->map, CUMO_OP_SUB, widened(in, in->x), in->y);
}

static void
build_var(input in)
{
    mean_square(in, deviation(in), 1, false);
}

static void
build_stddev(input in)
{
    mean_square(in, deviation(in), 1, true);
}

static void
build_rms(input in)
{
    mean_square(in, widened(in, in->x), 0, true);
}

static cumo_value_id
extreme(input in, bool largest)
{
    cumo_dtype dtype = working_dtype(in);
    cumo_scalar worst = largest ? cumo_scalar_lowest(dtype) : cumo_scalar_highest(dtype);
    if (nan_matters(in)) return fold(in, largest ? CUMO_OP_MAX_OR_NAN : CUMO_OP_MIN_OR_NAN, in->x, worst);
    if (cumo_dtype_is_inexact(dtype)) worst = cumo_scalar_from_double(dtype, NAN);
    return fold(in, largest ? CUMO_OP_MAXIMUM : CUMO_OP_MINIMUM, in->x, worst);
}

static void
build_min(input in)
{
    result(in, extreme(in, false), in->dtype);
}

static void
build_max(input in)
{
    result(in, extreme(in, true), in->dtype);
}

static void
build_minmax(input in)
{
    build_min(in);
    build_max(in);
}

static void
build_ptp(input in)
{
    cumo_value_id largest = extreme(in, true);
    result(in, binary(&in->program->finish, CUMO_OP_SUB, largest, extreme(in, false)), in->dtype);
}

/* An unsigned key that is larger for a better element. NaN gets the best key or the worst. */
static cumo_value_id
merit(input in, bool largest)
{
    cumo_code *map = &in->program->map;
    bool is_float = cumo_dtype_is_inexact(in->dtype);
    /* Adding zero turns -0.0 into 0.0, with which it must tie. */
    cumo_value_id x = is_float ? binary(map, CUMO_OP_ADD, in->x, integer(in, map, working_dtype(in), 0)) : in->x;
    cumo_value_id key = unary(map, CUMO_OP_TO_KEY, x);
    if (!largest) key = unary(map, CUMO_OP_NOT, key);
    if (!is_float) return key;
    cumo_value_id is_nan = unary(map, CUMO_OP_ISNAN, in->x);
    return choose(map, is_nan, integer(in, map, cumo_code_dtype(map, key), in->recipe->nan ? -1 : 0), key);
}

static void
build_arg_extreme(input in, bool largest)
{
    cumo_code *code = &in->program->combine;
    cumo_value_id key = merit(in, largest);
    cumo_dtype position_dtype = cumo_code_dtype(&in->program->map, in->y);
    add_accumulator(in, key, cumo_scalar_from_integer(cumo_code_dtype(&in->program->map, key), 0));
    result(in, add_accumulator(in, in->y, cumo_scalar_highest(position_dtype)), position_dtype);

    cumo_value_id keys[] = {side(in, 0, 0), 0};
    keys[1] = side(in, 1, 0);
    cumo_value_id positions[] = {side(in, 0, 1), 0};
    positions[1] = side(in, 1, 1);
    cumo_value_id earlier = binary(code, CUMO_OP_LT, positions[1], positions[0]);
    cumo_value_id wins_tie = binary(code, CUMO_OP_AND, earlier, binary(code, CUMO_OP_EQ, keys[1], keys[0]));
    cumo_value_id wins = binary(code, CUMO_OP_OR, wins_tie, binary(code, CUMO_OP_GT, keys[1], keys[0]));
    cumo_code_yield(code, choose(code, wins, keys[1], keys[0]));
    cumo_code_yield(code, choose(code, wins, positions[1], positions[0]));
}

static void
build_argmin(input in)
{
    build_arg_extreme(in, false);
}

static void
build_argmax(input in)
{
    build_arg_extreme(in, true);
}

static void
build_any(input in)
{
    result(in, fold(in, CUMO_OP_OR, in->x, cumo_scalar_from_integer(CUMO_BIT, 0)), CUMO_UINT8);
}

static void
build_all(input in)
{
    result(in, fold(in, CUMO_OP_AND, in->x, cumo_scalar_from_integer(CUMO_BIT, 1)), CUMO_UINT8);
}

enum {
    KINDS_BIT = 1 << CUMO_KIND_BIT,
    KINDS_INEXACT = 1 << CUMO_KIND_FLOAT | 1 << CUMO_KIND_COMPLEX,
    KINDS_REAL = 1 << CUMO_KIND_SIGNED | 1 << CUMO_KIND_UNSIGNED | 1 << CUMO_KIND_FLOAT,
    KINDS_NUMERIC = KINDS_REAL | KINDS_INEXACT,
    KINDS_ALL = KINDS_NUMERIC | KINDS_BIT,
};

#define REDUCTION_ROW(id, recipe, operands, kinds) {build_##recipe, operands, KINDS_##kinds},
static const struct {
    void (*build)(input in);
    int operands;
    int kinds;
} reductions[CUMO_REDUCTION_COUNT] = {CUMO_EACH_REDUCTION(REDUCTION_ROW)};

int
cumo_reduction_operands(cumo_reduction reduction)
{
    return reductions[reduction].operands;
}

bool
cumo_reduction_supports(cumo_reduction reduction, cumo_dtype dtype)
{
    return reductions[reduction].kinds >> cumo_dtype_kind(dtype) & 1;
}

void
cumo_reduction_build(const cumo_recipe *recipe, cumo_program *program, const cumo_value_id *operands)
{
    building in = {.recipe = recipe, .program = program, .dtype = recipe->dtypes[0], .first = program->map.yield_count};
    in.x = cumo_emit_cast(&program->map, operands[0], cumo_dtype_working(in.dtype));
    if (cumo_reduction_operands(recipe->reduction) == 2) in.y = operands[1];
    reductions[recipe->reduction].build(&in);
}
