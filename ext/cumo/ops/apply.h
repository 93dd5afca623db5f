/* Elementwise ops on arrays. Results are deferred; errors are not. */
#ifndef CUMO_APPLY_H
#define CUMO_APPLY_H
#include "runtime/record.h"

static inline cumo_operation
cumo_operation_of(cumo_op op, cumo_dtype dtype)
{
    return (cumo_operation){op, dtype, cumo_op_result(op, dtype)};
}

/* The shape that the operands broadcast to. */
cumo_layout *cumo_common_shape(cumo_call *call, cumo_array *const *operands, int arity);

/* Fails if the op would raise on any element. This waits, unless what is known of the operands rules that out. */
bool cumo_check_operands(cumo_call *call, cumo_operation operation, cumo_array *const *operands);

/* A new array of the given compact shape, to which the operands broadcast. They are not checked. */
cumo_array *cumo_defer(cumo_call *call, cumo_operation operation, cumo_array *const *operands, cumo_layout *shape);

cumo_array *cumo_apply(cumo_call *call, cumo_operation operation, cumo_array *const *operands);

/* Shorthands that compute in the first operand's dtype. */
cumo_array *cumo_unary(cumo_call *call, cumo_op op, cumo_array *x);
cumo_array *cumo_binary(cumo_call *call, cumo_op op, cumo_array *x, cumo_array *y);
cumo_array *cumo_with_integer(cumo_call *call, cumo_op op, cumo_array *x, int64_t y);

/* Elements of x where the condition holds, and of y elsewhere, in x's dtype. */
cumo_array *cumo_choose(cumo_call *call, cumo_array *condition, cumo_array *x, cumo_array *y);

/* A new dense array with the same values, converted. */
cumo_array *cumo_copy(cumo_call *call, cumo_array *array, cumo_dtype dtype);

/* The array itself if it is of that dtype and lies dense in its storage, else a copy. */
cumo_array *cumo_as_dense(cumo_call *call, cumo_array *array, cumo_dtype dtype);

/* Computes an array, and returns the address of its first element at `place`. A Bit array must start a byte. */
const void *cumo_address_at(cumo_call *call, const cumo_array *array, int place);

#endif
