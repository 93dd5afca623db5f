/* Ops on integers whose dtypes cannot hold each other's values, and checks of their range. */
#ifndef CUMO_INTEGERS_H
#define CUMO_INTEGERS_H
#include "graph/range.h"
#include "runtime/record.h"

/* Whether the operation compares a UInt64 with a signed integer, which no one dtype can do. */
static inline bool
cumo_compares_across_signs(cumo_operation operation, cumo_array *const *operands)
{
    return operation.result == CUMO_BIT && operation.dtype == CUMO_INT64 &&
           (operands[0]->dtype == CUMO_UINT64 || operands[1]->dtype == CUMO_UINT64);
}

cumo_array *cumo_compare_across_signs(cumo_call *call, cumo_op comparison, cumo_array *x, cumo_array *y);

/* Fails if an operand does not fit the operation's dtype, or a result its result's. This may wait. */
bool cumo_check_range(cumo_call *call, cumo_operation operation, cumo_array *const *operands, cumo_layout *shape);

/* The least and the greatest element. It waits once, unless they have been found since the last write. */
bool cumo_find_range(cumo_call *call, cumo_array *array, cumo_range *range);

#endif
