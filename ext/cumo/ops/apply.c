#include "ops/apply.h"

#include "graph/range.h"
#include "memory/pin.h"
#include "ops/check.h"
#include "runtime/direct.h"
#include "runtime/flush.h"

cumo_layout *
cumo_common_shape(cumo_call *call, cumo_array *const *operands, int arity)
{
    cumo_layout *shape = NULL;
    for (int i = 0; i < arity; i++) {
        if (!operands[i]) return NULL;
        shape = shape ? cumo_layout_common(call, shape, operands[i]->layout) : operands[i]->layout;
        if (!shape) return NULL;
    }
    return shape ? cumo_layout_compact(call, shape) : cumo_layout_point();
}

/* Where x == y, or x > y. Of two constants this is a constant, whose check needs no kernel. */
static cumo_array *
compare(cumo_call *call, cumo_op comparison, cumo_dtype dtype, cumo_array *x, cumo_array *y)
{
    cumo_scalar left;
    cumo_scalar right;
    if (!y) return NULL;
    if (!cumo_array_constant(x, &left) || !cumo_array_constant(y, &right))
        return cumo_apply(call, cumo_operation_of(comparison, dtype), (cumo_array *[CUMO_MAX_ARITY]){x, y});
    left = cumo_scalar_cast(left, dtype);
    right = cumo_scalar_cast(right, dtype);
    return cumo_array_of_integer(call, CUMO_BIT,
                                 (comparison == CUMO_OP_EQ ? cumo_scalar_equal : cumo_scalar_greater)(left, right));
}

static CUMO_APART bool
check_divisor(cumo_call *call, cumo_dtype dtype, cumo_array *divisor)
{
    cumo_range range;
    if (!cumo_range_of_array(call, divisor, dtype, &range)) return false;
    if (cumo_range_lacks_zero(range)) return true;
    cumo_array *is_zero = compare(call, CUMO_OP_EQ, dtype, divisor, cumo_array_of_integer(call, dtype, 0));
    if (!cumo_fail_if_any(call, is_zero, CUMO_ERROR_ZERO_DIVISION, "%s divided by 0", cumo_dtypes[dtype].name))
        return false;
    cumo_range_learn(divisor, (cumo_range){INT64_MIN, UINT64_MAX, .lacks_zero = true}, false);
    return true;
}

static CUMO_APART bool
check_minimum(cumo_call *call, cumo_dtype dtype, cumo_array *x)
{
    cumo_range range;
    if (cumo_dtype_kind(dtype) != CUMO_KIND_SIGNED) return true;
    if (!cumo_range_of_array(call, x, dtype, &range)) return false;
    if (range.low > cumo_range_of_dtype(dtype).low) return true;
    const char *name = cumo_dtypes[dtype].name;
    cumo_array *is_lowest = compare(call, CUMO_OP_EQ, dtype, x, cumo_array_of_scalar(call, cumo_scalar_lowest(dtype)));
    if (!cumo_fail_if_any(call, is_lowest, CUMO_ERROR_VALUE, "the absolute value of %s::MIN does not fit in %s", name,
                          name))
        return false;
    range.low++;
    if (x->dtype == dtype) cumo_range_learn(x, range, false);
    return true;
}

static CUMO_APART bool
check_bounds(cumo_call *call, cumo_dtype dtype, cumo_array *low, cumo_array *high)
{
    if (cumo_dtype_is_integer(dtype)) {
        cumo_range lows;
        cumo_range highs;
        if (!cumo_range_of_array(call, low, dtype, &lows) || !cumo_range_of_array(call, high, dtype, &highs))
            return false;
        if (lows.high <= highs.low) return true;
    }
    return cumo_fail_if_any(call, compare(call, CUMO_OP_GT, dtype, low, high), CUMO_ERROR_OPERATION,
                            "min is greater than max");
}

