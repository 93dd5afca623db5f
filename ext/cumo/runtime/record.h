/* Records ops as nodes. Nothing runs, unless the nodes behind one have grown too many for a plan. */
#ifndef CUMO_RECORD_H
#define CUMO_RECORD_H
#include "graph/node.h"
#include "runtime/placement.h"

/* Returns pending storage. Every operand broadcasts to the form's shape. */
cumo_storage *cumo_record(cumo_call *call, const cumo_node_form *form, cumo_array *const *operands, int arity);

/* The same for an elementwise op. */
static inline cumo_storage *
cumo_node_new(cumo_call *call, cumo_operation operation, cumo_array *const *operands, int arity, cumo_layout *shape,
              int place)
{
    return cumo_record(call, &(cumo_node_form){.operation = operation, .shape = shape, .place = place}, operands,
                       arity);
}

/* Pending storage with a part of other storage, which need not be in an array. The form gives the place, and may make
 * the copy an update. */
cumo_storage *cumo_record_copy_as(cumo_call *call, cumo_node_form form, cumo_storage *storage, cumo_layout *part);

static inline cumo_storage *
cumo_record_copy(cumo_call *call, cumo_storage *storage, cumo_layout *part, int place)
{
    return cumo_record_copy_as(call, (cumo_node_form){.place = place}, storage, part);
}

/* The form of a call of a function, for its first result. */
static inline cumo_node_form
cumo_form_of_function(const cumo_function *function, cumo_layout *shape, int place)
{
    cumo_dtype dtype = cumo_function_result(function, 0);
    return (cumo_node_form){{CUMO_OP_CALL, dtype, dtype}, function, .shape = shape, .place = place};
}

#endif
