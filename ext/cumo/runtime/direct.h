/* One op on few host elements runs without a plan, whose making would cost more than the work. */
#ifndef CUMO_DIRECT_H
#define CUMO_DIRECT_H
#include "schedule/plan.h"

/* Whether the op reads contiguous elements, and so few that it costs less than its node. It then gives computed
 * storage. */
bool cumo_is_direct(cumo_array *const *operands, int arity, const cumo_layout *shape);
cumo_storage *cumo_compute_directly(cumo_call *call, cumo_operation operation, cumo_array *const *operands,
                                    const cumo_layout *shape);

/* For an elementwise node that has nothing pending behind it. The caller has claimed its storage. */
bool cumo_is_direct_node(const cumo_node *node);
bool cumo_run_node_directly(cumo_call *call, cumo_node *node);

/* For a write that endangers no reader. It stores in order, so of repeated indices the last one wins. */
bool cumo_is_direct_write(const cumo_array *target, cumo_array *const *operands, int arity);
bool cumo_write_directly(cumo_call *call, const cumo_array *target, cumo_operation operation,
                         cumo_array *const *operands);

/* For a reduction of `shape` that is placed on the host. The goal gets the results. */
bool cumo_is_direct_reduction(cumo_array *const *operands, int arity, const cumo_layout *shape);
bool cumo_reduce_directly(cumo_call *call, const cumo_reducing *reducing, cumo_array *const *operands,
                          const cumo_layout *shape, cumo_goal *goal);

#endif
