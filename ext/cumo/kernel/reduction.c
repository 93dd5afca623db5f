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

/* The number of elements that count, in the finish code. */
static cumo_value_id
element_count(input in)
{
    if (!nan_matters(in)) return integer(in, &in->program->finish, CUMO_DFLOAT, in->recipe->count);
    return wide_fold(in, CUMO_OP_ADD, integer(in, &in->program->map, CUMO_UINT64, 1), 0);
}

static cumo_value_id
without_step(input in, cumo_value_id value, int step)
{
    cumo_code *map = &in->program->map;
    return binary(map, CUMO_OP_STEP_OUT, value, integer(in, map, CUMO_DFLOAT, step));
}

/* Two sums of real doubles share an accumulator, as the parts of a complex one. That leaves room for more. */
static void
sum_both(input in, cumo_value_id first, cumo_value_id second, cumo_value_id totals[2])
{
    cumo_code *map = &in->program->map;
    if (cumo_code_dtype(map, first) == CUMO_DCOMPLEX) {
        totals[0] = wide_fold(in, CUMO_OP_ADD, first, 0);
        totals[1] = wide_fold(in, CUMO_OP_ADD, second, 0);
        return;
    }
    cumo_value_id pair = cumo_emit_op(map, CUMO_OP_PAIR, CUMO_DCOMPLEX, (cumo_value_id[]){first, second});
    pair = wide_fold(in, CUMO_OP_ADD, pair, 0);
    totals[0] = unary(&in->program->finish, CUMO_OP_RE, pair);
    totals[1] = unary(&in->program->finish, CUMO_OP_IM, pair);
}

/* Terms that come from a narrower dtype are too small to overflow. A sum of magnitudes is its own largest part. */
static bool
may_overflow_on_the_way(input in, cumo_value_id term, bool averages)
{
    const cumo_instruction *source = &in->program->map.instructions[term];
    if (cumo_dtype_part(source->result) != CUMO_DFLOAT) return false;
    if (in->recipe->count <= (averages ? 1 : 2)) return false;
    if (source->op == CUMO_OP_CAST) return cumo_dtype_part(source->dtype) == CUMO_DFLOAT;
    bool is_square =
        source->op == CUMO_OP_SQUARE || (source->op == CUMO_OP_MUL && source->operands[0] == source->operands[1]);
    return averages || source->result == CUMO_DCOMPLEX || !(is_square || source->op == CUMO_OP_ABS);
}

/* Whether the next accumulator needs a twin for its terms with a step taken out. See kernel/recovery.h. */
static bool
takes_scaled_twin(input in, cumo_value_id term, bool averages)
{
    if (!may_overflow_on_the_way(in, term, averages)) return false;
    if (!in->recipe->guards_range) in->program->unguarded_sums |= 1U << in->program->map.yield_count;
    return in->recipe->guards_range;
}

/* The sum of the terms, or their mean. */
static cumo_value_id
add_up(input in, cumo_value_id term, bool averages)
{
    cumo_code *finish = &in->program->finish;
    cumo_value_id totals[2] = {0};
    bool has_twin = takes_scaled_twin(in, term, averages);
    if (has_twin) {
        sum_both(in, term, without_step(in, term, 1), totals);
    } else {
        totals[0] = wide_fold(in, CUMO_OP_ADD, term, 0);
    }
    if (averages) {
        cumo_value_id count = element_count(in);
        for (int i = 0; i <= has_twin; i++) totals[i] = binary(finish, CUMO_OP_DIV, totals[i], count);
    }
    return has_twin ? binary(finish, CUMO_OP_RECOVER, totals[0], totals[1]) : totals[0];
}

static cumo_dtype
sum_dtype(input in)
{
    return cumo_dtype_is_inexact(in->dtype) ? in->dtype : cumo_dtype_widest(in->dtype);
}

static void
build_sum(input in)
{
    result(in, add_up(in, in->x, false), sum_dtype(in));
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
    result(in, add_up(in, skipping_nan(in, in->y, product, 0), false), in->dtype);
}

/* Carries each addition's rounding error along, found by Knuth's two-sum. */
static cumo_value_id
compensated_sum(input in, cumo_value_id term)
{
    cumo_code *code = &in->program->combine;
    int number = in->program->map.yield_count - in->first;
    cumo_scalar zero = cumo_scalar_from_integer(working_dtype(in), 0);
    cumo_value_id total = add_accumulator(in, skipping_nan(in, in->x, term, 0), zero);
    cumo_value_id error = add_accumulator(in, integer(in, &in->program->map, zero.dtype, 0), zero);

    cumo_value_id a = side(in, 0, number);
    cumo_value_id b = side(in, 1, number);
    cumo_value_id sum = binary(code, CUMO_OP_ADD, a, b);
    cumo_value_id b_taken = binary(code, CUMO_OP_SUB, sum, a);
    cumo_value_id a_lost = binary(code, CUMO_OP_SUB, a, binary(code, CUMO_OP_SUB, sum, b_taken));
    cumo_value_id lost = binary(code, CUMO_OP_ADD, a_lost, binary(code, CUMO_OP_SUB, b, b_taken));
    lost = binary(code, CUMO_OP_ADD, lost, side(in, 0, number + 1));
    cumo_code_yield(code, sum);
    cumo_code_yield(code, binary(code, CUMO_OP_ADD, lost, side(in, 1, number + 1)));

    /* The error of an infinite sum is NaN. */
    cumo_code *finish = &in->program->finish;
    cumo_value_id is_finite = unary(finish, CUMO_OP_ISFINITE, total);
    return choose(finish, is_finite, binary(finish, CUMO_OP_ADD, total, error), total);
}

