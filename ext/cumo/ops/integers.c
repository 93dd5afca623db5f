#include "ops/integers.h"

#include "ops/apply.h"
#include "ops/check.h"
#include "ops/exchange/transfer.h"
#include "ops/reduce.h"

static cumo_array *
compare_in(cumo_call *call, cumo_op comparison, cumo_dtype dtype, cumo_array *x, cumo_array *y)
{
    return cumo_apply(call, cumo_operation_of(comparison, dtype), (cumo_array *[CUMO_MAX_ARITY]){x, y});
}

/* A negative number compares with any UInt64 as -1 does with 0. */
cumo_array *
cumo_compare_across_signs(cumo_call *call, cumo_op comparison, cumo_array *x, cumo_array *y)
{
    bool left_is_signed = y->dtype == CUMO_UINT64;
    bool holds_if_less = comparison == CUMO_OP_LT || comparison == CUMO_OP_LE;
    bool holds_if_greater = comparison == CUMO_OP_GT || comparison == CUMO_OP_GE;
    bool holds_if_negative = comparison == CUMO_OP_NE || (left_is_signed ? holds_if_less : holds_if_greater);
    cumo_array *sign = cumo_with_integer(call, holds_if_negative ? CUMO_OP_LT : CUMO_OP_GE, left_is_signed ? x : y, 0);
    return cumo_binary(call, holds_if_negative ? CUMO_OP_OR : CUMO_OP_AND, sign,
                       compare_in(call, comparison, CUMO_UINT64, x, y));
}

static bool
check_fit(cumo_call *call, cumo_array *values, cumo_dtype dtype, const char *what)
{
    if (!values) return false;
    if (cumo_dtype_is_integer(values->dtype) && cumo_dtype_is_integer(dtype)) {
        cumo_range range;
        cumo_range held = cumo_range_of_dtype(dtype);
        if (!cumo_range_of_array(call, values, values->dtype, &range)) return false;
        if (cumo_range_is_within(range, held.low, held.high)) return true;
    }
    cumo_array *outside = cumo_binary(call, CUMO_OP_NE, values, cumo_copy(call, values, dtype));
    if ((values->dtype == CUMO_UINT64) != (dtype == CUMO_UINT64)) {
        /* In 64 bits, a change of sign survives the round trip. */
        cumo_array *zero = cumo_array_of_integer(call, CUMO_INT64, 0);
        outside = cumo_binary(call, CUMO_OP_OR, outside, compare_in(call, CUMO_OP_LT, CUMO_INT64, values, zero));
    }
    return cumo_fail_if_any(call, outside, CUMO_ERROR_RANGE,
                            "%s does not fit in %s: cast the array to a dtype that holds it", what,
                            cumo_dtypes[dtype].name);
}

bool
cumo_check_range(cumo_call *call, cumo_operation operation, cumo_array *const *operands, cumo_layout *shape)
{
    for (int i = 0; i < cumo_op_arity(operation.op); i++) {
        bool may_turn_negative = operands[i]->dtype == CUMO_UINT64 && operation.dtype == CUMO_INT64;
        if (may_turn_negative && !check_fit(call, operands[i], CUMO_INT64, "a UInt64 beside signed integers"))
            return false;
    }
    cumo_array *results = cumo_defer(call, cumo_operation_of(operation.op, operation.dtype), operands, shape);
    return operation.result == operation.dtype ? results != NULL
                                               : check_fit(call, results, operation.result, "a result");
}

bool
cumo_find_range(cumo_call *call, cumo_array *array, cumo_range *range)
{
    if (!array || !cumo_range_of_array(call, array, array->dtype, range)) return false;
    const cumo_storage *storage = array->buffer ? array->buffer->storage : NULL;
    if (cumo_covers(array->layout, storage) && storage->known.is_exact) return true;

    cumo_array *extremes[CUMO_MAX_ACCUMULATORS] = {0};
    cumo_scalar low;
    cumo_scalar high;
    cumo_reduce_options everything = {.axes = cumo_all_axes(array->layout->rank), .is_awaited = true};
    if (!cumo_reduce(call, CUMO_REDUCE_MINMAX, array, NULL, everything, extremes) ||
        !cumo_read_first(call, extremes[0], &low) || !cumo_read_first(call, extremes[1], &high)) {
        return false;
    }
    *range = cumo_range_from(cumo_integer_of(low), cumo_integer_of(high));
    cumo_range_learn(array, *range, true);
    return true;
}
