/* Rough costs, by which the scheduler weighs storing a value against computing it again. The unit is a plain op on four
 * bytes. */
#ifndef CUMO_COST_H
#define CUMO_COST_H
#include "schedule/plan.h"

/* The node's own work for one element. */
double cumo_node_work(const cumo_node *node);

/* Whether a kernel may hold many like it: it is quick to compile, and a device has time for it while it waits for
 * memory. */
bool cumo_node_is_light(const cumo_node *node);

/* Fills in the items' estimates, unless that has been done. */
void cumo_estimate(cumo_plan *plan);

/* The bytes of those storages. */
double cumo_input_bytes(const cumo_plan *plan, uint64_t inputs);

/* Whether each of the item's uses should compute it. `is_hosted` tells that one of them could store it for the rest,
 * which saves a launch. */
bool cumo_recomputing_pays(cumo_plan *plan, const cumo_item *item, bool is_hosted);

/* Whether the item is cheap, and much larger than what it is made from, as a broadcast makes it. */
bool cumo_is_inflated(cumo_plan *plan, const cumo_item *item);

#endif
