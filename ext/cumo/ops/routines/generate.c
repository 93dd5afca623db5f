#include "ops/routines/generate.h"

#include <float.h>
#include <math.h>

#include "ops/apply.h"
#include "ops/write.h"

static cumo_array *
positions_in(cumo_call *call, const cumo_array *target)
{
    return cumo_array_of_positions(call, cumo_layout_compact(call, target->layout));
}

bool
cumo_fill_sequence(cumo_call *call, cumo_array *target, cumo_array *start, cumo_array *step)
{
    cumo_array *operands[] = {positions_in(call, target), start, step};
    return start && cumo_write(call, target, cumo_operation_of(CUMO_OP_SEQUENCE, start->dtype), operands);
}

/* offset + scale * deviates, for one real part. */
static cumo_array *
draw_part(cumo_call *call, const cumo_array *target, cumo_op op, cumo_random_stream stream, double offset, double scale)
{
    cumo_dtype dtype = cumo_dtype_working(cumo_dtype_part(target->dtype));
    cumo_array *values = cumo_draw(call, op, dtype, target->layout, stream, NULL);
    values = cumo_binary(call, CUMO_OP_MUL, values, cumo_array_of_scalar(call, cumo_scalar_from_double(dtype, scale)));
    return cumo_binary(call, CUMO_OP_ADD, values, cumo_array_of_scalar(call, cumo_scalar_from_double(dtype, offset)));
}

static bool
fill_parts(cumo_call *call, cumo_array *target, cumo_op op, cumo_random_stream stream, cumo_dcomplex offset,
           cumo_dcomplex scale)
{
    cumo_array *parts[CUMO_MAX_ARITY] = {draw_part(call, target, op, stream, offset.re, scale.re)};
    if (cumo_dtype_kind(target->dtype) != CUMO_KIND_COMPLEX) return cumo_store(call, target, parts[0]);
    stream.first += CUMO_IMAGINARY_BLOCKS;
    parts[1] = draw_part(call, target, op, stream, offset.im, scale.im);
    return cumo_write(call, target, cumo_operation_of(CUMO_OP_PAIR, target->dtype), parts);
}

static cumo_dcomplex
parts_of(cumo_scalar scalar)
{
    return cumo_scalar_cast(scalar, CUMO_DCOMPLEX).as.dcomplex;
}

/* The neighbour of a half that is not `goal`, on the side of `goal`. */
static cumo_scalar
step_towards(cumo_scalar half, cumo_scalar goal)
{
    double from = parts_of(half).re;
    bool rises = cumo_scalar_greater(goal, half);
    if (from == 0) half = cumo_scalar_from_double(half.dtype, rises ? 0.0 : -0.0);
    half.as.uint16 += from == 0 || rises == (from > 0) ? 1 : -1;
    return half;
}

/* Rounding would take many draws to the bound, which is excluded. Those stop one step short of it. */
static bool
fill_uniform_halves(cumo_call *call, cumo_array *target, cumo_random_stream stream, cumo_scalar low, cumo_scalar high)
{
    double from = parts_of(low).re;
    double width = parts_of(high).re - from;
    cumo_array *values = draw_part(call, target, CUMO_OP_UNIFORM, stream, from, width);
    if (width == 0 || !isfinite(width)) return cumo_store(call, target, values);
    cumo_array *last = cumo_array_of_scalar(call, step_towards(high, low));
    return cumo_store(call, target, cumo_binary(call, width > 0 ? CUMO_OP_MINIMUM : CUMO_OP_MAXIMUM, values, last));
}

/* Whether the bounds are finite, and the width between them is not. */
static bool
is_too_wide(cumo_dtype dtype, double low, double high)
{
    double largest = cumo_dtype_part(dtype) == CUMO_DFLOAT ? DBL_MAX : FLT_MAX;
    return isfinite(low) && isfinite(high) && fabs(high - low) > largest;
}

static cumo_scalar
halved(cumo_scalar bound)
{
    cumo_dcomplex parts = parts_of(bound);
    return cumo_scalar_cast((cumo_scalar){CUMO_DCOMPLEX, {.dcomplex = {parts.re / 2, parts.im / 2}}}, bound.dtype);
}

bool
cumo_fill_uniform(cumo_call *call, cumo_array *target, cumo_random_stream stream, cumo_scalar low, cumo_scalar high)
{
    cumo_dcomplex from = parts_of(low);
    cumo_dcomplex to = parts_of(high);
    if (is_too_wide(target->dtype, from.re, to.re) || is_too_wide(target->dtype, from.im, to.im)) {
        return cumo_fill_uniform(call, target, stream, halved(low), halved(high)) &&
               cumo_store(call, target, cumo_binary(call, CUMO_OP_ADD, target, target));
    }
    if (cumo_dtype_is_half(target->dtype)) return fill_uniform_halves(call, target, stream, low, high);
    if (cumo_dtype_is_inexact(target->dtype)) {
        return fill_parts(call, target, CUMO_OP_UNIFORM, stream, from,
                          (cumo_dcomplex){to.re - from.re, to.im - from.im});
    }
    uint64_t range = cumo_scalar_cast(high, CUMO_UINT64).as.uint64 - cumo_scalar_cast(low, CUMO_UINT64).as.uint64 + 1;
    cumo_array *bound = cumo_array_of_integer(call, CUMO_UINT64, (int64_t)range);
    cumo_array *shifted[CUMO_MAX_ARITY] = {
        cumo_draw(call, CUMO_OP_BELOW, target->dtype, target->layout, stream, &bound), cumo_array_of_scalar(call, low)};
    return cumo_write(call, target, cumo_operation_of(CUMO_OP_ADD, target->dtype), shifted);
}

bool
cumo_fill_normal(cumo_call *call, cumo_array *target, cumo_random_stream stream, cumo_scalar mean,
                 cumo_scalar deviation)
{
    double scale = parts_of(deviation).re;
    return fill_parts(call, target, CUMO_OP_NORMAL, stream, parts_of(mean), (cumo_dcomplex){scale, scale});
}