bool
cumo_check_operands(cumo_call *call, cumo_operation operation, cumo_array *const *operands)
{
    switch (operation.op == CUMO_OP_CAST ? CUMO_GUARD_NONE : cumo_ops[operation.op].guard) {
    case CUMO_GUARD_DIVISOR:
        return !cumo_dtype_is_integer(operation.dtype) ||
               check_divisor(call, operation.dtype, operands[cumo_op_arity(operation.op) - 1]);
    case CUMO_GUARD_MINIMUM: return check_minimum(call, operation.dtype, operands[0]);
    case CUMO_GUARD_BOUNDS: return check_bounds(call, operation.dtype, operands[1], operands[2]);
    default: return true;
    }
}

CUMO_FLAT cumo_array *
cumo_defer(cumo_call *call, cumo_operation operation, cumo_array *const *operands, cumo_layout *shape)
{
    if (!shape) return NULL;
    if (shape->size == 0) return cumo_array_new(call, operation.result, shape);

    int place;
    int arity = cumo_op_arity(operation.op);
    if (cumo_is_direct(operands, arity, shape))
        return cumo_array_of_storage(call, cumo_compute_directly(call, operation, operands, shape), shape);
    if (!cumo_node_place(call, operands, arity, shape->size, &place)) return NULL;
    cumo_storage *storage = cumo_node_new(call, operation, operands, arity, shape, place);
    cumo_array *array = cumo_array_of_storage(call, storage, shape);
    if (!array) return NULL;

    /* A 0-d constant is how Ruby's coercion hands over the 2 of 2 * a, which deserves no kernel. */
    cumo_scalar number;
    if (shape->rank == 0 && cumo_array_constant(array, &number)) return array;
    return cumo_flush_if_due(call, storage) ? array : NULL;
}

cumo_array *
cumo_apply(cumo_call *call, cumo_operation operation, cumo_array *const *operands)
{
    cumo_layout *shape = cumo_common_shape(call, operands, cumo_op_arity(operation.op));
    if (!shape || (shape->size > 0 && !cumo_check_operands(call, operation, operands))) return NULL;
    return cumo_defer(call, operation, operands, shape);
}

cumo_array *
cumo_unary(cumo_call *call, cumo_op op, cumo_array *x)
{
    return x ? cumo_apply(call, cumo_operation_of(op, x->dtype), (cumo_array *[CUMO_MAX_ARITY]){x}) : NULL;
}

cumo_array *
cumo_binary(cumo_call *call, cumo_op op, cumo_array *x, cumo_array *y)
{
    return x ? cumo_apply(call, cumo_operation_of(op, x->dtype), (cumo_array *[CUMO_MAX_ARITY]){x, y}) : NULL;
}

cumo_array *
cumo_with_integer(cumo_call *call, cumo_op op, cumo_array *x, int64_t y)
{
    return x ? cumo_binary(call, op, x, cumo_array_of_integer(call, x->dtype, y)) : NULL;
}

cumo_array *
cumo_choose(cumo_call *call, cumo_array *condition, cumo_array *x, cumo_array *y)
{
    return x ? cumo_apply(call, cumo_operation_of(CUMO_OP_SELECT, x->dtype),
                          (cumo_array *[CUMO_MAX_ARITY]){condition, x, y})
             : NULL;
}

cumo_array *
cumo_copy(cumo_call *call, cumo_array *array, cumo_dtype dtype)
{
    return array ? cumo_defer(call, cumo_operation_of(CUMO_OP_CAST, dtype), &array,
                              cumo_layout_compact(call, array->layout))
                 : NULL;
}

cumo_array *
cumo_as_dense(cumo_call *call, cumo_array *array, cumo_dtype dtype)
{
    bool serves = array && array->source == CUMO_FROM_STORAGE && array->dtype == dtype && array->layout->dense &&
                  (dtype != CUMO_BIT || array->layout->offset % 32 == 0);
    return serves ? array : cumo_copy(call, array, dtype);
}

const void *
cumo_address_at(cumo_call *call, const cumo_array *array, int place)
{
    cumo_storage *storage = cumo_evaluate(call, array);
    if (!storage) return NULL;
    const char *address = storage->pin && array->layout->size > 0 ? cumo_pin_read(call, storage, array->layout, place)
                                                                  : cumo_storage_read(call, storage, place);
    return address ? address + cumo_dtype_bytes(array->dtype, array->layout->offset) : NULL;
}
