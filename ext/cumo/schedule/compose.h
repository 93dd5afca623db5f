/* Folds a view of a pending value into the layouts of that value's operands. */
#ifndef CUMO_COMPOSE_H
#define CUMO_COMPOSE_H
#include "base/layout.h"

/* A value of the compact `shape` reads an operand through `operand`, which broadcasts to that shape. This finds the
 * layout that reads the operand for each element of `view` of the value. It is NULL where strides and tables cannot say
 * that, as for a flattened transpose. False only if memory runs out. */
bool cumo_compose(cumo_call *call, const cumo_layout *view, const cumo_layout *shape, const cumo_layout *operand,
                  const cumo_layout **composed);

#endif