static void
build_kahan_sum(input in)
{
    bool has_twin = takes_scaled_twin(in, in->x, false);
    cumo_value_id total = compensated_sum(in, in->x);
    if (has_twin)
        total = binary(&in->program->finish, CUMO_OP_RECOVER, total, compensated_sum(in, without_step(in, in->x, 1)));
    result(in, total, in->dtype);
}

static void
build_mean(input in)
{
    result(in, add_up(in, in->x, true), in->dtype);
}

static void
build_wide_mean(input in)
{
    result(in, add_up(in, in->x, true), cumo_dtype_widest(in->dtype));
}

/* The sum of squares with a step taken out of each value, and before the mean is subtracted, which could overflow.
 * At that size so could the square of the mean's rounding error, so its share is found and taken away. */
static cumo_value_id
sum_of_large_squares(input in, bool deviates, cumo_value_id count)
{
    cumo_code *map = &in->program->map;
    cumo_code *finish = &in->program->finish;
    cumo_value_id value = without_step(in, in->x, 1);
    if (deviates) value = binary(map, CUMO_OP_SUB, value, without_step(in, in->y, 1));
    cumo_value_id squares = wide_fold(in, CUMO_OP_ADD, unary(map, CUMO_OP_NORM, value), 0);
    if (!deviates) return squares;
    cumo_value_id error = binary(finish, CUMO_OP_DIV, wide_fold(in, CUMO_OP_ADD, value, 0), count);
    cumo_value_id share = binary(finish, CUMO_OP_MUL, unary(finish, CUMO_OP_NORM, error), count);
    return unary(finish, CUMO_OP_ABS, binary(finish, CUMO_OP_SUB, squares, share));
}

/* The squares are summed at three scales, and the sum that lost nothing is taken (Blue, 1978). `step` gets what was
 * taken out of the values for it. */
static cumo_value_id
guarded_sum_of_squares(input in, cumo_value_id value, bool deviates, cumo_value_id count, cumo_value_id *step)
{
    cumo_code *map = &in->program->map;
    cumo_code *finish = &in->program->finish;
    cumo_value_id totals[2];
    cumo_value_id square = unary(map, CUMO_OP_NORM, value);
    sum_both(in, square, unary(map, CUMO_OP_NORM, without_step(in, value, -1)), totals);
    *step = unary(finish, CUMO_OP_EXCESS, unary(finish, CUMO_OP_SQRT, totals[0]));
    cumo_value_id zero = integer(in, finish, CUMO_DFLOAT, 0);
    cumo_value_id total = choose(finish, binary(finish, CUMO_OP_LT, *step, zero), totals[1], totals[0]);
    cumo_value_id is_large = binary(finish, CUMO_OP_GT, *step, zero);
    return choose(finish, is_large, sum_of_large_squares(in, deviates, count), total);
}

/* Of the elements, or of their deviations from the mean, which cost a degree of freedom. */
static void
mean_square(input in, bool deviates, bool takes_root)
{
    cumo_code *map = &in->program->map;
    cumo_code *finish = &in->program->finish;
    bool is_guarded = in->recipe->guards_range;
    cumo_value_id value = widened(in, in->x);
    if (deviates) value = binary(map, CUMO_OP_SUB, value, in->y);
    cumo_value_id count = element_count(in);
    cumo_value_id step = 0;
    cumo_value_id total = is_guarded ? guarded_sum_of_squares(in, value, deviates, count, &step)
                                     : wide_fold(in, CUMO_OP_ADD, unary(map, CUMO_OP_NORM, value), 0);

    /* With nothing but NaN the unsigned count wraps, and the variance is 0, as in Numo. */
    if (deviates) count = binary(finish, CUMO_OP_SUB, count, integer(in, finish, cumo_code_dtype(finish, count), 1));
    cumo_value_id mean = binary(finish, CUMO_OP_DIV, total, count);
    if (takes_root) mean = unary(finish, CUMO_OP_SQRT, mean);
    if (is_guarded)
        mean = binary(finish, CUMO_OP_STEP_IN, mean, takes_root ? step : binary(finish, CUMO_OP_ADD, step, step));
    result(in, mean, cumo_dtype_part(in->dtype));
}

static void
build_var(input in)
{
    mean_square(in, true, false);
}

static void
build_stddev(input in)
{
    mean_square(in, true, true);
}

static void
build_rms(input in)
{
    mean_square(in, false, true);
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
