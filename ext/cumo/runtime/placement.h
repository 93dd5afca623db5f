/* Where work runs: on the host, or on one of the devices. */
#ifndef CUMO_PLACEMENT_H
#define CUMO_PLACEMENT_H
#include "graph/array.h"

/* Binds work to an operand's home. Fails if `device`, which starts as CUMO_HOST, is another already. */
bool cumo_narrow_device(cumo_call *call, int *device, int home);

/* Finds where work on these operands runs: on the host if `count` and they are small and current there. */
bool cumo_node_place(cumo_call *call, cumo_array *const *operands, int arity, int64_t count, int *place);

#endif
