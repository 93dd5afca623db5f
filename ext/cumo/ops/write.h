/* Writes into existing arrays. No pending expression sees them. */
#ifndef CUMO_WRITE_H
#define CUMO_WRITE_H
#include "runtime/job.h"
#include "runtime/record.h"
#include "runtime/update.h"

/* target = op(operands), as if every operand were read first. The operands broadcast to
 * the target's shape and are not checked. Through repeated indices the last value wins. */
bool cumo_write(cumo_call *call, cumo_array *target, cumo_operation operation, cumo_array *const *operands);

/* Broadcasts and converts `source` into the target. */
bool cumo_store(cumo_call *call, cumo_array *target, cumo_array *source);

/* For a value of the target's shape and dtype that is the same wherever the target repeats an element. */
bool cumo_store_agreeing(cumo_call *call, cumo_array *target, cumo_array *value);

/* Stores a number where a mask of the target's shape is set. */
bool cumo_fill_where(cumo_call *call, cumo_array *target, cumo_array *mask, cumo_array *number);

/* Writes the element at a position of the target's storage. */
bool cumo_write_element(cumo_call *call, cumo_array *target, int64_t position, cumo_scalar value);

#endif
