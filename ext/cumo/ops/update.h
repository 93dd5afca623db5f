/* `inplace` ops. Through an index that repeats, on any axis but the last, an op applies once for each repeat. */
#ifndef CUMO_UPDATE_H
#define CUMO_UPDATE_H
#include "runtime/record.h"

/* As cumo_write. `own` has a bit for each operand that is the target itself, and so sees what earlier repeats left.
 * The others are read first. */
bool cumo_update(cumo_call *call, cumo_array *target, cumo_operation operation, cumo_array *const *operands,
                 unsigned own);

#endif
